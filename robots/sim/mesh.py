"""Painted triangle meshes, and the few forms that props are made of. Lengths are millimetres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array

Paint = str | Image
"""A colour such as `#ff8800`, or a picture."""
Point = Sequence[float]
Indices = NDArray[np.intp]


def rotation(x_deg: float = 0, y_deg: float = 0, z_deg: float = 0) -> Array:
    """About x, then y, then z."""
    about_x, about_y, about_z = (
        cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([x_deg, y_deg, z_deg]))
    )
    return np.asarray(about_z @ about_y @ about_x, float)


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array
    normals: Array
    faces: Indices
    """Three points each, anticlockwise as seen from outside."""
    paint: Paint
    uv: Array
    """Each point's place in the picture: 0 to 1, rightwards and downwards."""
    gloss: float = 0.15

    def at(self, x: float, y: float, z: float) -> "Mesh":
        return replace(self, points=self.points + np.array([x, y, z]))

    def turned(self, x_deg: float = 0, y_deg: float = 0, z_deg: float = 0) -> "Mesh":
        return self.rotated(rotation(x_deg, y_deg, z_deg))

    def rotated(self, matrix: Array) -> "Mesh":
        return replace(self, points=self.points @ matrix.T, normals=self.normals @ matrix.T)

    def scaled(self, x: float, y: float, z: float) -> "Mesh":
        factors = np.array([x, y, z])
        return replace(self, points=self.points * factors, normals=unit(self.normals / factors))

    def shiny(self, gloss: float = 0.6) -> "Mesh":
        return replace(self, gloss=gloss)

    def printed(self, picture: Image) -> "Mesh":
        """The picture laid on from above, reading along x."""
        flat = self.points[:, :2] * (1, -1)
        return replace(self, paint=picture, uv=(flat - flat.min(axis=0)) / np.ptp(flat, axis=0))


def box(size: Point, paint: Paint, bevel: float = 1.0) -> Mesh:
    """Centred on the origin, with softened edges."""
    points = _BOX_CORNERS * (np.array(size) / 2 - bevel) + _BOX_NORMALS * bevel
    return Mesh(points, _BOX_NORMALS, _BOX_FACES, paint, np.zeros((len(points), 2)))


def sheet(length: float, width: float, picture: Image) -> Mesh:
    """A picture that faces up."""
    points = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (length / 2, width / 2, 0)
    return _fan(points, 1, picture).printed(picture)


def slab(outline: Sequence[Point], thickness: float, paint: Paint) -> list[Mesh]:
    """A convex outline, anticlockwise, raised from z = 0. The top comes first."""
    flat = np.array([(x, y, 0.0) for x, y in outline])
    closed = np.vstack([flat, flat[:1]])
    edge = _surface(np.stack([closed, closed + np.array([0, 0, thickness])]), paint)
    return [_fan(flat, 1, paint).at(0, 0, thickness), _fan(flat[::-1], -1, paint), edge]


def lathe(profile: ArrayLike, paint: Paint, sides: int = 20) -> Mesh:
    """(radius, z) points spun about z; rising makes an outer wall. A picture's middle faces +x."""
    radius, z = np.asarray(profile, dtype=float).T
    angles = np.linspace(-math.pi, math.pi, sides + 1)
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return loft([ring * max(r, 1e-3) for r in radius], z, paint)


def loft(outlines: Sequence[Array], heights: ArrayLike, paint: Paint) -> Mesh:
    """A wall through closed, anticlockwise outlines of equal length."""
    z = np.outer(np.asarray(heights), np.ones(len(outlines[0])))
    return _surface(np.dstack([np.array(outlines), z]), paint)


def ball(radii: float | Point, paint: Paint, sides: int | None = None) -> Mesh:
    """A sphere or an ellipsoid. Small ones get fewer sides."""
    x, y, z = np.broadcast_to(radii, 3)
    sides = sides or int(np.clip(6 + max(x, y, z) * 0.6, 8, 20))
    angles = np.linspace(0, math.pi, sides // 2 + 2)
    return lathe(np.stack([np.sin(angles), -np.cos(angles)], axis=1), paint, sides).scaled(x, y, z)


def tube(path: ArrayLike, radii: ArrayLike, paint: Paint, sides: int = 8) -> Mesh:
    """A round bar along a path, with domed ends."""
    centres = np.asarray(path, dtype=float)
    sizes = np.broadcast_to(np.asarray(radii, dtype=float), len(centres))
    ahead = unit(np.gradient(centres, axis=0))
    dome, girth = np.array([0.6, 0.92, 1.0])[:, None], np.array([0.8, 0.4, 1e-3])
    first = centres[0] - ahead[0] * sizes[0] * dome
    last = centres[-1] + ahead[-1] * sizes[-1] * dome
    centres = np.vstack([first[::-1], centres, last])
    sizes = np.concatenate([sizes[0] * girth[::-1], sizes, sizes[-1] * girth])
    ahead = np.pad(ahead, ((3, 3), (0, 0)), mode="edge")
    # The axis that the path follows least gives every ring the same way up.
    side = unit(np.cross(ahead, np.eye(3)[np.abs(ahead).max(axis=0).argmin()]))
    angles = np.linspace(-math.pi, math.pi, sides + 1)[None, :, None]
    rings = side[:, None] * np.cos(angles) + np.cross(ahead, side)[:, None] * np.sin(angles)
    return _surface(centres[:, None] + rings * sizes[:, None, None], paint)


def rounded_outline(length: float, width: float, radius: float) -> Array:
    """A closed, anticlockwise rectangle with round corners."""
    middles = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (
        length / 2 - radius,
        width / 2 - radius,
    )
    angles = np.linspace(range(4), range(1, 5), 5).T * math.pi / 2
    points = np.vstack(middles[:, None] + radius * np.dstack([np.cos(angles), np.sin(angles)]))
    return np.vstack([points, points[0]])


def _surface(grid: Array, paint: Paint) -> Mesh:
    """Rows of closed rings, each of which repeats its first point."""
    rows, columns = grid.shape[:2]
    across, along = np.diff(grid, axis=1), np.diff(grid, axis=0)
    around = np.hstack([across[:, -1:], across]) + np.hstack([across, across[:, :1]])
    upwards = np.gradient(grid, axis=0)
    normals = unit(np.cross(around, upwards)).reshape(-1, 3)
    u, v = _shares(across[rows // 2]), 1 - _shares(along[:, 0])
    uv = np.stack(np.meshgrid(u, v), axis=-1).reshape(-1, 2)
    return Mesh(grid.reshape(-1, 3), normals, _grid_faces(rows, columns), paint, uv)


def _shares(steps: Array) -> Array:
    """How far along a path each point is, from 0 to 1."""
    travelled = np.concatenate([[0], np.linalg.norm(steps, axis=1).cumsum()])
    shares: Array = travelled / travelled[-1]
    return shares


def _fan(points: Array, up: int, paint: Paint) -> Mesh:
    faces = np.array([(0, n, n + 1) for n in range(1, len(points) - 1)])
    return Mesh(
        points, np.tile([0.0, 0.0, up], (len(points), 1)), faces, paint, np.zeros((len(points), 2))
    )


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled


def _grid_faces(rows: int, columns: int) -> Indices:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.reshape(corner + np.array([0, 1, columns + 1, 0, columns + 1, columns]), (-1, 3))


# A box is six rings from bottom to top, of which the first and last close it. A ring has two
# points at each corner, one for each side that meets there.
_RING = [(1, -1), (1, 1), (1, 1), (-1, 1), (-1, 1), (-1, -1), (-1, -1), (1, -1), (1, -1)]
_SIDES = [(1, 0), (1, 0), (0, 1), (0, 1), (-1, 0), (-1, 0), (0, -1), (0, -1), (1, 0)]
_CAP = [(-1, -1)] * 9
_BOX_CORNERS = np.column_stack([_CAP + _RING * 4 + _CAP, np.repeat([-1.0, 1.0], 27)])
_BOX_NORMALS = np.array([(0, 0, -1)] * 18 + [(x, y, 0) for x, y in _SIDES] * 2 + [(0, 0, 1)] * 18)
_BOX_FACES = _grid_faces(6, 9)
