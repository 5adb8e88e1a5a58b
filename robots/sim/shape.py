"""A prop's looks, solid parts and grip, in millimetres. It stands on z = 0 of its own frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from firstlaw.robots.layout import Array, Box
from firstlaw.robots.sim.mesh import Mesh, Point


class Solid(NamedTuple):
    """What the physics touches: simpler than the looks, and inside their outline."""

    centre: Point
    size: Point
    turn_deg: Point = (0, 0, 0)
    kind: Literal["box", "cylinder", "ellipsoid"] = "box"


class Grip(NamedTuple):
    """The fingertips meet at `point`, closing on something `width` wide."""

    point: Point
    width: float
    turn_deg: float = 0
    """At 0 the jaws close along y."""


@dataclass(frozen=True)
class Shape:
    looks: Sequence[Mesh]
    solids: Sequence[Solid]
    grip: Grip | None = None
    """A shape without one is fixed to the table."""
    mass_kg: float = 0.03
    landing: Point | None = None
    """Where something put in or on it comes to lie, if not on the middle of its top."""
    hulls: Sequence[Array] = ()
    """More solids, each the convex hull of its points."""
    rim: float | None = None
    """The height that a carried thing must clear, if less than the whole."""

    @cached_property
    def bounds_m(self) -> tuple[Array, Array]:
        points = np.concatenate([mesh.points for mesh in self.looks]) / 1000
        return points.min(axis=0), points.max(axis=0)

    @property
    def landing_m(self) -> Array:
        return (
            np.array(self.landing) / 1000 if self.landing else np.array([0, 0, self.bounds_m[1][2]])
        )

    def box(self, position_m: Array, rotation: Array) -> Box:
        low, high = self.bounds_m
        return Box(position_m + rotation @ (low + high) / 2, (high - low) / 2, rotation.copy())


def dish_solids(
    floor_radius: float, floor_z: float, rim_radius: float, rim_z: float
) -> list[Solid]:
    """A floor, and a sloping wall of twelve planks."""
    lean_deg = math.degrees(math.atan2(rim_radius - floor_radius, rim_z - floor_z))
    plank = (3, rim_radius * 0.48, math.hypot(rim_radius - floor_radius, rim_z - floor_z))
    radius, z = (floor_radius + rim_radius) / 2, (floor_z + rim_z) / 2 - 1
    wall = [
        Solid(
            (radius * math.cos(turn), radius * math.sin(turn), z),
            plank,
            (0, lean_deg, math.degrees(turn)),
        )
        for turn in np.arange(12) * math.pi / 6
    ]
    return [*planks_of_disc(floor_radius + 2, floor_z), *wall]


def planks_of_disc(radius: float, height: float) -> list[Solid]:
    """Three crossed boxes, on which things lie more steadily than on a cylinder."""
    return [
        Solid((0, 0, height / 2), (radius * 1.8, radius * 1.04, height), (0, 0, turn))
        for turn in (0, 60, 120)
    ]
