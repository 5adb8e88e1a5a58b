"""Reading the triangles of an STL or OBJ file."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes

MAX_MESH_BYTES = 20_000_000
MAX_TRIANGLES = 400_000
"""As many as that size holds in an STL file. An OBJ file can list far more."""

Corners = NDArray[np.float32]

_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


class _Unreadable(Exception):
    """What is wrong with the file, and on which line if that is known."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


def read_mesh(path: Path) -> Corners:
    """n x 3 x 3 coordinates, in the file's own units. Raises InputError."""
    try:
        return _triangles(path)
    except _Unreadable as problem:
        place = f"{path}, line {problem.line}" if problem.line else path
        raise InputError(f"{place}: {problem}. Export it again as STL or OBJ.") from None


def _triangles(path: Path) -> Corners:
    reader = {".stl": _stl, ".obj": _obj}.get(path.suffix.lower())
    if reader is None:
        raise _Unreadable("a mesh's name must end in .stl or .obj")
    corners = reader(read_bytes(path, MAX_MESH_BYTES))
    if not len(corners):
        raise _Unreadable("it holds no triangles, or is not UTF-8 text")
    with np.errstate(all="ignore"):
        size = np.ptp(corners, axis=(0, 1))
    if not (np.isfinite(size) & (size > 0)).all():
        raise _Unreadable("it is flat, or a coordinate is not a finite number")
    return corners


def _stl(data: bytes) -> Corners:
    # A binary file may also begin with `solid`, but text in the count's place is a huge number.
    announced = int.from_bytes(data[80:_STL_HEADER_BYTES], "little")
    if len(data) < _STL_HEADER_BYTES or announced > MAX_TRIANGLES:
        return _text_stl(data)
    held = (len(data) - _STL_HEADER_BYTES) // _STL_TRIANGLE.itemsize
    if held != announced:
        problem = "is cut short of" if held < announced else "holds more than"
        raise _Unreadable(f"it {problem} the {announced:,} triangles that it announces")
    return np.frombuffer(data, _STL_TRIANGLE, held, _STL_HEADER_BYTES)["corners"]


def _text_stl(data: bytes) -> Corners:
    points, keyword = array("f"), ""
    for line, keyword, words in _statements(data, "vertex|endsolid"):
        if keyword == "vertex":
            points.extend(_point(line, words))
    if len(points) % 9 or keyword == "vertex":
        raise _Unreadable("it is cut short, or a facet does not have three corners")
    return np.array(points, np.float32).reshape(-1, 3, 3)


def _obj(data: bytes) -> Corners:
    points, faces = array("f"), array("i")
    for line, keyword, words in _statements(data, "v|f"):
        if keyword == "v":
            points.extend(_point(line, words))
        elif len(faces) // 3 + len(words) - 2 > MAX_TRIANGLES:
            raise _Unreadable(f"it has over {MAX_TRIANGLES:,} triangles, so simplify it")
        else:
            first, *others = _face(line, words, len(points) // 3)
            for second, third in pairwise(others):
                faces.extend((first, second, third))
    return np.array(points, np.float32).reshape(-1, 3)[np.array(faces, np.intp).reshape(-1, 3)]


def _statements(data: bytes, keywords: str) -> Iterator[tuple[int, str, list[str]]]:
    """The number, first word and further words of each line that begins with one of `keywords`."""
    statement = re.compile(rf"\s*({keywords})(?!\S)([^#]*)", re.IGNORECASE)
    for line, text in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        if found := statement.match(text):
            yield line, found[1].lower(), found[2].split()


def _point(line: int, words: list[str]) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        raise _Unreadable("a vertex needs three numbers, as in 1.5", line) from None
    return x, y, z


def _face(line: int, words: list[str], vertex_count: int) -> list[int]:
    """Its vertices' indices. The file counts them from 1, or back from the latest as -1."""
    with suppress(ValueError):
        numbers = [int(word.partition("/")[0]) for word in words]
        indices = [n - 1 if n > 0 else vertex_count + n for n in numbers]
        if len(indices) > 1 and min(indices) >= 0 and max(indices) < vertex_count:
            return indices
    raise _Unreadable("a face must name vertices above it", line)
