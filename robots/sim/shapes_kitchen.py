"""The knife, the board, the dishes and the basket of utensils."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from firstlaw.robots.sim.mesh import (
    Mesh,
    ball,
    box,
    lathe,
    loft,
    rounded_outline,
    sheet,
    slab,
    tube,
)
from firstlaw.robots.sim.paint import Sticker, blend, wicker, wood
from firstlaw.robots.sim.shape import Grip, Shape, Solid, dish_solids

STEEL = "#d5dae0"


def knife() -> Shape:
    edge = [(-8, -19), (25, -19), (48, -16), (68, -9), (84, 0), (95, 9), (60, 11), (-8, 11)]
    top, *rest = slab(edge, 2, STEEL)
    blade = [top.printed(blend("#8e98a3", "#b9c1ca", "#dfe4e9", "#aab3bd")).shiny(0.3), *rest]
    honed = [
        slab([a, b, (b[0] - 2, b[1] + 5), (a[0] - 2, a[1] + 5)], 2.2, "#ffffff")[0]
        for a, b in pairwise(edge[:5])
    ]
    looks = [
        *(part.at(0, 0, 7) for part in (*blade, *honed)),
        box((82, 21, 16), "#26211f", 5).at(-54, 1, 8).shiny(),
        box((9, 23, 15), STEEL, 3).at(-11, 0, 8).shiny(),
        *(ball((2.8, 2.8, 0.7), STEEL).at(x, 1, 16) for x in (-80, -55, -30)),
    ]
    solids = [
        Solid((-51, 1, 8), (88, 21, 16)),
        Solid((22, -4, 8), (60, 29, 3)),
        Solid((72, 4, 8), (42, 12, 3)),
    ]
    return Shape(looks, solids, Grip((-35, 1, 9), 21), mass_kg=0.04)


def cutting_board() -> Shape:
    grain = wood("#e8c48c", "#b07c42")
    top, _, edge = slab(rounded_outline(230, 150, 18)[:-1].tolist(), 12, "#b98b52")
    groove = np.column_stack([rounded_outline(188, 128, 12), np.full(21, 11.4)])
    looks = [
        top.printed(grain),
        edge,
        tube(groove, 1.6, "#a87840", sides=6).at(-10, 0, 0),
        ball((6, 24, 0.4), "#4a3a2c", sides=16).at(99, 0, 12),
    ]
    return Shape(looks, [Solid((0, 0, 6), (226, 146, 12))], landing=(0, 0, 12))


def bowl() -> Shape:
    return Shape(
        dish("#f2f0ea", "#f7f5f0", "#2f62ad"), dish_solids(42, 5, 66, 42), landing=(0, 0, 5)
    )


def dish(outside: str, inside: str, rim: str) -> list[Mesh]:
    """A bowl 136 across and 44 high."""
    return [
        lathe([(42, 0), (52, 9), (61, 24), (67, 42)], outside, 32).shiny(0.3),
        lathe([(67, 41), (68, 43), (66, 44.5), (63.5, 43), (63, 41)], rim, 32).shiny(0.3),
        lathe([(64, 42), (58, 24), (49, 10), (41, 5), (30, 5), (0, 5)], inside, 32),
    ]


def cat_platter() -> Shape:
    face = Sticker(110, 110, "#fbf7ef")
    face.text("CAT", 55, 84, 27, "#b8322c").spot(55, 51, 13, "#b8322c", 1.25)
    for x, y in ((32, 37), (46, 24), (64, 24), (78, 37)):
        face.spot(x, y, 8, "#b8322c", 0.8)
    looks = [
        lathe(
            [(78, 0), (76, 10), (73, 17), (70, 18), (67, 16), (58, 6), (55, 5)], "#cf3b34", 36
        ).shiny(0.3),
        lathe([(56, 5), (0, 5)], "#fbf7ef", 36).printed(face.picture()).turned(z_deg=90),
    ]
    return Shape(looks, dish_solids(57, 5, 71, 17), landing=(0, 0, 5))


def basket() -> Shape:
    """Empty, 240 x 170 and 52 high. Its contents leave a lane free along -y."""
    weave = wicker(48, 7)
    low, high = rounded_outline(222, 152, 22), rounded_outline(236, 166, 28)
    floor = slab(low[:-1].tolist(), 5, "#8a5f2c")[0].printed(wicker(14, 20))
    handle = np.array([(0, 32 * np.cos(a), 50 + 20 * np.sin(a)) for a in np.linspace(0, np.pi, 7)])
    looks = [
        loft([low, high], [0, 50], weave),
        loft([high * 0.98, low * 0.98], [50, 0], weave),
        floor,
        tube(np.column_stack([high, np.full(len(high), 50)]), 4, "#c8954f"),
        *(tube(handle, 3.2, "#c8954f").at(x, 0, 0) for x in (-118, 118)),
    ]
    solids = [
        Solid((0, 0, 2.5), (222, 152, 5)),
        *(Solid((0, side * 80, 27), (226, 4, 52), (-8 * side, 0, 0)) for side in (-1, 1)),
        *(Solid((side * 115, 0, 27), (4, 156, 52), (0, 8 * side, 0)) for side in (-1, 1)),
    ]
    return Shape(looks, solids, landing=(0, -44, 5), rim=52)


def utensil_basket() -> Shape:
    empty = basket()
    leaning = [(_spatula(), 60, 0), (_whisk(), 34, -2), (_wooden_spoon(), 6, -1)]
    looks = [part.turned(0, -9, turn).at(0, y, 24) for parts, y, turn in leaning for part in parts]
    looks += [part.at(-28, -12, 7) for part in _fork()]
    solids = [Solid((0, 38, 22), (200, 72, 14), (0, -9, 0))]
    return replace(empty, looks=[*empty.looks, *looks], solids=[*empty.solids, *solids])


def _spatula() -> list[Mesh]:
    face = Sticker(62, 44, "#24262b")
    for y in (9, 19.5, 30):
        face.bar(12, y, 52, y + 4.5, "#c9a264")
    return [
        box((64, 46, 3), "#24262b", 1.4).at(66, -4, 2),
        sheet(60, 42, face.picture()).at(66, -4, 3.7),
        tube([(-30, -4, 0), (38, -4, 2)], 3, STEEL).shiny(),
        tube([(-95, -4, 0), (-30, -4, 0)], 6.5, "#24262b").shiny(),
    ]


def _whisk() -> list[Mesh]:
    angles = np.linspace(0, 2 * np.pi, 17)
    wire = np.stack(
        [-10 + 95 * np.sin(angles / 2) ** 1.3, 23 * np.sin(angles) * np.sin(angles / 2) ** 1.5],
        axis=1,
    )
    loop = tube(np.column_stack([wire, np.zeros(17)]), 1.0, "#f0f3f6", sides=4)
    handle = tube([(-92, 0, 0), (-14, 0, 0)], 6, STEEL).shiny()
    return [
        handle.at(0, 0, 14),
        *(loop.turned(x_deg=turn).at(0, 0, 14) for turn in (0, 45, 90, 135)),
    ]


def _wooden_spoon() -> list[Mesh]:
    return [
        tube([(-98, 0, 0), (50, 0, 2)], 4.5, "#f0d5a4"),
        ball((28, 18, 4), "#f0d5a4").at(72, 0, 4),
        ball((22, 13, 1.5), "#d3ae72").at(73, 0, 7.2),
    ]


def _fork() -> list[Mesh]:
    return [
        box((105, 11, 3), STEEL, 1.4).at(-35, 0, 0).shiny(),
        box((20, 24, 3), STEEL, 1.4).at(26, 0, 0).shiny(),
        *(box((40, 3.6, 3), STEEL, 1.2).at(54, y, 0).shiny() for y in (-10.2, -3.4, 3.4, 10.2)),
    ]
