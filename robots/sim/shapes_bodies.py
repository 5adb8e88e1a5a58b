"""A hand and a cat."""

import numpy as np

from firstlaw.robots.sim.mesh import Mesh, ball, lathe, tube
from firstlaw.robots.sim.paint import stripes
from firstlaw.robots.sim.shape import Shape, Solid

_SKIN, _NAIL = "#dfa07c", "#f6d5c8"
_GINGER, _DARK_GINGER, _WHITE, _PINK = "#e8963f", "#b9631f", "#fbf5ea", "#ee9a9a"


def hand() -> Shape:
    """Palm down, with the fingers along +x. The sleeve is long enough to leave the picture."""
    flesh = tube(
        [(-150, 0, 0), (-85, 0, 0), (-58, 0, 0), (-30, 0, 0), (-5, 0, 0)],
        [30, 25, 25, 35, 36],
        _SKIN,
        16,
    )
    sleeve = lathe(
        [(0, 0), (40, 0), (40, 2), (36, 260), (32, 266), (31, 285), (0, 285)], "#3568a8", 16
    )
    looks = [
        flesh.scaled(1, 1.08, 0.4).at(0, 0, 14.5),
        sleeve.turned(y_deg=90).scaled(1, 1, 0.5).at(-380, 0, 14.5),
        *_finger((-38, 24), 52, 62, 10.5),
        *_finger((8, 27), 13, 68, 8.8),
        *_finger((12, 9), 2, 74, 9),
        *_finger((10, -9), -8, 69, 8.6),
        *_finger((2, -27), -21, 57, 7.8),
    ]
    solids = [
        Solid((-15, 0, 13), (80, 72, 26)),
        Solid((52, 0, 9), (62, 84, 18)),
        Solid((-18, 50, 9), (50, 18, 18), (0, 0, 52)),
        Solid((-75, 0, 12), (44, 50, 24)),
        Solid((-237, 0, 16), (282, 62, 32)),
    ]
    return Shape(looks, solids, landing=(0, 0, 29))


def _finger(
    knuckle: tuple[float, float], turn_deg: float, length: float, radius: float
) -> list[Mesh]:
    path = [(0, 0, 16), (length * 0.42, 0, 15), (length * 0.72, 0, 11), (length, 0, radius * 0.82)]
    finger = tube(path, np.array([1.12, 1.02, 0.92, 0.82]) * radius, _SKIN, 10)
    nail = (
        ball((6.5, radius * 0.58, 1.8), _NAIL).turned(y_deg=12).at(length - 1.5, 0, radius * 1.55)
    )
    return [part.turned(z_deg=turn_deg).at(*knuckle, 0) for part in (finger, nail)]


def cat() -> Shape:
    """Sitting, and facing +x."""
    tabby = stripes(_GINGER, _GINGER, _DARK_GINGER, repeat=7).transpose(1, 0, 2)
    tail = [(-48, 0, 10), (-52, 28, 9), (-32, 52, 9), (0, 58, 9), (28, 52, 11), (42, 44, 16)]
    looks = [
        ball((44, 39, 44), tabby).at(-14, 0, 44),
        ball((30, 30, 52), tabby).turned(y_deg=14).at(4, 0, 72),
        ball((15, 19, 32), _WHITE).at(24, 0, 80),
        tube(tail, 8, tabby),
        *(part.at(18, 0, 136) for part in _cat_head()),
    ]
    for side in (-1, 1):
        looks += [
            tube([(22, side * 16, 70), (32, side * 14, 10)], [11, 8.5], _GINGER),
            ball((14, 10.5, 8), _WHITE).at(38, side * 14, 8),
            ball((26, 14, 22), tabby).at(-8, side * 29, 23),
            ball((20, 10, 8), _WHITE).at(11, side * 32, 8),
        ]
    solids = [
        Solid((-6, 0, 58), (100, 78, 116), kind="ellipsoid"),
        Solid((18, 0, 136), (60, 68, 58), kind="ellipsoid"),
    ]
    return Shape(looks, solids)


def _cat_head() -> list[Mesh]:
    ear = lathe([(15, 0), (9, 16), (0, 31)], _GINGER, 10).scaled(0.5, 1, 1)
    inner_ear = lathe([(9.5, 4), (0, 26)], _PINK, 8).scaled(0.4, 1, 1).at(3.6, 0, 0)
    parts = [ball((30, 35, 29), _GINGER), ball((3, 4.5, 3), "#d9686e").at(32.5, 0, -1)]
    parts += [
        tube([(22, y, 19), (12, y * 1.2, 26), (0, y * 1.2, 28)], 1.6, _DARK_GINGER, 5)
        for y in (-7, 0, 7)
    ]
    for side in (-1, 1):
        parts += [
            *(part.turned(x_deg=-20 * side).at(2, side * 19, 17) for part in (ear, inner_ear)),
            ball((9, 10, 8), _WHITE).at(25, side * 7, -8),
            ball((4, 7.5, 6.5), "#a5d44f")
            .turned(0, -15, 22 * side)
            .at(24.5, side * 13.5, 8)
            .shiny(),
            ball((2, 2.2, 5.5), "#101010").turned(0, -15, 22 * side).at(27.5, side * 14.2, 8.8),
            *(
                tube([(31, side * 10, -7), (32, side * 50, z)], 0.6, "#ffffff", 4)
                for z in (2, -8, -18)
            ),
        ]
    return parts
