"""Whether a camera has moved, judged by where the patches of an earlier picture are now."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.frames import Image
from firstlaw.robots.seeing.silhouette import Mask

# Lengths are in a picture of this size, where a pixel is about 2 mm of table.
_AREA_PX = 320 * 240
_PATCH_PX = 44
_SEARCH_PX = 7
_SAME_PLACE_PX = 1.5
# A match needs this correlation, and this lead over the match at any other place.
_ALIKE, _DISTINCT = 0.35, 0.025
_ALIKE_ON_AVERAGE, _DISTINCT_ON_AVERAGE = 0.12, 0.012


class Sightings(NamedTuple):
    """How many patches were found again. The others are blank, hidden, or far away."""

    in_place: int
    displaced: int
    in_place_on_average: bool
    """The patches together say so, though each may be too faint alone, as on bare wood."""

    @property
    def camera_stayed(self) -> bool:
        """This and `camera_moved` are both false if the picture shows too little."""
        enough = self.in_place_on_average or self.in_place >= max(3, self.displaced)
        return enough and not self.camera_moved

    @property
    def camera_moved(self) -> bool:
        return self.displaced > 2 * self.in_place + 3


class Landmarks:
    """`ignored` may have any size. It marks what is expected to move, such as the arm."""

    def __init__(self, image: Image, ignored: Mask) -> None:
        detail = _detail(image)
        detail[cv2.resize(ignored.view(np.uint8), detail.shape[::-1]) > 0] = 0
        rows, columns = (
            range(_SEARCH_PX, side - _SEARCH_PX - _PATCH_PX + 1, _PATCH_PX) for side in detail.shape
        )
        self._patches = {
            (y, x): patch
            for y in rows
            for x in columns
            if (patch := detail[y : y + _PATCH_PX, x : x + _PATCH_PX]).any()
        }

    def find(self, image: Image) -> Sightings:
        detail, reach, scores = _detail(image), _PATCH_PX + _SEARCH_PX, []
        for (y, x), patch in self._patches.items():
            around = detail[y - _SEARCH_PX : y + reach, x - _SEARCH_PX : x + reach]
            scores.append(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
        stayed = [_stayed(np.asarray(each), _ALIKE, _DISTINCT) for each in scores]
        on_average = scores and _stayed(
            np.mean(scores, axis=0), _ALIKE_ON_AVERAGE, _DISTINCT_ON_AVERAGE
        )
        return Sightings(stayed.count(True), stayed.count(False), bool(on_average))


def _stayed(scores: NDArray[np.float32], alike: float, distinct: float) -> bool | None:
    """None if no one place matches best. A straight edge matches all along its length."""
    _, best, _, best_at = cv2.minMaxLoc(scores)
    (x, y), others = best_at, scores.copy()
    others[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
    if best < max(alike, others.max() + distinct):
        return None
    return math.dist(best_at, (_SEARCH_PX, _SEARCH_PX)) < _SAME_PLACE_PX


def _detail(image: Image) -> NDArray[np.float32]:
    """Each pixel's brightness relative to its neighbours', which lighting hardly changes.

    It saturates, so that a prop's edges do not drown the faint grain of the table beside it.
    """
    scale = (_AREA_PX / image.shape[0] / image.shape[1]) ** 0.5
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    log = np.log(grey.astype(np.float32) + 10)
    relative = cv2.GaussianBlur(log, (0, 0), 1) - cv2.blur(log, (11, 11))
    return np.asarray(np.tanh(30 * relative), np.float32)
