"""The table's height and a box for each prop, from the poses in which a limp arm touched them."""

import statistics
from collections.abc import Sequence

import cv2
import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.taught import MAX_TABLE_OFFSET_M
from firstlaw.robots.geometry import tool_frame, tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Table, upright_box
from firstlaw.robots.seeing.silhouette import arm_corners_m

MARGIN_M = 0.005
"""Added all round a prop, for backlash and an unsteady hand."""
TIP_BEYOND_TOOL_M = 0.006
JAWS_REACH_M = 0.04
MIN_TABLE_SPAN_M = 0.05
MAX_TABLE_UNEVENNESS_M = 0.02
MIN_PROP_LENGTH_M = 0.008


def tip_m(pose: Pose) -> Array:
    """The end of the fixed jaw."""
    tool_m, rotation = tool_frame(pose)
    return tool_m - TIP_BEYOND_TOOL_M * rotation[:, 2]


def fit_table(touches: Sequence[Pose]) -> Table:
    """Raises InputError for touches that cannot all be on one level table."""
    heights_m = [_lowest_of_jaws_m(pose) for pose in touches]
    if _span_m(np.array([tip_m(pose) for pose in touches])) < MIN_TABLE_SPAN_M:
        raise InputError("Those touches were all in one place. Spread them over the table.")
    z_m = statistics.median(heights_m)
    if max(heights_m) - min(heights_m) > MAX_TABLE_UNEVENNESS_M or abs(z_m) > MAX_TABLE_OFFSET_M:
        shown = ", ".join(f"{height * 1000:.0f}" for height in heights_m)
        raise InputError(
            f"Those touches were at heights of {shown} mm, which is no level table. Touch it "
            "again. If this repeats, the calibration is off: run `firstlaw rig calibrate`."
        )
    return Table(z_m, measured=True)


def fit_box(outline_m: Sequence[Array], top_m: Array, table: Table) -> Box:
    """The smallest upright box on the table round every touch, plus MARGIN_M. Raises InputError."""
    if _span_m(np.array(outline_m)) < MIN_PROP_LENGTH_M:
        raise InputError("Those touches were all in one place. Move the tip to each corner.")
    points = np.array([*outline_m, top_m])
    if points[:, 2].min() < table.z_m - MAX_TABLE_UNEVENNESS_M:
        raise InputError("One of those touches was well below the table. Touch the prop again.")
    (x, y), (length, width), yaw_deg = cv2.minAreaRect(points[:, :2].astype(np.float32))
    half_height_m = (max(points[:, 2].max() - table.z_m, 0) + MARGIN_M) / 2
    half_size_m = (length / 2 + MARGIN_M, width / 2 + MARGIN_M, half_height_m)
    return upright_box((x, y, table.z_m + half_height_m), half_size_m, yaw_deg)


def _lowest_of_jaws_m(pose: Pose) -> float:
    """Measured on the path check's own boxes, so that it allows the pose that touched."""
    corners_m = arm_corners_m(pose)
    from_tool_m = np.linalg.norm(corners_m.mean(axis=1) - tool_position_m(pose), axis=1)
    return float(corners_m[from_tool_m < JAWS_REACH_M, :, 2].min())


def _span_m(points_m: Array) -> float:
    return float(np.linalg.norm(np.ptp(points_m[:, :2], axis=0)))
