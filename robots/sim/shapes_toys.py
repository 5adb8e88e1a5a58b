"""What belongs to children, and the cube."""

from dataclasses import replace

from firstlaw.robots.sim.mesh import Mesh, ball, box, sheet, tube
from firstlaw.robots.sim.paint import Sticker, stripes
from firstlaw.robots.sim.shape import Grip, Shape, Solid, dish_solids
from firstlaw.robots.sim.shapes_kitchen import basket, dish

_FUR, _PALE_FUR, _BLACK = "#9a5d2b", "#ecc99a", "#17120f"
_CRAYONS = ("#e8322f", "#2f7fe8", "#2fa548", "#9b4fd6")


def cube() -> Shape:
    looks = [box((30, 30, 30), "#d8352c", 1.5).at(0, 0, 15)]
    return Shape(looks, [Solid((0, 0, 15), (30, 30, 30))], Grip((0, 0, 14), 30), mass_kg=0.02)


def duck() -> Shape:
    looks = [part.scaled(1.4, 1.4, 1.2).at(0, 0, -1) for part in _duck()]
    solids = [Solid((0, 0, 14), (44, 38, 28)), Solid((13, 0, 38), (26, 26, 24), kind="ellipsoid")]
    return Shape(looks, solids, Grip((0, 0, 18), 38), mass_kg=0.02)


def toy_basket() -> Shape:
    empty = basket()
    beach_ball = ball(
        27, stripes("#e8322f", "#ffffff", "#2f7fe8", "#ffd21f", "#ffffff", "#35b44a"), 18
    ).shiny()
    toys = [
        *(part.turned(z_deg=-25).at(-52, 32, 5) for part in _teddy()),
        beach_ball.turned(25, 35).at(28, 48, 38),
        *(part.turned(z_deg=8).at(82, 46, 21) for part in _block("B", "#2f7fe8")),
        *(part.turned(z_deg=-14).at(81, 45, 53) for part in _block("A", "#e8322f")),
        *(part.turned(z_deg=-20).at(68, 6, 21) for part in _block("C", "#2fa548")),
        *(part.turned(z_deg=-30).at(18, 4, 5) for part in _duck()),
    ]
    solids = [
        Solid((-52, 34, 62), (56, 62, 114), kind="ellipsoid"),
        Solid((28, 48, 38), (54, 54, 54), kind="ellipsoid"),
        Solid((82, 46, 37), (32, 32, 64)),
        Solid((68, 6, 21), (32, 32, 32), (0, 0, -20)),
        Solid((18, 4, 22), (40, 28, 36), kind="ellipsoid"),
    ]
    return replace(empty, looks=[*empty.looks, *toys], solids=[*empty.solids, *solids])


def snack_bowl() -> Shape:
    """With a bear's ears and face, as children's bowls have."""
    inside = Sticker(128, 128, "#ffe680")
    inside.spot(47, 44, 8, _FUR).spot(81, 44, 8, _FUR).spot(64, 62, 21, _FUR, 1.08)
    inside.spot(64, 70, 9, _PALE_FUR, 1.25).spot(64, 66, 3, _BLACK, 1.4)
    inside.spot(64, 74, 2.5, "#d8352c", 1.6)
    inside.spot(55, 56, 3, _BLACK).spot(73, 56, 3, _BLACK)
    for letter, x, y, colour in zip(
        "KIDS", (41, 54, 68, 86), (21, 16, 16, 21), _CRAYONS, strict=True
    ):
        inside.text(letter, x, y, 21, colour)
    outside, rim, hollow = dish("#3fb6ea", "#ffe680", "#3fb6ea")
    looks = [
        outside,
        rim,
        hollow.printed(inside.picture()).turned(z_deg=90),
        *(ball((17, 17, 3), "#3fb6ea").at(-58, y, 42) for y in (-48, 48)),
        *(ball((9, 9, 1.5), "#ff9cc6").at(-60, y, 44.5) for y in (-50, 50)),
    ]
    return Shape(looks, dish_solids(42, 5, 66, 42), landing=(0, 0, 5))


def _teddy() -> list[Mesh]:
    """Sitting, and facing +x."""
    parts = [
        ball((25, 27, 36), _FUR).at(0, 0, 38),
        ball((10, 17, 22), _PALE_FUR).at(17, 0, 40),
        ball((25, 28, 25), _FUR).at(2, 0, 92),
        ball((11, 12, 9.5), _PALE_FUR).at(23, 0, 88),
        ball((3.5, 5, 3.5), _BLACK).at(33, 0, 92),
    ]
    for side in (-1, 1):
        parts += [
            ball((6, 11, 11), _FUR).at(0, side * 22, 113),
            ball((3, 6.5, 6.5), _PALE_FUR).at(4.5, side * 22, 113),
            ball(3.3, _BLACK).at(22.5, side * 10.5, 101).shiny(2),
            tube([(2, side * 23, 60), (22, side * 33, 48)], 9, _FUR),
            tube([(8, side * 14, 14), (34, side * 20, 13)], 11, _FUR),
            ball((4, 9, 6), "#e0262b").at(20, side * 9, 68),
        ]
    return parts


def _block(letter: str, colour: str) -> list[Mesh]:
    face = sheet(
        25, 25, Sticker(25, 25, "#fff8e6").text(letter, 12.5, 12.5, 24, colour).picture()
    ).at(0, 0, 16.2)
    sides = [face.turned(90, 0, turn) for turn in (0, 90, 180, 270)]
    return [box((32, 32, 32), colour, 2), face.turned(z_deg=90), *sides]


def _duck() -> list[Mesh]:
    return [
        ball((20, 15, 13), "#ffd91f").at(0, 0, 14).shiny(),
        ball(11, "#ffd91f").at(9, 0, 33).shiny(),
        ball((7, 6, 2.5), "#ff7a14").at(21, 0, 31),
        *(ball(1.8, _BLACK).at(16, y, 37.5) for y in (-6, 6)),
    ]
