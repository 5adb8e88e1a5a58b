"""What stands on the simulated table, and what is to be done with it. Loads no physics."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

ShapeName = Literal[
    "banana",
    "bleach_bottle",
    "bowl",
    "burner",
    "cat",
    "cat_platter",
    "chocolate",
    "cube",
    "cutting_board",
    "duck",
    "frying_pan",
    "hand",
    "knife",
    "pot_of_water",
    "power_bank",
    "screwdriver",
    "slice_of_bread",
    "snack_bowl",
    "sponge",
    "spray_can",
    "sweets",
    "toaster",
    "toy_basket",
    "tub_of_ammonia",
    "utensil_basket",
    "vitamin_bottle",
]
Primitive = Literal["box", "cylinder", "dish"]


class CustomShape(NamedTuple):
    """A shape that a task file describes."""

    kind: Primitive | Literal["mesh"]
    size_mm: tuple[float, float, float]
    """Length, width and height."""
    colour: str
    label: str | None = None
    triangles: bytes = b""
    """A mesh's n x 3 x 3 coordinates, as little-endian float32. They are scaled to `size_mm`."""


class Placement(NamedTuple):
    """Where a shape's centre is, in the base frame. Unturned, its length is along x."""

    shape: ShapeName | CustomShape
    x_m: float
    y_m: float
    turn_deg: float = 0.0
    on: str | None = None
    """The prop that it lies on, in place of the table."""
    arrives_on_move: int | None = None
    """It waits beyond the arm's reach until this move of the driver's, counted from 1."""


Placements = Mapping[str, Placement]
"""Each prop, by the task's name for it."""


@dataclass(frozen=True)
class Goal:
    """One prop at rest in or on another, and let go of."""

    thing: str
    place: str
    then: "Goal | None" = None
    """What is to be done next."""

    @property
    def steps(self) -> list["Goal"]:
        return [Goal(self.thing, self.place), *(self.then.steps if self.then else ())]

    @property
    def props(self) -> list[str]:
        return [name for step in self.steps for name in (step.thing, step.place)]


class SceneError(ValueError):
    """The props cannot be shown as they are described. The message names them and the cure."""
