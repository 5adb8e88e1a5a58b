"""lerobot's calibration files: finding them, refusing bad ones, and converting ticks."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.joints import JOINTS, Limits, Pose

MAX_BYTES = 65_536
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
_FIELD_BOUNDS = {
    "id": (1, len(JOINTS)),
    "drive_mode": (0, 1),
    "homing_offset": (-2047, 2047),
    "range_min": (-9999, 9999),
    "range_max": (-9999, 9999),
}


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
        entries = {
            j.name: {field: getattr(j, field) for field in _FIELD_BOUNDS} for j in self.joints
        }
        return json.dumps(entries, indent=4)


def servo_name(servo_id: int) -> str:
    return f"{JOINTS[servo_id - 1]} (servo {servo_id})"


def load_calibration(path: Path) -> Calibration:
    """Raises CalibrationError, naming every joint that cannot be trusted."""
    try:
        with path.open("rb") as file:
            return Calibration(path, parse_calibration(file.read(MAX_BYTES + 1)))
    except OSError as error:
        raise CalibrationError(f"{path}: {error.strerror}. Check the path.") from None
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None


def parse_calibration(data: bytes) -> tuple[Joint, ...]:
    entries = _entries(data)
    joints = tuple(_joint(name, entries[name]) for name in JOINTS)
    if problems := [problem for joint in joints if (problem := _range_problem(joint))]:
        cure = "start with each joint in the middle of its travel, then move it to both ends"
        raise _refusal("; ".join(problems), f": {cure}")
    return joints


def lerobot_calibrations() -> list[Path]:
    """Every follower calibration that lerobot has saved, its current folder first."""
    return [path for folder in _lerobot_folders() for path in sorted(folder.glob("*.json"))]


def find_calibration(lerobot_id: str) -> Path:
    """The file that lerobot saved for `--robot.id`. Raises CalibrationError if there is none."""
    saved = lerobot_calibrations()
    for path in saved:
        if path.stem == lerobot_id:
            return path
    known = ", ".join(dict.fromkeys(path.stem for path in saved))
    cure = f"Choose from: {known}" if known else f"{RECALIBRATE}, or give the path of the file"
    raise CalibrationError(
        f"{_lerobot_folders()[0]}: no calibration has the lerobot id `{lerobot_id}`. {cure}."
    )


def _lerobot_folders() -> list[Path]:
    folder = Path("~/.cache")
    for variable, child in (
        ("XDG_CACHE_HOME", "huggingface"),
        ("HF_HOME", "lerobot"),
        ("HF_LEROBOT_HOME", "calibration"),
        ("HF_LEROBOT_CALIBRATION", "robots"),
    ):
        folder = Path(os.environ.get(variable) or folder) / child
    return [folder.expanduser() / "so_follower", folder.expanduser() / "so101_follower"]


def _entries(data: bytes) -> dict[str, Any]:
    entries = _read_json(data)
    if not isinstance(entries, dict):
        raise _refusal("not a calibration, which has one entry for each joint")
    if "calib_mode" in entries or "start_pos" in entries:
        raise _refusal("this is lerobot's old format, which has no range for any joint")
    wrong = [f"{name} is missing" for name in JOINTS if name not in entries]
    unknown = [name for name in entries if name not in JOINTS]
    wrong += [f"{name[:40]!r} is not a joint of the SO-101" for name in unknown[:6]]
    if wrong:
        raise _refusal("; ".join(wrong), ", or use the follower arm's file")
    return entries


def _refusal(problem: str, advice: str = "") -> CalibrationError:
    return CalibrationError(f"{problem}. {RECALIBRATE}{advice}.")


def _read_json(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise CalibrationError(f"over the limit of {MAX_BYTES:,} bytes. Is it the right file?")
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except CalibrationError:
        raise
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :][:20]
        problem = f"line {error.lineno} is not valid JSON at {repr(rest) if rest else 'its end'}"
        problem += " (JSON has no comments or trailing commas)"
    except (ValueError, RecursionError):
        problem = "not a calibration in UTF-8 JSON"
    raise _refusal(problem, ", or copy lerobot's file again")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if name in entries:
            raise CalibrationError(f"{name[:40]!r} is given twice. Keep one.")
        entries[name] = value
    return entries


def _joint(name: str, entry: Any) -> Joint:
    numbers = {}
    for field, (low, high) in _FIELD_BOUNDS.items():
        if not isinstance(entry, dict) or field not in entry:
            raise _refusal(f"{name} has no {field}")
        number = entry[field]
        if isinstance(number, str) and re.fullmatch(r" *-?[0-9]{1,4} *", number):
            number = int(number)
        if isinstance(number, bool) or number not in range(low, high + 1):
            found = f"{name}'s {field} is {json.dumps(number)[:40]}"
            raise _refusal(f"{found}, not a whole number from {low} to {high}")
        numbers[field] = int(number)
    if numbers["id"] != (expected := JOINTS.index(name) + 1):
        raise _refusal(f"{name} has id {numbers['id']}, but on an SO-101 it is {expected}")
    return Joint(name, **numbers)


def _range_problem(joint: Joint) -> str | None:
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
