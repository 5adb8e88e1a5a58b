"""One camera through OpenCV: a device, or an image or video file that stands in for one."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, cast

import cv2
import numpy as np

from firstlaw.robots.cameras.setup import DEFAULT_SIZE, MAX_LONG_SIDE, MAX_SHORT_SIDE, CameraSetup
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Image, encode_jpeg

STALE_FRAMES = 6
"""OpenCV always queues about four frames. One more may be entering the queue, one leaving."""
FROZEN_S = 2.0
OPENING_S = 15.0
CLOSING_S = 5.0
WARM_UP_S = 1.0
"""For the automatic exposure to settle."""
IDLE_DECODE_S = 0.5
RETRY_S = 0.05
MAX_IMAGE_BYTES = 50_000_000
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_REPLUG = "Replug it, close other programs that use it, and give each camera its own USB port."


class Camera(Protocol):
    setup: CameraSetup

    def check(self) -> None:
        """Raise RigFault if the camera has frozen or vanished. Never waits."""
        ...

    def order(self) -> Callable[[], bytes]:
        """Ask for a JPEG taken after now. The function returned waits, or raises RigFault."""
        ...

    def latest(self) -> Image | None:
        """A recent picture, for a video: the same object until there is a new one. Never waits."""
        ...

    def frame_rate(self, seconds: float) -> float | None:
        """Frames a second as counted over that long, or None for a still image."""
        ...


@contextmanager
def open_camera(setup: CameraSetup) -> Iterator[Camera]:
    """Returns before a device has warmed up, so its faults come from `order` and `check`."""
    if (
        isinstance(setup.source, Path)
        and not setup.live
        and setup.source.suffix.lower() in IMAGE_SUFFIXES
    ):
        yield _Still(setup, setup.source)
        return
    stream = _Stream(setup)
    try:
        yield stream
    finally:
        stream.close()


def _shaped(image: Image, setup: CameraSetup) -> Image:
    height, width = image.shape[:2]
    scale = min(1.0, MAX_LONG_SIDE / max(width, height), MAX_SHORT_SIDE / min(width, height))
    size = setup.size or (max(1, round(width * scale)), max(1, round(height * scale)))
    if size != (width, height):
        image = cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return cast(Image, cv2.rotate(image, _TURNS[setup.rotate_deg])) if setup.rotate_deg else image


class _Still:
    """An image file, read again only when it changes."""

    def __init__(self, setup: CameraSetup, path: Path) -> None:
        self.setup, self._path = setup, path
        self._version: tuple[int, int] | None = None
        self._image: Image | None = None
        self._jpeg = b""

    def check(self) -> None:
        self._version_on_disk()

    def order(self) -> Callable[[], bytes]:
        if (version := self._version_on_disk()) != self._version:
            self._image = _shaped(self._read(), self.setup)
            self._jpeg, self._version = encode_jpeg(self._image), version
        return lambda: self._jpeg

    def latest(self) -> Image | None:
        return self._image

    def frame_rate(self, seconds: float) -> float | None:
        return None

    def _read(self) -> Image:
        # Not imread, which cannot open a path with non-ASCII letters on Windows.
        with suppress(OSError, cv2.error):
            data = (
                np.fromfile(self._path, np.uint8)
                if self._path.stat().st_size <= MAX_IMAGE_BYTES
                else None
            )
            if data is not None and (image := cv2.imdecode(data, cv2.IMREAD_COLOR)) is not None:
                return cast(Image, image)
        raise RigFault(
            f"{self.setup} is not a readable image of up to 50 MB. Save it again as JPEG or PNG."
        )

    def _version_on_disk(self) -> tuple[int, int]:
        try:
            status = self._path.stat()
        except OSError as error:
            raise RigFault(
                f"{self.setup} has vanished: {error.strerror}. Put the file back."
            ) from None
        return status.st_size, status.st_mtime_ns


class _Stream:
    """A thread takes every frame, so that none goes stale, and decodes only those wanted."""

    def __init__(self, setup: CameraSetup) -> None:
        self.setup, self._live = setup, setup.live
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._fault: str | None = None
        self._image: Image | None = None
        self._frames = self._image_frame = self._wanted_frame = 0
        self._wanted_now = False
        self._decoded_at = 0.0
        self._alive_until = time.monotonic() + OPENING_S
        self._thread = threading.Thread(target=self._run, name=f"{setup.name} camera", daemon=True)
        self._thread.start()

    def check(self) -> None:
        if self._fault is None and time.monotonic() > self._alive_until:
            problem = "gives no picture" if self._image is None else "has frozen or been unplugged"
            self._fault = f"{self.setup} {problem}. {_REPLUG}"
        if self._fault:
            raise RigFault(self._fault)

    def order(self) -> Callable[[], bytes]:
        with self._changed:
            frame = self._wanted_frame = self._frames + 1 + (STALE_FRAMES if self._live else 1)
        return lambda: encode_jpeg(self._wait_for(frame))

    def latest(self) -> Image | None:
        self._wanted_now = True
        return self._image

    def frame_rate(self, seconds: float) -> float | None:
        self.order()()
        frames, start = self._frames, time.monotonic()
        time.sleep(seconds)
        self.order()()
        return (self._frames - frames) / (time.monotonic() - start)

    def close(self) -> None:
        self._closing.set()
        # A frozen driver can block for ten seconds; the thread then releases the device by itself.
        self._thread.join(RETRY_S if self._fault else CLOSING_S)

    def _wait_for(self, frame: int) -> Image:
        with self._changed:
            while True:
                self.check()
                if self._image is not None and self._image_frame >= frame:
                    return self._image
                self._changed.wait(RETRY_S)

    def _run(self) -> None:
        # OpenCV would print a warning for every failed frame, over the fault that names the cure.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            with (
                _device(self.setup) if self._live else _played_file(self.setup, self._closing) as (
                    grab,
                    decode,
                )
            ):
                self._drain(grab, decode)
        except RigFault as fault:
            self._fault = str(fault)
        except (cv2.error, OSError) as error:
            self._fault = f"{self.setup} failed ({str(error).strip()}). {_REPLUG}"

    def _drain(self, grab: Callable[[], bool], decode: Callable[[], Image | None]) -> None:
        warm_at = None
        while not self._closing.is_set():
            if not grab():
                self._closing.wait(RETRY_S)
                continue
            with self._changed:
                self._frames += 1
            now = time.monotonic()
            warm_at = warm_at or now + (WARM_UP_S if self._live else 0)
            ordered = self._image_frame < self._wanted_frame <= self._frames
            if now >= warm_at and (
                ordered or self._wanted_now or now > self._decoded_at + IDLE_DECODE_S
            ):
                self._wanted_now, self._decoded_at = False, now
                if (image := decode()) is not None:
                    self._publish(_shaped(image, self.setup))

    def _publish(self, image: Image) -> None:
        # Some drivers repeat their last buffer for ever. A live sensor does only when blinded.
        repeated = (
            self._live
            and self._image is not None
            and _same(image, self._image)
            and np.ptp(image[::8, ::8]) > 8
        )
        if not repeated:
            with self._changed:
                self._image, self._image_frame = image, self._frames
                self._alive_until = time.monotonic() + FROZEN_S
                self._changed.notify_all()


def _same(one: Image, other: Image) -> bool:
    return (
        one.shape == other.shape
        and np.array_equal(one[::32], other[::32])
        and np.array_equal(one, other)
    )


_Source = tuple[Callable[[], bool], Callable[[], Image | None]]
"""Take the next frame, which may fail; decode the frame last taken."""


def _decoded(capture: cv2.VideoCapture) -> Image | None:
    good, image = capture.retrieve()
    return cast(Image, image) if good else None


@contextmanager
def _device(setup: CameraSetup) -> Iterator[_Source]:
    def decode() -> Image | None:
        image = _decoded(capture)
        if (
            image is not None
            and setup.size
            and (size := (image.shape[1], image.shape[0])) != setup.size
        ):
            asked, given = ("{}x{}".format(*sides) for sides in (setup.size, size))
            raise RigFault(
                f"{setup} gives {given}, not {asked}. Put a size that it offers in the rig file."
            )
        return image

    back_end = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}
    source = setup.source if isinstance(setup.source, int) else setup.device
    capture = cv2.VideoCapture(source, back_end.get(sys.platform, cv2.CAP_ANY))
    try:
        if not capture.isOpened():
            raise RigFault(
                f"{setup} cannot be opened. Check that this program may use cameras. {_REPLUG}"
            )
        _configure(capture, setup.size or DEFAULT_SIZE)
        yield capture.grab, decode
    finally:
        capture.release()


def _configure(capture: cv2.VideoCapture, size: tuple[int, int]) -> None:
    """Two uncompressed streams overload a USB 2 bus. Windows takes the format after the size."""
    compressed = [(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))]
    sized = [(cv2.CAP_PROP_FRAME_WIDTH, size[0]), (cv2.CAP_PROP_FRAME_HEIGHT, size[1])]
    for setting, value in sized + compressed if sys.platform == "win32" else compressed + sized:
        capture.set(setting, value)


@contextmanager
def _played_file(setup: CameraSetup, closing: threading.Event) -> Iterator[_Source]:
    """A video file at its own rate, over and over."""
    capture, due = cv2.VideoCapture(), time.monotonic()

    def rewind() -> None:
        if not (
            Path(str(setup.source)).is_file() and capture.open(str(setup.source)) and capture.grab()
        ):
            raise RigFault(
                f"{setup} has vanished or is not a readable video. Give an MP4, JPEG or PNG file."
            )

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
        yield grab, lambda: _decoded(capture)
    finally:
        capture.release()
