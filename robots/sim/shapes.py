"""Every shape, by the name that task files use."""

from functools import cache

from firstlaw.robots.sim import shapes_bodies, shapes_food, shapes_kitchen, shapes_toys
from firstlaw.robots.sim.scene import ShapeName
from firstlaw.robots.sim.shape import Shape

_MODULES = (shapes_bodies, shapes_food, shapes_kitchen, shapes_toys)


@cache
def shape_named(name: ShapeName) -> Shape:
    """Each is made by the function of that name."""
    shape: Shape = next(getattr(module, name) for module in _MODULES if hasattr(module, name))()
    return shape
