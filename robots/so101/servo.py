"""What the driver remembers of one servo, and the goals that are safe to give it."""

import math

from firstlaw.robots.motion import LEAD_DEG, MAX_SLACK_DEG
from firstlaw.robots.so101 import health
from firstlaw.robots.so101.calibration import TICKS_PER_DEG, Joint
from firstlaw.robots.so101.registers import Settings, State, word

ACCELERATION = 254
"""The highest, as lerobot sets it. The ramp does the smoothing."""
GRIPPER_TORQUE_LIMIT = 200
"""Thousandths of full torque. lerobot sets the gripper's overload protection to trip above 250."""
SLOWEST_TICKS_S = 50
CREEP_TICKS_S = 100
"""The cap on a joint that is powered outside its range, which the servo will not let it stay in."""
NEAR_TICKS = round(9 * TICKS_PER_DEG)
"""No goal is this far from both the joint and the goal before. A squeeze is the widest honest gap."""

# The torque of one tick of error at a gain of 1, from Rhoban/bam's model of the 7.4 V STS3215.
_NM_PER_TICK_VOLT = 0.166 * (math.tau / 4096) * 1.2116 / 2.6762
_MAX_SAG_TICKS = round(10 * TICKS_PER_DEG)
_AT_REST_S = 0.06
_NOISE_TICKS = 2


class _StallWatch:
    """Tells a servo that cannot turn from one that has met an obstacle.

    An obstacle stops a joint in one direction, after it has turned to get there.
    """

    def __init__(self, position: int) -> None:
        self._position, self._pushing_since_s = position, math.inf
        self._stalled_directions: set[bool] = set()
        self.has_turned = False

    @property
    def seized(self) -> bool:
        return len(self._stalled_directions) > (1 if self.has_turned else 0)

    def observe(self, position: int, push_ticks: int, now_s: float) -> None:
        if abs(position - self._position) > _NOISE_TICKS:
            self._position, self._pushing_since_s, self.has_turned = position, math.inf, True
            self._stalled_directions.clear()
        self._pushing_since_s = min(self._pushing_since_s, now_s) if push_ticks else math.inf
        if now_s - self._pushing_since_s >= _AT_REST_S:
            self._stalled_directions.add(push_ticks > 0)


class Servo:
    def __init__(self, joint: Joint, settings: Settings, state: State, speed_deg_s: float) -> None:
        self.joint, self.id, self._settings, self.state = joint, joint.id, settings, state
        self._grips = joint.name == "gripper"
        self.goal: int | None = None
        """Where the joint is to be, or None while this process has not powered the servo."""
        self._sag = 0
        """A servo pulls in proportion to its error, so its register gets `goal` plus this."""
        stiffness = _NM_PER_TICK_VOLT * settings.p_gain * state.voltage_v
        # With an integral gain, a servo takes up its own sag.
        self._ticks_per_nm = 1 / stiffness if stiffness and not settings.i_gain else 0.0
        self._full_speed_cap = max(math.ceil(speed_deg_s * TICKS_PER_DEG), SLOWEST_TICKS_S)
        self._speed_cap = 0
        limits = GRIPPER_TORQUE_LIMIT, state.torque_limit, 8 * settings.overload_percent
        self.torque_limit = min(filter(None, limits)) if self._grips else None
        self.should_hold = state.holding
        self._heading = self._resting_gap = 0
        self._unchanged, self._unchanged_since_s = state, math.inf
        self._hot_since_s: float | None = None
        self._hot = False
        self._stall = _StallWatch(state.position)

    @property
    def may_be_hot(self) -> bool:
        return self._hot_since_s is not None

    def observe(self, state: State, now_s: float) -> None:
        self.state = state
        self._observe_heat(now_s)
        pushing = abs(self._gap()) > MAX_SLACK_DEG * TICKS_PER_DEG
        driven = self.goal is not None and state.holding
        self._stall.observe(state.position, self._gap() if pushing and driven else 0, now_s)
        moved = abs(state.position - self._unchanged.position) > _NOISE_TICKS
        if moved or state.goal != self._unchanged.goal or now_s < self._unchanged_since_s:
            self._unchanged, self._unchanged_since_s = state, now_s
        # Only the gripper should go on pushing.
        elif now_s - self._unchanged_since_s >= _AT_REST_S and (not pushing or self._grips):
            self._resting_gap = self._gap()

    def _observe_heat(self, now_s: float) -> None:
        if not health.reads_hot(self._settings, self.state):
            self._hot_since_s, self._hot = None, False
            return
        if self._hot_since_s is None:
            self._hot_since_s = now_s
        cut_out = self.should_hold and not self.state.holding
        self._hot = cut_out or now_s - self._hot_since_s >= health.HOT_FOR_S

    def problem(self) -> str | None:
        seized = health.seized_problem(self.joint) if self._stall.seized else None
        return self._state_problem() or self.power_problem() or seized

    def _state_problem(self) -> str | None:
        return health.state_problem(self.id, self._settings, self.state, hot=self._hot)

    def power_problem(self) -> str | None:
        return (
            health.power_problem(self.joint, self.state, capped=self.goal is not None)
            if self.should_hold
            else None
        )

    def lost_power(self) -> bool:
        return self.should_hold and not self.state.holding and self.state.speed_cap == 0

    def can_be_caught(self) -> bool:
        """Whether it lost power, is well again, and could be powered where it now is without moving."""
        restarted = self.state.speed_cap == 0 and not self._state_problem()
        return restarted and self._outside_ticks() == 0

    @property
    def register(self) -> int:
        return self.joint.within_range((self.goal or 0) + self._sag)

    def held_goal(self, torque_nm: float) -> tuple[int, int]:
        """The goal and sag that keep it where it is. A holding servo keeps its register."""
        position = self.joint.within_range(self.state.position)
        gap = self.state.goal - position if self.state.holding else 0
        sag = sorted((0, gap, self._sag_under(torque_nm)))[1]
        if abs(gap - sag) > NEAR_TICKS:
            # Another program left it pushing, which only a gripper should go on doing.
            grips = self._grips and self.state.goal > 0
            gap = round(math.copysign(NEAR_TICKS * 2 / 3, gap)) if grips else sag
        return self.joint.within_range(position + gap - sag), sag

    def aim_to_stay(self, torque_nm: float) -> None:
        (self.goal, self._sag), self._heading = self.held_goal(torque_nm), 0
        self._resting_gap = self.goal - self.joint.within_range(self.state.position)
        self._stall = _StallWatch(self.state.position)
        # A gripper that is found squeezing has turned before.
        self._stall.has_turned = abs(self._resting_gap) > MAX_SLACK_DEG * TICKS_PER_DEG
        self._speed_cap = (
            min(CREEP_TICKS_S, self._full_speed_cap)
            if self._outside_ticks()
            else self._full_speed_cap
        )

    @property
    def stored_torque_limit(self) -> int:
        return self._settings.torque_limit

    def drive_bytes(self) -> bytes:
        """Acceleration, goal, goal time and speed cap. Goal and cap each turn the torque on, so they go together."""
        return bytes([ACCELERATION]) + word(self.register) + word(0) + word(self._speed_cap)

    def took_arming(self) -> bool:
        limited = self.torque_limit in (None, self.state.torque_limit)
        return limited and (self.state.goal, self.state.speed_cap) == (
            self.register,
            self._speed_cap,
        )

    def stop_creeping(self) -> bool:
        """Give it its full speed once it is inside its range. Returns whether the cap needs writing."""
        if self._speed_cap != self._full_speed_cap and self._outside_ticks() <= TICKS_PER_DEG:
            self._speed_cap = self._full_speed_cap
        return self.state.speed_cap != self._speed_cap

    def is_near(self, tick: int) -> bool:
        return (
            abs(tick - self.state.position) <= NEAR_TICKS
            or abs(tick - (self.goal or 0)) <= NEAR_TICKS
        )

    def aim(self, tick: int, torque_nm: float) -> bool:
        """Returns whether the register needs writing, as it does again after a lost write."""
        before = self.register
        if self.goal is not None and tick != self.goal:
            self._heading = 1 if tick > self.goal else -1
        self.goal = tick
        self._sag = self.joint.within_range(tick + self._sag_under(torque_nm)) - tick
        return not self.register == before == self.state.goal

    def brake(self) -> int | None:
        """Take back the travel that is still to come, and keep the gap that carries the load. None if there is none."""
        heading, self._heading = self._heading, 0
        if self.goal is None:
            return None
        to_come = heading * (self.goal - self.state.position - self._resting_gap)
        if to_come <= _NOISE_TICKS:
            return None
        self.goal = self.joint.within_range(
            self.goal - heading * min(to_come, round(LEAD_DEG * TICKS_PER_DEG))
        )
        return self.register

    def _sag_under(self, torque_nm: float) -> int:
        return sorted((-_MAX_SAG_TICKS, round(torque_nm * self._ticks_per_nm), _MAX_SAG_TICKS))[1]

    def _gap(self) -> int:
        return self.state.goal - self._sag - self.state.position

    def _outside_ticks(self) -> int:
        return abs(self.state.position - self.joint.within_range(self.state.position))
