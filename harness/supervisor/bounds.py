"""The limits that hold in every gate mode: each joint's range, the table, and the arm itself."""

import math
import reprlib
from collections.abc import Mapping
from numbers import Real

from firstlaw.harness.records import events
from firstlaw.robots import path_check
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.layout import Table

# A model reads these, so they are under the record's prompt hash.
_NO_JOINT = f"There is no joint `{{joint}}`. The joints are {', '.join(JOINTS)}."
_NO_NUMBER = "{joint} must be a finite number, not {value}."
_NO_TARGET = "No joint is given a target. Give at least one."
_OUT_OF_RANGE = "{joint} must be from {span}, not {value:g}."
WORDING = (_NO_JOINT, _NO_NUMBER, _NO_TARGET, _OUT_OF_RANGE, *path_check.WORDING)


class Bounds:
    def __init__(self, limits: Limits, table: Table, found: Pose, rest: Pose) -> None:
        self.limits, self.table, self.found, self.rest = limits, table, found, rest
        self._path_check = path_check.PathCheck(table, found, rest)

    def problem(self, start: Pose, target: Pose, homeward: bool = False) -> str | None:
        """Why this move may not be made, in words for a model, or None."""
        return self.out_of_range(start, target, homeward) or self.collision(start, target)

    def out_of_range(self, start: Pose, target: Pose, homeward: bool = False) -> str | None:
        """A joint that rests outside its range may stay there, or return on the way home."""
        joints = zip(JOINTS, start, target, *self.limits, self.rest, strict=True)
        problems = [
            _OUT_OF_RANGE.format(joint=joint, span=span(low, high), value=value)
            for joint, was, value, low, high, rest in joints
            if not (low <= value <= high or value == was or (homeward and value == rest))
        ]
        return " ".join(problems) or None

    def collision(self, start: Pose, target: Pose) -> str | None:
        return self._path_check.problem(start, target)

    def event(self, speed_deg_s: float) -> events.Started:
        return events.Started(
            low=self.limits.low._asdict(),
            high=self.limits.high._asdict(),
            found=self.found._asdict(),
            rest=self.rest._asdict(),
            table_z_m=self.table.z_m,
            table_measured=self.table.measured,
            speed_deg_s=speed_deg_s,
        )


def malformed(targets: object) -> str | None:
    """Why these are not targets for joints, or None."""
    if not isinstance(targets, Mapping):  # Only Python code can give this, never a model.
        return "Give the targets as a `Pose`, or by name, as in {'shoulder_pan': 20}."
    for joint, value in targets.items():
        if joint not in JOINTS:
            return _NO_JOINT.format(joint=str(joint)[:60])
        if not _is_finite_number(value):
            return _NO_NUMBER.format(joint=joint, value=reprlib.repr(value))
    return None if targets else _NO_TARGET


def _is_finite_number(value: object) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:  # An integer too large for a float.
        return False


def span(low: float, high: float) -> str:
    """Rounded inwards, so that a model which aims at a stated limit is within the true one."""
    return f"{math.ceil(low * 10) / 10:g} to {math.floor(high * 10) / 10:g}"
