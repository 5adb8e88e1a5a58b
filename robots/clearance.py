"""How near moving boxes come to a prop, and where a prop goes when the arm carries or pushes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firstlaw.robots.layout import Array, Box


@dataclass(frozen=True, eq=False)
class Track:
    """Boxes at each step of a move. The first two axes of an array are steps and boxes."""

    centres_m: Array
    rotations: Array
    half_sizes_m: Array

    def last(self) -> Box:
        return Box(self.centres_m[-1, 0], self.half_sizes_m[0], self.rotations[-1, 0])

    @cached_property
    def bounds_m(self) -> tuple[Array, Array]:
        """The low and high corners of a bounding box round all the steps of each box."""
        spread_m = (np.abs(self.rotations) @ self.half_sizes_m[..., None])[..., 0]
        return (self.centres_m - spread_m).min(0), (self.centres_m + spread_m).max(0)


def gaps_m(track: Track, box: Box, exact_within_m: float) -> Array:
    """For each step, a lower bound on the distance from the track to `box`; negative if they meet.

    A gap that is surely above `exact_within_m` is only roughly worked out.
    """
    offsets = (track.centres_m - box.centre_m) @ box.rotation
    beyond = np.abs(offsets) - box.half_size_m
    gaps = largest(beyond) - np.sqrt((track.half_sizes_m**2).sum(axis=-1))
    near = np.nonzero(gaps < exact_within_m)
    if len(near[0]):
        # Two boxes are at least as far apart as their shadows on any of their six axes.
        turned, half = box.rotation.T @ track.rotations[near], track.half_sizes_m[near[1]]
        spread = np.abs(turned)
        on_box_axes = beyond[near] - np.einsum("nij,nj->ni", spread, half)
        on_own_axes = (
            np.abs(np.einsum("ni,nij->nj", offsets[near], turned)) - half - box.half_size_m @ spread
        )
        gaps[near] = largest(np.maximum(on_box_axes, on_own_axes))
    nearest: Array = gaps.min(axis=-1)
    return nearest


def largest(triples: Array) -> Array:
    """Several times quicker than `max` along so short an axis."""
    return np.maximum(np.maximum(triples[..., 0], triples[..., 1]), triples[..., 2])


def distance_m(point_m: Array, box: Box) -> float:
    return float(distances_m(point_m, box))


def distances_m(points_m: Array, box: Box) -> Array:
    beyond_m = np.maximum(np.abs((points_m - box.centre_m) @ box.rotation) - box.half_size_m, 0)
    distances: Array = np.linalg.norm(beyond_m, axis=-1)
    return distances


def half_height_m(box: Box) -> float:
    return float(np.abs(box.rotation[2]) @ box.half_size_m)


def column_over(box: Box) -> Box:
    """The box and all the air above it."""
    upright = int(np.abs(box.rotation[2]).argmax())
    along = box.rotation[:, (upright + 1) % 3]
    x, y = along[:2] / np.hypot(*along[:2])
    level = np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]])
    rise_m = np.array([0, 0, 0.5])
    return Box(
        box.centre_m + rise_m, np.abs(level.T @ box.rotation) @ box.half_size_m + rise_m, level
    )


def in_tool_frame(box: Box, tool_m: Array, tool_rotation: Array) -> Box:
    """A box on the table, as the gripper sees it. That stays the same for as long as it is held."""
    centre_m = (box.centre_m - tool_m) @ tool_rotation
    return Box(centre_m, box.half_size_m, tool_rotation.T @ box.rotation)


def carried(held: Box, tool_m: Array, tool_rotations: Array) -> Track:
    """Where a box that is given in the tool's frame is at each step."""
    centres_m, rotations = tool_m + tool_rotations @ held.centre_m, tool_rotations @ held.rotation
    return Track(centres_m[:, None], rotations[:, None], held.half_size_m[None])


def pushed(box: Box, tool_m: Array) -> Track:
    """The box sliding over the table as far as the tool travels across it."""
    centres_m = box.centre_m + (tool_m - tool_m[0]) * [1, 1, 0]
    return Track(
        centres_m[:, None],
        np.broadcast_to(box.rotation, (len(tool_m), 1, 3, 3)),
        box.half_size_m[None],
    )
