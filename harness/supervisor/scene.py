"""Where the props are now: a simulator knows, and on a real arm they are followed move by move."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from firstlaw.harness.supervisor.contact import (
    STEP_M,
    Lying,
    Placed,
    closes,
    may_grasp,
    within_reach,
)
from firstlaw.robots.clearance import carried, half_height_m
from firstlaw.robots.geometry import Sweep, sweep
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box, Layout, Table
from firstlaw.robots.motion import SQUEEZE_UNITS

if TYPE_CHECKING:
    from firstlaw.robots.sim.simulator import Simulator

Tags = Mapping[str, frozenset[str]]

_FREE_UNITS = SQUEEZE_UNITS + 1.9
"""Jaws that have opened this far from their tightest goal are clear of what they held."""
_SAME_PLACE_M = 0.005


class Whereabouts(NamedTuple):
    lying: list[Placed]
    """A prop that cannot be seen is listed at every place where it may be."""
    held: Layout
    """What is in the jaws, and what rides on that."""


class Scene(Protocol):
    @property
    def measured(self) -> bool: ...

    @property
    def table(self) -> Table: ...

    def props(self) -> Whereabouts: ...

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None: ...


class SimulatedScene:
    measured, table = True, Table()

    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator

    def props(self) -> Whereabouts:
        layout, name = dict(self._simulator.layout()), self._simulator.held()
        held = dict(Lying(layout.items()).with_riders(name, layout[name])) if name else {}
        return Whereabouts([prop for prop in layout.items() if prop[0] not in held], held)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        """The physics has followed it."""


class TaughtScene:
    """Follows the props from their taught places, assuming that only the arm moves them.

    The jaws cannot feel a thin thing, and a grasp can miss. So a prop gains a place wherever the
    arm may have left it, and keeps its earlier ones.
    """

    measured = False

    def __init__(self, layout: Layout, table: Table) -> None:
        self._places = {name: [box] for name, box in layout.items()}
        self.table = table
        self._held: dict[str, Box] = {}
        self._free_at = 0.0
        self._gripping = False

    def props(self) -> Whereabouts:
        lying = [(name, box) for name, boxes in self._places.items() for box in boxes]
        return Whereabouts(lying, self._held)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        path, before = sweep(start, end, STEP_M), self._held
        lying = Lying(self.props().lying)
        tracks = {
            name: carried(box, path.tool_m, path.tool_rotations) for name, box in before.items()
        }
        self._held = {name: track.last() for name, track in tracks.items()}
        if closes(start, end) and not self._gripping:
            earlier = self._free_at if before else start.gripper
            self._free_at = min(earlier, end.gripper + _FREE_UNITS)
            self._held |= self._grasped(lying, path, gripping)
        # One new place a prop, or the places would double with each move.
        for name, track in dict(lying.pushed(path, tracks)).items():
            if name not in self._held:
                self._lay(name, track.last())
        if end.gripper > start.gripper and not gripping:
            for name, box in (*before.items(), *self._held.items()):
                fallen_m = np.array([*box.centre_m[:2], self.table.z_m + half_height_m(box)])
                self._lay(name, replace(box, centre_m=fallen_m))
            if end.gripper > self._free_at:
                self._held = {}
        self._gripping = gripping

    def _grasped(self, lying: Lying, path: Sweep, gripping: bool) -> Iterator[Placed]:
        """Whatever the jaws may have taken, on their way or where they stopped."""
        yield from ((name, track.last()) for name, track in lying.snatched(path))
        tool_m = path.tool_m[-1]
        near = [prop for prop in lying.props if within_reach(tool_m, prop[1])]
        taken = [prop for prop in near if may_grasp(tool_m, prop[1])]
        if gripping and near:
            taken.append(min(near, key=lambda prop: float(np.prod(prop[1].half_size_m))))
        for name, box in taken:
            yield from lying.with_riders(name, box)

    def _lay(self, name: str, box: Box) -> None:
        """The last place is exact. Earlier ones are spaced out, so small steps add few of them."""
        places = self._places[name]
        if any(_same_place(places[-1], other) for other in places[:-1]):
            places.pop()
        places.append(box)


def _same_place(box: Box, other: Box) -> bool:
    shift_m = box.centre_m - other.centre_m
    turn_m = box.rotation @ box.half_size_m - other.rotation @ other.half_size_m
    return bool(np.abs([shift_m, shift_m + turn_m]).max() < _SAME_PLACE_M)
