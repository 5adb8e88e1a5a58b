"""Whether a camera has moved, judged by the corners and marks in an earlier picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.robots.frames import Image
from firstlaw.robots.seeing.silhouette import Mask

# Lengths are in a picture of this size, where a pixel is about 2 mm of table.
_AREA_PX = 320 * 240
_PATCH_PX = 17
_SEARCH_PX = 8
_SAME_PLACE_PX = 1.5
_MOST_LANDMARKS = 50
# Correlations: of two patches that show one thing, and its lead over any other place.
_ALIKE, _DISTINCT = 0.75, 0.06


class Sightings(NamedTuple):
    """How many landmarks were found again. The others are hidden, gone, or far away."""

    in_place: int
    displaced: int

    @property
    def camera_moved(self) -> bool:
        return self.displaced > 2 * self.in_place + 3


class Landmarks:
    """`ignored` may have any size. It marks what is expected to move, such as the arm."""

    def __init__(self, image: Image, ignored: Mask) -> None:
        detail = _detail(image)
        usable = cv2.resize((~ignored).view(np.uint8), detail.shape[::-1])
        usable = cv2.erode(usable, np.ones((_PATCH_PX, _PATCH_PX)), borderValue=(0,))
        found = cv2.goodFeaturesToTrack(detail, _MOST_LANDMARKS, 0.003, 16, None, usable, 9)
        points = [] if found is None else found.reshape(-1, 2).tolist()
        self._patches = [(at, cv2.getRectSubPix(detail, (_PATCH_PX,) * 2, at)) for at in points]

    def find(self, image: Image) -> Sightings:
        detail, size = _detail(image), (_PATCH_PX + 2 * _SEARCH_PX,) * 2
        shifts_px = []
        for at, patch in self._patches:
            around = cv2.getRectSubPix(detail, size, at)
            scores = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
            _, best, _, best_at = cv2.minMaxLoc(scores)
            # A straight edge, or the grain of wood, matches all along its length.
            elsewhere = cv2.circle(scores, best_at, 2, (0,), cv2.FILLED).max()
            if best > max(_ALIKE, elsewhere + _DISTINCT):
                shifts_px.append(math.dist(best_at, (_SEARCH_PX, _SEARCH_PX)))
        in_place = sum(shift_px < _SAME_PLACE_PX for shift_px in shifts_px)
        return Sightings(in_place, len(shifts_px) - in_place)


def _detail(image: Image) -> Image:
    """Each pixel's brightness relative to its neighbours', which lighting hardly changes."""
    scale = (_AREA_PX / image.shape[0] / image.shape[1]) ** 0.5
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    log = np.log(grey.astype(np.float32) + 10)
    relative = cv2.GaussianBlur(log, (0, 0), 1) - cv2.blur(log, (13, 13))
    return np.asarray(128 + 127 * np.tanh(6 * relative), np.uint8)
