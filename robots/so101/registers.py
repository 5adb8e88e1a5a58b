"""The registers of an STS3215 that firstlaw uses. Words are little-endian."""

import struct
from typing import NamedTuple

SERVO_IDS = (1, 2, 3, 4, 5, 6)
STS3215 = 777
POSITION_MODE = 0

TORQUE_ENABLE = 40
ACCELERATION = 41
GOAL = 42
TORQUE_LIMIT = 48

WRITABLE = range(40, 50)
"""Everything below is stored in the servo, and outlasts the power."""
SETTINGS = range(37)
STATE = range(40, 66)
"""Shorter than SETTINGS even when padded, so that a late reply cannot pass for the other."""

_SETTINGS = struct.Struct("<3xH4xHHBBBH3xBxB7xHB2xB")
_STATE = struct.Struct("<BxH2xHH6xH4xBBxB")


class Settings(NamedTuple):
    model: int
    range_min: int
    range_max: int
    max_temperature_c: int
    max_voltage_v: float
    min_voltage_v: float
    torque_limit: int
    """Thousandths of full torque, which a servo starts with."""
    p_gain: int
    i_gain: int
    homing_offset: int
    mode: int
    overload_percent: int
    """The share of full torque that trips the overload protection after two seconds."""


class State(NamedTuple):
    holding: bool
    goal: int
    speed_cap: int
    """Ticks a second. It is 0, which means no cap, after a power loss."""
    torque_limit: int
    position: int
    voltage_v: float
    temperature_c: int
    error_bits: int


def parse_settings(data: bytes) -> Settings:
    raw = Settings._make(_SETTINGS.unpack(data))
    return raw._replace(
        max_voltage_v=raw.max_voltage_v / 10,
        min_voltage_v=raw.min_voltage_v / 10,
        homing_offset=_signed(raw.homing_offset, 11),
    )


def parse_state(error_bits: int, data: bytes) -> State:
    torque, goal, cap, limit, position, volts, temperature_c, status = _STATE.unpack(data)
    return State(
        bool(torque),
        _signed(goal, 15),
        cap,
        limit,
        _signed(position, 15),
        volts / 10,
        temperature_c,
        error_bits | status,
    )


def word(value: int) -> bytes:
    return value.to_bytes(2, "little")


def _signed(value: int, sign_bit: int) -> int:
    magnitude = value & ((1 << sign_bit) - 1)
    return -magnitude if value >> sign_bit & 1 else magnitude
