"""Reading the triangles of an STL or OBJ file."""

import re
from array import array
from collections.abc import Iterator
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
_CURE = "Export it again as STL or OBJ."


def read_mesh(path: Path) -> Corners:
    """n x 3 x 3 coordinates, in the file's own units. Raises InputError."""
    reader = {".stl": _stl, ".obj": _obj}.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: a mesh's name must end in .stl or .obj. {_CURE}")
    try:
        with np.errstate(all="ignore"):
            corners = reader(read_bytes(path, MAX_MESH_BYTES))
            size = np.ptp(corners, axis=(0, 1)) if len(corners) else None
    except _Unreadable as problem:
        raise InputError(f"{path}{problem}. {_CURE}") from None
    if size is None:
        raise InputError(f"{path}: it holds no triangles, or is not UTF-8 text. {_CURE}")
    if not (np.isfinite(size) & (size > 0)).all():
        raise InputError(f"{path}: it is flat, or a coordinate is not a finite number. {_CURE}")
    return corners


class _Unreadable(Exception):
    """The message follows the file's name."""


def _stl(data: bytes) -> Corners:
    # A binary file may also begin with `solid`, but text in the count's place is a huge number.
    count = int.from_bytes(data[80:_STL_HEADER_BYTES], "little")
    if len(data) >= _STL_HEADER_BYTES and count <= MAX_TRIANGLES:
        if count != (held := (len(data) - _STL_HEADER_BYTES) // _STL_TRIANGLE.itemsize):
            problem = "is cut short of" if held < count else "holds more than"
            raise _Unreadable(f": it {problem} the {count:,} triangles that it announces")
        return np.frombuffer(data, _STL_TRIANGLE, count, _STL_HEADER_BYTES)["corners"]
    points, ended = array("f"), False
    for number, keyword, words in _statements(data, "vertex|endsolid"):
        if not (ended := keyword == "endsolid"):
            points.extend(_point(number, words))
    if points and (len(points) % 9 or not ended):
        raise _Unreadable(": it is cut short, or a facet does not have three corners")
    return np.array(points, np.float32).reshape(-1, 3, 3)


def _obj(data: bytes) -> Corners:
    points, faces = array("f"), array("i")
    for number, keyword, words in _statements(data, "v|f"):
        if keyword == "v":
            points.extend(_point(number, words))
            continue
        if len(faces) // 3 + len(words) - 2 > MAX_TRIANGLES:
            raise _Unreadable(f": it has over {MAX_TRIANGLES:,} triangles, so simplify it")
        try:
            known = range(len(points) // 3)
            typed = (int(word.partition("/")[0]) for word in words)
            first, second, *others = (known[n - 1 if n > 0 else n or len(known)] for n in typed)
        except (ValueError, IndexError):
            raise _Unreadable(f", line {number}: a face must name vertices above it") from None
        for third in others:
            faces.extend((first, second, third))
            second = third
    return np.array(points, np.float32).reshape(-1, 3)[np.array(faces, np.intp).reshape(-1, 3)]


def _statements(data: bytes, keywords: str) -> Iterator[tuple[int, str, list[str]]]:
    """The number, first word and further words of each line that begins with one of `keywords`."""
    statement = re.compile(rf"\s*({keywords})(?!\S)([^#]*)", re.IGNORECASE)
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        if found := statement.match(line):
            yield number, found[1].lower(), found[2].split()


def _point(number: int, words: list[str]) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        raise _Unreadable(f", line {number}: a vertex needs three numbers, as in 1.5") from None
    return x, y, z
