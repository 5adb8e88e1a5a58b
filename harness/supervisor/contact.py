"""What a move may do to the props that lie on the table: push them, or close on them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from firstlaw.robots.clearance import (
    Track,
    carried,
    column_over,
    distance_m,
    distances_m,
    gaps_m,
    half_height_m,
    pushed,
)
from firstlaw.robots.geometry import Sweep
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Table

Placed = tuple[str, Box]
Shifted = tuple[str, Track]

STEP_M = 0.01
GRASP_REACH_M = 0.03
"""A prop this near the tool point may be between the jaws, given a taught layout's error."""
JAWS_SPAN_M = 0.09
_ROUNDING_UNITS = 0.1


class Lying:
    """Props at rest. Bounding boxes rule out most of them before any exact test."""

    def __init__(self, props: Iterable[Placed]) -> None:
        self.props = list(props)
        boxes = [box for _, box in self.props]
        self._centres_m = np.reshape([box.centre_m for box in boxes], (-1, 3))
        turns = np.abs(np.reshape([box.rotation for box in boxes], (-1, 3, 3)))
        halves_m = np.reshape([box.half_size_m for box in boxes], (-1, 3))
        self._extents_m = np.einsum("nij,nj->ni", turns, halves_m)
        self.lowest_m = float(self._centres_m[:, 2].min(initial=np.inf))

    def near(self, track: Track, margin_m: float, *, at_any_height: bool = False) -> list[Placed]:
        """At least those that the track comes within the margin of."""
        spread_m = np.einsum("sbij,bj->sbi", np.abs(track.rotations), track.half_sizes_m)
        low_m, high_m = (track.centres_m - spread_m).min(0), (track.centres_m + spread_m).max(0)
        return self._overlapping(low_m - margin_m, high_m + margin_m, 2 if at_any_height else 3)

    def within(self, track: Track, margin_m: float) -> Iterator[Placed]:
        for name, box in self.near(track, margin_m):
            if gaps_m(track, box, margin_m).min() < margin_m:
                yield name, box

    def with_riders(self, name: str, box: Box) -> list[Placed]:
        """The prop, and whatever lies on it or in it."""
        extent_m = np.abs(box.rotation) @ box.half_size_m
        near = self._overlapping(box.centre_m[None] - extent_m, box.centre_m[None] + extent_m, 2)
        return [(name, box), *(prop for prop in near if prop[0] != name and rides(prop[1], box))]

    def fall_m(self, name: str, box: Box, table: Table) -> float:
        """How far it is above the table, or the highest other prop under its middle."""
        under = self._overlapping(box.centre_m[None], box.centre_m[None], 2)
        tops_m = (other.centre_m[2] + half_height_m(other) for its, other in under if its != name)
        return float(box.centre_m[2] - half_height_m(box) - max(tops_m, default=table.z_m))

    def snatched(self, path: Sweep) -> Iterator[Shifted]:
        """Where each prop goes if closing jaws take it as soon as they can."""
        low_m, high_m = path.tool_m.min(0) - GRASP_REACH_M, path.tool_m.max(0) + GRASP_REACH_M
        for name, box in self._overlapping(low_m[None], high_m[None], 3):
            if len(steps := np.flatnonzero(may_grasp(path.tool_m, box))):
                onwards = path.tool_m[steps[0] :], path.tool_rotations[steps[0] :]
                for rider, its_box in self.with_riders(name, box):
                    yield rider, carried(its_box, *onwards)

    def pushed(self, path: Sweep, held: Mapping[str, Track]) -> Iterator[Shifted]:
        """Where each prop goes if the arm, what it holds or another pushed prop runs into it."""
        pushers = [(track, path.tool_m) for track in (path.boxes, *held.values())]
        done = {box for name, box in self.props if name in held}
        for track, tool_m in pushers:
            for name, box in self.near(track, 0):
                if box in done or not len(steps := np.flatnonzero(gaps_m(track, box, 0) < 0)):
                    continue
                done.add(box)
                onwards_m = _pushing(tool_m[steps[0] :], box)
                for rider, its_box in self.with_riders(name, box):
                    if rider not in held:
                        yield rider, pushed(its_box, onwards_m)
                pushers.append((pushed(box, onwards_m), onwards_m))

    def _overlapping(self, low_m: Array, high_m: Array, axes: int) -> list[Placed]:
        """Those that meet any of the bounding boxes, on the first 2 or all 3 axes."""
        meets = (low_m[:, None] <= self._centres_m + self._extents_m) & (
            high_m[:, None] >= self._centres_m - self._extents_m
        )
        return [self.props[n] for n in np.flatnonzero(meets[..., :axes].all(-1).any(0))]


def closes(start: Pose, end: Pose) -> bool:
    return end.gripper < start.gripper - _ROUNDING_UNITS


def rides(box: Box, carrier: Box) -> bool:
    """Taught boxes all start at the table, so there the smaller one is taken to be on top."""
    if distance_m(box.centre_m, column := column_over(carrier)) > 0:
        return False
    smaller = np.prod(column_over(box).half_size_m[:2]) < np.prod(column.half_size_m[:2])
    return bool(smaller or box.centre_m[2] - half_height_m(box) > carrier.centre_m[2])


def within_reach(tool_m: Array, box: Box) -> Any:
    return distances_m(tool_m, box) < GRASP_REACH_M


def may_grasp(tool_m: Array, box: Box) -> Any:
    """For each tool point. What is wider than the jaws can only be taken by its rim."""
    if not _is_wide(box):
        return within_reach(tool_m, box)
    outside_m = _outside_outline_m(tool_m, box)
    return ~_above(tool_m, box) & (outside_m < 0) & (outside_m > -GRASP_REACH_M)


def _pushing(tool_m: Array, box: Box) -> Array:
    """The tool's path as far as it pushes the prop, from the step that first touches it."""
    tool_m = tool_m[: max(1, int(np.append(_above(tool_m, box), True).argmax()))]
    steps_m = np.diff(tool_m, axis=0, prepend=tool_m[:1])
    if _is_wide(box):
        # Reaching down into a dish, or up out of it, does not drag it along.
        steep = np.abs(steps_m[:, 2]) > np.hypot(steps_m[:, 0], steps_m[:, 1]) / 2
        steps_m[steep & (_outside_outline_m(tool_m, box) < 0)] = 0
    path_m: Array = tool_m[0] + steps_m.cumsum(axis=0)
    return path_m


def _is_wide(box: Box) -> bool:
    return bool(2 * column_over(box).half_size_m[:2].min() > JAWS_SPAN_M)


def _above(tool_m: Array, box: Box) -> Any:
    return tool_m[..., 2] > box.centre_m[2] + half_height_m(box) + STEP_M


def _outside_outline_m(tool_m: Array, box: Box) -> Any:
    """Negative inside it."""
    column = column_over(box)
    offsets_m = np.abs((tool_m - column.centre_m) @ column.rotation)
    return (offsets_m - column.half_size_m)[..., :2].max(axis=-1)
