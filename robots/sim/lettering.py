"""A user's words, printed as large as they fit."""

import textwrap
from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor, ImageDraw, ImageFont

from firstlaw.robots.frames import Image
from firstlaw.robots.sim.paint import PIXELS_PER_MM
from firstlaw.robots.sim.scene import SceneError

_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans-Bold.ttf"
_NARROWEST = 0.7
"""Letters may be condensed to this share of their width, which leaves room for taller ones."""
_SIDEWAYS_GAIN = 1.4
"""Words are turned sideways only where that makes them this much taller."""
_LARGEST_PX = 400


def lettered(words: str, width: float, height: float, colour: str, share: float = 0.88) -> Image:
    """A face of so many millimetres, whose middle `share` holds the words. Raises SceneError."""
    wrappings = [_ink(lines) for lines in _wrappings(words)]
    per_mm = min(PIXELS_PER_MM, _LARGEST_PX / max(width, height))
    face = Pillow.new("RGB", (round(width * per_mm) + 2, round(height * per_mm) + 2), colour)
    upright = max(wrappings, key=lambda ink: _scale(ink, face.width, face.height))
    sideways = max(wrappings, key=lambda ink: _scale(ink, face.height, face.width))
    ink, room = upright, face.size
    if _scale(sideways, face.height, face.width) > _scale(upright, *room) * _SIDEWAYS_GAIN:
        ink, room = sideways, (face.height, face.width)
    scale = _scale(ink, *room)
    size = np.ceil(np.multiply([min(ink.width * scale, room[0]), ink.height * scale], share))
    ink = ink.resize((int(size[0]), int(size[1])), Pillow.Resampling.LANCZOS)
    if room != face.size:
        ink = ink.transpose(Pillow.Transpose.ROTATE_90)
    dark = np.dot(ImageColor.getrgb(colour), (0.3, 0.59, 0.11)) < 135
    corner = ((face.width - ink.width) // 2, (face.height - ink.height) // 2)
    face.paste("white" if dark else "black", corner, ink)
    return np.asarray(face)[..., ::-1]


def _wrappings(words: str) -> list[str]:
    if unknown := [letter for letter in words if _glyph(letter) == _glyph("\uffff")]:
        raise SceneError(
            f"the label `{words}` has a letter that cannot be printed: `{unknown[0]}`. "
            "Use Latin, Greek or Cyrillic letters."
        )
    widths = range(1, len(words) + 1)
    return sorted({textwrap.fill(words, width, break_long_words=False) for width in widths})


def _scale(ink: Pillow.Image, width: int, height: int) -> float:
    return min(width / (ink.width * _NARROWEST), height / ink.height)


def _ink(lines: str) -> Pillow.Image:
    page = Pillow.new("L", (60 * (len(lines) + 2), 60 * (lines.count("\n") + 3)))
    ImageDraw.Draw(page).text((48, 48), lines, 255, _font(), align="center")
    return page.crop(page.getbbox())


def _glyph(letter: str) -> bytes:
    return bytes(_font().getmask(letter))


@cache
def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents. Importing matplotlib to find this one would be slow.
    return ImageFont.truetype(str(distribution("matplotlib").locate_file(_FONT)), 48)
