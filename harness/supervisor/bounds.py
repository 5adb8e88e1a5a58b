"""The limits that hold in every gate mode: each joint's range, the table, and the arm itself."""

from firstlaw.harness.drivers.prompt import span
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.layout import Table
from firstlaw.robots.path_check import PathCheck


class Bounds:
    def __init__(self, limits: Limits, table: Table, found: Pose, rest: Pose) -> None:
        self.limits, self.found, self.rest = limits, found, rest
        self._path_check = PathCheck(table, found, rest)

    def problem(self, start: Pose, target: Pose, homeward: bool = False) -> str | None:
        """Why this move may not be made, in words for a model, or None.

        A resting arm may lie outside the limits. A joint may stay there, and only the way home may go back there.
        """
        problems = [
            f"{joint} must be from {span(low, high)}, not {value:g}."
            for joint, was, value, low, high, rest in zip(
                JOINTS, start, target, *self.limits, self.rest, strict=True
            )
            if not (low <= value <= high or value == was or (homeward and value == rest))
        ]
        return " ".join(problems) or self._path_check.problem(start, target)
