"""Moving an arm along a straight line in joint space, with the goal always close to the joints.

A joint's lead is how far its goal is ahead of it. Some of that is slack: the lead that is left when
the joint stands still, through load, friction and backlash. Two rules follow:

- A servo finishes its last goal if the host dies, so the whole move waits for any joint whose lead
  is more than LEAD_DEG beyond its slack.
- A joint whose slack is over MAX_SLACK_DEG has met an obstacle or, for a closing gripper, a thing.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.joints import JOINTS, Pose

MAX_SPEED_DEG_S = 90.0
TICK_S = 0.025
ACCELERATION_DEG_S2 = 200.0

LEAD_DEG = 2.2
"""With friction and momentum, this keeps the travel after a last goal under 3 degrees."""
COAST_S = 0.02
"""Momentum carries a joint past its last goal by about this long at its speed."""
MAX_SLACK_DEG = 4.3
"""A heavy load (3) and backlash (1)."""
MAX_PUSH_DEG = 5.5

WINDOW_TICKS = 4
STILL_DEG = 0.2
"""Travel within the window that counts as none: two encoder ticks."""
CRAWL_DEG = 1.0
CRAWL_TICKS = 12
PATIENCE_TICKS = round(2.0 / TICK_S)

GRIPPER_DEG_PER_UNIT = 1.5
"""The widest grippers open by 150 degrees."""
GRIPPER_TOLERANCE = 1.3
"""The narrowest open by 115, so the same slack is this many more of their units."""
SQUEEZE_UNITS = 5.0
"""How far inside a grasped thing the gripper's goal lies."""


class Arrival(NamedTuple):
    pose: Pose
    """As measured."""
    goal: Pose
    """What the motors now hold, and so the start of the next move."""
    blocked: tuple[str, ...]
    """The joints that met an obstacle. The whole move ended there."""
    gripping: bool
    stopped: bool


def is_gripping(reading: Reading) -> bool:
    """Whether something keeps the resting gripper from closing to its goal."""
    short_units = reading.pose.gripper - (reading.goal or reading.pose).gripper
    return short_units * GRIPPER_DEG_PER_UNIT > MAX_SLACK_DEG * GRIPPER_TOLERANCE


def follow(
    arm: Arm, start: Pose, end: Pose, speed_deg_s: float, stopped: Callable[[], bool]
) -> Arrival:
    """Ramp a powered arm from `start` to `end`, until it settles, meets an obstacle or is stopped.

    `start` is the goal that the motors hold. From the measured pose, slack would add up and a grip
    would loosen. The arm is told to hold before any exception leaves.
    """
    if not 0 < speed_deg_s <= MAX_SPEED_DEG_S:
        raise ValueError(
            f"The speed must be above 0 and at most {MAX_SPEED_DEG_S:g} deg/s, not {speed_deg_s}."
        )
    if not all(map(math.isfinite, (*start, *end))):
        raise ValueError(f"Cannot move from {start} to {end}: every joint needs a finite number.")
    try:
        return _drive(arm, _Ramp(arm, start, end, speed_deg_s), stopped)
    except BaseException:
        arm.hold()
        raise


def _drive(arm: Arm, ramp: "_Ramp", stopped: Callable[[], bool]) -> Arrival:
    while not stopped():
        arm.send(ramp.advance())
        arm.wait(TICK_S)
        if stopped():
            break
        ramp.observe(reading := arm.read())
        if ramp.finished:
            return ramp.arrival(reading, stopped=False)
    arm.hold()
    return ramp.arrival(arm.read(), stopped=True)


class _JointMove:
    """One joint of a move. Its distances are degrees from its start, counted towards its end."""

    def __init__(self, name: str, start: float, end: float, low: float, high: float) -> None:
        self.name, self.start, self.end, self.goal = name, start, end, start
        is_gripper = name == "gripper"
        scale, tolerance = (GRIPPER_DEG_PER_UNIT, GRIPPER_TOLERANCE) if is_gripper else (1, 1)
        self._scale = math.copysign(scale, end - start)
        self._max_slack_deg = MAX_SLACK_DEG * tolerance
        self._max_push_deg = MAX_PUSH_DEG * tolerance
        self.length_deg = (end - start) * self._scale
        self._reachable_deg = (min(max(end, low), high) - start) * self._scale
        self.driven = self.length_deg > 0
        self.closing = is_gripper and end < start
        self.still = self.stuck = False
        self._window: deque[tuple[float, float]] = deque(maxlen=WINDOW_TICKS + 1)
        self._at_deg = self._lead_deg = self._slack_deg = self._first_slack_deg = 0.0
        self._moved_deg = 0.0
        self._crawl_ticks = 0

    def observe(self, position: float, goal: float) -> None:
        self._at_deg = (position - self.start) * self._scale
        self._lead_deg = (goal - position) * self._scale
        if not self._window:
            self._slack_deg = self._first_slack_deg = self._lead_deg
        self._window.append((self._at_deg, self._lead_deg))
        was_at_deg, was_lead_deg = self._window[0]
        self._moved_deg = abs(self._at_deg - was_at_deg)
        self.still = self._moved_deg <= STILL_DEG and len(self._window) > WINDOW_TICKS
        if self.still:
            # A sluggish joint that is still creeping has further to go than it seems.
            self._slack_deg = min(was_lead_deg, self._lead_deg) - 4 * self._moved_deg
        if self._moved_deg <= STILL_DEG / 2 or self._moved_deg > CRAWL_DEG:
            self._crawl_ticks = 0
        self._slack_deg = max(min(self._slack_deg, self._lead_deg), -self._max_slack_deg)
        # A gripper that begins a move by squeezing has nothing more to find out.
        self.stuck = (self.still or self.closing) and self._slack_deg > self._max_slack_deg

    def allow(self, wanted: float) -> float:
        """As much of the wanted fraction of the move as this joint can be trusted to follow."""
        # A growing load slows a joint to a crawl. Letting it come to rest measures its slack anew.
        if self._crawl_ticks > CRAWL_TICKS:
            return 0.0
        coast_deg = self._moved_deg / (WINDOW_TICKS * TICK_S) * COAST_S
        lead_deg = min(self._slack_deg + LEAD_DEG - coast_deg, self._max_push_deg)
        furthest_deg = self._at_deg + lead_deg
        if furthest_deg >= min(wanted * self.length_deg, self._reachable_deg):
            return wanted
        self._crawl_ticks += 1
        return furthest_deg / self.length_deg

    def aim(self, fraction: float) -> None:
        self.goal = self.end if fraction == 1 else self._value(fraction * self.length_deg)

    def squeeze(self) -> None:
        self.goal, self.driven = max(self.end, self._value(self._at_deg) - SQUEEZE_UNITS), False

    def stop_pushing(self, *, blocked: bool) -> None:
        """Any joint may lean on the obstacle, so it keeps only the slack that carried its load."""
        kept_deg = 0 if blocked else min(self._lead_deg, max(self._first_slack_deg, 0))
        if not self.closing:
            self.goal = self._value(self._at_deg + kept_deg)
        self.driven = False

    def _value(self, along_deg: float) -> float:
        return self.start + along_deg / self._scale


class _Ramp:
    """Each tick's goal: one fraction of the way for all joints, which speeds up and slows down."""

    def __init__(self, arm: Arm, start: Pose, end: Pose, speed_deg_s: float) -> None:
        self._joints = [_JointMove(*j) for j in zip(JOINTS, start, end, *arm.limits, strict=True)]
        self._gripper = self._joints[-1]
        self._length_deg = max(joint.length_deg for joint in self._joints)
        self._top_speed_deg_s = speed_deg_s
        self._speed_deg_s = self._fraction = 0.0
        self._sent, self._idle_ticks = start, 0
        self._blocked: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        if self._idle_ticks <= WINDOW_TICKS or self._driven() or self._goal() != self._sent:
            return False
        return self._idle_ticks > PATIENCE_TICKS or all(joint.still for joint in self._joints)

    def arrival(self, reading: Reading, *, stopped: bool) -> Arrival:
        # In mid-move, a closing gripper trails its goal without holding anything.
        trailing = stopped and self._gripper.closing and self._gripper.driven
        gripping = is_gripping(reading) and not trailing
        return Arrival(reading.pose, reading.goal or self._sent, self._blocked, gripping, stopped)

    def advance(self) -> Pose:
        if driven := self._driven():
            self._step(driven)
        goal = self._goal()
        self._sent, self._idle_ticks = goal, self._idle_ticks + 1 if goal == self._sent else 1
        return goal

    def observe(self, reading: Reading) -> None:
        goal = reading.goal or self._sent
        for joint, *seen in zip(self._joints, reading.pose, goal, strict=True):
            joint.observe(*seen)
        if self._gripper.driven and self._gripper.closing and self._gripper.stuck:
            self._gripper.squeeze()
        # A joint that trembles against an obstacle is never still, but it stalls the ramp.
        stalled = self._idle_ticks > PATIENCE_TICKS and self._fraction < 1
        driven = [joint for joint in self._joints if joint.driven]
        if blocked := [j for j in driven if j.stuck or (stalled and j.allow(1) <= self._fraction)]:
            self._blocked = tuple(joint.name for joint in blocked)
            for joint in driven:
                joint.stop_pushing(blocked=joint in blocked)

    def _goal(self) -> Pose:
        return Pose(*[joint.goal for joint in self._joints])

    def _driven(self) -> list[_JointMove]:
        return [joint for joint in self._joints if joint.driven] if self._fraction < 1 else []

    def _step(self, driven: list[_JointMove]) -> None:
        braking_deg_s = math.sqrt(2 * ACCELERATION_DEG_S2 * (1 - self._fraction) * self._length_deg)
        speed_deg_s = min(
            self._top_speed_deg_s, self._speed_deg_s + ACCELERATION_DEG_S2 * TICK_S, braking_deg_s
        )
        wanted = min(1.0, self._fraction + speed_deg_s * TICK_S / self._length_deg)
        fraction = max(self._fraction, min(joint.allow(wanted) for joint in driven))
        self._speed_deg_s = (fraction - self._fraction) * self._length_deg / TICK_S
        self._fraction = fraction
        for joint in driven:
            joint.aim(fraction)
