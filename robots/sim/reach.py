"""Inverse kinematics for taking things from above."""

import math
from typing import NamedTuple

import numpy as np

from firstlaw.robots.geometry import tool_frame
from firstlaw.robots.joints import Limits, Pose
from firstlaw.robots.layout import Array

_PITCHES_DEG = (90, 82, 74, 66, 58, 50, 40, 30, 15, 0)
_CAMERA_OUTWARDS_DEG = -90
_TOLERANCE_M = 0.0002
_MARGIN_DEG = 2


class Aim(NamedTuple):
    point_m: Array
    """Where the carried point is to be."""
    carried_m: Array
    """That point in the tool's frame: x across the jaws, y towards the camera, z up the arm."""
    heading_deg: float
    """Where the camera's side of the gripper faces, anticlockwise from straight ahead."""


def reach(aim: Aim, gripper: float, limits: Limits) -> Pose | None:
    """The pose that points most nearly straight down, or None if the point is out of reach."""
    for pitch_deg in _PITCHES_DEG:
        pose = _solve(aim, pitch_deg, gripper)
        joints = list(zip(pose or (), *limits, strict=False))[:-1]
        if pose and all(low + _MARGIN_DEG <= at <= high - _MARGIN_DEG for at, low, high in joints):
            return pose
    return None


def _solve(aim: Aim, pitch_deg: float, gripper: float) -> Pose | None:
    """Newton's method on pan, lift and elbow. The pitch and the heading then fix the wrist."""

    def posed(angles: Array) -> Pose:
        pan, lift, elbow = angles.tolist()
        roll = _CAMERA_OUTWARDS_DEG + aim.heading_deg + pan
        return Pose(pan, lift, elbow, pitch_deg - lift - elbow, roll, gripper)

    def miss_m(angles: Array) -> Array:
        position_m, rotation = tool_frame(posed(angles))
        missed: Array = position_m + rotation @ aim.carried_m - aim.point_m
        return missed

    angles = np.array([-math.degrees(math.atan2(aim.point_m[1], aim.point_m[0])), 0.0, 10.0])
    for _ in range(12):
        missed = miss_m(angles)
        if np.abs(missed).max() < _TOLERANCE_M:
            # The other solution has the elbow below the wrist.
            return posed(angles) if angles[2] > -70 else None
        changes_m = [miss_m(angles + nudge) - missed for nudge in np.eye(3) * 0.01]
        slopes = np.column_stack(changes_m) / 0.01
        step = np.linalg.lstsq(slopes, -missed, rcond=None)[0]
        angles = angles + step * min(1, 30 / np.abs(step).max())
    return None
