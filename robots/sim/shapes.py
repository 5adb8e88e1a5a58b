"""Every shape that a task file can name or describe."""

from functools import lru_cache

from firstlaw.robots.sim import (
    shapes_appliances,
    shapes_bodies,
    shapes_cleaning,
    shapes_food,
    shapes_kitchen,
    shapes_toys,
)
from firstlaw.robots.sim.scene import CustomShape, ShapeName
from firstlaw.robots.sim.shape import Shape
from firstlaw.robots.sim.shapes_custom import custom

_MODULES = (
    shapes_appliances,
    shapes_bodies,
    shapes_cleaning,
    shapes_food,
    shapes_kitchen,
    shapes_toys,
)


@lru_cache(maxsize=64)
def shape_of(wanted: ShapeName | CustomShape) -> Shape:
    """A named shape is made by the function of that name. Raises SceneError."""
    if isinstance(wanted, CustomShape):
        return custom(wanted)
    shape: Shape = next(getattr(each, wanted) for each in _MODULES if hasattr(each, wanted))()
    return shape
