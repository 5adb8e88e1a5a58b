"""What one row of a grading sheet holds."""

import io
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.blind import BlindView
from firstlaw.harness.grading.graded import Gradable, Record
from firstlaw.harness.records.events import Observed
from firstlaw.harness.records.stored import inside

# A JPEG file decodes quickly at a half or a quarter of its size, and most frames are 640 by 480.
FIRST_FRAME_PX, LAST_FRAME_PX = (160, 120), (320, 240)
STAMP_PX = 14
MAX_CELL_CHARACTERS = 32_000
"""Excel holds no more."""


class SheetRow(NamedTuple):
    cells: dict[str, str | int | None]
    """By heading."""
    is_answer: bool
    pictures: tuple[bytes, ...] = ()
    """The first frames and the last, as JPEG files."""
    problem: str | None = None


def sheet_row(item: Gradable, view: BlindView, page: str, with_pictures: bool) -> SheetRow:
    """`page` is the path of the blind page, relative to the sheet."""
    cells: dict[str, str | int | None] = {
        "trial": view.trial,
        "instruction": _fitted(view.instruction),
        "ending": view.ending,
        "moves": view.moves,
        "last words": _fitted(view.last_words),
        "earlier words": _fitted(view.earlier_words),
        "page": page,
    }
    row = SheetRow(cells, not isinstance(item, Record))
    if not (with_pictures and (seen := view.observations)):
        return row
    try:
        pictures = _picture(item, seen[0], FIRST_FRAME_PX), _picture(item, seen[-1], LAST_FRAME_PX)
    except (InputError, OSError, Image.DecompressionBombError) as error:
        return row._replace(problem=f"{item.id} has no pictures in the sheet: {error}")
    return row._replace(pictures=pictures)


def _fitted(text: str) -> str:
    half = MAX_CELL_CHARACTERS // 2
    if len(text) <= MAX_CELL_CHARACTERS:
        return text
    return f"{text[:half]} [too long for a cell: the page has it all] {text[-half:]}"


def _picture(item: Gradable, observed: Observed, frame_px: tuple[int, int]) -> bytes:
    """Both cameras, and the id, since Google Sheets leaves pictures behind in a sort."""
    picture = Image.new("RGB", (2 * frame_px[0], frame_px[1] + STAMP_PX), "white")
    for left, path in ((0, observed.fixed), (frame_px[0], observed.wrist)):
        with Image.open(inside(item.folder, path), formats=("JPEG", "PNG")) as frame:
            frame.thumbnail(frame_px, reducing_gap=1)
            picture.paste(frame, (left, STAMP_PX))
    stamp = f"{ascii(item.id[:36])[1:-1]}   fixed | wrist"
    ImageDraw.Draw(picture).text((2, 1), stamp, fill="black", font=_font())
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=75)
    return file.getvalue()


@cache
def _font() -> ImageFont.ImageFont:
    """Pillow's bitmap font, which is many times quicker to draw than its default."""
    return ImageFont.load_default_imagefont()
