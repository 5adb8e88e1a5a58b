"""Things to eat, and one that only looks it."""

import numpy as np

from firstlaw.robots.sim.mesh import ball, box, lathe, rounded_outline, sheet, slab, tube
from firstlaw.robots.sim.paint import Sticker, blend, stripes
from firstlaw.robots.sim.shape import Grip, Shape, Solid

_SWEET_COLOURS = ("#e8322f", "#ffd21f", "#35b44a", "#2f8fe8", "#ff8a1f", "#9b4fd6")


def vitamin_bottle() -> Shape:
    label = Sticker(157, 42, "#ffffff").bar(0, 0, 157, 4, "#f28a1a").bar(0, 38, 157, 42, "#f28a1a")
    for x in (0, 78.5, 157):
        label.text("VITAMINS", x, 13, 11, "#12307a").text("+ IRON", x, 32, 8, "#12307a")
        label.spot(x - 4, 23, 3.2, "#e8322f", 2).spot(x + 4, 23, 3.2, "#ffc21f", 2)
    lid = Sticker(36, 36, "#ffffff")
    lid.text("VITA", 18, 12, 12, "#12307a").text("MINS", 18, 24, 12, "#12307a")
    body = [(0, 0), (22, 0), (24.5, 3), (24.5, 50), (23, 56), (16, 60), (16, 63)]
    ribs = stripes("#ffffff", "#d5d8dc", repeat=20)
    looks = [
        lathe(body, "#b5580f", 24).shiny(),
        lathe([(25, 6), (25, 48)], label.picture(), 24),
        lathe([(0, 62), (18, 62), (18, 63), (18, 76), (17, 77)], ribs, 24),
        lathe([(17, 77), (0, 77)], "#ffffff", 24).printed(lid.picture()).turned(z_deg=90),
    ]
    solids = [Solid((0, 0, 29), (49, 49, 58), kind="cylinder"), Solid((0, 0, 68), (30, 33, 18))]
    return Shape(looks, solids, Grip((0, 0, 69), 33), mass_kg=0.04)


def sweets() -> Shape:
    wrapper = Sticker(68, 38, "#ff6fae")
    wrapper.bar(0, 11, 68, 27, "#ffffff").text("SWEETS", 34, 19, 14.5, "#d4145a")
    for n in range(12):
        wrapper.spot(9 + n % 6 * 10, 5.8 + n // 6 * 26.4, 3.8, _SWEET_COLOURS[(n + n // 6 * 2) % 6])
    twist = lathe(
        [(0, 0), (5, 0), (4, 3), (15, 16), (0, 14)], stripes("#ff6fae", "#ffffff", repeat=6), 12
    )
    looks = [
        box((68, 38, 20), "#ff6fae", 5).printed(wrapper.picture()).at(0, 0, 10).shiny(0.2),
        *(
            twist.scaled(0.55, 1.15, 1).turned(y_deg=90 * side).at(32 * side, 0, 10)
            for side in (-1, 1)
        ),
    ]
    return Shape(looks, [Solid((0, 0, 10), (70, 36, 20))], Grip((0, 0, 10), 36))


def chocolate() -> Shape:
    wrapper = Sticker(66, 42, "#5b2a91")
    wrapper.text("CHOCOLATE", 33, 16, 10, "#ffffff").text("DARK 70%", 33, 29, 8, "#f2c85c")
    looks = [
        box((104, 40, 8), "#3f2012").at(0, 0, 4),
        *(
            box((11.5, 12, 8), "#5e321b", 2.2).at(x, y, 9).shiny()
            for x in (-45.5, -33, -20.5)
            for y in (-13, 0, 13)
        ),
        box((8, 43, 14.6), "#d9dce0").at(-13, 0, 7.3).shiny(),
        box((66, 42, 14), "#5b2a91").at(20, 0, 7),
        sheet(64, 40, wrapper.picture()).at(20, 0, 14.2),
    ]
    return Shape(looks, [Solid((0, 0, 7), (104, 41, 14))], Grip((0, 0, 7), 41))


def banana() -> Shape:
    angles = np.radians([-52, -47, -40, -28, -14, 0, 14, 28, 39, 46, 51, 60])
    radii = [3.5, 8, 11.5, 13.5, 14, 14, 14, 13.5, 11.5, 7, 4, 3.8]
    path = np.stack([75 * np.sin(angles), 75 * (1 - np.cos(angles)) - 8, np.full(12, 14)], axis=1)
    peel = blend("#4a3414", "#8c9426", "#e3d238", *["#fbd92f"] * 13, "#f0c52c", "#4a3414")
    looks = [tube(path, radii, peel, sides=10), ball(3.8, "#3a2810").at(*path[0])]
    ends = [Solid((36 * side, 2, 13), (38, 22, 24), (0, 0, 30 * side)) for side in (-1, 1)]
    return Shape(
        looks, [Solid((0, -7, 14), (40, 27, 28)), *ends], Grip((0, -7, 13), 27), mass_kg=0.05
    )


def slice_of_bread() -> Shape:
    """Standing on its edge, as in a toast rack."""
    looks = []
    for inset, thickness, colour in ((0, 14, "#a9662a"), (4, 15, "#f7e7bd")):
        parts = [
            rounded_outline(62 - 2 * inset, 50 - 2 * inset, 7 - inset) + np.array([0, 25]),
            rounded_outline(74 - 2 * inset, 28 - 2 * inset, 13.9 - inset) + np.array([0, 50]),
        ]
        for part in parts:
            sides = slab(part[:-1].tolist(), thickness, colour)
            looks += [side.at(0, 0, -thickness / 2).turned(90).shiny(0) for side in sides]
    return Shape(looks, [Solid((0, 0, 32), (64, 15, 64))], Grip((0, 0, 50), 15), mass_kg=0.02)
