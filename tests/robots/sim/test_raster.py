import numpy as np
import pytest

from firstlaw.robots.sim import raster

WIDTH, HEIGHT = 96, 64


def cast_rays(points, corners):
    """The nearest front face at each pixel, and its depth, solved for each ray and triangle."""
    x, y = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    rays = np.stack([x, y, np.ones_like(x)], axis=-1)
    nearest, depth = np.zeros(x.shape, int), np.full(x.shape, np.inf)
    for number, triangle in enumerate(points.T[corners.T]):
        weights = rays @ np.linalg.inv(triangle)
        here = 1 / weights.sum(axis=-1)
        hit = (weights >= 0).all(axis=-1) & (here < depth) & (np.linalg.det(triangle) < 0)
        nearest[hit], depth[hit] = number, here[hit]
    return nearest, depth


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_ray_casting_on_crossing_triangles_some_behind_the_camera(seed):
    x, y, w = np.random.default_rng(seed).uniform((-1, -1, 0.5), (1, 1, 3), (90, 3)).T
    y[:12], w[:12:3] = np.abs(y[:12]) + 0.3, -0.5
    backdrop = np.array([[-500, -500, 5000], [-500, 5000, -500], [5, 5, 5]])
    points = np.hstack([backdrop, np.stack([40 * x + 48 * w, 40 * y + 32 * w, w])])
    corners = np.arange(93).reshape(-1, 3).T
    triangles, keys = (
        raster.visible(points, corners, WIDTH, HEIGHT),
        np.zeros((HEIGHT, WIDTH), np.int64),
    )
    raster.draw(keys, triangles)
    values = np.stack([np.arange(93) // 3, points[2]]).astype(np.float32)
    number, interpolated_depth = raster.interpolate(keys, [triangles], values)

    nearest, depth = cast_rays(points, corners)
    assert len(np.unique(nearest)) > 5
    assert (number == nearest).all()
    assert np.allclose(1 / raster.nearness_of(keys), depth, rtol=1e-4)
    assert interpolated_depth[:, [0, 31, 32, -1]] == pytest.approx(
        depth[:, [0, 31, 32, -1]], rel=1e-4
    )
