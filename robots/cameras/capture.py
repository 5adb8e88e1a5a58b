"""Taking frames through OpenCV, from a device under each system's rules or from a video file."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import cv2

from firstlaw.robots.cameras.setup import DEFAULT_SIZE, CameraSetup
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Image

REPLUG = "Replug it, close other programs that use it, and give each camera its own USB port."
_BACK_ENDS = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}
_PERMISSIONS = {
    "darwin": "Allow this terminal in System Settings > Privacy & Security > Camera, then rerun.",
    "win32": "Allow desktop apps in Settings > Privacy & security > Camera.",
}


class Feed(NamedTuple):
    grab: Callable[[], bool]
    """Wait for the next frame. False if none came."""
    decode: Callable[[], Image | None]
    """The frame last grabbed."""


def permission_cure() -> str:
    return _PERMISSIONS.get(sys.platform, "Check that this user may use cameras.")


def open_if_macos(setup: CameraSetup) -> cv2.VideoCapture | None:
    """macOS asks for camera permission only on the main thread, so there a device opens first."""
    return _open(setup) if setup.live and sys.platform == "darwin" else None


@contextmanager
def device_feed(setup: CameraSetup, opened: cv2.VideoCapture | None) -> Iterator[Feed]:
    capture = opened or _open(setup)
    taken: Image | None = None

    def grab_and_keep() -> bool:
        nonlocal taken
        taken = _retrieved(capture, setup.size, setup) if capture.grab() else None
        return taken is not None

    try:
        if not capture.isOpened():
            raise RigFault(f"{setup} cannot be opened. {permission_cure()} {REPLUG}")
        _configure(capture, setup.size or DEFAULT_SIZE)
        if sys.platform == "win32":
            # Under DirectShow, `grab` returns at once and `retrieve` waits.
            yield Feed(grab_and_keep, lambda: taken)
        else:
            yield Feed(capture.grab, lambda: _retrieved(capture, setup.size, setup))
    finally:
        capture.release()


@contextmanager
def file_feed(setup: CameraSetup, closing: threading.Event) -> Iterator[Feed]:
    """A video file at its own rate, over and over."""
    capture, due, name = cv2.VideoCapture(), time.monotonic(), str(setup.source)

    def rewind() -> None:
        if not (Path(name).is_file() and capture.open(name) and capture.grab()):
            cure = "Give an MP4, JPEG or PNG file."
            raise RigFault(f"{setup} has vanished or is not a readable video. {cure}")

    def grab() -> bool:
        nonlocal due
        due += period_s
        closing.wait(due - time.monotonic())
        if not capture.grab():
            rewind()
        return True

    try:
        rewind()
        rate = capture.get(cv2.CAP_PROP_FPS)
        period_s = 1 / (max(rate, 1) if 0 < rate <= 240 else 30)
        yield Feed(grab, lambda: _retrieved(capture, None, setup))
    finally:
        capture.release()


def _open(setup: CameraSetup) -> cv2.VideoCapture:
    source = setup.source if isinstance(setup.source, int) else setup.device
    return cv2.VideoCapture(source, _BACK_ENDS.get(sys.platform, cv2.CAP_ANY))


def _configure(capture: cv2.VideoCapture, size: tuple[int, int]) -> None:
    """Two uncompressed streams overload a USB 2 bus. Windows takes the format after the size."""
    compressed = [(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))]
    sized = [(cv2.CAP_PROP_FRAME_WIDTH, size[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size[1])]
    for setting, value in sized + compressed if sys.platform == "win32" else compressed + sized:
        capture.set(setting, value)


def _retrieved(
    capture: cv2.VideoCapture, size: tuple[int, int] | None, setup: CameraSetup
) -> Image | None:
    good, image = capture.retrieve()
    if good and size and image.shape[1::-1] != size:
        asked, given = ("{}x{}".format(*sides) for sides in (size, image.shape[1::-1]))
        cure = "Put a size that it offers in the rig file."
        raise RigFault(f"{setup} gives {given}, not {asked}. {cure}")
    return cast(Image, image) if good else None
