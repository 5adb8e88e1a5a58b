"""Where the props are now. A simulator knows; on a real arm they are followed from their taught places."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from firstlaw.robots.clearance import carried, distance_m, half_height_m
from firstlaw.robots.geometry import sweep, tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Layout, Table

GRASP_REACH_M = 0.03
"""A prop this near the tool point may be between the jaws, given a taught layout's error."""
OPENING_UNITS = 1.0


class Scene(Protocol):
    def layout(self) -> Layout: ...

    def held(self) -> str | None: ...


class TaughtScene:
    """Assumes that only the gripper moves a prop, and that whatever it closes beside comes along."""

    def __init__(self, layout: Layout, table: Table) -> None:
        self._boxes, self._table = dict(layout), table
        self._held: str | None = None

    def layout(self) -> Layout:
        return self._boxes

    def held(self) -> str | None:
        return self._held

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        """A thin thing leaves no sign in the jaws, so `gripping` can confirm a grasp but not rule one out."""
        if self._held is None:
            if gripping or end.gripper < start.gripper:
                # Jaws that close on the move may catch a prop at either end of it.
                self._held = between_jaws(self._boxes, end) or between_jaws(self._boxes, start)
                if self._held and not between_jaws(self._boxes, end):
                    self._carry(self._held, start, end)
            return
        self._carry(self._held, start, end)
        if opens(start, end) and not gripping:
            box = self._boxes[self._held]
            fallen_m = np.array([*box.centre_m[:2], self._table.z_m + half_height_m(box)])
            self._boxes[self._held], self._held = replace(box, centre_m=fallen_m), None

    def _carry(self, name: str, start: Pose, end: Pose) -> None:
        path = sweep(start, end, step_m=10)
        self._boxes[name] = carried(self._boxes[name], path.tool_m, path.tool_rotations).last()


def opens(start: Pose, end: Pose) -> bool:
    return end.gripper > start.gripper + OPENING_UNITS


def between_jaws(layout: Layout, pose: Pose) -> str | None:
    """The smallest prop within the jaws' reach, since a thing may lie in or on a larger one."""
    tool_m = tool_position_m(pose)
    near = [name for name, box in layout.items() if distance_m(tool_m, box) < GRASP_REACH_M]
    return min(near, key=lambda name: float(np.prod(layout[name].half_size_m)), default=None)
