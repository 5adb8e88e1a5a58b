"""The pictures on props: labels, wood and wicker, drawn when first needed."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor, ImageDraw, ImageFont

from firstlaw.robots.frames import Image
from firstlaw.robots.layout import Array
from firstlaw.robots.sim.mesh import Mesh

# Finer print would flicker at the fixed camera's distance.
PIXELS_PER_MM = 2
_OVERSAMPLING = 2
_BORDER = 2


class Sticker:
    """Something printed. Places and sizes are millimetres, from the top left corner."""

    def __init__(self, width: float, height: float, colour: str) -> None:
        self._scale = PIXELS_PER_MM * _OVERSAMPLING
        self._image = Pillow.new(
            "RGB", (round(width * self._scale), round(height * self._scale)), colour
        )
        self._pen = ImageDraw.Draw(self._image)

    def text(self, words: str, x: float, y: float, size: float, colour: str) -> "Sticker":
        """Bold, and centred on the place."""
        font, place = ImageFont.load_default(size * self._scale), (x * self._scale, y * self._scale)
        self._pen.text(
            place, words, colour, font, anchor="mm", stroke_width=round(size * self._scale / 32)
        )
        return self

    def bar(self, left: float, top: float, right: float, bottom: float, colour: str) -> "Sticker":
        self._pen.rectangle([edge * self._scale for edge in (left, top, right, bottom)], colour)
        return self

    def spot(self, x: float, y: float, radius: float, colour: str, stretch: float = 1) -> "Sticker":
        edges = (x - radius * stretch, y - radius, x + radius * stretch, y + radius)
        self._pen.ellipse([edge * self._scale for edge in edges], colour)
        return self

    def polygon(self, corners: Sequence[tuple[float, float]], colour: str) -> "Sticker":
        self._pen.polygon([(x * self._scale, y * self._scale) for x, y in corners], colour)
        return self

    def picture(self) -> Image:
        return np.asarray(self._image.reduce(_OVERSAMPLING))[..., ::-1]


def stripes(*colours: str, repeat: int = 1) -> Image:
    """Upright bands. Its transpose has level ones."""
    return np.tile(
        np.repeat(np.array([[_bgr(colour) for colour in colours]], np.uint8), 8, axis=1),
        (2, repeat, 1),
    )


def blend(*colours: str) -> Image:
    """Colours that run into each other from top to bottom."""
    return np.array([[_bgr(colour)] for colour in colours], np.uint8)


def wood(light: str, dark: str, size: int = 256) -> Image:
    """The grain runs across."""
    noise = np.random.default_rng(7)
    broad, fine = (
        cv2.resize(noise.random(cells, np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
        for cells in ((9, 3), (size // 3, 5))
    )
    return _mix(light, dark, 0.3 * fine + 0.25 * broad + 0.2 * np.sin(broad * 30) ** 4)


def wicker(stakes: int, strands: int) -> Image:
    """Strands that pass before and behind upright stakes in turn."""
    along, up = np.meshgrid(np.arange(stakes * 20) / 20, np.arange(strands * 10) / 10 + 0.05)
    in_front = 0.5 + 0.5 * np.cos(np.pi * (along + np.floor(up)))
    return _mix(
        "#5c3a17", "#e6b874", np.abs(np.sin(np.pi * up)) ** 0.6 * (0.3 + 0.7 * in_front**0.6)
    )


def atlas(meshes: Sequence[Mesh]) -> tuple[Image, Array]:
    """Every mesh's paint in one picture, and the place in it of every point: 2 x n."""
    paints = {_identity(mesh): mesh.paint for mesh in meshes}
    pictures = [blend(paint) if isinstance(paint, str) else paint for paint in paints.values()]
    width = max(picture.shape[1] for picture in pictures) + _BORDER
    strips = [
        np.pad(picture, ((_BORDER, _BORDER), (_BORDER, width - picture.shape[1]), (0, 0)), "edge")
        for picture in pictures
    ]
    tops, numbers = np.cumsum([0, *map(len, strips)]), {key: n for n, key in enumerate(paints)}
    places = []
    for mesh in meshes:
        n = numbers[_identity(mesh)]
        places.append(mesh.uv * np.subtract(pictures[n].shape[1::-1], 1) + (0, tops[n]) + _BORDER)
    return np.vstack(strips), np.concatenate(places).T


def _identity(mesh: Mesh) -> str | int:
    return mesh.paint if isinstance(mesh.paint, str) else id(mesh.paint)


def _bgr(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)[::-1]


def _mix(first: str, second: str, share: Array) -> Image:
    palette = np.linspace(_bgr(first), _bgr(second), 256).astype(np.uint8)
    mixed: Image = palette.take((share.clip(0, 1) * 255).astype(np.uint8), axis=0)
    return mixed
