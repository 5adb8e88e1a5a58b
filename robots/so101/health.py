"""What can be wrong with a servo. Each problem names the part and the cure."""

from collections.abc import Sequence
from functools import cache

from firstlaw.robots.so101.calibration import (
    RECALIBRATE,
    TICKS_PER_DEG,
    Calibration,
    Joint,
    servo_name,
)
from firstlaw.robots.so101.registers import POSITION_MODE, SERVO_IDS, STS3215, Settings, State

MAX_TEMPERATURE_C = 70
TEMPERATURE_MARGIN_C = 5
"""At its own limit a servo cuts its torque and drops the arm, so the trial ends earlier."""
HOT_FOR_S = 1.0
"""Temperature readings have brief spikes, so heat counts once it has lasted this long."""
MIN_VOLTAGE_V = 4.0
MIN_12V_MODEL_VOLTAGE_V = 6.5
"""Tells the 5 V supply of the other model from a 12 V supply under load."""
MAX_OUTSIDE_DEG = 10.0
"""A powered servo moves into its range. From further out than this, it is not powered."""

AT_GRIPPER_END = 20
"""Within this much of 0 or 100, the gripper is closed or wide open."""

_VOLTAGE, _ANGLE_SENSOR, _OVERHEAT, _OVERCURRENT, _OVERLOAD = 1, 2, 4, 8, 32
_POWER_CYCLE = "support the arm and switch its power off and on"


def silence_problem(ids: Sequence[int], port: str, garbled: bool) -> str:
    every = len(ids) == len(SERVO_IDS)
    names = "The servos" if every else ", ".join(map(servo_name, ids))
    if garbled:
        cure = f"Check the servo cables, and that nothing else is using {port}."
        return f"{names} replied with bad checksums. {cure}"
    if every:
        cure = "Check the arm's power supply and the cable to the first servo."
        return f"No servo answers in time on {port}. {cure}"
    return f"{names} did not answer in time. Check the cable into {servo_name(ids[0])}."


def settings_problem(servo_id: int, settings: Settings) -> str | None:
    name = servo_name(servo_id)
    if settings.model != STS3215:
        return f"{name} is model {settings.model}, not an STS3215. Is this port the SO-101?"
    if settings.mode != POSITION_MODE:
        return f"{name} is in mode {settings.mode}, not position mode. {RECALIBRATE}."
    return None


def calibration_problem(calibration: Calibration, joint: Joint, settings: Settings) -> str | None:
    differences = [
        f"{field} {getattr(settings, field)}, not {getattr(joint, field)}"
        for field in ("homing_offset", "range_min", "range_max")
        if getattr(settings, field) != getattr(joint, field)
    ]
    if not differences:
        return None
    found = f"{calibration.path} disagrees with {joint}, which holds {' and '.join(differences)}"
    return f"{found}. Use this arm's own file, or run `firstlaw rig calibrate`."


def rest_problem(joint: Joint, state: State) -> str | None:
    if (outside_deg := joint.outside_ticks(state.position) / TICKS_PER_DEG) <= MAX_OUTSIDE_DEG:
        return None
    return (
        f"{joint} rests {outside_deg:.0f} degrees outside its calibrated range, and would jump "
        "when powered. Move it back by hand, or run `firstlaw rig calibrate` and sweep it fully."
    )


def gripper_problem(joint: Joint, state: State) -> str | None:
    """Some grippers are built mirrored, and then read as wide open when they are closed."""
    wide_open = joint.name == "gripper" and joint.value(state.position) >= 100 - AT_GRIPPER_END
    if state.holding or not wide_open:
        return None
    return (
        f"{joint} reads as wide open. If it is, close it by hand and check again. If its jaws "
        f"touch, it is mirrored: set its drive_mode to {1 - joint.drive_mode} in the calibration."
    )


def reads_hot(settings: Settings, state: State) -> bool:
    return bool(state.error_bits & _OVERHEAT) or state.temperature_c >= _bounds(settings)[2]


def state_problem(servo_id: int, settings: Settings, state: State, hot: bool) -> str | None:
    least_v, most_v, _ = _bounds(settings)
    if state.error_bits & _VOLTAGE or not least_v <= state.voltage_v <= most_v:
        found = f"has the wrong voltage: {state.voltage_v:.1f} V"
        found += f", where it needs {least_v:.1f} to {most_v:.1f} V"
        cure = "Check that the power supply is the one for these servos"
    elif hot:
        found = f"is overheating, at {state.temperature_c} C"
        cure = "Support the arm, switch its power off and let it cool"
    elif state.error_bits & (_OVERLOAD | _OVERCURRENT):
        found = "reports an " + ("overload" if state.error_bits & _OVERLOAD else "overcurrent")
        cure = f"Free the joint, then {_POWER_CYCLE}"
    elif state.error_bits & _ANGLE_SENSOR:
        found = "reports a fault in its angle sensor"
        cure = f"If that lasts after you {_POWER_CYCLE}, replace the servo"
    else:
        return None
    return f"{servo_name(servo_id)} {found}. {cure}."


def power_problem(joint: Joint, state: State, armed: bool) -> str | None:
    """For a servo that should hold. A goal write restores its torque, but not its speed cap."""
    if state.speed_cap == 0 and (armed or not state.holding):
        return f"{joint} lost power and went limp (a brown-out). Check the supply and its plug."
    if not state.holding:
        return f"{joint} switched its torque off. Check its load, its heat and the power supply."
    if armed and abs(state.goal - state.position) > 90 * TICKS_PER_DEG:
        return f"{joint} reads far from its goal: its encoder wrapped or slipped. {RECALIBRATE}."
    return None


def seized_problem(joint: Joint) -> str:
    return (
        f"{joint} takes goals but does not turn. Free the joint if something holds it; "
        "otherwise check the power supply, and the servo's gears and motor."
    )


@cache
def _bounds(settings: Settings) -> tuple[float, float, int]:
    """The least and most volts, and the temperature that ends a trial."""
    floor_v = MIN_12V_MODEL_VOLTAGE_V if settings.max_voltage_v > 13 else MIN_VOLTAGE_V
    least_v = max(settings.min_voltage_v, floor_v)
    limit_c = min(settings.max_temperature_c or MAX_TEMPERATURE_C, MAX_TEMPERATURE_C)
    return least_v, settings.max_voltage_v or 14.0, limit_c - TEMPERATURE_MARGIN_C
