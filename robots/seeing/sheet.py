"""The printed sheet by which the fixed camera is placed: a ChArUco board, and four marks to touch.

Places on it are in squares, from the middle of the page, with x to the right and y up.
"""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array

SheetCorners = Mapping[tuple[int, int], Array]
"""The pixel of each corner between four squares that a picture shows, by its place on the sheet."""

MARKS = np.array([(-2.9, 2.17), (2.9, 2.17), (2.9, -2.17), (-2.9, -2.17)])
PAGE_MM = (297, 210)
SQUARE_MM = 45
"""On A4. At 640x480, smaller squares are often not found."""

_SQUARES = (6, 4)
_PX_PER_MM = 10


def draw_sheet() -> Image:
    page = np.full((PAGE_MM[1] * _PX_PER_MM, PAGE_MM[0] * _PX_PER_MM), 255, np.uint8)
    (left, top), (right, bottom) = _on_page(-3, 2), _on_page(3, -2)
    page[top:bottom, left:right] = _board().generateImage((right - left, bottom - top))
    for number, (x, y) in enumerate(MARKS, 1):
        cv2.circle(page, _on_page(x, y), 40, 0, 6, cv2.LINE_AA)
        cv2.circle(page, _on_page(x, y), 12, 0, cv2.FILLED, cv2.LINE_AA)
        _write(page, str(number), _on_page(x - 0.22 * np.sign(x), y), 3)
    _write(page, "This edge faces the arm", _on_page(0, 2.17), 2)
    _write(page, "firstlaw rig teach. Print as large as the page allows.", _on_page(0, -2.17), 2)
    return np.asarray(cv2.cvtColor(page, cv2.COLOR_GRAY2BGR), np.uint8)


def find_sheet(image: Image) -> SheetCorners:
    """Empty if the picture does not show the sheet."""
    pixels, numbers, _, _ = cv2.aruco.CharucoDetector(_board()).detectBoard(image)
    if numbers is None:
        return {}
    places = [(number % 5 - 2, 1 - number // 5) for number in map(int, numbers.ravel())]
    return dict(zip(places, pixels.reshape(-1, 2).astype(float), strict=True))


@cache
def _board() -> "cv2.aruco.CharucoBoard":
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(_SQUARES, 1, 0.72, markers)


def _on_page(x: float, y: float) -> tuple[int, int]:
    across_mm, down_mm = PAGE_MM[0] / 2 + x * SQUARE_MM, PAGE_MM[1] / 2 - y * SQUARE_MM
    return round(across_mm * _PX_PER_MM), round(down_mm * _PX_PER_MM)


def _write(page: Image, text: str, middle_px: tuple[int, int], size: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 5)
    at_px = (middle_px[0] - width // 2, middle_px[1] + height // 2)
    cv2.putText(page, text, at_px, cv2.FONT_HERSHEY_SIMPLEX, size, 0, 5, cv2.LINE_AA)
