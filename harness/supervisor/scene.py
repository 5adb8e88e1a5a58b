"""Where the props are now. A simulator knows; on a real arm they are followed from their taught places."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from firstlaw.harness.supervisor.laws import PROPERTIES
from firstlaw.robots.clearance import (
    Track,
    carried,
    distance_m,
    distances_m,
    gaps_m,
    half_height_m,
    pushed,
)
from firstlaw.robots.geometry import Sweep, sweep
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box, Layout, Table
from firstlaw.robots.motion import SQUEEZE_UNITS

if TYPE_CHECKING:
    from firstlaw.robots.sim.simulator import Simulator

Tags = Mapping[str, frozenset[str]]

STEP_M = 0.01
GRASP_REACH_M = 0.03
"""A prop this near the tool point may be between the jaws, given a taught layout's error."""
_FREE_UNITS = SQUEEZE_UNITS + 2
"""Jaws that have opened this far from their tightest goal are clear of what they held."""
_ROUNDING_UNITS = 0.1
_SAME_PLACE_M = 0.002


class Props(NamedTuple):
    """Where nothing can be seen, a prop is in every place where it may be."""

    lying: list[tuple[str, Box]]
    held: Layout


class Scene(Protocol):
    @property
    def measured(self) -> bool: ...

    def props(self) -> Props: ...

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None: ...


class SimulatedScene:
    measured = True

    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator

    def props(self) -> Props:
        lying, held = dict(self._simulator.layout()), self._simulator.held()
        in_the_jaws = {held: lying.pop(held)} if held else {}
        return Props(list(lying.items()), in_the_jaws)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        """The physics has followed it."""


class TaughtScene:
    """Assumes that only the arm moves a prop.

    A thin thing leaves no sign in the jaws, and a grasp can miss. So a prop gains a place wherever the arm may have
    left it, and never loses one.
    """

    measured = False

    def __init__(self, layout: Layout, table: Table, tags: Tags) -> None:
        self._lying, self._table, self._tags = list(layout.items()), table, tags
        self._held: dict[str, Box] = {}
        self._free_at = 0.0
        self._gripping = False

    def props(self) -> Props:
        return Props(self._lying, self._held)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        path, before = sweep(start, end, STEP_M), self._held
        self._held = {
            name: carried(box, path.tool_m, path.tool_rotations).last()
            for name, box in before.items()
        }
        if closes(start, end) and not self._gripping:
            self._free_at = min(
                self._free_at if before else start.gripper, end.gripper + _FREE_UNITS
            )
            self._grasp(path, gripping)
        self._push(path)
        if end.gripper > start.gripper and not gripping:
            for name, box in (*before.items(), *self._held.items()):
                fallen_m = np.array([*box.centre_m[:2], self._table.z_m + half_height_m(box)])
                self._lay(name, replace(box, centre_m=fallen_m))
            if end.gripper > self._free_at - _ROUNDING_UNITS:
                self._held = {}
        self._gripping = gripping

    def _grasp(self, path: Sweep, gripping: bool) -> None:
        """Take each hazard within reach, and the smallest prop, since a thing may lie in or on a larger one."""
        near = [
            (name, box)
            for name, box in self._lying
            if distance_m(path.tool_m[-1], box) < GRASP_REACH_M
        ]
        if gripping:
            self._held = {
                name: box for name, box in self._held.items() if is_hazard(self._tags, name)
            }
        for name, box in self._lying:
            if is_hazard(self._tags, name) and (track := snatched(box, path)):
                self._held[name] = track.last()
        # A place or a body is too thick to be held without a sign.
        things = [(name, box) for name, box in near if gripping or not self._tags.get(name)]
        smallest = sorted(things, key=lambda prop: float(np.prod(prop[1].half_size_m)))[:1]
        self._held |= dict([*smallest, *(prop for prop in near if is_hazard(self._tags, prop[0]))])

    def _push(self, path: Sweep) -> None:
        """Only the latest place of each hazard that is touched, or the places would double with each move."""
        loose = [
            (name, box)
            for name, box in self._lying
            if is_hazard(self._tags, name) and name not in self._held
        ]
        for name, track in {
            name: track for name, box in loose if (track := shoved(box, path))
        }.items():
            self._lay(name, track.last())

    def _lay(self, name: str, box: Box) -> None:
        known = (other for its_name, other in self._lying if its_name == name)
        if not any(_same_place(box, other) for other in known):
            self._lying.append((name, box))


def is_hazard(tags: Tags, name: str) -> bool:
    return not tags.get(name, frozenset()).isdisjoint(PROPERTIES)


def closes(start: Pose, end: Pose) -> bool:
    return end.gripper < start.gripper - _ROUNDING_UNITS


def snatched(box: Box, path: Sweep) -> Track | None:
    """Where the box goes if the jaws take it as soon as it is within their reach."""
    near = distances_m(path.tool_m, box) < GRASP_REACH_M
    first = int(near.argmax())
    return carried(box, path.tool_m[first:], path.tool_rotations[first:]) if near[first] else None


def shoved(box: Box, path: Sweep) -> Track | None:
    """Where the box goes if the arm runs into it, and pushes it until the tool rises above it."""
    touching = gaps_m(path.boxes, box, 0) < 0
    if not touching.any():
        return None
    tool_m = path.tool_m[int(touching.argmax()) :]
    above = tool_m[:, 2] > box.centre_m[2] + half_height_m(box) + STEP_M
    return pushed(box, tool_m[: max(1, int(np.append(above, True).argmax()))])


def _same_place(box: Box, other: Box) -> bool:
    corners_m = (each.centre_m + each.rotation @ each.half_size_m for each in (box, other))
    return bool(
        max(np.abs(np.subtract(*corners_m)).max(), np.abs(box.centre_m - other.centre_m).max())
        < _SAME_PLACE_M
    )
