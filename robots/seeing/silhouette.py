"""Which pixels the arm covers."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.geometry import sweep, tool_frame
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import CORNERS, Array
from firstlaw.robots.seeing.camera_pose import CameraPose

Mask = NDArray[np.bool_]
"""Height x width."""

ARM_MARGIN_M = 0.025
"""For cables, backlash and the error of the camera's pose."""
# The model has no box for the wrist camera, whose mount varies. In the tool's frame.
_WRIST_CAMERA_M = np.array([0.008, 0.065, 0.095]) + CORNERS * 0.02


def arm_corners_m(pose: Pose) -> Array:
    """Parts x 8 x 3: the corners of the arm's moving parts."""
    boxes = sweep(pose, pose).boxes
    offsets_m = (CORNERS * boxes.half_sizes_m[:, None]) @ boxes.rotations[0].transpose(0, 2, 1)
    corners_m: Array = boxes.centres_m[0, :, None] + offsets_m
    return corners_m


def arm_mask(camera: CameraPose, poses: Iterable[Pose], margin_m: float = ARM_MARGIN_M) -> Mask:
    """Every pixel that may show the arm in any of these poses."""
    solids_m = []
    for pose in poses:
        tool_m, rotation = tool_frame(pose)
        solids_m.append(tool_m + _WRIST_CAMERA_M @ rotation.T)
        solids_m.extend(arm_corners_m(pose))
    mask = covered(camera, np.array(solids_m))
    range_m = np.linalg.norm(np.mean(solids_m, axis=(0, 1)) - camera.position_m)
    return grown(mask, round(camera.focal_px * margin_m / range_m))


def covered(camera: CameraPose, solids_m: Array) -> Mask:
    """The pixels that show any of these convex solids, given as solids x corners x 3."""
    mask = np.zeros(camera.size_px[::-1], np.uint8)
    for corners_px in np.rint(camera.project(solids_m)).astype(np.int32):
        cv2.fillConvexPoly(mask, cv2.convexHull(corners_px), 1)
    return mask.view(bool)


def grown(mask: Mask, by_px: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by_px + 1, 2 * by_px + 1))
    return np.asarray(cv2.dilate(mask.view(np.uint8), disc), bool)
