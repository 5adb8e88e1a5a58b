"""The Arm protocol on six STS3215 servos."""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Protocol

from firstlaw.robots.arm import Reading
from firstlaw.robots.errors import CalibrationError, RigFault, WentLimp
from firstlaw.robots.geometry import holding_torques_nm
from firstlaw.robots.joints import DEFAULT_SPEED_DEG_S, Pose
from firstlaw.robots.so101 import health, registers
from firstlaw.robots.so101.bus import PATIENT_S, PROMPT_S, Bus, ServoReply, open_bus
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.registers import SERVO_IDS, STATE, parse_state, word
from firstlaw.robots.so101.roll_call import read_servos
from firstlaw.robots.so101.servo import Servo

GLITCH_S = 0.4
"""How long the bus may fail before that is a fault."""
FRESH_S = 0.03
"""A goal would jerk a servo back up that has gone limp, so it needs a reading this recent."""

_ATTEMPTS = 3
_RETRY_PAUSE_S = 0.005


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


@contextmanager
def open_arm(
    port: str, calibration: Calibration, speed_deg_s: float = DEFAULT_SPEED_DEG_S
) -> Iterator["So101"]:
    """A read-only arm that passed the hardware checks. `speed_deg_s` becomes the servos' own cap.

    Raises RigFault or CalibrationError. Leaving never cuts the torque.
    """
    with open_bus(port) as bus:
        arm = So101(bus, calibration, speed_deg_s, time)
        try:
            yield arm
        finally:
            arm.hold()


class So101:
    """Safe to call from several threads, but not from a signal handler."""

    def __init__(
        self, bus: Bus, calibration: Calibration, speed_deg_s: float, clock: Clock
    ) -> None:
        self.limits = calibration.limits
        self._bus, self._clock = bus, clock
        self._lock = threading.RLock()
        self._powered = False
        self._brown_out: str | None = None
        self._healthy_at_s = self._woke_at_s = -math.inf
        found = read_servos(bus, clock.sleep)
        if silent := [n for n in SERVO_IDS if n not in found]:
            raise self._silence(silent, bus.garbled)
        self._servos = [Servo(j, *found[j.id], speed_deg_s) for j in calibration.joints]
        for servo in self._servos:
            if problem := health.settings_problem(servo.id, servo.settings):
                raise RigFault(problem)
            if problem := health.calibration_problem(calibration, servo.joint, servo.settings):
                raise CalibrationError(problem)
        self.read()
        self._check_rest()

    def read(self) -> Reading:
        """If a powered arm's read fails or stalls, the servos that answer are held at once."""
        with self._lock:
            self._refresh()
            pose = self._pose()
            if self._powered:
                goals = [servo.goal or 0 for servo in self._servos]
            elif any(servo.state.holding for servo in self._servos):
                goals = [s.held_goal(load)[0] for s, load in self._loads_nm(pose).items()]
            else:
                return Reading(pose, None)
            return Reading(pose, self._values(goals))

    def power(self) -> None:
        with self._lock:
            self._refresh()
            if not self._powered:
                self._check_rest()
                self._bus.allow_writes(True)
                try:
                    self._arm(self._servos)
                    self._powered = True
                finally:
                    self._bus.allow_writes(self._powered)
                if self._brown_out:
                    raise RigFault(self._brown_out)
                self._healthy_at_s = self._clock.monotonic()

    def send(self, goal: Pose) -> None:
        """A goal outside a joint's range becomes the range's end, as the servo would make it."""
        with self._lock:
            self._require_power()
            if not all(map(math.isfinite, goal)):
                raise RigFault(f"Refused a goal that is not a number: {goal}.")
            if self._clock.monotonic() - self._healthy_at_s > FRESH_S:
                self._refresh()
            values = zip(self._servos, goal, strict=True)
            ticks = {s: s.joint.within_range(s.joint.tick(value)) for s, value in values}
            if far := _names(s for s, tick in ticks.items() if not s.is_near(tick)):
                raise RigFault(f"Refused a goal far from where {far} is. Was it moved by hand?")
            if [s for s, load in self._loads_nm(goal).items() if s.aim(ticks[s], load)]:
                self._write_goals(self._servos)
            caps = {s.id: s.drive_bytes() for s in self._servos if s.stop_creeping()}
            self._bus.write(registers.ACCELERATION, caps)

    def wait(self, seconds: float) -> None:
        """Counts from the end of the last wait, so that the work of a tick does not stretch it."""
        now_s = self._clock.monotonic()
        due_s = self._woke_at_s + seconds
        self._woke_at_s = due_s if due_s > now_s else now_s + seconds
        self._clock.sleep(self._woke_at_s - now_s)

    def hold(self) -> None:
        with self._lock, suppress(RigFault):
            if self._powered:
                self._hold_each(PROMPT_S)

    def release(self) -> None:
        with self._lock:
            self._require_power()
            for _ in range(_ATTEMPTS):
                self._bus.cut_torque()
                answered = self._observe(self._bus.read_all(STATE))
                if not (holding := _names(servo for servo in answered if servo.state.holding)):
                    # The next program finds the gripper as strong as after a restart.
                    gripper = self._servos[-1]
                    limit = word(gripper.settings.torque_limit)
                    self._bus.write(registers.TORQUE_LIMIT, {gripper.id: limit})
                    break
            self._powered = False
            self._bus.allow_writes(False)
            for servo in self._servos:
                servo.goal, servo.should_hold = None, False
            if holding:
                raise RigFault(f"{holding} would not release. Support the arm and switch it off.")

    def _pose(self) -> Pose:
        return self._values([servo.state.position for servo in self._servos])

    def _values(self, ticks: list[int]) -> Pose:
        return Pose(*[s.joint.value(tick) for s, tick in zip(self._servos, ticks, strict=True)])

    def _loads_nm(self, pose: Pose) -> dict[Servo, float]:
        return dict(zip(self._servos, holding_torques_nm(pose), strict=True))

    def _require_power(self) -> None:
        if not self._powered:
            raise RigFault("The arm is read-only until it is powered.")

    def _check_rest(self) -> None:
        for servo in self._servos:
            if problem := health.rest_problem(servo.joint, servo.state):
                raise RigFault(problem)

    def _refresh(self) -> None:
        """Get a healthy state of every servo, or hold and raise. One odd reading is a glitch."""
        self._healthy_at_s, servos = -math.inf, self._servos
        if self._brown_out:
            raise RigFault(self._brown_out)
        for attempts_left in reversed(range(_ATTEMPTS)):
            self._poll()
            if not (problems := [*filter(None, map(Servo.problem, servos))]):
                self._healthy_at_s = self._clock.monotonic()
                return
            if not attempts_left or any(map(Servo.power_problem, servos)):
                break
            self._clock.sleep(_RETRY_PAUSE_S)
        self._brake(servos)
        self._catch(servos)
        limp = any(s.should_hold for s in servos) and not any(s.state.holding for s in servos)
        more = f" {len(problems) - 1} more servos have faults." if problems[1:] else ""
        raise (WentLimp if limp and not self._brown_out else RigFault)(problems[0] + more)

    def _poll(self) -> None:
        """Read all six in one transaction, however many attempts that takes within GLITCH_S."""
        began_s, stalled = self._clock.monotonic(), False
        for attempt in count(1):
            answered = self._ask(self._servos, PATIENT_S if stalled else PROMPT_S)
            if len(answered) == len(self._servos):
                return
            missing = [servo for servo in self._servos if servo not in answered]
            garbled, waited_s = self._bus.garbled, self._clock.monotonic() - began_s
            if waited_s > GLITCH_S and attempt > _ATTEMPTS:
                raise self._silence([s.id for s in self._hold_each(PATIENT_S) or missing], garbled)
            if not stalled and (stalled := waited_s >= PROMPT_S / 2):
                # The caller cannot see a stop while it waits here.
                self._brake(answered)
                self._brake(self._ask(missing[1:], PROMPT_S))
            self._clock.sleep(_RETRY_PAUSE_S)

    def _silence(self, ids: list[int], garbled: bool) -> RigFault:
        return RigFault(health.silence_problem(ids, self._bus.port, garbled))

    def _ask(self, servos: list[Servo], timeout_s: float) -> list[Servo]:
        """Returns those that answered."""
        ids = [servo.id for servo in servos]
        return self._observe(self._bus.read(ids, STATE, timeout_s)) if ids else []

    def _observe(self, replies: Mapping[int, ServoReply]) -> list[Servo]:
        now_s = self._clock.monotonic()
        answered = [servo for servo in self._servos if servo.id in replies]
        for servo in answered:
            servo.observe(parse_state(*replies[servo.id]), now_s)
        return answered

    def _hold_each(self, timeout_s: float) -> list[Servo]:
        """Returns the silent servos. One silences those after it, so they are asked again."""
        silent, servos = [], self._servos
        while servos:
            answered = self._ask(servos, timeout_s)
            self._brake(answered)
            self._catch(answered)
            missing = [servo for servo in servos if servo not in answered]
            silent += missing[:1]
            servos = missing[1:]
        return silent

    def _brake(self, servos: Iterable[Servo]) -> None:
        self._write_goals([s for s in servos if not s.power_problem() and s.brake()])

    def _write_goals(self, servos: list[Servo]) -> None:
        self._bus.write(registers.GOAL, {servo.id: word(servo.register) for servo in servos})

    def _catch(self, servos: Iterable[Servo]) -> None:
        """Power a browned-out servo where it now is, so that it neither falls nor lunges back."""
        if self._powered and (limp := [servo for servo in servos if servo.can_be_caught()]):
            # The servo will look well again, but the arm is no longer where it was checked to be.
            self._brown_out, self._healthy_at_s = limp[0].power_problem(), -math.inf
            with suppress(RigFault):
                self._arm(limp)

    def _arm(self, servos: list[Servo]) -> None:
        """Turn torque on only once the goal reads back, and send the goal again with it."""
        waiting = just_read = servos
        for _ in range(2 * _ATTEMPTS):
            loads_nm = self._loads_nm(self._pose())
            for servo in just_read:
                servo.aim_to_stay(loads_nm[servo])
            self._write_drive(just_read, registers.ACCELERATION)
            answered = self._ask(waiting, PATIENT_S)
            for servo in filter(Servo.lost_power, answered):
                self._brown_out = servo.power_problem()
            waiting = [s for s in waiting if s not in answered or not s.took_arming()]
            just_read = [servo for servo in waiting if servo in answered]
            if not waiting:
                self._write_drive(servos, registers.TORQUE_ENABLE, first=b"\x01")
                for servo in servos:
                    servo.should_hold = True
                return
        if not just_read:
            raise self._silence([waiting[0].id], self._bus.garbled)
        raise RigFault(f"{just_read[0].joint} did not take its settings. Check the servo cables.")

    def _write_drive(self, servos: list[Servo], address: int, first: bytes = b"") -> None:
        self._bus.write(address, {servo.id: first + servo.drive_bytes() for servo in servos})
        limits = {s.id: word(s.torque_limit) for s in servos if s.torque_limit}
        self._bus.write(registers.TORQUE_LIMIT, limits)


def _names(servos: Iterable[Servo]) -> str:
    return ", ".join(str(servo.joint) for servo in servos)
