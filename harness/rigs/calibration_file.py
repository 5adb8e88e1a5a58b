"""lerobot's calibration files: finding them, reading them, and refusing bad ones."""

import json
import os
import re
from pathlib import Path
from typing import Any

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import RepeatedKey, read_bytes, unique_keys
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.joints import JOINTS
from firstlaw.robots.so101.calibration import RECALIBRATE, Calibration, Joint, range_problem

MAX_BYTES = 65_536
_FIELD_BOUNDS = {
    "id": (1, len(JOINTS)),
    "drive_mode": (0, 1),
    "homing_offset": (-2047, 2047),
    "range_min": (-9999, 9999),
    "range_max": (-9999, 9999),
}


def load_calibration(path: Path) -> Calibration:
    """Raises CalibrationError, naming every joint that cannot be trusted."""
    try:
        return Calibration(path, parse_calibration(read_bytes(path, MAX_BYTES)))
    except InputError as error:
        raise CalibrationError(str(error)) from None
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None


def parse_calibration(data: bytes) -> tuple[Joint, ...]:
    entries = _entries(data)
    joints = tuple(_joint(name, entries[name]) for name in JOINTS)
    if problems := [problem for joint in joints if (problem := range_problem(joint))]:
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


def _read_json(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_with_lower_case_keys)
    except RepeatedKey as error:
        raise CalibrationError(f"{error.key[:40]!r} is given twice. Keep one.") from None
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :][:20]
        problem = f"line {error.lineno} is not valid JSON at {repr(rest) if rest else 'its end'}"
        problem += " (JSON has no comments or trailing commas)"
    except (ValueError, RecursionError):
        problem = "not a calibration in UTF-8 JSON"
    raise _refusal(problem, ", or copy lerobot's file again")


def _with_lower_case_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return unique_keys([(key.strip().lower(), value) for key, value in pairs])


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


def _refusal(problem: str, advice: str = "") -> CalibrationError:
    return CalibrationError(f"{problem}. {RECALIBRATE}{advice}.")
