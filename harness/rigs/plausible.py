"""Refusing geometry that cannot be true. The axioms would then see nothing near the arm."""

import itertools

import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.robots.layout import Box, Layout, Table
from firstlaw.robots.seeing.camera_pose import CameraPose

_PROPS_WITHIN_M = 2.0
_CAMERA_WITHIN_M = 5.0
_WORKING_AREA_M = list(itertools.product(np.linspace(0.1, 0.4, 7), np.linspace(-0.3, 0.3, 13)))


def require_plausible(table: Table, layout: Layout, camera: CameraPose | None) -> None:
    if not abs(table.z_m) <= _PROPS_WITHIN_M:
        raise InputError(f"Rig: the table's z_m is {table.z_m}. Give metres above the arm's base.")
    for name, box in layout.items():
        if not _is_near_the_arm(box):
            raise InputError(
                f"Rig: the layout's `{name}` is no box within {_PROPS_WITHIN_M:g} m of the arm. "
                "Make it with `upright_box`, in metres, with three half sizes above 0."
            )
    if camera and not _sees_the_table(camera, table):
        raise InputError(
            "Rig: camera_pose does not look down on the table in front of the arm. Give position_m "
            "in metres, focal_px in pixels, and the direction of view as rotation's last column."
        )


def _is_near_the_arm(box: object) -> bool:
    return (
        isinstance(box, Box)
        and np.shape(box.centre_m) == np.shape(box.half_size_m) == (3,)
        and bool((box.half_size_m > 0).all() and (abs(box.corners_m) <= _PROPS_WITHIN_M).all())
    )


def _sees_the_table(camera: CameraPose, table: Table) -> bool:
    points_m = np.array([(x_m, y_m, table.z_m) for x_m, y_m in _WORKING_AREA_M])
    pixels = camera.project(points_m)
    depths_m = (points_m - camera.position_m) @ camera.rotation[:, 2]
    in_view = ((pixels >= 0) & (pixels < camera.size_px)).all(axis=1) & (depths_m > 0)
    return bool(
        in_view.any()
        and camera.position_m[2] > table.z_m
        and np.linalg.norm(camera.position_m) <= _CAMERA_WITHIN_M
        and camera.focal_px >= max(camera.size_px) / 10  # Wider than any lens but a fisheye.
    )
