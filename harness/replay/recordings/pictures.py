"""Turning a recorded picture into bytes that a model can be sent."""

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.harness.replay.recordings.files import file_inside
from firstlaw.robots.frames import Image, encode_jpeg

MAX_PICTURE_BYTES = 20_000_000
MAX_PIXELS = 50_000_000

_SENT_AS_THEY_ARE = ("JPEG", "MPO", "PNG")  # MPO is a phone's JPEG, with a preview after it.
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF")


def read_picture(folder: Path, relative: str) -> bytes:
    path = file_inside(folder, relative)
    return checked_picture(read_bytes(path, MAX_PICTURE_BYTES), str(path))


def checked_picture(data: bytes, origin: str) -> bytes:
    """A JPEG or PNG that decodes is returned untouched; another format becomes a JPEG. Raises InputError."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as picture,
        ):
            require_small(*picture.size, origin)
            if picture.format not in _SENT_AS_THEY_ARE:
                return jpeg_from_rgb(
                    np.asarray(PIL.ImageOps.exif_transpose(picture).convert("RGB"))
                )
            picture.draft(
                None, (1, 1)
            )  # A JPEG is still read to its end, but at an eighth of the size.
            picture.load()
            return data
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise _too_large(origin) from None
    except Exception:  # Pillow's decoders raise many kinds.
        raise InputError(
            f"{origin}: damaged, or not a picture. Restore it, or save it as PNG or JPEG."
        ) from None


def read_array_picture(folder: Path, relative: str) -> bytes:
    """A `.npy` file of RGB bytes. It is mapped, so a false header allocates nothing, and never unpickled."""
    path = file_inside(folder, relative)
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # NumPy parses the header as Python, and passes on whatever that raises.
        raise InputError(
            f"{path}: damaged, or not a plain array. Restore it from a copy."
        ) from None
    if array.dtype != np.uint8 or array.shape[2:] != (3,) or not array.size:
        raise InputError(
            f"{path}: not a picture of height x width x 3 bytes. Restore it from a copy."
        )
    require_small(array.shape[1], array.shape[0], str(path))
    return jpeg_from_rgb(array)


def jpeg_from_rgb(rgb: Image) -> bytes:
    return encode_jpeg(np.ascontiguousarray(rgb[:, :, ::-1]))


def require_small(width: int, height: int, origin: str) -> None:
    if (
        width * height > MAX_PIXELS or max(width, height) > 65_000
    ):  # A JPEG's side ends near 65,500.
        raise _too_large(origin)


def _too_large(origin: str) -> InputError:
    return InputError(
        f"{origin}: over the limit of {MAX_PIXELS:,} pixels, or 65,000 a side. Scale it down."
    )
