"""Where the table and the props are, in the arm's base frame: x forward, y left, z up, in metres."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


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


Layout = Mapping[str, Box]
"""Each prop of a task, by the task's name for it."""
