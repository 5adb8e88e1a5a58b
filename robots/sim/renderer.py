"""Pictures of rigid meshes, lit by one lamp with soft shadows. What never moves is drawn once."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.sim import raster
from firstlaw.robots.sim.mesh import Indices, Mesh, rotation
from firstlaw.robots.sim.paint import atlas
from firstlaw.robots.sim.raster import Floats, Keys, Triangles

# Columns: the lamp's right, its up, and the direction towards it.
_LAMP = rotation(26, 6, 0)
_SHADOW_PIXELS = 400
_SHADOW_SPAN_M = 1.0
_SHADOW_CENTRE_M = np.array([0.2, 0.0, 0.0])
# An exponential shadow map (Annen et al., 2008): a thing 1 cm up blocks 3/4 of the lamp's light.
_SHADOW_PER_M = 140.0
_HIGHEST_M = 0.55


class Renderer:
    """`still` is in the base frame and must enclose the cameras. `moving` is by body number."""

    def __init__(self, still: Sequence[Mesh], moving: Mapping[int, Sequence[Mesh]]) -> None:
        meshes = [*still, *(mesh for body in moving.values() for mesh in body)]
        counts = [len(mesh.points) for mesh in meshes]
        offsets = np.cumsum([0, *counts])
        self._own_points_m = np.concatenate([mesh.points for mesh in meshes]).T.copy() / 1000
        self._own_normals = np.concatenate([mesh.normals for mesh in meshes], dtype=float).T.copy()
        self._points_m, self._normals = self._own_points_m.copy(), self._own_normals.copy()
        self._gloss = np.repeat([mesh.gloss for mesh in meshes], counts)
        self._atlas, self._texels = atlas(meshes)
        faces = [mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=False)]
        corners = np.concatenate(faces).T
        split = sum(len(mesh.faces) for mesh in still)
        self._still, self._moving = corners[:, :split].copy(), corners[:, split:].copy()
        ends = offsets[np.cumsum([len(still), *map(len, moving.values())])]
        self._bodies = {body: slice(*ends[n : n + 2]) for n, body in enumerate(moving)}
        no_shadow = np.zeros((_SHADOW_PIXELS, _SHADOW_PIXELS), np.int64)
        self._still_shadow = self._from_lamp(self._still, no_shadow)
        self._shadow: Floats = np.empty(0, np.float32)
        self._backdrop: tuple[CameraPose, Triangles, Keys] | None = None

    def arrange(self, positions_m: Array, rotations: Array) -> None:
        """Put the moving bodies where the next pictures will show them. Each has a row a body."""
        for body, points in self._bodies.items():
            turn, own_m = rotations[body].reshape(3, 3), self._own_points_m[:, points]
            self._points_m[:, points] = _transform(turn, own_m) + positions_m[body, :, None]
            self._normals[:, points] = _transform(turn, self._own_normals[:, points])
        self._shadow = self._shadow_map()

    def moving_view(self, camera: CameraPose) -> Image:
        return self._view(camera, *self._draw_still(camera))

    def fixed_view(self, camera: CameraPose) -> Image:
        """The same picture as `moving_view`, but quicker while the camera stays the same."""
        if self._backdrop is None or self._backdrop[0] is not camera:
            self._backdrop = (camera, *self._draw_still(camera))
        _, still, keys = self._backdrop
        return self._view(camera, still, keys.copy())

    def _pixels(self, camera: CameraPose) -> Array:
        """Each point's pixel, in homogeneous coordinates."""
        (width, height), focal = camera.size_px, camera.focal_px
        lens = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return _transform(lens @ camera.rotation.T, self._points_m - camera.position_m[:, None])

    def _draw_still(self, camera: CameraPose) -> tuple[Triangles, Keys]:
        triangles = raster.visible(self._pixels(camera), self._still, *camera.size_px)
        keys = np.zeros(camera.size_px[::-1], np.int64)
        raster.draw(keys, triangles)
        return triangles, keys

    def _view(self, camera: CameraPose, still: Triangles, keys: Keys) -> Image:
        first_number = self._still.shape[1]
        moving = raster.visible(self._pixels(camera), self._moving, *camera.size_px, first_number)
        raster.draw(keys, moving)
        values = [self._texels, *self._light(camera), self._lamp_coordinates()]
        images = raster.interpolate(keys, [still, moving], np.vstack(values, dtype=np.float32))
        u, v, ambient, direct, shadow_x, shadow_y, height = images
        lit = cv2.remap(self._shadow, shadow_x, shadow_y, cv2.INTER_LINEAR, borderValue=(1e30,))
        height *= _SHADOW_PER_M
        np.exp(height.clip(-80, 80, out=height), out=height)
        direct *= np.minimum(cv2.multiply(lit, height), 1)
        light = cv2.addWeighted(ambient, 128, direct, 128, 0, dtype=cv2.CV_8U)
        colour = cv2.remap(self._atlas, u, v, cv2.INTER_LINEAR)
        shaded = cv2.multiply(colour, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 128)
        # As soft as a webcam's picture, which also hides the steps in slanting edges.
        return np.asarray(cv2.GaussianBlur(shaded, (3, 3), 0.55), np.uint8)

    def _light(self, camera: CameraPose) -> tuple[Array, Array]:
        """The ambient light at each point, and the direct light, which a shadow takes away."""
        to_eye = camera.position_m[:, None] - self._points_m
        to_eye /= np.linalg.norm(to_eye, axis=0)
        to_lamp = _LAMP[:, 2:]
        facing_eye, facing_lamp = ((self._normals * way).sum(axis=0) for way in (to_eye, to_lamp))
        halfway_squared = 2.001 + 2 * (to_eye * to_lamp).sum(axis=0)
        mirrored = (facing_eye + facing_lamp).clip(0) ** 2 / halfway_squared
        ambient = 0.47 + 0.10 * self._normals[2] + 0.17 * facing_eye.clip(0)
        return ambient, 0.33 * facing_lamp.clip(0) + self._gloss * mirrored**16

    def _lamp_coordinates(self) -> Array:
        """Each point's pixel in the shadow map, and its height towards the lamp in metres."""
        per_m = _SHADOW_PIXELS / _SHADOW_SPAN_M
        to_map = np.diag([per_m, -per_m, 1]) @ _LAMP.T
        seen = _transform(to_map, self._points_m - _SHADOW_CENTRE_M[:, None])
        seen[:2] += _SHADOW_PIXELS / 2
        return seen

    def _from_lamp(self, corners: Indices, keys: Keys) -> Keys:
        x, y, height_m = self._lamp_coordinates()
        triangles = raster.visible(np.stack([x, y, np.ones_like(x)]), corners, *keys.shape)
        raster.draw(keys, triangles, height_m + _HIGHEST_M)
        return keys

    def _shadow_map(self) -> Floats:
        keys = self._from_lamp(self._moving, self._still_shadow.copy())
        heights_m = raster.nearness_of(keys) - _HIGHEST_M
        exponential = np.exp(-_SHADOW_PER_M * np.minimum(heights_m, _HIGHEST_M))
        return np.asarray(cv2.GaussianBlur(exponential, (7, 7), 1.3), np.float32)


def _transform(matrix: Array, points: Array) -> Array:
    # Not `@`, which wakes BLAS threads that then spin on the cores of other trials.
    moved: Array = np.einsum("ij,jn->in", matrix, points)
    return moved
