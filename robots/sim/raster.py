"""A triangle rasteriser in NumPy, so that no GL is needed.

It works on runs of pixels in a row, not on single pixels. Points stay in homogeneous coordinates
(x w, y w, w), so triangles that reach behind the camera need no clipping (Olano and Greer, 1997).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.layout import Array
from firstlaw.robots.sim.mesh import Indices

Floats = NDArray[np.float32]
Keys = NDArray[np.int64]
"""A depth buffer. Each pixel has its nearness in the high bits, and its triangle in the low."""

_NUMBER_BITS = 20
_NEARNESS_STEPS = 2.0**30
# Values are interpolated linearly along a run, so long runs are split to keep the perspective.
_LONGEST_RUN = 32


class Triangles(NamedTuple):
    """Those that face the camera and may be in view."""

    numbers: Indices
    corners: Indices
    """3 x n point numbers."""
    edges: Array
    """3 x 3 x n. A corner's weight at a pixel is edges[corner] . (x, y, 1), positive inside."""
    first_row: Indices
    last_row: Indices


def visible(
    points: Array, corners: Indices, width: int, height: int, first_number: int = 0
) -> Triangles:
    """`points` is 3 x n, homogeneous, in pixels."""
    x, y, w = (row.take(corners) for row in points)
    sides = (
        points[0] < 0,
        points[0] > (width - 1) * points[2],
        points[1] < 0,
        points[1] > (height - 1) * points[2],
    )
    outside = sum(side.astype(np.uint8) << n for n, side in enumerate(sides))
    p, q, r = np.take(outside, corners)
    volume = (
        x[0] * (y[1] * w[2] - y[2] * w[1])
        + x[1] * (y[2] * w[0] - y[0] * w[2])
        + x[2] * (y[0] * w[1] - y[1] * w[0])
    )
    kept = np.flatnonzero((volume < -1e-9) & (p & q & r == 0))
    x, y, w = x.take(kept, axis=1), y.take(kept, axis=1), w.take(kept, axis=1)
    triangles = np.stack([x, y, w], axis=1)
    edges = np.cross(triangles[[1, 2, 0]], triangles[[2, 0, 1]], axis=1) / volume[kept]
    rows, in_front = y / np.maximum(w, 1e-9), w.min(axis=0) > 1e-9
    first = np.where(in_front, np.ceil(rows.min(axis=0)), 0).clip(0, height).astype(np.intp)
    last = np.where(in_front, np.floor(rows.max(axis=0)), height)
    last = last.clip(-1, height - 1).astype(np.intp)
    return Triangles(kept + first_number, corners.take(kept, axis=1), edges, first, last)


def draw(keys: Keys, triangles: Triangles, nearness: Array | None = None) -> None:
    """Put the triangles into `keys` where they are nearest. Nearness is 1 / w by default."""
    width = keys.shape[1]
    owner, row, first, lengths = _spans(triangles, width)
    weights = 1.0 if nearness is None else nearness.take(triangles.corners)[:, None]
    planes = (triangles.edges * weights).sum(axis=0)
    slope, per_row, constant = planes.take(owner, axis=1) * _NEARNESS_STEPS
    step = slope.astype(np.int64) << _NUMBER_BITS
    at_first = (slope * first + per_row * row + constant).astype(np.int64)
    start = (at_first << _NUMBER_BITS) + triangles.numbers[owner]
    before = lengths.cumsum() - lengths
    count = np.arange(lengths.sum())
    # Products that overflow wrap round and cancel.
    values = np.repeat(step, lengths)
    values *= count
    values += np.repeat(start - step * before, lengths)
    count += np.repeat(row * width + first - before, lengths)
    np.maximum.at(keys.reshape(-1), count, values)


def nearness_of(keys: Keys) -> Floats:
    return keys.astype(np.float32) * np.float32(1 / _NEARNESS_STEPS / 2**_NUMBER_BITS)


def interpolate(keys: Keys, batches: list[Triangles], values: Floats) -> list[Floats]:
    """An image of each row of `values`, which has a column a point. No pixel may be empty."""
    height, width = keys.shape
    numbers = keys.astype(np.int32).reshape(-1) & (2**_NUMBER_BITS - 1)
    begins = np.empty(numbers.size, dtype=bool)
    np.not_equal(numbers[1:], numbers[:-1], out=begins[1:])
    begins.reshape(height, width)[:, ::_LONGEST_RUN] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=numbers.size)
    first, step = _along_runs(batches, numbers[starts], *np.divmod(starts, width), lengths, values)
    run_starts = np.repeat(starts.astype(np.int32), lengths)
    along = (np.arange(numbers.size, dtype=np.int32) - run_starts).astype(np.float32)
    images = []
    for start, slope in zip(first, step, strict=True):
        image = np.repeat(slope, lengths)
        image *= along
        image += np.repeat(start, lengths)
        images.append(image.reshape(height, width))
    return images


def _spans(triangles: Triangles, width: int) -> tuple[Indices, Indices, Indices, Indices]:
    """For each row of each triangle: the triangle, the row, the first column and the length."""
    heights = np.maximum(triangles.last_row - triangles.first_row + 1, 0)
    owner = np.repeat(np.arange(len(heights)), heights)
    offsets = triangles.first_row - heights.cumsum() + heights
    row = np.arange(len(owner)) + np.repeat(offsets, heights)
    left, right = np.zeros(len(row)), np.full(len(row), width - 1.0)
    for across, down, constant in triangles.edges:
        across = np.where(np.abs(across) < 1e-12, 1e-12, across)
        crossing = np.repeat(-down / across, heights) * row + np.repeat(-constant / across, heights)
        opens = np.repeat(across > 0, heights)
        # A slight overlap leaves no gap between neighbouring triangles.
        left = np.maximum(left, np.where(opens, crossing - 1e-6, 0))
        right = np.minimum(right, np.where(opens, width, crossing + 1e-6))
    left = np.ceil(left)
    lengths = np.floor(right) - left + 1
    kept = np.flatnonzero(lengths > 0)
    return owner[kept], row[kept], left[kept].astype(np.intp), lengths[kept].astype(np.intp)


def _along_runs(
    batches: list[Triangles],
    numbers: Indices,
    row: Indices,
    column: Indices,
    lengths: Indices,
    values: Floats,
) -> tuple[Floats, Floats]:
    """The values at the first pixel of each run, and their change from pixel to pixel."""
    drawn = np.concatenate([batch.numbers for batch in batches])
    place = np.zeros(drawn.max() + 1, dtype=np.intp)
    place[drawn] = np.arange(len(drawn))
    owner = place[numbers]
    edges = np.concatenate([batch.edges for batch in batches], axis=2).take(owner, axis=2)
    corners = np.concatenate([batch.corners for batch in batches], axis=1).take(owner, axis=1)
    at_first = edges[:, 0] * column + edges[:, 1] * row + edges[:, 2]
    at_last = at_first + edges[:, 0] * (lengths - 1)
    at_first /= at_first.sum(axis=0)
    per_pixel = (at_last / at_last.sum(axis=0) - at_first) / np.maximum(lengths - 1, 1)
    a, b = at_first[1:].astype(np.float32)
    da, db = per_pixel[1:].astype(np.float32)
    origin = values.take(corners[0], axis=1)
    to_second, to_third = (values.take(corner, axis=1) - origin for corner in corners[1:])
    return origin + to_second * a + to_third * b, to_second * da + to_third * db
