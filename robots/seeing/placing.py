"""The fixed camera's pose, from four touches on the printed sheet and two pictures of it.

Each function raises CalibrationError, with the cure, for input that would give a poor fit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array, Table
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.sheet import MARKS, SheetCorners, find_sheet

_FEWEST_CORNERS = 11
_WORST_TOUCH_ERROR_M = 0.008
_LEAST_TILT_DEG = 15
_WORST_STRETCH = 0.04
# As shares of the picture's longer side: about 0.8 and 3 pixels at 640x480.
_WORST_CORNER_ERROR = 0.0012
_WORST_SLIDE = 0.005
_ONLY_FOCAL_LENGTH_AND_K1 = (
    cv2.CALIB_USE_INTRINSIC_GUESS
    | cv2.CALIB_FIX_PRINCIPAL_POINT
    | cv2.CALIB_ZERO_TANGENT_DIST
    | cv2.CALIB_FIX_K2
    | cv2.CALIB_FIX_K3
)


class LaidSheet(NamedTuple):
    """Where the sheet lies on the table.

    Points are complex numbers, x + iy, so that multiplying by `square_m` both scales and turns.
    """

    corners: SheetCorners
    """As the fixed camera shows it there."""
    middle_m: complex
    square_m: complex
    error_m: float
    """The root mean square distance between the touches and the marks."""

    def points_m(self, corners: SheetCorners) -> Array:
        """At a height of 0."""
        points = [self.middle_m + self.square_m * complex(*place) for place in corners]
        return np.array([(point.real, point.imag, 0) for point in points])


def whole_sheet(image: Image) -> SheetCorners:
    corners = find_sheet(image)
    if len(corners) < _FEWEST_CORNERS:
        raise CalibrationError(
            f"The fixed camera shows {len(corners)} of the sheet's 15 inner corners, and "
            f"{_FEWEST_CORNERS} are needed. Bring the whole sheet into view, clear of the arm, "
            "of hands and of glare. If it looks small, move the camera closer. The picture must "
            "not be mirrored."
        )
    return corners


def require_unmoved(corners: SheetCorners, image: Image) -> None:
    """As far as the later `image` still shows the sheet."""
    later = find_sheet(image)
    slid_px = [math.dist(corners[place], later[place]) for place in later.keys() & corners.keys()]
    if slid_px and np.median(slid_px) > _WORST_SLIDE * max(image.shape):
        raise CalibrationError("The sheet or the camera has moved. Tape the sheet down.")


def locate_sheet(corners: SheetCorners, touches_m: Sequence[Array]) -> LaidSheet:
    """From a touch on each mark, in order. The sheet is level, and printed at any scale."""
    marks, touched = (np.array(points)[:, :2] @ (1, 1j) for points in (MARKS, touches_m))
    square_m, middle_m = np.polyfit(marks, touched, 1)
    error_m = float(np.sqrt(np.mean(np.abs(middle_m + square_m * marks - touched) ** 2)))
    if error_m > _WORST_TOUCH_ERROR_M:
        raise CalibrationError(
            f"The touches miss the marks by {error_m * 1000:.0f} mm on average, and "
            f"{_WORST_TOUCH_ERROR_M * 1000:.0f} mm is allowed. Touch them in the order of their "
            "numbers, with the tip of the fixed jaw. If this repeats, the arm's calibration is "
            "off: run `firstlaw rig calibrate`."
        )
    return LaidSheet(corners, complex(middle_m), complex(square_m), error_m)


def fit_camera(sheet: LaidSheet, table: Table, tilted_image: Image) -> CameraPose:
    """One flat view cannot tell a near, wide lens from a far, narrow one. The tilted view can."""
    views, (height, width, _) = (sheet.corners, whole_sheet(tilted_image)), tilted_image.shape
    # A stretched picture can pass for a far more distant camera, so first let it be stretched.
    _require_sound(_calibrate(sheet, views, (width, height), 0), max(width, height))
    fit = _calibrate(sheet, views, (width, height), cv2.CALIB_FIX_ASPECT_RATIO)
    position_m = -fit.turns[0].T @ fit.shift_m + (0, 0, table.z_m)
    return CameraPose((width, height), fit.focal_px[0], position_m, fit.turns[0].T, fit.k1)


class _Fit(NamedTuple):
    error_px: float
    focal_px: tuple[float, float]
    k1: float
    turns: list[Array]
    """From the sheet's frame to the camera's, in each view."""
    shift_m: Array
    """Likewise, in the first view."""


def _calibrate(
    sheet: LaidSheet, views: Sequence[SheetCorners], size_px: tuple[int, int], flags: int
) -> _Fit:
    (width, height), guess_px = size_px, max(size_px)
    error_px, lens, distortion, turns, shifts_m = cv2.calibrateCamera(
        [sheet.points_m(view).astype(np.float32) for view in views],
        [np.array(list(view.values()), np.float32) for view in views],
        size_px,
        np.array([[guess_px, 0, (width - 1) / 2], [0, guess_px, (height - 1) / 2], [0, 0, 1]]),
        np.zeros(5),
        flags=flags | _ONLY_FOCAL_LENGTH_AND_K1,
    )
    return _Fit(
        error_px,
        (float(lens[0, 0]), float(lens[1, 1])),
        float(distortion.ravel()[0]),
        [np.asarray(cv2.Rodrigues(turn)[0], float) for turn in turns],
        np.asarray(shifts_m[0], float).ravel(),
    )


def _require_sound(fit: _Fit, longer_side_px: int) -> None:
    level, tilted = (turn[:, 2] for turn in fit.turns)
    if (tilt_deg := math.degrees(math.acos(min(float(level @ tilted), 1)))) < _LEAST_TILT_DEG:
        raise CalibrationError(
            f"The sheet is tilted by {tilt_deg:.0f} degrees. Raise one edge further, to 20 or 30."
        )
    if not fit.error_px < _WORST_CORNER_ERROR * longer_side_px:
        raise CalibrationError(
            f"The sheet's corners are {fit.error_px:.1f} pixels from where a flat sheet's would "
            "be. Keep it flat and still, on something stiff."
        )
    if (stretch := max(fit.focal_px) / min(fit.focal_px) - 1) > _WORST_STRETCH:
        raise CalibrationError(
            f"The picture is stretched by {stretch:.0%}. Press Ctrl-C, give the fixed camera a "
            "`size` of its own shape in the rig file, and start again."
        )
