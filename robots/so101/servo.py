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
"""The speed cap of a joint that is powered outside its range, which makes it move back in."""
NEAR_TICKS = round(9 * TICKS_PER_DEG)
"""Every goal is this near the joint or the goal before it. A squeeze needs the most."""

# The torque of one tick of error at a gain of 1, from Rhoban/bam's model of the 7.4 V STS3215.
_NM_PER_TICK_VOLT = 0.166 * (math.tau / 4096) * 1.2116 / 2.6762
_MAX_SAG_TICKS = round(10 * TICKS_PER_DEG)
_PUSH_TICKS = MAX_SLACK_DEG * TICKS_PER_DEG
_AT_REST_S = 0.06
_NOISE_TICKS = 2


class Servo:
    def __init__(self, joint: Joint, settings: Settings, state: State, speed_deg_s: float) -> None:
        self.joint, self.id, self.settings, self.state = joint, joint.id, settings, state
        self.should_hold = state.holding
        self.goal: int | None = None
        """Where the joint is to be, or None while this process has not powered the servo."""
        self._sag = 0
        """A servo pulls in proportion to its error, so its register gets `goal` plus this."""
        stiffness = _NM_PER_TICK_VOLT * settings.p_gain * state.voltage_v
        # With an integral gain, a servo takes up its own sag.
        self._ticks_per_nm = 1 / stiffness if stiffness and not settings.i_gain else 0.0
        self._grips = joint.name == "gripper"
        limits = GRIPPER_TORQUE_LIMIT, state.torque_limit, 8 * settings.overload_percent
        self.torque_limit = min(filter(None, limits)) if self._grips else None
        self._full_speed_cap = max(math.ceil(speed_deg_s * TICKS_PER_DEG), SLOWEST_TICKS_S)
        self._speed_cap = self._heading = self._resting_gap = 0
        # The roll call has already waited out any spike.
        self._hot_since_s = -math.inf if health.reads_hot(settings, state) else math.inf
        self._now_s = self._steady_since_s = 0.0
        self._steady: object = None
        self._may_stall_from_s = math.inf
        self._turned_to, self._has_turned = state.position, False
        self._stalled_directions: set[bool] = set()

    def observe(self, state: State, now_s: float) -> None:
        self.state, self._now_s = state, now_s
        hot = health.reads_hot(self.settings, state)
        self._hot_since_s = min(self._hot_since_s, now_s) if hot else math.inf
        if abs(state.position - self._turned_to) > _NOISE_TICKS:
            self._turned_to, self._has_turned = state.position, True
            self._stalled_directions.clear()
        gap = state.goal - self._sag - state.position
        pushing = abs(gap) > _PUSH_TICKS
        if pushing and self.goal is not None:
            # A joint that lies on its stop first takes up its sag, at no more than the speed cap.
            taken_up_s = now_s + abs(self._sag) / self._full_speed_cap
            self._may_stall_from_s = min(self._may_stall_from_s, taken_up_s + _AT_REST_S)
        if (
            steady := (self._turned_to, pushing, gap > 0 if pushing else state.goal)
        ) != self._steady:
            self._steady, self._steady_since_s = steady, now_s
        elif now_s - self._steady_since_s >= _AT_REST_S:
            stalled = pushing and state.holding and now_s >= self._may_stall_from_s
            if stalled and self.goal is not None:
                self._stalled_directions.add(gap > 0)
            if self._grips or not pushing:
                self._resting_gap = gap

    def problem(self) -> str | None:
        # An obstacle stops a joint in only one direction, and after it has turned to get there.
        seized = len(self._stalled_directions) > (1 if self._has_turned else 0)
        problem = self._state_problem() or self.power_problem()
        return problem or (health.seized_problem(self.joint) if seized else None)

    def power_problem(self) -> str | None:
        armed = self.goal is not None
        return health.power_problem(self.joint, self.state, armed) if self.should_hold else None

    def lost_power(self) -> bool:
        return self.should_hold and not self.state.holding and self.state.speed_cap == 0

    def can_be_caught(self) -> bool:
        """Whether it has restarted, is healthy, and can be powered where it is without moving."""
        return not (self.state.speed_cap or self._state_problem() or self._outside_ticks())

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
        # A gripper that is found squeezing has turned before.
        self._has_turned = abs(self._resting_gap) > _PUSH_TICKS
        self._speed_cap = self._full_speed_cap
        if self._outside_ticks():
            self._speed_cap = min(CREEP_TICKS_S, self._speed_cap)

    def drive_bytes(self) -> bytes:
        """Acceleration, goal, goal time and speed cap, together: goal or cap turns torque on."""
        return bytes([ACCELERATION]) + word(self.register) + word(0) + word(self._speed_cap)

    def took_arming(self) -> bool:
        state = self.state
        limited = self.torque_limit in (None, state.torque_limit)
        return limited and state.goal == self.register and state.speed_cap == self._speed_cap

    def stop_creeping(self) -> bool:
        """Give it full speed once it is inside its range. Returns whether the cap needs writing."""
        if self._outside_ticks() <= TICKS_PER_DEG:
            self._speed_cap = self._full_speed_cap
        return self.state.speed_cap != self._speed_cap

    def is_near(self, tick: int) -> bool:
        return min(abs(tick - self.state.position), abs(tick - (self.goal or 0))) <= NEAR_TICKS

    def aim(self, tick: int, torque_nm: float) -> bool:
        """Returns whether the register needs writing, as it does again after a lost write."""
        before = self.register
        if self.goal is not None and tick != self.goal:
            self._heading = 1 if tick > self.goal else -1
        self.goal = tick
        self._sag = self.joint.within_range(tick + self._sag_under(torque_nm)) - tick
        return not self.register == before == self.state.goal

    def brake(self) -> bool:
        """Take back the travel still to come, and return whether there was any."""
        heading, self._heading = self._heading, 0
        if self.goal is None:
            return False
        to_come = heading * (self.goal - self.state.position - self._resting_gap)
        if to_come > _NOISE_TICKS:
            taken = min(to_come, round(LEAD_DEG * TICKS_PER_DEG))
            self.goal = self.joint.within_range(self.goal - heading * taken)
        return to_come > _NOISE_TICKS

    def _state_problem(self) -> str | None:
        cut_out = self.should_hold and not self.state.holding
        hot = self._now_s - self._hot_since_s >= (0 if cut_out else health.HOT_FOR_S)
        return health.state_problem(self.id, self.settings, self.state, hot)

    def _sag_under(self, torque_nm: float) -> int:
        return sorted((-_MAX_SAG_TICKS, round(torque_nm * self._ticks_per_nm), _MAX_SAG_TICKS))[1]

    def _outside_ticks(self) -> int:
        return self.joint.outside_ticks(self.state.position)
