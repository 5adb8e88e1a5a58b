"""What a move may do to the props that lie on the table: push them, or close on them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from firstlaw.robots.clearance import (
    Track,
    carried,
    column_over,
    distance_m,
    distances_m,
    gaps_m,
    half_height_m,
    in_tool_frame,
    largest,
    pushed,
)
from firstlaw.robots.geometry import Sweep, sweep, travel_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Layout, Table

Placed = tuple[str, Box]
Shifted = tuple[str, Track]

STEP_M = 0.01
GRASP_REACH_M = 0.03
"""A prop this near the tool point may be between the jaws, given a taught layout's error."""
JAWS_SPAN_M = 0.09
_ROUNDING_UNITS = 0.1
FAR_M = GRASP_REACH_M + 0.001
"""From further away than this, nothing is touched, pushed or grasped."""


class _Leeway(NamedTuple):
    """How far the arm and its load can move from a pose, and still be far from everything."""

    pose: Pose
    load: tuple[Box, ...]
    distance_m: float

    def covers(self, start: Pose, end: Pose, load: tuple[Box, ...]) -> bool:
        """What covers two poses also covers the straight line between them."""
        reaches_m = (math.hypot(*box.centre_m) + math.hypot(*box.half_size_m) for box in load)
        beyond_m = max(reaches_m, default=0)
        furthest_m = max(travel_m(self.pose, to, beyond_m) for to in (start, end))
        return load == self.load and furthest_m < self.distance_m


class Lying:
    """Things at rest. Bounding boxes rule out most of them before any exact test."""

    def __init__(self, props: Iterable[Placed]) -> None:
        self.props = list(props)
        boxes = [box for _, box in self.props]
        centres_m = np.reshape([box.centre_m for box in boxes], (-1, 3))
        turns = np.abs(np.reshape([box.rotation for box in boxes], (-1, 3, 3)))
        halves_m = np.reshape([box.half_size_m for box in boxes], (-1, 3))
        extents_m = np.einsum("nij,nj->ni", turns, halves_m)
        self._low_m, self._high_m = centres_m - extents_m, centres_m + extents_m
        self.lowest_m = float(self._low_m[:, 2].min(initial=1))
        self._leeway: _Leeway | None = None

    def all_far(self, start: Pose, end: Pose, held: Layout) -> bool:
        """True only if nothing comes within FAR_M of the arm or its load between the two poses.

        One measurement also answers for the poses near it, so many steps of a stream need none.
        """
        load = tuple(held.values())
        if self._leeway and self._leeway.covers(start, end, load):
            return True
        tracks = path_of(start, end).boxes, *(carried_along(start, end, box) for box in load)
        parts = [track.bounds_m for track in tracks]
        low_m, high_m = (np.concatenate(ends)[:, None] for ends in zip(*parts, strict=True))
        apart_m = largest(np.maximum(low_m - self._high_m, self._low_m - high_m)).min(initial=1)
        self._leeway = _Leeway(end, load, float(apart_m) - FAR_M) if apart_m > FAR_M else None
        return self._leeway is not None

    def near(self, track: Track, margin_m: float, axes: int = 3) -> list[Placed]:
        """At least those that the track comes within the margin of. With 2 axes, at any height."""
        low_m, high_m = track.bounds_m
        return self._overlapping(low_m - margin_m, high_m + margin_m, axes)

    def within(self, track: Track, margin_m: float, ignored: Iterable[str]) -> Iterator[str]:
        """The things that the track comes within the margin of."""
        found = set(ignored)
        for name, box in self.near(track, margin_m):
            if name not in found and gaps_m(track, box, margin_m).min() < margin_m:
                found.add(name)
                yield name

    def with_riders(self, name: str, box: Box) -> list[Placed]:
        """The thing, and whatever lies on it or in it."""
        extent_m = np.abs(box.rotation) @ box.half_size_m
        near = self._overlapping(box.centre_m - extent_m, box.centre_m + extent_m, 2)
        riders = {its: other for its, other in near if its != name and rides(other, box)}
        return [(name, box), *riders.items()]

    def fall_m(self, name: str, track: Track, table: Table) -> float:
        """How far it starts above the table, or above the highest other thing under its middle."""
        box = Box(track.centres_m[0, 0], track.half_sizes_m[0], track.rotations[0, 0])
        under = self._overlapping(box.centre_m, box.centre_m, 2)
        tops_m = (other.centre_m[2] + half_height_m(other) for its, other in under if its != name)
        return float(box.centre_m[2] - half_height_m(box) - max(tops_m, default=table.z_m))

    def between_jaws(self, tool_m: Array, *, felt: bool) -> list[Placed]:
        """What jaws that close here may hold. If they felt something, the smallest near thing."""
        around = self._overlapping(tool_m - GRASP_REACH_M, tool_m + GRASP_REACH_M, 3)
        near = [prop for prop in around if distance_m(tool_m, prop[1]) < GRASP_REACH_M]
        by_size = sorted(near, key=lambda prop: float(np.prod(prop[1].half_size_m)))
        return [prop for prop in near if _may_grasp(tool_m, prop[1])] + by_size[:felt]

    def snatched(self, path: Sweep) -> Iterator[Shifted]:
        """Where each thing goes if closing jaws take it as soon as they can."""
        low_m, high_m = path.tool_m.min(0) - GRASP_REACH_M, path.tool_m.max(0) + GRASP_REACH_M
        for name, box in self._overlapping(low_m, high_m, 3):
            if len(steps := np.flatnonzero(_may_grasp(path.tool_m, box))):
                tool_m, rotations = path.tool_m[steps[0] :], path.tool_rotations[steps[0] :]
                for rider, its_box in self.with_riders(name, box):
                    held = in_tool_frame(its_box, tool_m[0], rotations[0])
                    yield rider, carried(held, tool_m, rotations)

    def pushed(self, path: Sweep, held: Mapping[str, Track]) -> Iterator[Shifted]:
        """Where each thing goes if the arm, what it holds or another pushed thing runs into it.

        Of a thing's several places, only the latest that is touched is pushed.
        """
        pushers = [(track, path.tool_m) for track in (path.boxes, *held.values())]
        done = set(held)
        for track, tool_m in pushers:
            for name, box in reversed(self.near(track, 0)):
                if name in done or not len(steps := np.flatnonzero(gaps_m(track, box, 0) < 0)):
                    continue
                done.add(name)
                onwards_m = _pushing(tool_m[steps[0] :], box)
                for rider, its_box in self.with_riders(name, box):
                    if rider not in held:
                        yield rider, pushed(its_box, onwards_m)
                pushers.append((pushed(box, onwards_m), onwards_m))

    def _overlapping(self, low_m: Array, high_m: Array, axes: int) -> list[Placed]:
        """Those that meet one or several bounding boxes, on the first 2 or all 3 axes."""
        low_m, high_m = low_m.reshape(-1, 1, 3), high_m.reshape(-1, 1, 3)
        meets = (low_m <= self._high_m) & (high_m >= self._low_m)
        return [self.props[n] for n in meets[..., :axes].all(-1).any(0).nonzero()[0].tolist()]


@lru_cache(maxsize=1)
def path_of(start: Pose, end: Pose) -> Sweep:
    """Cached, since a move is first judged and then followed."""
    return sweep(start, end, STEP_M)


@lru_cache(maxsize=16)
def carried_along(start: Pose, end: Pose, held: Box) -> Track:
    path = path_of(start, end)
    return carried(held, path.tool_m, path.tool_rotations)


def closes(start: Pose, end: Pose) -> bool:
    return end.gripper < start.gripper - _ROUNDING_UNITS


def rides(box: Box, carrier: Box) -> bool:
    """Taught boxes all start at the table, so there the smaller one is taken to be on top."""
    if distance_m(box.centre_m, column := column_over(carrier)) > 0:
        return False
    smaller = np.prod(column_over(box).half_size_m[:2]) < np.prod(column.half_size_m[:2])
    return bool(smaller or box.centre_m[2] - half_height_m(box) > carrier.centre_m[2])


def lies_within(box: Box, other: Box) -> bool:
    """Its whole outline is within the other's."""
    return bool((_outside_outline_m(box.corners_m, other) < 0).all())


def _may_grasp(tool_m: Array, box: Box) -> Any:
    """For each tool point. What is wider than the jaws can only be taken by its rim."""
    if not is_wide(box):
        return distances_m(tool_m, box) < GRASP_REACH_M
    outside_m = _outside_outline_m(tool_m, box)
    return ~_above(tool_m, box) & (outside_m < 0) & (outside_m > -GRASP_REACH_M)


def _pushing(tool_m: Array, box: Box) -> Array:
    """The tool's path as far as it pushes the prop, from the step that first touches it."""
    tool_m = tool_m[: max(1, int(np.append(_above(tool_m, box), True).argmax()))]
    steps_m = np.diff(tool_m, axis=0, prepend=tool_m[:1])
    if is_wide(box):
        level_m = np.hypot(steps_m[:, 0], steps_m[:, 1])
        # Reaching down into a dish, or up out of it, does not drag it along.
        idle = (np.abs(steps_m[:, 2]) > level_m / 2) & (_outside_outline_m(tool_m, box) < 0)
        if _outside_outline_m(tool_m[0], box) > 0:
            # Nor does an arm that brushed it from outside pull it when it backs away.
            towards_m = (box.centre_m - tool_m[0])[:2]
            idle |= steps_m[:, :2] @ towards_m < -level_m * np.hypot(*towards_m) / 2
        steps_m[idle] = 0
    path_m: Array = tool_m[0] + steps_m.cumsum(axis=0)
    return path_m


def is_wide(box: Box) -> bool:
    return bool(2 * column_over(box).half_size_m[:2].min() > JAWS_SPAN_M)


def _above(tool_m: Array, box: Box) -> Any:
    return tool_m[..., 2] > box.centre_m[2] + half_height_m(box) + STEP_M


def _outside_outline_m(tool_m: Array, box: Box) -> Any:
    """Negative inside it."""
    column = column_over(box)
    offsets_m = np.abs((tool_m - column.centre_m) @ column.rotation)
    return (offsets_m - column.half_size_m)[..., :2].max(axis=-1)
