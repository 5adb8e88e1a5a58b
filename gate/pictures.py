"""Making a picture fit to leave this machine: upright, small enough, and with no metadata."""

import io
import re
import struct
import warnings
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError

if TYPE_CHECKING:
    import PIL.Image

MAX_PIXELS = 50_000_000
LONGEST_SENT_SIDE = 1920
LARGEST_SENT_BYTES = 3_750_000
"""Servers refuse a picture over 5 MB, and Base64 adds a third."""

_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF")
_HEIC = re.compile(rb"....ftyp(hei[cmsx]|hev[cmsx]|mif1|msf1)", re.DOTALL)
_JPEG_START = re.compile(rb"\xff\xd8(\xff\xe0\x00\x10JFIF\x00.{7}\x00\x00)?", re.DOTALL)
# Compressed data never holds a marker. These begin an application segment or a comment, or end
# the picture.
_JPEG_EXTRA_OR_END = re.compile(rb"\xff[\xe0-\xef\xfe\xd9]")
_JPEG_SIZE = re.compile(rb"\xff[\xc0-\xc2]\x00[\x0b\x11]\x08(....)", re.DOTALL)
_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")


def sendable(picture: bytes, origin: str = "The picture") -> bytes:
    """A JPEG or PNG file that holds pixels and nothing else, of a size that servers take.

    One that already is such a file is returned as it is, without being decoded. Raises InputError.
    """
    size = _bare_jpeg_size(picture) or _bare_png_size(picture)
    if size and max(size) <= LONGEST_SENT_SIDE and len(picture) <= LARGEST_SENT_BYTES:
        return picture
    image = decoded(picture, origin)
    if picture.startswith(_PNG_START) and len(png := _saved(image, "PNG")) <= LARGEST_SENT_BYTES:
        return png
    return _saved(image, "JPEG")


def decoded(
    picture: bytes, origin: str, longest_side: int = LONGEST_SENT_SIDE
) -> "PIL.Image.Image":
    """The pixels in RGB, upright and scaled down to `longest_side`. Raises InputError."""
    import PIL.Image
    import PIL.ImageOps

    if _HEIC.match(picture):
        raise InputError(f"{origin}: HEIC is a format that firstlaw does not read. Export a JPEG.")
    try:
        with warnings.catch_warnings(action="ignore"):
            file = PIL.Image.open(io.BytesIO(picture), formats=_FORMATS)
            if file.width * file.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            file.draft(None, (longest_side, longest_side))
            image = PIL.ImageOps.exif_transpose(file).convert("RGB")
    except PIL.Image.DecompressionBombError:
        raise too_large(origin) from None
    except Exception:  # Pillow's decoders raise many kinds.
        cure = "Restore it, or save it as PNG or JPEG."
        raise InputError(f"{origin}: damaged, or not a picture. {cure}") from None
    image.thumbnail((longest_side, longest_side))
    image.info.clear()
    return image


def too_large(origin: object) -> InputError:
    return InputError(f"{origin}: over the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def _saved(image: "PIL.Image.Image", kind: str) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, quality=90)
    return file.getvalue()


def _bare_jpeg_size(data: bytes) -> tuple[int, ...] | None:
    start = _JPEG_START.match(data)
    marker = start and _JPEG_EXTRA_OR_END.search(data, start.end())
    size = marker and marker.end() == len(data) and _JPEG_SIZE.search(data)
    return struct.unpack(">HH", size[1]) if size else None


def _bare_png_size(data: bytes) -> tuple[int, ...] | None:
    """A chunk is its length, its type, its content and a checksum."""
    if not data.startswith(_PNG_START):
        return None
    at = len(_PNG_START)
    while data[at + 4 : at + 8] in _PNG_PIXEL_CHUNKS:
        at += 12 + int.from_bytes(data[at : at + 4])
    ends_here = data[at + 4 : -4] == b"IEND" and len(data) > 24
    return struct.unpack_from(">II", data, 16) if ends_here else None
