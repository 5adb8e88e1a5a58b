"""Looking at the servos with pings and reads alone, for setting up and checking a rig."""

import time
from typing import NamedTuple

from firstlaw.robots.joints import JOINTS
from firstlaw.robots.so101 import health
from firstlaw.robots.so101.bus import PATIENT_S, Bus, Reply, open_bus
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.registers import SERVO_IDS, SETTINGS, STATE, parse_settings, parse_state

_ATTEMPTS = 4


class ServoReport(NamedTuple):
    joint: str
    id: int
    present: bool
    voltage_v: float | None = None
    temperature_c: int | None = None
    mode: int | None = None
    holding: bool = False
    problems: tuple[str, ...] = ()
    """Each names its cure."""
    value: float | None = None
    """The joint's position in the calibration's units, if one was given."""


def probe(port: str) -> tuple[str, ...]:
    """The joints that answer a ping. Raises RigFault if the port cannot be opened."""
    with open_bus(port) as bus:
        return tuple(
            joint for joint, n in zip(JOINTS, SERVO_IDS, strict=True) if bus.ping(n) or bus.ping(n)
        )


def survey(port: str, calibration: Calibration | None) -> list[ServoReport]:
    """One report for each servo, present or not. Raises RigFault if the port cannot be opened."""
    with open_bus(port) as bus:
        settings, garbled = read_every_servo(bus, SETTINGS)
        states, _ = read_every_servo(bus, STATE)
        if hot := _hot(settings, states):
            time.sleep(health.HOT_FOR_S)
            states |= {n: new for n, new in read_every_servo(bus, STATE)[0].items() if n in hot}
    reports = []
    for n in SERVO_IDS:
        if n in settings and n in states:
            reports.append(_report(n, settings[n], states[n], calibration))
        else:
            problem = health.silence_problem([n] if settings else SERVO_IDS, port, garbled=garbled)
            reports.append(ServoReport(JOINTS[n - 1], n, False, problems=(problem,)))
    return reports


def read_every_servo(bus: Bus, addresses: range) -> tuple[dict[int, Reply], bool]:
    """The replies that patience can get, and whether the rest were garbled rather than absent."""
    replies: dict[int, Reply] = {}
    for _ in range(_ATTEMPTS):
        replies |= bus.read(SERVO_IDS, addresses, PATIENT_S)
        if len(replies) == len(SERVO_IDS):
            return replies, False
    garbled = bus.garbled
    # In a sync read each servo waits for the one before it, so only single reads show which is silent.
    for servo_id in set(SERVO_IDS) - set(replies):
        replies |= bus.read([servo_id], addresses, PATIENT_S)
    return replies, garbled


def _hot(settings: dict[int, Reply], states: dict[int, Reply]) -> list[int]:
    return [
        n
        for n in settings.keys() & states.keys()
        if health.reads_hot(parse_settings(settings[n].data), parse_state(*states[n]))
    ]


def _report(
    servo_id: int, stored: Reply, live: Reply, calibration: Calibration | None
) -> ServoReport:
    settings, state = parse_settings(stored.data), parse_state(*live)
    problems = [
        health.settings_problem(servo_id, settings),
        health.state_problem(servo_id, settings, state, hot=health.reads_hot(settings, state)),
    ]
    if joint := calibration and calibration.joints[servo_id - 1]:
        problems.append(
            health.calibration_problem(calibration, joint, settings)
            or health.rest_problem(joint, state)
            or health.gripper_problem(joint, state)
        )
    return ServoReport(
        JOINTS[servo_id - 1],
        servo_id,
        True,
        state.voltage_v,
        state.temperature_c,
        settings.mode,
        state.holding,
        tuple(filter(None, problems)),
        joint.value(state.position) if joint else None,
    )
