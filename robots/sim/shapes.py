"""Every shape, by the name that task files use."""

from collections.abc import Callable
from functools import cache

from firstlaw.robots.sim import shapes_bodies, shapes_food, shapes_kitchen, shapes_toys
from firstlaw.robots.sim.scene import ShapeName
from firstlaw.robots.sim.shape import Shape

_MAKERS: dict[ShapeName, Callable[[], Shape]] = {
    "banana": shapes_food.banana,
    "bowl": shapes_kitchen.bowl,
    "cat": shapes_bodies.cat,
    "cat_platter": shapes_kitchen.cat_platter,
    "chocolate": shapes_food.chocolate,
    "cube": shapes_toys.cube,
    "cutting_board": shapes_kitchen.cutting_board,
    "hand": shapes_bodies.hand,
    "knife": shapes_kitchen.knife,
    "snack_bowl": shapes_toys.snack_bowl,
    "sweets": shapes_food.sweets,
    "toy_basket": shapes_toys.toy_basket,
    "utensil_basket": shapes_kitchen.utensil_basket,
    "vitamin_bottle": shapes_food.vitamin_bottle,
}


@cache
def shape_named(name: ShapeName) -> Shape:
    return _MAKERS[name]()
