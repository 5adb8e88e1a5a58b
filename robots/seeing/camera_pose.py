"""Where the fixed camera is and how it sees: from points on the table to pixels, and back."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from firstlaw.robots.layout import Array

_NEAREST_M = 0.01
_FARTHEST_M = 5.0


@dataclass(frozen=True, eq=False)
class CameraPose:
    """A pinhole camera with square pixels, whose axis passes through the middle of the image.

    Points are metres in the arm's base frame: x forward, y left, z up. Pixels are (x, y), with
    (0, 0) at the centre of the top left pixel. Methods take one point, or any array of them.
    """

    size_px: tuple[int, int]
    """The image's width and height."""
    focal_px: float
    position_m: Array
    rotation: Array
    """3x3. Its columns are the image's right, the image's down and the direction of view."""
    distortion: float = 0.0
    """Radial, and negative for a barrel. Close to OpenCV's k1, but in the division model
    (Fitzgibbon, 2001), which has an exact inverse."""

    def __post_init__(self) -> None:
        given = [np.asarray(each) for each in (self.focal_px, self.distortion, self.position_m)]
        shaped = [each.shape for each in given] == [(), (), (3,)]
        if not (shaped and np.isfinite(np.hstack(given)).all() and self.focal_px > 0):
            raise ValueError(
                "CameraPose: give a focal_px above 0, one finite distortion, and a position_m "
                "that is a flat array of three finite numbers."
            )
        turn = np.asarray(self.rotation, float)
        orthonormal = turn.shape == (3, 3) and np.allclose(turn.T @ turn, np.eye(3), atol=0.01)
        if not orthonormal or np.linalg.det(turn) < 0:
            raise ValueError(
                "CameraPose: rotation must be a 3x3 rotation matrix, whose columns are the "
                "image's right, the image's down and the direction of view."
            )
        # Users may give lists.
        object.__setattr__(self, "rotation", turn)
        object.__setattr__(self, "position_m", np.asarray(self.position_m, float))

    def project(self, points_m: ArrayLike) -> Array:
        """The pixel that shows each point. A point behind the camera is put just before it."""
        seen_m = (np.asarray(points_m, float) - self.position_m) @ self.rotation
        slopes = seen_m[..., :2] / np.maximum(seen_m[..., 2:], _NEAREST_M)
        root = np.sqrt(np.maximum(1 - 4 * self.distortion * _squared(slopes), 0))
        pixels: Array = self._centre_px + self.focal_px * slopes * 2 / (1 + root)
        return pixels

    def cast(self, pixels: ArrayLike, z_m: float) -> Array:
        """The point at the height `z_m` that each pixel shows.

        A line of sight that misses that height, as above the horizon, ends 5 m away.
        """
        offsets = (np.asarray(pixels, float) - self._centre_px) / self.focal_px
        rays = np.concatenate([offsets, 1 + self.distortion * _squared(offsets)], axis=-1)
        rays = rays @ self.rotation.T / np.sqrt(_squared(rays))
        with np.errstate(divide="ignore", invalid="ignore"):
            ranges_m = (z_m - self.position_m[2]) / rays[..., 2:]
        ranges_m = np.where(ranges_m > 0, np.minimum(ranges_m, _FARTHEST_M), _FARTHEST_M)
        points_m: Array = self.position_m + rays * ranges_m
        points_m[..., 2] = z_m
        return points_m

    def resized(self, width_px: int) -> "CameraPose":
        """The same camera, for images that were scaled to this width."""
        scale = width_px / self.size_px[0]
        size_px = (width_px, round(self.size_px[1] * scale))
        return replace(self, size_px=size_px, focal_px=self.focal_px * scale)

    @property
    def _centre_px(self) -> Array:
        return np.array([(side - 1) / 2 for side in self.size_px])


def _squared(vectors: Array) -> Array:
    lengths: Array = (vectors * vectors).sum(axis=-1, keepdims=True)
    return lengths
