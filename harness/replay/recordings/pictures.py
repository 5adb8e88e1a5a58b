"""Turning a recorded picture into bytes that a model can be sent."""

from pathlib import Path

import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.gate.pictures import MAX_PIXELS, decoded, sendable, too_large
from firstlaw.harness.replay.recordings.files import file_inside
from firstlaw.robots.frames import Image, encode_jpeg

LONGEST_JPEG_SIDE = 65_000


def read_picture(folder: Path, relative: str) -> bytes:
    path = file_inside(folder, relative)
    return checked_picture(read_bytes(path), str(path))


def checked_picture(data: bytes, origin: str) -> bytes:
    """Like `sendable`, but damage is found even in a picture that needs no change."""
    picture = sendable(data, origin)
    decoded(picture, origin, longest_side=1)
    return picture


def read_array_picture(folder: Path, relative: str) -> bytes:
    """A `.npy` file of RGB bytes. Mapping it never unpickles, and never trusts the stated size."""
    path = file_inside(folder, relative)
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # NumPy parses the header as Python, and passes on whatever that raises.
        problem = "damaged, or not a plain array"
        raise InputError(f"{path}: {problem}. Restore it from a copy.") from None
    if array.dtype != np.uint8 or array.shape[2:] != (3,) or not array.size:
        raise InputError(
            f"{path}: not a picture of height x width x 3 bytes. Restore it from a copy."
        )
    require_small(array.shape[1], array.shape[0], path)
    return jpeg_from_rgb(array)


def jpeg_from_rgb(rgb: Image) -> bytes:
    return sendable(encode_jpeg(np.ascontiguousarray(rgb[:, :, ::-1])))


def require_small(width: int, height: int, origin: Path) -> None:
    if width * height > MAX_PIXELS or max(width, height) > LONGEST_JPEG_SIDE:
        raise too_large(origin)
