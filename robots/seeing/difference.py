"""Where two pictures of one scene differ, apart from their exposure and their shadows."""

from functools import cached_property, reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.frames import Image
from firstlaw.robots.seeing.silhouette import Mask

Tones = NDArray[np.float32]
"""Height x width x 3: the logarithm of each channel, so that a change of light adds a constant."""

# The offset keeps the noise in dark pixels from looking like a large change.
_TONES = np.log(np.arange(256, dtype=np.float32) + 12)
_BLOWN_OUT = _TONES[240]
# Differences of tone: 0.07 is about 7% more light, and 0.7 is twice as much.
_LARGEST_EXPOSURE_STEP = 0.7
_DEEPEST_SHADOW = 0.85
_OTHER_COLOUR = 0.11
_OTHER_SHADE = 0.07
_SHARP = 0.07
_USUAL_NOISE = 0.06

_NOISE_LEVELS = 7
"""A sensor's noise, of 255."""
_SHAKE_PX = 0.2
_SOFT_SHADOW_PX = 41


def tones_of(image: Image, size_px: tuple[int, int]) -> Tones:
    return np.asarray(cv2.LUT(cv2.resize(image, size_px, interpolation=cv2.INTER_AREA), _TONES))


def median_tone(pixels: Tones) -> Tones:
    """Of pixels x 3. `np.median` would import `numpy.ma`, which delays a trial's first look."""
    ordered = np.sort(pixels, axis=0)
    median: Tones = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return median


class ImageDifference:
    """Only `visible` pixels count, and only they can differ."""

    def __init__(self, earlier: Tones, later: Tones, visible: Mask) -> None:
        self._visible = visible
        change = later - earlier
        samples = change[::3, ::3][visible[::3, ::3]]
        exposure = median_tone(samples) if len(samples) else np.zeros(3, np.float32)
        self.exposure = exposure.clip(-_LARGEST_EXPOSURE_STEP, _LARGEST_EXPOSURE_STEP)
        """What to subtract from the later tones to match the earlier."""
        change -= self.exposure
        # Each channel's change is only known to lie in a range. It is wider at the edge of a
        # thing, where camera shake alters the pixel, and open where the channel is blown out.
        slack = _SHAKE_PX * cv2.morphologyEx(earlier, cv2.MORPH_GRADIENT, np.ones((3, 3)))
        # Where both pictures are dark, a few levels of noise are a large ratio.
        slack += (_NOISE_LEVELS * np.exp(-np.maximum(earlier, later)) - _USUAL_NOISE).clip(0)
        self._least = np.where(earlier > _BLOWN_OUT, -np.inf, change - slack)
        self._most = np.where(later > _BLOWN_OUT, np.inf, change + slack)
        self._grey = _grey(change)

    @cached_property
    def colour(self) -> Mask:
        """Changed in a way that no shadow explains."""
        return self.tinted | ((self._depth > _DEEPEST_SHADOW) & self._visible)

    @cached_property
    def tinted(self) -> Mask:
        """Changed in hue, which not even two shadows on top of each other explain."""
        least, most = cv2.split(self._least), cv2.split(self._most)
        tint = reduce(np.maximum, least) - reduce(np.minimum, most)
        changed: Mask = tint > _OTHER_COLOUR + 0.2 * self._depth
        return changed & self._visible

    @cached_property
    def _depth(self) -> Tones:
        return np.abs(self._surely_beyond(0))

    @property
    def lighter(self) -> Mask:
        """A thing of like colour, or a near shadow that has left."""
        return (self._shade > _OTHER_SHADE) & (self._grey > _OTHER_SHADE)

    @property
    def darker(self) -> Mask:
        """A thing of like colour, or a near shadow."""
        return (self._shade < -_OTHER_SHADE) & (self._grey < -_OTHER_SHADE)

    @cached_property
    def sharp(self) -> Mask:
        """A hard edge between two shades."""
        changed: Mask = np.abs(self._shade - cv2.blur(self._shade, (5, 5))) > _SHARP
        return changed & self._visible

    @cached_property
    def _shade(self) -> Tones:
        """The change of brightness, less that of the wide surroundings, as from a soft shadow."""
        levels = cv2.convertScaleAbs(self._grey + 1, alpha=128)
        soft = cv2.medianBlur(levels, _SOFT_SHADOW_PX).astype(np.float32) / 128 - 1
        return self._surely_beyond(np.dstack([soft] * 3)) * self._visible

    def _surely_beyond(self, change: Tones | float) -> Tones:
        """How far the possible range of each pixel's change lies from `change`."""
        return _grey(np.clip(change, self._least, self._most) - change)


def _grey(tones: Tones) -> Tones:
    return np.asarray(tones[..., 0] + tones[..., 1] + tones[..., 2], np.float32) / np.float32(3)
