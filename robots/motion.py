"""Moving an arm along a straight line in joint space, with the goal always close to the joints.

A servo finishes its last goal when the host dies, so the ramp waits for any joint that falls behind. A joint also
rests a few degrees from its goal, through sag and backlash. That slack is measured whenever the joint stands still,
and only the lead beyond it counts as travel still to come.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.joints import JOINTS, Pose

MAX_SPEED_DEG_S = 90.0
"""One tick's step at this speed still fits inside LEAD_DEG."""
TICK_S = 0.025
ACCELERATION_DEG_S2 = 300.0

LEAD_DEG = 2.4
"""The most that a joint would still travel if no further goal came."""
MAX_SLACK_DEG = 4.3
"""Heavy sag (3) and backlash (1). A joint that rests further than this from its goal has met something."""
MAX_PUSH_DEG = 5.5

WINDOW_TICKS = 4
STILL_DEG = 0.2
"""Travel within the window that counts as none: two encoder ticks."""
CRAWL_DEG = 1.0
PATIENCE_TICKS = round(2.0 / TICK_S)

GRIPPER_DEG_PER_UNIT = 1.5
"""The widest grippers open by 150 degrees."""
GRIPPER_GIVE = 1.3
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
    if reading.goal is None:
        return False
    return (
        reading.pose.gripper - reading.goal.gripper
    ) * GRIPPER_DEG_PER_UNIT > MAX_SLACK_DEG * GRIPPER_GIVE


def follow(
    arm: Arm, start: Pose, end: Pose, speed_deg_s: float, stopped: Callable[[], bool]
) -> Arrival:
    """Ramp a powered arm from `start` to `end`, and return once it has settled, met an obstacle or been stopped.

    `start` is the goal that the motors hold, not the measured pose, or sag would add up and a grip would slacken.
    The arm is told to hold before any exception leaves.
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
        reading = arm.read()
        ramp.observe(reading)
        if ramp.finished:
            return Arrival(
                reading.pose, reading.goal or ramp.goal, ramp.blocked, is_gripping(reading), False
            )
    arm.hold()
    reading = arm.read()
    return Arrival(
        reading.pose, reading.goal or ramp.goal, ramp.blocked, ramp.still_grips(reading), True
    )


class _Joint:
    """One joint of a move. Its distances are degrees from its start, counted towards its end."""

    def __init__(self, name: str, start: float, end: float, low: float, high: float) -> None:
        self.name, self.start, self.end = name, start, end
        self._scale = math.copysign(GRIPPER_DEG_PER_UNIT if name == "gripper" else 1.0, end - start)
        give = GRIPPER_GIVE if name == "gripper" else 1.0
        self.max_slack_deg, self._max_push_deg = MAX_SLACK_DEG * give, MAX_PUSH_DEG * give
        self.length_deg = (end - start) * self._scale
        self._reachable_deg = (min(max(end, low), high) - start) * self._scale
        self.driven = self.length_deg > 0
        self.closing = name == "gripper" and end < start
        self.still = self.stuck = self._waiting = False
        self._history: deque[tuple[float, float]] = deque(maxlen=WINDOW_TICKS + 1)
        self.at_deg = self.behind_deg = self._slack_deg = self.first_slack_deg = 0.0
        self._moved_deg = self._most_moved_deg = 0.0
        self._still_ticks = 0

    def value(self, along_deg: float) -> float:
        return self.start + along_deg / self._scale

    def observe(self, position: float, goal: float) -> None:
        self.at_deg = at_deg = (position - self.start) * self._scale
        self.behind_deg = behind_deg = (goal - position) * self._scale
        if not self._history:
            self._slack_deg = self.first_slack_deg = behind_deg
        self._history.append((at_deg, behind_deg))
        was_at_deg, was_behind_deg = self._history[0]
        self._moved_deg = abs(at_deg - was_at_deg)
        self.still = self._moved_deg <= STILL_DEG and len(self._history) > WINDOW_TICKS
        self.stuck = False
        if not self.driven:
            return
        self._still_ticks = self._still_ticks + 1 if self.still else 0
        if self.still:
            # A sluggish joint that is still creeping has further to go than it seems.
            self._slack_deg = min(was_behind_deg, behind_deg) - 4 * self._moved_deg
            self.stuck = self._slack_deg > self.max_slack_deg
            if self._moved_deg <= STILL_DEG / 2 or self._still_ticks > WINDOW_TICKS:
                self._waiting, self._most_moved_deg = False, 0.0
        self._slack_deg = max(min(self._slack_deg, behind_deg), -self.max_slack_deg)
        self._most_moved_deg = max(self._most_moved_deg, self._moved_deg)

    def allow(self, wanted: float) -> float:
        """As much of the wanted fraction of the move as this joint can be trusted to follow."""
        furthest_deg = self.at_deg + min(self._slack_deg + LEAD_DEG, self._max_push_deg)
        if self._waiting:
            return 0.0
        if furthest_deg >= min(wanted * self.length_deg, self._reachable_deg):
            return wanted
        # Sag that has grown looks like a slow joint. Letting the joint come to rest tells them apart.
        self._waiting = not self.still and self._moved_deg < max(
            CRAWL_DEG, 0.7 * self._most_moved_deg
        )
        return furthest_deg / self.length_deg


class _Ramp:
    """The goal of each tick: one fraction of the way for all joints, which speeds up, cruises and slows down."""

    def __init__(self, arm: Arm, start: Pose, end: Pose, speed_deg_s: float) -> None:
        self._joints = [
            _Joint(*joint) for joint in zip(JOINTS, start, end, *arm.limits, strict=True)
        ]
        self._length_deg = max(joint.length_deg for joint in self._joints)
        self._top_speed_deg_s = speed_deg_s
        self._speed_deg_s = self._fraction = 0.0
        self._values = list(start)
        self._idle_ticks = 0
        self._gripped = False
        self.goal = start
        self.blocked: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        if self._idle_ticks <= WINDOW_TICKS or self._driven() or self._values != list(self.goal):
            return False
        return self._idle_ticks > PATIENCE_TICKS or all(joint.still for joint in self._joints)

    def still_grips(self, reading: Reading) -> bool:
        """In mid-move, a closing gripper trails its goal without holding anything."""
        return is_gripping(reading) and (self._gripped or not self._joints[-1].closing)

    def advance(self) -> Pose:
        if driven := self._driven():
            self._step(driven)
        goal = Pose(*self._values)
        self._idle_ticks = self._idle_ticks + 1 if goal == self.goal else 1
        self.goal = goal
        return goal

    def observe(self, reading: Reading) -> None:
        for joint, position, goal in zip(
            self._joints, reading.pose, reading.goal or self.goal, strict=True
        ):
            joint.observe(position, goal)
        gripper = self._joints[-1]
        if (
            gripper.closing
            and gripper.driven
            and (gripper.stuck or gripper.first_slack_deg > gripper.max_slack_deg)
        ):
            gripper.driven, self._gripped = False, True
            self._values[-1] = max(gripper.end, reading.pose.gripper - SQUEEZE_UNITS)
        # A joint that trembles against an obstacle is never still, but it holds the ramp up all the same.
        stalled = self._idle_ticks > PATIENCE_TICKS and self._fraction < 1
        blocked = [
            j.name
            for j in self._joints
            if j.driven and (j.stuck or (stalled and j.allow(1.0) <= self._fraction))
        ]
        if blocked:
            self._stop_pushing(tuple(blocked))

    def _driven(self) -> list[_Joint]:
        return [joint for joint in self._joints if joint.driven] if self._fraction < 1 else []

    def _step(self, driven: list[_Joint]) -> None:
        braking_deg_s = math.sqrt(2 * ACCELERATION_DEG_S2 * (1 - self._fraction) * self._length_deg)
        speed_deg_s = min(
            self._top_speed_deg_s, self._speed_deg_s + ACCELERATION_DEG_S2 * TICK_S, braking_deg_s
        )
        wanted = min(1.0, self._fraction + speed_deg_s * TICK_S / self._length_deg)
        fraction = max(self._fraction, min(joint.allow(wanted) for joint in driven))
        self._speed_deg_s = (fraction - self._fraction) * self._length_deg / TICK_S
        self._fraction = fraction
        for n, joint in enumerate(self._joints):
            if joint.driven:
                self._values[n] = (
                    joint.end if fraction == 1 else joint.value(fraction * joint.length_deg)
                )

    def _stop_pushing(self, blocked: tuple[str, ...]) -> None:
        """The other joints may lean on the same obstacle, so each keeps only the slack that carried its weight."""
        self.blocked = blocked
        for n, joint in enumerate(self._joints):
            if joint.driven and joint.name in blocked:
                self._values[n] = joint.value(joint.at_deg)
            elif joint.driven and not joint.closing:
                self._values[n] = joint.value(
                    joint.at_deg + min(joint.behind_deg, max(joint.first_slack_deg, 0.0))
                )
            joint.driven = False
