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
from firstlaw.robots.so101.bus import PATIENT_S, PROMPT_S, Bus, Reply, open_bus
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.registers import (
    SERVO_IDS,
    SETTINGS,
    STATE,
    parse_settings,
    parse_state,
    word,
)
from firstlaw.robots.so101.roll_call import read_every_servo
from firstlaw.robots.so101.servo import Servo

GLITCH_S = 0.4
"""How long the bus may fail before that is a fault."""
FRESH_S = 0.03
"""A goal write powers a servo that has gone limp and fallen, so it needs a reading at least this recent."""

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

    Raises RigFault, or CalibrationError if the file disagrees with the servos. Leaving never cuts the torque.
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
        self._servos = _meet_servos(bus, calibration, speed_deg_s)
        self.read()
        while any(servo.may_be_hot for servo in self._servos):
            clock.sleep(PATIENT_S)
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
        """A goal outside the range becomes its end, as the servo would make it, so the arm can leave such a pose."""
        with self._lock:
            self._require_power()
            if not all(map(math.isfinite, goal)):
                raise RigFault(f"Refused a goal that is not a number: {goal}.")
            if self._clock.monotonic() - self._healthy_at_s > FRESH_S:
                self._refresh()
            ticks = {
                s: s.joint.within_range(s.joint.tick(value))
                for s, value in zip(self._servos, goal, strict=True)
            }
            if far := [
                str(servo.joint) for servo, tick in ticks.items() if not servo.is_near(tick)
            ]:
                raise RigFault(
                    f"Refused a goal far from where {', '.join(far)} is. Was the arm moved by hand?"
                )
            loads_nm = self._loads_nm(goal)
            if [servo for servo, tick in ticks.items() if servo.aim(tick, loads_nm[servo])]:
                self._bus.write(registers.GOAL, {s.id: word(s.register) for s in ticks})
            self._bus.write(
                registers.ACCELERATION, {s.id: s.drive_bytes() for s in ticks if s.stop_creeping()}
            )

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
                answered = self._observe(read_every_servo(self._bus, STATE)[0])
                if not (holding := [str(servo.joint) for servo in answered if servo.state.holding]):
                    break
            if not holding:
                gripper = self._servos[-1]
                # So that the next program finds the gripper as strong as after a restart.
                limit = word(gripper.stored_torque_limit)
                self._bus.write(registers.TORQUE_LIMIT, {gripper.id: limit})
            self._powered = False
            self._bus.allow_writes(False)
            for servo in self._servos:
                servo.goal, servo.should_hold = None, False
            if holding:
                raise RigFault(
                    f"{', '.join(holding)} would not release. Support the arm and switch its power off."
                )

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
        _raise_first(health.rest_problem(servo.joint, servo.state) for servo in self._servos)

    def _refresh(self) -> None:
        """Get a healthy state of every servo, or hold and raise. One odd temperature or dip in voltage is a glitch."""
        self._healthy_at_s = -math.inf
        if self._brown_out:
            raise RigFault(self._brown_out)
        for attempts_left in reversed(range(_ATTEMPTS)):
            self._poll()
            if not (
                problems := [problem for servo in self._servos if (problem := servo.problem())]
            ):
                self._healthy_at_s = self._clock.monotonic()
                return
            if not attempts_left or any(servo.power_problem() for servo in self._servos):
                break
            self._clock.sleep(_RETRY_PAUSE_S)
        self._brake(self._servos)
        self._catch(self._servos)
        limp = not any(servo.state.holding for servo in self._servos) and not self._brown_out
        raise (WentLimp if limp and any(s.should_hold for s in self._servos) else RigFault)(
            problems[0]
            + (f" {len(problems) - 1} more servos have faults." if len(problems) > 1 else "")
        )

    def _poll(self) -> None:
        """Read all six in one transaction, however many attempts that takes within GLITCH_S."""
        began_s, stalled = self._clock.monotonic(), False
        for attempt in count(1):
            answered = self._ask(self._servos, PATIENT_S if stalled else PROMPT_S)
            if len(answered) == len(self._servos):
                return
            garbled, waited_s = self._bus.garbled, self._clock.monotonic() - began_s
            if waited_s > GLITCH_S and attempt > _ATTEMPTS:
                break
            if not stalled and (stalled := waited_s >= PROMPT_S / 2):
                # The caller cannot see a stop while it waits here.
                self._brake(answered)
                self._brake(
                    self._ask(
                        [servo for servo in self._servos if servo not in answered][1:], PROMPT_S
                    )
                )
            self._clock.sleep(_RETRY_PAUSE_S)
        silent = self._hold_each(PATIENT_S) or [
            servo for servo in self._servos if servo not in answered
        ]
        raise RigFault(
            health.silence_problem([servo.id for servo in silent], self._bus.port, garbled=garbled)
        )

    def _ask(self, servos: list[Servo], timeout_s: float) -> list[Servo]:
        """Returns those that answered."""
        return (
            self._observe(self._bus.read([servo.id for servo in servos], STATE, timeout_s))
            if servos
            else []
        )

    def _observe(self, replies: Mapping[int, Reply]) -> list[Servo]:
        now_s = self._clock.monotonic()
        answered = [servo for servo in self._servos if servo.id in replies]
        for servo in answered:
            servo.observe(parse_state(*replies[servo.id]), now_s)
        return answered

    def _hold_each(self, timeout_s: float) -> list[Servo]:
        """Returns the silent servos. Each waits for the one before it, so those behind one are asked again."""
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
        goals = {servo.id: servo.brake() for servo in servos if not servo.power_problem()}
        self._bus.write(
            registers.GOAL, {n: word(goal) for n, goal in goals.items() if goal is not None}
        )

    def _catch(self, servos: Iterable[Servo]) -> None:
        """Power a browned-out servo where it now is, so that it neither falls on nor lunges back."""
        if self._powered and (limp := [servo for servo in servos if servo.can_be_caught()]):
            # The servo will look well again, but the arm is no longer where it was checked to be.
            self._brown_out, self._healthy_at_s = limp[0].power_problem(), -math.inf
            with suppress(RigFault):
                self._arm(limp)

    def _arm(self, servos: list[Servo]) -> None:
        """Torque comes only once the goal reads back, and with it again, so that it never acts on an older goal."""
        waiting = just_read = servos
        for _ in range(2 * _ATTEMPTS):
            loads_nm = self._loads_nm(self._pose())
            for servo in just_read:
                servo.aim_to_stay(loads_nm[servo])
            self._write_drive(just_read, torque=False)
            answered = self._ask(waiting, PATIENT_S)
            for servo in filter(Servo.lost_power, answered):
                self._brown_out = servo.power_problem()
            waiting = [
                servo for servo in waiting if servo not in answered or not servo.took_arming()
            ]
            just_read = [servo for servo in waiting if servo in answered]
            if not waiting:
                break
        else:
            if not just_read:
                raise RigFault(
                    health.silence_problem(
                        [waiting[0].id], self._bus.port, garbled=self._bus.garbled
                    )
                )
            raise RigFault(
                f"{just_read[0].joint} did not take its settings. Check the servo cables."
            )
        self._write_drive(servos, torque=True)
        for servo in servos:
            servo.should_hold = True

    def _write_drive(self, servos: list[Servo], *, torque: bool) -> None:
        address, first = (
            (registers.TORQUE_ENABLE, b"\x01") if torque else (registers.ACCELERATION, b"")
        )
        self._bus.write(address, {servo.id: first + servo.drive_bytes() for servo in servos})
        self._bus.write(
            registers.TORQUE_LIMIT, {s.id: word(s.torque_limit) for s in servos if s.torque_limit}
        )


def _meet_servos(bus: Bus, calibration: Calibration, speed_deg_s: float) -> list[Servo]:
    settings = {n: parse_settings(reply.data) for n, reply in _read_all(bus, SETTINGS).items()}
    _raise_first(health.settings_problem(n, settings[n]) for n in SERVO_IDS)
    for joint in calibration.joints:
        if problem := health.calibration_problem(calibration, joint, settings[joint.id]):
            raise CalibrationError(problem)
    states = _read_all(bus, STATE)
    return [
        Servo(joint, settings[joint.id], parse_state(*states[joint.id]), speed_deg_s)
        for joint in calibration.joints
    ]


def _read_all(bus: Bus, addresses: range) -> dict[int, Reply]:
    replies, garbled = read_every_servo(bus, addresses)
    if silent := [n for n in SERVO_IDS if n not in replies]:
        raise RigFault(health.silence_problem(silent, bus.port, garbled=garbled))
    return replies


def _raise_first(problems: Iterable[str | None]) -> None:
    if problem := next(filter(None, problems), None):
        raise RigFault(problem)
