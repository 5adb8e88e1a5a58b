"""Small mesh files, as modelling programs write them."""

import struct

import numpy as np

from firstlaw.robots.sim.mesh import lathe

BRICK_OBJ = """\
# A brick of 50 x 30 x 20 mm, with four-sided faces
mtllib brick.mtl
o Brick
v 0 0 0
v 50 0 0
v 50 30 0
v 0 30 0
v 0 0 20
v 50 0 20
v 50 30 20
v 0 30 20
vn 0 0 1
f 4//1 3//1 2//1 1//1
f -4 -3 -2 -1
f 1 2 6 5
f 2 3 7 6
f 3 4 8 7
f 4 1 5 8
"""


def turned(profile, sides=24):
    """The triangles of (radius, z) points spun about z."""
    mesh = lathe(profile, "#000", sides)
    return mesh.points[mesh.faces].astype(np.float32)


def cup():
    return turned([(0, 0), (48, 0), (55, 45), (52, 45), (45, 4), (0, 4)])


def pawn():
    return turned([(0, 0), (20, 0), (20, 8), (9, 14), (7, 34), (13, 42), (9, 52), (0, 55)])


def binary_stl(triangles, header=b"solid, as some programs begin a binary file"):
    rows = np.zeros(len(triangles), [("n", "<f4", 3), ("corners", "<f4", (3, 3)), ("x", "<u2")])
    rows["corners"] = triangles
    return header.ljust(80) + struct.pack("<I", len(rows)) + rows.tobytes()


def text_stl(triangles):
    lines = ["solid part"]
    for triangle in triangles.tolist():
        corners = [f"  vertex {x:.9e} {y:.9e} {z:.9e}" for x, y, z in triangle]
        lines += ["facet normal 0 0 0", " outer loop", *corners, " endloop", "endfacet"]
    return "\n".join([*lines, "endsolid part", ""]).encode()
