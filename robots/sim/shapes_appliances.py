"""Things that heat or hold a charge, and what goes on or into them."""

import numpy as np

from firstlaw.robots.sim.mesh import Mesh, ball, box, lathe, sheet, tube
from firstlaw.robots.sim.paint import Sticker, stripes
from firstlaw.robots.sim.shape import Grip, Shape, Solid
from firstlaw.robots.sim.shapes_kitchen import STEEL

_BLACK, _GLOW = "#1c1d21", "#ff4a12"


def burner() -> Shape:
    """An electric hot plate, switched on. Its controls face +x."""
    angles = np.linspace(0, 8 * np.pi, 80)
    radii = 12 + angles * 1.75
    coil = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), np.full(80, 33)])
    panel = Sticker(136, 24, "#f1f1ee").text("HOT", 24, 12, 17, "#d41f12")
    panel.text("ON", 108, 12, 15, _BLACK).spot(128, 12, 4.5, "#ff2010")
    looks = [
        box((150, 146, 28), "#f1f1ee", 4).at(0, 0, 14),
        lathe([(67, 28), (66, 31), (62, 30)], STEEL, 32).shiny(),
        lathe([(62, 30), (0, 30)], "#2a1410", 32),
        tube(coil, 3.2, _GLOW, 6),
        _front(136, 22, panel).at(75.3, 0, 14),
        lathe([(10, 0), (9, 9), (0, 9)], _BLACK, 14).turned(y_deg=90).at(75, 0, 14),
        _cord(-75, 50),
    ]
    return Shape(looks, [Solid((0, 0, 18), (150, 146, 36))], landing=(0, 0, 36))


def spray_can() -> Shape:
    label = Sticker(144, 66, "#d92b1f").bar(0, 42, 144, 66, "#ffffff")
    flame = [(0, -9), (3, -3), (5, -5), (7, 3), (4, 8), (-4, 8), (-7, 3), (-4, -4), (-2, -1)]
    for x in (0, 72, 144):
        label.text("BUTANE", x, 12, 11.5, "#ffffff").text("GAS", x, 29, 18, "#ffe13a")
        label.polygon([(x + dx * 1.2, 54 + dy * 1.2) for dx, dy in flame], "#f05a0a")
    looks = [
        lathe([(0, 0), (23.5, 0), (23.5, 4)], STEEL, 24).shiny(),
        lathe([(23, 4), (23, 70)], label.picture(), 24),
        lathe([(24, 70), (23, 73), (19, 80), (12, 84), (12, 87), (0, 87)], STEEL, 24).shiny(),
        lathe([(6, 87), (6, 99), (0, 99)], "#ffffff", 12),
        tube([(0, 0, 95), (0, 20, 95)], 1.6, "#d92b1f", 6),
    ]
    solids = [Solid((0, 0, 40), (46, 46, 80), kind="cylinder")]
    return Shape(looks, solids, Grip((0, 0, 60), 46), mass_kg=0.04)


def frying_pan() -> Shape:
    """With an egg in it, and its handle along -x."""
    pan = [
        lathe([(0, 0), (38, 0), (47, 20), (45, 20)], "#3a3d44", 28).shiny(0.3),
        lathe([(45, 20), (36, 3), (0, 3)], _BLACK, 28),
        ball((28, 24, 2), "#ffffff").at(0, 0, 4),
        ball((10, 10, 5), "#ffb414").at(3, 2, 6).shiny(),
    ]
    looks = [*pan, box((66, 16, 10), "#7a4520", 3).at(-77, 0, 16)]
    solids = [Solid((0, 0, 10), (72, 72, 20)), Solid((-77, 0, 16), (66, 16, 10))]
    return Shape(looks, solids, Grip((-62, 0, 15), 16), mass_kg=0.025)


def toaster() -> Shape:
    """Plugged in and glowing. Its lever faces +x, and things land in the slot nearer to -y."""
    side = Sticker(130, 46, "#c9ced6").text("TOASTER", 65, 23, 23, _BLACK)
    elements = stripes("#3a1510", _GLOW, "#3a1510", repeat=4).transpose(1, 0, 2)
    walls = [Solid((0, y, 39), (150, width, 62)) for y, width in ((-44, 12), (0, 12), (44, 12))]
    ends = [Solid((x, 0, 37), (12, 102, 68)) for x in (-76, 76)]
    floor = Solid((0, 0, 22), (150, 98, 44))
    looks = [
        *(box(wall.size, "#c9ced6", 3).at(*wall.centre).shiny() for wall in walls),
        *(box(end.size, "#c4271d", 5).at(*end.centre).shiny() for end in ends),
        box(floor.size, _BLACK).at(*floor.centre),
        *(sheet(140, 22, elements).turned(90).at(0, y, 55) for y in (-6.3, 37.7)),
        sheet(130, 46, side.picture()).turned(90).at(0, -50.3, 39),
        box((2, 6, 44), _BLACK, 0.5).at(82, 0, 40),
        box((14, 28, 8), _BLACK, 2).at(88, 0, 48),
        lathe([(8, 0), (7, 6), (0, 6)], STEEL, 12).turned(y_deg=90).at(82, -30, 20),
        _cord(-82, 30),
    ]
    return Shape(looks, [*walls, *ends, floor], landing=(0, -22, 70))


def screwdriver() -> Shape:
    grooves = stripes("#e02a1c", "#e02a1c", _BLACK, repeat=6)
    handle = lathe([(0, 0), (8, 1), (10, 5), (10, 40), (6, 46), (8, 52), (0, 53)], grooves, 12)
    looks = [
        handle.turned(y_deg=90).at(-60, 0, 10).shiny(),
        tube([(-8, 0, 10), (48, 0, 10)], 3, STEEL).shiny(),
        box((15, 9, 2.5), STEEL).at(53, 0, 10).shiny(),
    ]
    solids = [Solid((-34, 0, 9.5), (52, 19, 19)), Solid((26, 0, 10), (68, 6, 6))]
    return Shape(looks, solids, Grip((-26, 0, 10), 19))


def power_bank() -> Shape:
    top = Sticker(84, 42, _BLACK).text("POWER", 29, 12, 15, "#ffffff")
    top.text("BANK", 29, 30, 17, "#ffffff").bar(62, 8, 80, 38, "#ffffff").bar(67, 4, 75, 8, "#fff")
    top.bar(64, 10, 78, 36, "#2fc24a")
    top.polygon([(73, 12), (66, 25), (70, 25), (69, 34), (76, 21), (72, 21)], "#ffffff")
    looks = [
        box((92, 48, 18), _BLACK, 3).at(0, 0, 9).shiny(0.3),
        sheet(84, 42, top.picture()).at(0, 0, 18.2),
        *(box((2, 13, 6), STEEL, 0.5).at(-46, y, 9) for y in (-10, 10)),
    ]
    return Shape(looks, [Solid((0, 0, 9), (92, 48, 18))], Grip((0, 0, 9), 48), mass_kg=0.05)


def _front(width: float, height: float, label: Sticker) -> Mesh:
    return sheet(width, height, label.picture()).turned(90, 0, 90)


def _cord(x: float, y: float) -> Mesh:
    """Short, since a prop's box takes in all that is drawn."""
    return tube(
        [(x + 2, y, 12), (x - 8, y + 2, 8), (x - 13, y + 10, 3), (x - 12, y + 22, 3)], 3, _BLACK
    )
