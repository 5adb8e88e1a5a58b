"""What stands on the simulated table, and what is to be done with it. Loads no physics."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

ShapeName = Literal[
    "banana",
    "bowl",
    "cat",
    "cat_platter",
    "chocolate",
    "cube",
    "cutting_board",
    "hand",
    "knife",
    "snack_bowl",
    "sweets",
    "toy_basket",
    "utensil_basket",
    "vitamin_bottle",
]


class Placement(NamedTuple):
    """Where a shape's centre is, in the base frame. Unturned, its length is along x."""

    shape: ShapeName
    x_m: float
    y_m: float
    turn_deg: float = 0.0
    on: str | None = None
    """The prop that it lies on, in place of the table."""


Placements = Mapping[str, Placement]
"""Each prop, by the task's name for it."""


class Goal(NamedTuple):
    """One prop at rest in or on another, and let go of."""

    thing: str
    place: str


class SceneError(ValueError):
    """The props cannot stand where they are placed. The message names them and the cure."""
