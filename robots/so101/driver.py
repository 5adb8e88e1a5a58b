"""The Arm protocol on six STS3215 servos."""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Protocol

from firstlaw.robots.arm import Reading
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.joints import DEFAULT_SPEED_DEG_S, Pose
from firstlaw.robots.so101 import health, registers
from firstlaw.robots.so101.bus import PATIENT_S, PROMPT_S, Bus, Reply, open_bus
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.registers import SERVO_IDS, SETTINGS, STATE, parse_settings, parse_state, word
from firstlaw.robots.so101.servo import Servo
from firstlaw.robots.so101.survey import read_every_servo

GLITCH_S = 0.5
"""How long the bus may fail before that is a fault."""
FRESH_S = 0.03
"""A goal write powers a servo that has gone limp and fallen, so it needs a reading at least this recent."""
GRIPPER_TORQUE_LIMIT = 500
"""Half of full torque, which is lerobot's guard against burning out a stalled gripper."""

_ATTEMPTS = 3
_RETRY_PAUSE_S = 0.005


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


@contextmanager
def open_arm(port: str, calibration: Calibration, speed_deg_s: float = DEFAULT_SPEED_DEG_S) -> Iterator["So101"]:
    """A read-only arm that passed the hardware checks. `speed_deg_s` becomes the servos' own cap.

    Raises RigFault, or CalibrationError if the file disagrees with the servos. Leaving never cuts the torque.
    """
    with open_bus(port) as bus:
        arm = So101(bus, calibration, speed_deg_s)
        try:
            yield arm
        finally:
            arm.hold()


class So101:
    """Safe to call from several threads, but not from a signal handler."""

    def __init__(self, bus: Bus, calibration: Calibration, speed_deg_s: float, clock: Clock = time) -> None:
        self.limits = calibration.limits
        self._bus, self._clock = bus, clock
        self._lock = threading.RLock()
        self._powered = False
        self._healthy_at_s = self._woke_at_s = -math.inf
        self._servos = _meet_servos(bus, calibration, speed_deg_s)
        self.read()
        self._check_rest()

    def read(self) -> Reading:
        """If a powered arm's read fails or stalls, the servos that answer are held at once."""
        with self._lock:
            self._refresh()
            pose = Pose(*[servo.joint.value(servo.state.position) for servo in self._servos])
            if not self._powered and not any(servo.state.holding for servo in self._servos):
                return Reading(pose, None)
            return Reading(
                pose, Pose(*[s.joint.value(s.held_goal() if s.goal is None else s.goal) for s in self._servos])
            )

    def power(self) -> None:
        with self._lock:
            self._refresh()
            if not self._powered:
                self._check_rest()
                self._bus.allow_writes(True)
                self._powered = True
                self._arm(self._servos)
                self._healthy_at_s = self._clock.monotonic()

    def send(self, goal: Pose) -> None:
        """A goal outside the range becomes its end, as the servo would make it, so the arm can leave such a pose."""
        with self._lock:
            self._require_power()
            if not all(map(math.isfinite, goal)):
                raise RigFault(f"Refused a goal that is not a number: {goal}.")
            if self._clock.monotonic() - self._healthy_at_s > FRESH_S:
                self._refresh()
            ticks = {s: s.joint.within_range(s.joint.tick(value)) for s, value in zip(self._servos, goal, strict=True)}
            if far := [str(servo.joint) for servo, tick in ticks.items() if not servo.is_near(tick)]:
                raise RigFault(f"Refused a goal far from where {', '.join(far)} is. Was the arm moved by hand?")
            self._bus.write(registers.SPEED_CAP, {s.id: word(s.full_speed_cap) for s in ticks if s.has_crept_in()})
            # Comparing with the register too repeats a write that was lost.
            if any(tick != servo.goal or tick != servo.state.goal for servo, tick in ticks.items()):
                for servo, tick in ticks.items():
                    servo.aim(tick)
                self._bus.write(registers.GOAL, {servo.id: word(tick) for servo, tick in ticks.items()})

    def wait(self, seconds: float) -> None:
        """Counts from the end of the last wait, so that the work of a tick does not stretch it."""
        now_s = self._clock.monotonic()
        due_s = self._woke_at_s + seconds
        self._woke_at_s = due_s if due_s > now_s else now_s + seconds
        self._clock.sleep(self._woke_at_s - now_s)

    def hold(self) -> None:
        with self._lock, suppress(RigFault):
            if self._powered:
                answered = self._observe(self._bus.read(SERVO_IDS, STATE, PROMPT_S))
                self._brake(answered)
                self._catch(answered)
                self._hold_singly(servo for servo in self._servos if servo not in answered)

    def release(self) -> None:
        with self._lock:
            self._require_power()
            for _ in range(_ATTEMPTS):
                self._bus.cut_torque()
                answered = self._observe(read_every_servo(self._bus, STATE)[0])
                if not (holding := [str(servo.joint) for servo in answered if servo.state.holding]):
                    break
            self._powered = False
            self._bus.allow_writes(False)
            for servo in self._servos:
                servo.goal, servo.should_hold = None, False
            if holding:
                raise RigFault(f"{', '.join(holding)} would not release. Support the arm and switch its power off.")

    def _require_power(self) -> None:
        if not self._powered:
            raise RigFault("The arm is read-only until it is powered.")

    def _check_rest(self) -> None:
        _raise_first(health.rest_problem(servo.joint, servo.state) for servo in self._servos)

    def _refresh(self) -> None:
        """Get a healthy state of every servo, or hold and raise. One odd temperature or dip in voltage is a glitch."""
        self._healthy_at_s = -math.inf
        for attempts_left in reversed(range(_ATTEMPTS)):
            self._poll()
            if not (problems := [problem for servo in self._servos if (problem := servo.problem())]):
                self._healthy_at_s = self._clock.monotonic()
                return
            if not attempts_left or any(servo.power_problem() for servo in self._servos):
                break
            self._clock.sleep(_RETRY_PAUSE_S)
        self._brake(self._servos)
        self._catch(self._servos)
        raise RigFault(problems[0] + (f" {len(problems) - 1} more servos have faults." if len(problems) > 1 else ""))

    def _poll(self) -> None:
        began_s, timeout_s = self._clock.monotonic(), PROMPT_S
        for attempt in range(1000):
            in_step = self._bus.in_step
            answered = self._observe(self._bus.read(SERVO_IDS, STATE, timeout_s))
            if in_step and len(answered) == len(SERVO_IDS):
                return
            waited_s, timeout_s = self._clock.monotonic() - began_s, PATIENT_S
            if waited_s >= PROMPT_S:
                # The caller cannot see a stop while it waits here.
                self._brake(answered)
            if waited_s > GLITCH_S and attempt >= _ATTEMPTS:
                break
            self._clock.sleep(_RETRY_PAUSE_S)
        garbled = self._bus.garbled
        missing = [servo for servo in self._servos if servo not in answered]
        silent = self._hold_singly(missing) or missing or self._servos
        raise RigFault(health.silence_problem([servo.id for servo in silent], self._bus.port, garbled=garbled))

    def _observe(self, replies: Mapping[int, Reply]) -> list[Servo]:
        now_s = self._clock.monotonic()
        answered = [servo for servo in self._servos if servo.id in replies]
        for servo in answered:
            servo.observe(parse_state(*replies[servo.id]), now_s)
        return answered

    def _hold_singly(self, servos: Iterable[Servo]) -> list[Servo]:
        """Returns those that do not answer even alone."""
        silent = []
        for servo in servos:
            if answered := self._observe(self._bus.read_singly([servo.id], STATE)):
                self._brake(answered)
                self._catch(answered)
            else:
                silent.append(servo)
        return silent

    def _brake(self, servos: Iterable[Servo]) -> None:
        goals = {servo.id: servo.brake() for servo in servos if not servo.power_problem()}
        self._bus.write(registers.GOAL, {n: word(goal) for n, goal in goals.items() if goal is not None})

    def _catch(self, servos: Iterable[Servo]) -> None:
        """Power a browned-out servo where it now is, so that it neither falls on nor lunges back."""
        if self._powered and (limp := [servo for servo in servos if servo.can_be_caught()]):
            with suppress(RigFault):
                self._arm(limp)

    def _arm(self, servos: list[Servo]) -> None:
        """Torque comes last, and only once the goal reads back: were that write lost, it would lunge at the old one."""
        ids, gripper = [servo.id for servo in servos], self._servos[-1]
        limit = min(gripper.state.torque_limit or GRIPPER_TORQUE_LIMIT, GRIPPER_TORQUE_LIMIT)
        waiting = servos
        for _ in range(_ATTEMPTS):
            self._bus.write(registers.ACCELERATION, {servo.id: servo.arming_bytes() for servo in waiting})
            self._bus.write(registers.TORQUE_LIMIT, {gripper.id: word(limit)} if gripper in waiting else {})
            answered = self._observe(self._bus.read(ids, STATE, PATIENT_S))
            waiting = [
                servo
                for servo in servos
                if (servo.state.goal, servo.state.speed_cap) != (servo.goal, servo.speed_cap)
                or (servo is gripper and servo.state.torque_limit != limit)
            ]
            if not waiting:
                break
            if len(answered) < len(servos):
                self._poll()
        else:
            raise RigFault(f"{waiting[0].joint} did not take its settings. Check the servo cables.")
        self._bus.write(registers.TORQUE_ENABLE, dict.fromkeys(ids, b"\x01"))
        for servo in servos:
            servo.should_hold = True


def _meet_servos(bus: Bus, calibration: Calibration, speed_deg_s: float) -> list[Servo]:
    settings = {n: parse_settings(reply.data) for n, reply in _read_all(bus, SETTINGS).items()}
    _raise_first(health.settings_problem(n, settings[n]) for n in SERVO_IDS)
    for joint in calibration.joints:
        if problem := health.calibration_problem(calibration, joint, settings[joint.id]):
            raise CalibrationError(problem)
    states = _read_all(bus, STATE)
    return [
        Servo(joint, settings[joint.id], parse_state(*states[joint.id]), speed_deg_s) for joint in calibration.joints
    ]


def _read_all(bus: Bus, addresses: range) -> dict[int, Reply]:
    replies, garbled = read_every_servo(bus, addresses)
    if silent := [n for n in SERVO_IDS if n not in replies]:
        raise RigFault(health.silence_problem(silent, bus.port, garbled=garbled))
    return replies


def _raise_first(problems: Iterable[str | None]) -> None:
    if problem := next(filter(None, problems), None):
        raise RigFault(problem)
