"""Boxes, cylinders, dishes and meshes, of the size and colour that a task file gives."""

import math
from dataclasses import replace

import numpy as np

from firstlaw.robots.sim import triangles
from firstlaw.robots.sim.lettering import lettered
from firstlaw.robots.sim.mesh import Mesh, Point, box, lathe, rotation, sheet
from firstlaw.robots.sim.scene import CustomShape
from firstlaw.robots.sim.shape import Grip, Shape, Solid, dish_solids, planks_of_disc

WIDEST_GRIP_MM = 60
"""Anything wider is fixed to the table."""
_SMALLEST_HOLLOW_MM = 25
_SIDES = 36
_INK_MM = 0.3
_CAMERA_DEG = -15
"""The direction of the fixed camera from the middle of the table."""


def custom(wanted: CustomShape) -> Shape:
    shape = {"box": _box, "cylinder": _cylinder, "dish": _dish, "mesh": _mesh}[wanted.kind](wanted)
    mass_kg = np.clip(math.prod(wanted.size_mm) * 4e-7, 0.015, 0.05)
    return replace(shape, grip=shape.grip if _fits(shape.grip) else None, mass_kg=float(mass_kg))


def _box(wanted: CustomShape) -> Shape:
    length, width, height = size = wanted.size_mm
    looks = [box(size, wanted.colour, min(1.5, min(size) / 4)).at(0, 0, height / 2)]
    if words := wanted.label:

        def face(across: float, up: float, out: float) -> Mesh:
            picture = lettered(words, across, up, wanted.colour)
            return sheet(across * 0.94, up * 0.94, picture).at(0, 0, out / 2 + _INK_MM)

        end, side = face(width, height, length), face(length, height, width)
        faces = [wall.turned(90, 0, 90 * n) for n, wall in enumerate([side, end] * 2)]
        faces.append(face(width, length, height).turned(z_deg=90))
        looks += [each.at(0, 0, height / 2) for each in faces]
    grip = Grip((0, 0, _grip_height(height)), min(length, width), 90 * (length < width))
    return Shape(looks, [Solid((0, 0, height / 2), size)], grip)


def _cylinder(wanted: CustomShape) -> Shape:
    across, _, height = wanted.size_mm
    radius = across / 2
    looks = [
        lathe([(0, 0), (radius, 0)], wanted.colour, _SIDES),
        _wall(wanted, (radius, 0), (radius, height)),
        _disc(wanted, radius, height),
    ]
    solids = [Solid((0, 0, height / 2), wanted.size_mm, kind="cylinder")]
    if across > WIDEST_GRIP_MM:
        solids = planks_of_disc(radius * 0.96, height)
    return Shape(looks, solids, Grip((0, 0, _grip_height(height)), across))


def _dish(wanted: CustomShape) -> Shape:
    across, _, height = wanted.size_mm
    rim, thick = across / 2, min(3, height / 2, across / 10)
    foot = rim - min(height / 2, rim / 5)
    # The near wall of a deep dish hides its floor, so the words go on the far wall.
    deep, blank = height > across / 6, wanted._replace(label=None)
    looks = [
        lathe([(0, 0), (foot, 0)], wanted.colour, _SIDES),
        _wall(wanted, (foot, 0), (rim, height)),
        lathe([(rim, height), (rim - thick, height)], wanted.colour, _SIDES).shiny(),
        _wall(wanted if deep else blank, (rim - thick, height), (foot - thick, thick)),
        _disc(blank if deep else wanted, foot - thick, thick),
    ]
    solids = dish_solids(foot - 2, thick, rim - 2, height)
    grip = Grip((0, 0, max(_grip_height(height), height - 10)), across)
    if across < _SMALLEST_HOLLOW_MM:
        return Shape(looks, _cylinder(blank).solids, grip)
    return Shape(looks, solids, grip, landing=(0, 0, thick))


def _mesh(wanted: CustomShape) -> Shape:
    corners = triangles.fitted(wanted.triangles, wanted.size_mm)
    looks = triangles.painted(corners, wanted.colour)
    points = triangles.sampled(corners)
    off_axis = np.hypot(points[:, 0], points[:, 1])
    landing_z = points[off_axis < off_axis.min() + 5, 2].max()
    length, width, height = wanted.size_mm
    if wanted.label:
        # Words are cast from above onto a low, solid thing, and otherwise from the fixed camera.
        low = height < max(length, width) and height - landing_z < length / 6
        view = rotation(0, 0, 90) @ rotation(0 if low else 48)
        looks = looks.rotated(view.T)
        across, up, _ = np.ptp(looks.points, axis=0)
        looks = looks.printed(lettered(wanted.label, across, up, wanted.colour, 0.7)).rotated(view)
    grip = triangles.narrowest_grip(points, _grip_height(height))
    # Each piece of a loose thing adds contacts at every step.
    hulls = triangles.hulls(corners, points, (2, 2, 3) if _fits(grip) else (4, 4, 3))
    return Shape([looks], [], grip, landing=(0, 0, landing_z), hulls=hulls)


def _wall(wanted: CustomShape, first: Point, last: Point) -> Mesh:
    """Between two (radius, z) points. The words stand three times, once towards the camera."""
    wall = lathe([first, last], wanted.colour, _SIDES)
    if not wanted.label:
        return wall
    third, height = (first[0] + last[0]) * math.pi / 3, math.dist(first, last)
    picture = np.tile(lettered(wanted.label, third, height, wanted.colour, 0.8), (1, 3, 1))
    if first[1] > last[1]:
        return replace(wall, paint=picture[::-1, ::-1]).turned(z_deg=180 + _CAMERA_DEG)
    return replace(wall, paint=picture).turned(z_deg=_CAMERA_DEG)


def _disc(wanted: CustomShape, radius: float, z: float) -> Mesh:
    disc = lathe([(radius, z), (0, z)], wanted.colour, _SIDES)
    if wanted.label:
        disc = disc.printed(lettered(wanted.label, radius * 2, radius * 2, wanted.colour, 0.76))
    return disc.turned(z_deg=90)


def _fits(grip: Grip | None) -> bool:
    return grip is not None and grip.width <= WIDEST_GRIP_MM


def _grip_height(height: float) -> float:
    """Halfway up, as far as the jaws' length allows. They would scrape the table below 9 mm."""
    return max(height / 2, height - 20, 9)
