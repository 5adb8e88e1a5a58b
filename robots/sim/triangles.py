"""From the bare triangles of a mesh file to what is drawn, touched and gripped. Millimetres.

Files are often open or wound either way, so nothing here relies on an inside and an outside.
"""

import itertools

import numpy as np

from firstlaw.robots.layout import Array
from firstlaw.robots.sim.mesh import Mesh, Point, rotation, unit
from firstlaw.robots.sim.scene import SceneError
from firstlaw.robots.sim.shape import Grip

_MOST_DRAWN = 10_000
_MOST_LAYERS = 20
_SAMPLES = 20_000
_FLAT_MM = 0.01
_SKIN_MM = 1.0
_FINGER_MM = 10


def fitted(data: bytes, size: Point) -> Array:
    """n x 3 x 3 corners, centred, standing on z = 0, and few enough to draw quickly."""
    corners = np.frombuffer(data, "<f4").astype(float).reshape(-1, 3, 3)
    shares = (corners - corners.min(axis=(0, 1))) / np.ptp(corners, axis=(0, 1))
    cells = 96
    while len(shares) > _MOST_DRAWN:
        shares, cells = _clustered(shares, cells), cells * 3 // 4
    areas = np.linalg.norm(_normals(shares), axis=1)
    if not 0 < areas.sum() / 12 < _MOST_LAYERS:
        raise SceneError("a mesh has no surface, or many inside each other. Export only its skin.")
    surface = (shares[areas > 0] - (0.5, 0.5, 0)) * size
    if np.linalg.matrix_rank(np.cov(surface.reshape(-1, 3).T), tol=_FLAT_MM**2) < 3:
        raise SceneError("a mesh is flat. Give it a thickness, and export it again.")
    return np.asarray(surface)


def painted(corners: Array, colour: str) -> Mesh:
    """Each triangle is flat, and has two sides."""
    both = np.concatenate([corners, corners[:, ::-1]])
    points, normals = both.reshape(-1, 3), np.repeat(unit(_normals(both)), 3, axis=0)
    faces = np.arange(len(points)).reshape(-1, 3)
    return Mesh(points, normals, faces, colour, np.zeros((len(points), 2)))


def sampled(corners: Array) -> Array:
    """The corners, and points spread evenly over the surface. Always the same ones."""
    draw, areas = np.random.default_rng(0), np.linalg.norm(_normals(corners), axis=1)
    chosen = corners[draw.choice(len(corners), _SAMPLES, p=areas / areas.sum())]
    spread = np.einsum("nc,ncx->nx", draw.dirichlet((1, 1, 1), _SAMPLES), chosen)
    return np.vstack([corners.reshape(-1, 3), spread])


def hulls(corners: Array, points: Array, cells: tuple[int, int, int]) -> list[Array]:
    """Convex pieces, as MuJoCo needs. A concave mesh is cut by a grid, which keeps a cup hollow."""
    if _convex(corners, points):
        return [np.unique(corners.reshape(-1, 3), axis=0)]
    low, high = points.min(axis=0), points.max(axis=0)
    cell, pieces = (high - low) / cells, []
    # The outermost points in 26 directions stand for the rest, and a skin gives flat parts volume.
    ways = unit(np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)]))
    for index in np.ndindex(cells):
        # Pieces overlap, which leaves no groove between them.
        piece = points[(np.abs((points - low) / cell - index - 0.5) < 0.6).all(axis=1)]
        if len(piece):
            outermost = piece[np.einsum("nx,wx->nw", piece, ways).argmax(axis=0)]
            pieces.append((outermost + ways * _SKIN_MM).clip(low, high))
    return pieces


def narrowest_grip(points: Array, z: float) -> Grip | None:
    """Across the middle, with the fingertips at the height `z`, from the narrowest side."""
    upper = points[points[:, 2] >= min(z - _FINGER_MM, points[:, 2].max())]
    grips = []
    for turn_deg in (0, 90, 30, -30, 60, -60):
        turn = rotation(z_deg=turn_deg)
        along, across, _ = (upper @ turn).T
        middle = float(np.median(along))
        between = across[np.abs(along - middle) < _FINGER_MM]
        if len(between):
            centre = turn @ (middle, (between.min() + between.max()) / 2, z)
            grips.append(Grip(centre.tolist(), float(np.ptp(between)), turn_deg))
    return min(grips, key=lambda grip: round(grip.width / 2), default=None)


def _convex(corners: Array, points: Array) -> bool:
    """Whether the surface lies to one side of each of its larger triangles."""
    normals = _normals(corners)
    largest = np.linalg.norm(normals, axis=1).argsort()[-500:]
    offsets = points[-1000:, None] - corners[largest, 0]
    heights = np.einsum("ptx,tx->pt", offsets, unit(normals[largest]))
    return bool(np.minimum(heights.max(axis=0), -heights.min(axis=0)).max() < _SKIN_MM)


def _normals(corners: Array) -> Array:
    """Each is as long as twice its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _clustered(shares: Array, cells: int) -> Array:
    """Merge the corners in each cell of a grid, and drop the triangles that collapse or repeat."""
    points = shares.reshape(-1, 3)
    keys = np.ravel_multi_index(tuple((points * cells).round().astype(int).T), (cells + 1,) * 3)
    _, cluster, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(cluster, axis) / counts for axis in points.T])
    faces = np.unique(np.sort(cluster.reshape(-1, 3)), axis=0)
    merged: Array = means[faces[(np.diff(faces) > 0).all(axis=1)]]
    return merged
