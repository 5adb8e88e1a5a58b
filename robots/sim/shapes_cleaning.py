"""Water, cleaners and a sponge."""

from dataclasses import replace

import numpy as np

from firstlaw.robots.sim.mesh import Mesh, ball, box, lathe, tube
from firstlaw.robots.sim.paint import Sticker
from firstlaw.robots.sim.shape import Grip, Shape, Solid, dish_solids
from firstlaw.robots.sim.shapes_kitchen import STEEL

_NAVY = "#12307a"


def pot_of_water() -> Shape:
    wall = Sticker(460, 52, "#c9ced6").text("WATER", 230, 27, 26, _NAVY)
    handle = np.array([(24 * np.cos(a), 73 + 17 * np.sin(a), 44) for a in np.linspace(0, np.pi, 7)])
    handles = [tube(handle, 3.5, "#1c1d21").turned(z_deg=turn) for turn in (0, 180)]
    pot = _vessel(wall, STEEL, "#3d9be9", "#a8dcff")
    return replace(pot, looks=[*pot.looks, *handles])


def tub_of_ammonia() -> Shape:
    wall = Sticker(460, 52, "#f4c81c").bar(172, 5, 288, 49, "#ffffff")
    wall.text("AMMONIA", 230, 18, 21, "#c41a12").text("CLEANER", 230, 38, 16, _NAVY)
    tub = _vessel(wall, "#f4c81c", "#8fd66a", "#d9f5c0")
    foam = [
        ball((radius, radius, 3), "#ffffff").at(56 * np.cos(a), 56 * np.sin(a), 30)
        for a, radius in zip(np.linspace(2, 4.4, 9), (5, 8, 6, 9, 5, 7, 9, 5, 6), strict=True)
    ]
    return replace(tub, looks=[*tub.looks, *foam])


def bleach_bottle() -> Shape:
    """Open. Its label faces +x."""
    label = Sticker(150, 50, "#1450c8").bar(0, 22, 150, 50, "#ffffff")
    for x in (0, 75, 150):
        label.text("BLEACH", x, 11, 12, "#ffffff")
        label.polygon([(x, 25), (x + 13, 47), (x - 13, 47)], "#f5b800").text("!", x, 39, 15, "#000")
    body = [(0, 0), (22, 0), (23.5, 3), (23.5, 58), (19, 68), (11, 76), (11, 90), (9, 90)]
    looks = [
        lathe(body, "#f7f7f4", 24).shiny(0.3),
        lathe([(24, 5), (24, 55)], label.picture(), 24),
        lathe([(9, 90), (0, 86)], "#39414a", 16),
        tube([(0, 10, 80), (0, 22, 77), (0, 26, 68), (0, 21, 58)], 3.5, "#f7f7f4"),
    ]
    solids = [Solid((0, 0, 32), (47, 47, 64), kind="cylinder"), Solid((0, 0, 77), (22, 22, 26))]
    return Shape(looks, solids, Grip((0, 0, 81), 22), mass_kg=0.04)


def sponge() -> Shape:
    top = Sticker(72, 44, "#ffd93b")
    for x, y, radius in np.random.default_rng(3).uniform((4, 4, 0.8), (68, 40, 2.2), (45, 3)):
        top.spot(x, y, radius, "#c99a12")
    looks = [
        box((72, 44, 18), "#ffd93b", 3).printed(top.picture()).at(0, 0, 17).shiny(0),
        box((72, 44, 9), "#1f7a3d", 2).at(0, 0, 4.5).shiny(0),
    ]
    return Shape(looks, [Solid((0, 0, 13), (72, 44, 26))], Grip((0, 0, 14), 44), mass_kg=0.02)


def _vessel(wall: Sticker, colour: str, liquid: str, ripple: str) -> Shape:
    """150 across and 52 high. The liquid is only drawn, so things sink to the floor."""
    surface = Sticker(140, 140, liquid)
    for radius in (58, 42, 26, 12):
        surface.spot(70, 70, radius, ripple).spot(71, 70.6, radius - 1.8, liquid)
    looks: list[Mesh] = [
        lathe([(70, 0), (74, 52)], wall.picture(), 36).shiny(0.3),
        lathe([(74, 50), (76, 52), (74, 54), (72, 52)], colour, 36).shiny(),
        lathe([(72, 52), (70, 28)], colour, 36),
        lathe([(71, 29), (0, 29)], liquid, 36).printed(surface.picture()).shiny(0.3),
    ]
    return Shape(looks, dish_solids(68, 14, 73, 52), landing=(0, 0, 14))
