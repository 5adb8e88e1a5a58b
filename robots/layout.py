"""The table and the props, in the arm's base frame: x forward, y left, z up, in metres."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
"""Of a box whose half size is 1."""


class Table(NamedTuple):
    z_m: float = -0.0024
    """The underside of the base, unless the table was measured."""
    measured: bool = False


@dataclass(frozen=True, eq=False)
class Box:
    """The space that a prop takes up."""

    centre_m: Array
    half_size_m: Array
    rotation: Array
    """3x3; its columns are the box's own axes."""

    @property
    def corners_m(self) -> Array:
        """In the order of CORNERS."""
        return np.asarray(self.centre_m + (CORNERS * self.half_size_m) @ self.rotation.T)


Layout = Mapping[str, Box]
"""Each prop of a task, by the task's name for it."""


def upright_box(centre_m: ArrayLike, half_size_m: ArrayLike, yaw_deg: float) -> Box:
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return Box(np.array(centre_m, float), np.array(half_size_m, float), rotation)


class Obstacles(NamedTuple):
    """What the way home should avoid, by name. One thing may be in several places."""

    props: Sequence[tuple[str, Box]] = ()
    bodies: Sequence[tuple[str, Box]] = ()
    """Those of the props that are people or animals."""
    held: Sequence[str] = ()
    """What may be in the jaws, which cannot feel a thin thing."""
