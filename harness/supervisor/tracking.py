"""Where things are now: a simulator knows, and otherwise they are followed move by move."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from firstlaw.harness.supervisor.contact import Lying, Placed, carried_along, closes, path_of
from firstlaw.robots.clearance import carried, half_height_m, in_tool_frame
from firstlaw.robots.geometry import Sweep, tool_frame
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Layout, Table
from firstlaw.robots.motion import SQUEEZE_UNITS

if TYPE_CHECKING:
    from firstlaw.robots.sim.simulator import Simulator

_FREE_UNITS = SQUEEZE_UNITS + 1.9
"""Jaws that have opened this far from their tightest goal are clear of what they held."""
_CELL_M = (0.005, 0.02)


class Whereabouts(NamedTuple):
    lying: Lying
    """A thing that cannot be seen is at every place where it may be."""
    held: Layout
    """What may be in the jaws, and what rides on that, in the tool's frame."""
    surely_held: bool
    """The jaws felt something when they closed, or a simulator says so."""


class Tracker(Protocol):
    def now(self) -> Whereabouts: ...

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None: ...

    def restate(self, was: Pose, now: Pose) -> None: ...


class TruthTracker:
    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator

    def now(self) -> Whereabouts:
        layout, name = self._simulator.layout(), self._simulator.held()
        lying = Lying(layout.items())
        if name is None:
            return Whereabouts(lying, {}, False)
        held = _taken(lying.with_riders(name, layout[name]), *self._simulator.tool_frame())
        return Whereabouts(Lying(prop for prop in lying.props if prop[0] not in held), held, True)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        """The physics has followed it."""

    def restate(self, was: Pose, now: Pose) -> None:
        """The physics knows where it is."""


class PathTracker:
    """Follows things from where they were taught or seen, assuming that only the arm moves them.

    The jaws cannot feel a thin thing, and a grasp can miss. So a thing gains a place wherever the
    arm may have left it, and keeps its earlier ones.
    """

    def __init__(self, layout: Layout, table: Table) -> None:
        self._table = table
        self._earlier: dict[tuple[str, bytes], Box] = {}
        self._latest = dict(layout)
        self._lying: Lying | None = None
        self._held: dict[str, Box] = {}
        self._free_at = self._open_to = 0.0
        self._gripping = self._felt = False

    def now(self) -> Whereabouts:
        if self._lying is None:
            earlier = ((name, box) for (name, _), box in self._earlier.items())
            self._lying = Lying((*earlier, *self._latest.items()))
        return Whereabouts(self._lying, self._held, self._felt)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        lying, held, _ = self.now()
        # Steps that are each too small to count as closing add up.
        self._open_to = max(self._open_to, start.gripper)
        closing = closes(start._replace(gripper=self._open_to), end)
        if lying.props or held:
            self._follow(lying, start, end, gripping, closing)
        if closing:
            self._open_to = end.gripper
        self._gripping, self._felt = gripping, bool(self._held) and (self._felt or gripping)

    def restate(self, was: Pose, now: Pose) -> None:
        """The arm is given another pose though it has not moved, so what it holds stays put."""
        places = ((name, carried_along(was, was, box).last()) for name, box in self._held.items())
        self._held = _taken(places, *tool_frame(now))

    def lay(self, name: str, box: Box) -> None:
        """Add a place. Of the earlier ones, one in each cell of a grid is kept."""
        if previous := self._latest.get(name):
            self._earlier.setdefault((name, _cell(previous)), previous)
        self._latest[name], self._lying = box, None

    def forget(self, emptied: Callable[[Box], bool]) -> None:
        """Drop each place that is known to be empty. What is held stays held."""
        self._earlier = {key: box for key, box in self._earlier.items() if not emptied(box)}
        self._latest = {name: box for name, box in self._latest.items() if not emptied(box)}
        self._lying = None

    def _follow(self, lying: Lying, start: Pose, end: Pose, gripping: bool, closing: bool) -> None:
        before, grasps = self._held, (gripping or closing) and not self._gripping
        if grasps:
            earlier = self._free_at if before else self._open_to
            self._free_at = min(earlier, end.gripper + _FREE_UNITS)
        if not lying.all_far(start, end, before):
            path = path_of(start, end)
            if grasps:
                grasped = _grasped(lying, path, gripping)
                self._held = before | _taken(grasped, path.tool_m[-1], path.tool_rotations[-1])
            tracks = {name: carried_along(start, end, box) for name, box in before.items()}
            # One new place for each thing, or the places would double with each move.
            for name, track in dict(lying.pushed(path, tracks)).items():
                if name not in self._held:
                    self.lay(name, track.last())
        if self._held and end.gripper > start.gripper and not gripping:
            path = path_of(start, end)
            self._let_fall(before, path.tool_m[:1], path.tool_rotations[:1])
            self._let_fall(self._held, path.tool_m[-1:], path.tool_rotations[-1:])
            if end.gripper > self._free_at:
                self._held = {}

    def _let_fall(self, held: Layout, tool_m: Array, tool_rotations: Array) -> None:
        for name, in_tool in held.items():
            box = carried(in_tool, tool_m, tool_rotations).last()
            fallen_m = np.array([*box.centre_m[:2], self._table.z_m + half_height_m(box)])
            self.lay(name, replace(box, centre_m=fallen_m))


def _taken(things: Iterable[Placed], tool_m: Array, tool_rotation: Array) -> dict[str, Box]:
    return {name: in_tool_frame(box, tool_m, tool_rotation) for name, box in things}


def _grasped(lying: Lying, path: Sweep, gripping: bool) -> Iterator[Placed]:
    """Whatever the jaws may have taken, on their way or where they stopped."""
    yield from ((name, track.last()) for name, track in lying.snatched(path))
    for name, box in lying.between_jaws(path.tool_m[-1], felt=gripping):
        yield from lying.with_riders(name, box)


def _cell(box: Box) -> bytes:
    """Two boxes of one thing that share a cell overlap by about half or more."""
    size_m = np.clip(np.sort(box.half_size_m)[1], *_CELL_M)
    ends_m = box.centre_m + np.outer((1, -1), box.rotation @ box.half_size_m)
    return bytes(np.floor(ends_m / size_m).astype(int).tobytes())
