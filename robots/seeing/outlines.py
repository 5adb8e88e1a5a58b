"""From an outline in the fixed camera's image to a box on the table, and back."""

import itertools
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array, Box, Table, upright_box
from firstlaw.robots.seeing.camera_pose import CameraPose

# Okabe and Ito's palette, which colour-blind readers can tell apart, as blue, green, red.
_COLOURS = ((0, 159, 230), (233, 180, 86), (66, 228, 240), (167, 121, 204), (115, 158, 0))
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_Polygon = NDArray[np.float32]


def box_from_outline(
    camera: CameraPose,
    table: Table,
    outline_px: ArrayLike,
    height_m: float,
    *,
    margin_m: float = 0.0,
    height_factor: float = 1.0,
) -> Box:
    """The upright box on the table in which a thing with this outline and height stands.

    The outline is one or more pixels, in any order. `margin_m` is added on the four sides.
    `height_factor` makes the box taller, and leaves its footprint as it is.
    """
    footprint_m = _footprint_m(camera, table, np.reshape(outline_px, (-1, 2)), height_m)
    (x, y), (length, width), yaw_deg = cv2.minAreaRect(footprint_m)
    half_height_m = height_m * height_factor / 2
    half_size_m = (length / 2 + margin_m, width / 2 + margin_m, half_height_m)
    return upright_box((x, y, table.z_m + half_height_m), half_size_m, yaw_deg)


def outline_of(camera: CameraPose, box: Box) -> Array:
    """The pixels at the corners of the box's silhouette, in order. They may lie off the image."""
    return _hull(camera.project(box.corners_m)).astype(float)


def draw_outlines(image: Image, outlines: Iterable[tuple[str, ArrayLike]]) -> Image:
    """A copy of the image, with each outline drawn on it under its name."""
    drawn, scale = image.copy(), max(image.shape[1] / 640, 1)
    named = [(name, np.rint(points).astype(np.int32).reshape(-1, 2)) for name, points in outlines]
    for (_, points), colour in zip(named, itertools.cycle(_COLOURS)):
        cv2.polylines(drawn, [points], True, (0, 0, 0), round(4 * scale), cv2.LINE_AA)
        cv2.polylines(drawn, [points], True, colour, round(2 * scale), cv2.LINE_AA)
    labelled = np.zeros(image.shape[:2], bool)
    for (name, points), colour in zip(named, itertools.cycle(_COLOURS)):
        if text := "".join(filter(str.isprintable, name)):
            _label(drawn, labelled, text, points, colour)
    return drawn


def _footprint_m(camera: CameraPose, table: Table, outline_px: Array, height_m: float) -> _Polygon:
    """An upright thing's base and top both lie within its outline, so it stands where the outline
    cast onto the table overlaps the outline cast onto its height."""
    base_m = _hull(camera.cast(outline_px, table.z_m)[:, :2])
    # No overlap means that the height was overstated.
    for tried_m in (height_m, height_m / 2):
        top_m = _hull(camera.cast(outline_px, table.z_m + tried_m)[:, :2])
        if len(top_m) > 2 and len(overlap_m := _clipped(base_m, top_m)):
            return overlap_m
    return base_m


def _clipped(polygon: _Polygon, convex: _Polygon) -> _Polygon:
    """By Sutherland and Hodgman. `cv2.intersectConvexConvex` fails where two edges coincide."""
    for start, (dx, dy) in zip(convex, np.roll(convex, -1, axis=0) - convex, strict=True):
        inside, kept = (polygon - start) @ (-dy, dx), []
        for n, point in enumerate(polygon):
            if (inside[n - 1] < 0) != (inside[n] < 0):
                share = inside[n] / (inside[n] - inside[n - 1])
                kept.append(point + share * (polygon[n - 1] - point))
            if inside[n] >= 0:
                kept.append(point)
        polygon = np.array(kept, np.float32).reshape(-1, 2)
    return polygon


def _hull(points: Array) -> _Polygon:
    return np.asarray(cv2.convexHull(points.astype(np.float32)), np.float32).reshape(-1, 2)


def _label(
    image: Image,
    labelled: NDArray[np.bool_],
    text: str,
    points: NDArray[np.int32],
    colour: tuple[int, ...],
) -> None:
    """Above the outline's highest corner at which it covers no other label."""
    scale = max(image.shape[1] / 640, 1)
    (width, height), below = cv2.getTextSize(text, _FONT, 0.45 * scale, round(scale))
    for x, y in points[points[:, 1].argsort()].tolist():
        x = max(min(x - width // 2, image.shape[1] - width - 2), 2)
        y = max(min(y, len(image)) - below - 3, height + 2)
        area = np.s_[y - height - 2 : y + below, x - 2 : x + width + 2]
        if not labelled[area].any():
            break
    image[area], labelled[area] = colour, True
    cv2.putText(image, text, (x, y), _FONT, 0.45 * scale, (0, 0, 0), round(scale), cv2.LINE_AA)
