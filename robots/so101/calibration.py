"""An arm's calibration as lerobot defines it: each joint's range, and ticks to degrees."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firstlaw.robots.joints import JOINTS, Limits, Pose

LAST_TICK = 4095
TICKS_PER_DEG = LAST_TICK / 360
"""lerobot's scale, although a turn has 4096 ticks."""
RECALIBRATE = "Run `firstlaw rig calibrate`"

_SPANS_DEG = {
    # Public files span 195-240, 205-225, 190-200, 200-215, 335-360 and 115-150.
    "shoulder_pan": (150, 280),
    "shoulder_lift": (160, 270),
    "elbow_flex": (150, 260),
    "wrist_flex": (150, 270),
    "wrist_roll": (180, 360),
    "gripper": (60, 180),
}
_FULL_TURN_DEG = 355
# Cables or a clamp can shorten the pan. An even sweep to both sides still leaves its zero right.
_LEAST_CENTRED_PAN_DEG, _CENTRED_DEG = 90, 15


class Joint(NamedTuple):
    """The range is in ticks after the homing offset, which the servo itself applies."""

    name: str
    id: int
    drive_mode: int
    homing_offset: int
    range_min: int
    range_max: int

    @property
    def span(self) -> int:
        return self.range_max - self.range_min

    def value(self, tick: int) -> float:
        """Degrees from the middle of the range or, for the gripper, 0 to 100."""
        if self.name != "gripper":
            return (tick - (self.range_min + self.range_max) / 2) / TICKS_PER_DEG
        opening = 100 * (self.within_range(tick) - self.range_min) / self.span
        return 100 - opening if self.drive_mode else opening

    def tick(self, value: float) -> int:
        """Rounded, where lerobot truncates, so that a goal read and sent again does not drift."""
        if self.name != "gripper":
            return round(value * TICKS_PER_DEG + (self.range_min + self.range_max) / 2)
        opening = 100 - value if self.drive_mode else value
        return round(self.range_min + opening / 100 * self.span)

    def within_range(self, tick: int) -> int:
        return min(max(tick, self.range_min), self.range_max)

    def outside_ticks(self, tick: int) -> int:
        return abs(tick - self.within_range(tick))

    def __str__(self) -> str:
        return servo_name(self.id)


@dataclass(frozen=True)
class Calibration:
    path: Path
    joints: tuple[Joint, ...]

    @property
    def limits(self) -> Limits:
        ends = [sorted(map(j.value, (j.range_min, j.range_max))) for j in self.joints]
        return Limits(Pose(*(low for low, _ in ends)), Pose(*(high for _, high in ends)))

    @property
    def digest(self) -> str:
        """Of the numbers, so that saving the file another way does not change it."""
        return hashlib.sha256(json.dumps(self.joints).encode()).hexdigest()

    def with_gripper_reversed(self) -> "Calibration":
        *arm, gripper = self.joints
        return Calibration(self.path, (*arm, gripper._replace(drive_mode=1 - gripper.drive_mode)))

    def to_json(self) -> str:
        entries = {joint.name: joint._asdict() for joint in self.joints}
        for entry in entries.values():
            del entry["name"]
        return json.dumps(entries, indent=4)


def servo_name(servo_id: int) -> str:
    return f"{JOINTS[servo_id - 1]} (servo {servo_id})"


def range_problem(joint: Joint) -> str | None:
    """Why no healthy SO-101 has this range, or None if one may."""
    name, low, high = joint.name, joint.range_min, joint.range_max
    span_deg, (least_deg, most_deg) = joint.span / TICKS_PER_DEG, _SPANS_DEG[name]
    if name == "shoulder_pan" and abs(joint.value(LAST_TICK // 2)) <= _CENTRED_DEG:
        least_deg = _LEAST_CENTRED_PAN_DEG
    found = f"{name}'s range, {low} to {high} ({span_deg:.0f} degrees),"
    if low > high:
        return f"{found} runs backwards"
    if low < 0 or high > LAST_TICK:
        return f"{found} runs past the end of the encoder"
    if name == "wrist_roll" and span_deg >= _FULL_TURN_DEG:
        return None
    if span_deg > most_deg:
        return f"{found} is more than the joint can turn, so the encoder wrapped"
    if low == 0 or high == LAST_TICK:
        return f"{found} was cut off at the end of the encoder"
    if span_deg < least_deg:
        return f"{found} is under {least_deg} degrees, so the joint was never swept fully"
    return None
