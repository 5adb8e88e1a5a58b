"""Looking at the servos with reads alone, for setting up, checking and opening a rig."""

import time
from collections.abc import Callable
from typing import NamedTuple

from firstlaw.robots.joints import JOINTS
from firstlaw.robots.so101 import health
from firstlaw.robots.so101.bus import Bus, open_bus
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.registers import (
    SERVO_IDS,
    SETTINGS,
    STATE,
    Settings,
    State,
    parse_settings,
    parse_state,
)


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
    disagreement: str | None = None
    """The one of `problems` which says that the calibration is not the servo's."""


def roll_call(port: str, calibration: Calibration | None = None) -> list[ServoReport]:
    """One report for each servo, present or not. Raises RigFault if the port cannot be opened."""
    with open_bus(port) as bus:
        found = read_servos(bus, time.sleep)

    def absent(n: int) -> ServoReport:
        problem = health.silence_problem([n] if found else SERVO_IDS, port, bus.garbled)
        return ServoReport(JOINTS[n - 1], n, False, problems=(problem,))

    return [_report(n, *found[n], calibration) if n in found else absent(n) for n in SERVO_IDS]


def read_servos(bus: Bus, sleep: Callable[[float], None]) -> dict[int, tuple[Settings, State]]:
    """Of the servos that answer. One that reads hot is read again once a spike would be over."""
    settings = {n: parse_settings(reply.data) for n, reply in bus.read_all(SETTINGS).items()}
    states = {n: parse_state(*r) for n, r in bus.read_all(STATE).items()} if settings else {}
    present = settings.keys() & states.keys()
    if hot := [n for n in present if health.reads_hot(settings[n], states[n])]:
        sleep(health.HOT_FOR_S)
        states |= {n: parse_state(*r) for n, r in bus.read_all(STATE).items() if n in hot}
    return {n: (settings[n], states[n]) for n in present}


def _report(n: int, settings: Settings, state: State, file: Calibration | None) -> ServoReport:
    problems = [
        health.settings_problem(n, settings),
        health.state_problem(n, settings, state, health.reads_hot(settings, state)),
    ]
    value = disagreement = None
    if file:
        joint = file.joints[n - 1]
        value = joint.value(state.position)
        disagreement = health.calibration_problem(file, joint, settings)
        problems.append(
            disagreement
            or health.rest_problem(joint, state)
            or health.gripper_problem(joint, state)
        )
    measured = state.voltage_v, state.temperature_c, settings.mode, state.holding
    found = tuple(filter(None, problems))
    return ServoReport(JOINTS[n - 1], n, True, *measured, found, value, disagreement)
