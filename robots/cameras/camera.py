"""One camera through OpenCV: a device, or an image or video file that stands in for one."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import Protocol, cast

import cv2
import numpy as np

from firstlaw.robots.cameras.capture import (
    REPLUG,
    Feed,
    device_feed,
    file_feed,
    open_if_macos,
    permission_cure,
)
from firstlaw.robots.cameras.setup import MAX_LONG_SIDE, MAX_SHORT_SIDE, CameraSetup
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Image, decode_image, encode_jpeg, is_black

STALE_FRAMES = 6
"""OpenCV always queues about four frames. One more may be entering the queue, one leaving."""
FROZEN_S = 2.0
"""A camera that gives no new, lit picture for this long has failed."""
OPENING_S = 15.0
CLOSING_S = 5.0
WARM_UP_S = 1.0
"""For the automatic exposure to settle."""
IDLE_DECODE_S = 0.5
"""A frame that nobody wants is still decoded this often, to notice a frozen or black camera."""
RETRY_S = 0.05
MAX_IMAGE_BYTES = 50_000_000
_STILL_SUFFIXES = (
    ".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".heic",
)  # fmt: skip

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Camera(Protocol):
    setup: CameraSetup

    def check(self) -> None:
        """Raise RigFault if the camera has frozen, vanished or gone black. Never waits."""
        ...

    def order(self) -> Callable[[], bytes]:
        """Ask for a new JPEG that is not black. The function returned waits, or raises RigFault."""
        ...

    def latest(self, every_frame: bool = False) -> Image | None:
        """A recent picture, even if black: the same object until there is a new one. Never waits.

        With `every_frame`, each frame is decoded while the calls go on, so this one is the newest.
        """
        ...

    def frame_rate(self, seconds: float) -> float | None:
        """Frames a second as counted over that long, or None for a still image."""
        ...


def open_camera(setup: CameraSetup) -> AbstractContextManager[Camera]:
    """Call this on the main thread. It does not wait: faults come from `order` and `check`."""
    source = setup.source
    if isinstance(source, Path) and not setup.live and source.suffix.lower() in _STILL_SUFFIXES:
        return nullcontext(_StillCamera(setup, source))
    return closing(_VideoCamera(setup))


def _shaped(image: Image, setup: CameraSetup) -> Image:
    """Sized as the setup says, or else shrunk to the limit, and then turned."""
    height, width = image.shape[:2]
    scale = min(1.0, MAX_LONG_SIDE / max(width, height), MAX_SHORT_SIDE / min(width, height))
    size = setup.size or (max(1, round(width * scale)), max(1, round(height * scale)))
    if size != (width, height):
        image = cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return cast(Image, cv2.rotate(image, _TURNS[setup.rotate_deg])) if setup.rotate_deg else image


class _StillCamera:
    """An image file, read again only when it changes."""

    def __init__(self, setup: CameraSetup, path: Path) -> None:
        self.setup, self._path = setup, path
        self._reading = threading.Lock()
        self._version: tuple[int, ...] | None = None
        self._image: Image | None = None
        self._jpeg = b""

    def check(self) -> None:
        self._version_on_disk()

    def order(self) -> Callable[[], bytes]:
        with self._reading:
            if is_black(image := self._current()):
                raise RigFault(f"{self.setup} is a black picture. Give one of the scene.")
            jpeg = self._jpeg = self._jpeg or encode_jpeg(image)
        return lambda: jpeg

    def latest(self, every_frame: bool = False) -> Image | None:
        with self._reading, suppress(RigFault):
            self._current()
        return self._image

    def frame_rate(self, seconds: float) -> float | None:
        return None

    def _current(self) -> Image:
        if (version := self._version_on_disk()) != self._version or self._image is None:
            self._image = _shaped(self._read(), self.setup)
            self._jpeg, self._version = b"", version
        return self._image

    def _read(self) -> Image:
        with suppress(OSError, cv2.error, RigFault):
            if self._path.stat().st_size <= MAX_IMAGE_BYTES:
                return decode_image(self._path.read_bytes())
        problem = "is not in a format that firstlaw reads, or is over 50 MB"
        raise RigFault(f"{self.setup} {problem}. Save it again as JPEG or PNG.")

    def _version_on_disk(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError as error:
            raise RigFault(
                f"{self.setup} has vanished: {error.strerror}. Put the file back."
            ) from None
        return status.st_size, status.st_mtime_ns, status.st_ino


class _VideoCamera:
    """A device or a video file. A thread grabs every frame, and decodes only those wanted."""

    def __init__(self, setup: CameraSetup) -> None:
        self.setup, self._live = setup, setup.live
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._fault: str | None = None
        self._image: Image | None = None
        self._lit: Image | None = None
        """The newest picture that is not black."""
        self._frames = self._lit_frame = self._ordered_frame = 0
        """Frames are numbered as they are grabbed."""
        self._wanted_now = False
        self._decoded_at = self._watched_until = 0.0
        # OpenCV would print a warning for every failed frame, over the fault that names the cure.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        opened = open_if_macos(setup)
        self._alive_until = time.monotonic() + OPENING_S
        self._thread = threading.Thread(
            target=self._run, args=[opened], name=f"{setup.name} camera", daemon=True
        )
        self._thread.start()

    def check(self) -> None:
        if self._fault is None and time.monotonic() > self._alive_until:
            self._fault = f"{self.setup} {self._problem()}"
        if self._fault:
            raise RigFault(self._fault)

    def order(self) -> Callable[[], bytes]:
        with self._changed:
            frame = self._ordered_frame = self._frames + 1 + (STALE_FRAMES if self._live else 1)
        return lambda: encode_jpeg(self._wait_for(frame))

    def latest(self, every_frame: bool = False) -> Image | None:
        self._wanted_now = True
        if every_frame:
            self._watched_until = time.monotonic() + IDLE_DECODE_S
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

    def _problem(self) -> str:
        if self._image is None:
            return f"gives no picture. {REPLUG}"
        if self._image is not self._lit:
            return f"gives black pictures. Uncover it and light the scene. {permission_cure()}"
        return f"has frozen or been unplugged. {REPLUG}"

    def _wait_for(self, frame: int) -> Image:
        with self._changed:
            while True:
                self.check()
                if self._lit is not None and self._lit_frame >= frame:
                    return self._lit
                self._changed.wait(RETRY_S)

    def _run(self, opened: cv2.VideoCapture | None) -> None:
        setup = self.setup
        source = device_feed(setup, opened) if self._live else file_feed(setup, self._closing)
        try:
            with source as feed:
                self._drain(feed)
        except RigFault as fault:
            self._fault = str(fault)
        except (cv2.error, OSError) as error:
            self._fault = f"{setup} failed ({str(error).strip()}). {REPLUG}"

    def _drain(self, feed: Feed) -> None:
        warm_at = None
        while not self._closing.is_set():
            if not feed.grab():
                self._closing.wait(RETRY_S)
                continue
            with self._changed:
                self._frames += 1
            now = time.monotonic()
            warm_at = warm_at or now + (WARM_UP_S if self._live else 0)
            if now >= warm_at and self._is_wanted(now):
                self._wanted_now, self._decoded_at = False, now
                if (image := feed.decode()) is not None:
                    self._publish(_shaped(image, self.setup))

    def _is_wanted(self, now: float) -> bool:
        ordered = self._lit_frame < self._ordered_frame <= self._frames
        overdue = now > self._decoded_at + IDLE_DECODE_S
        return ordered or overdue or self._wanted_now or now < self._watched_until

    def _publish(self, image: Image) -> None:
        # A frozen driver may repeat its last buffer. A working sensor repeats only a blank picture.
        repeated = self._live and self._image is not None and _same(image, self._image)
        if repeated and np.ptp(image[::8, ::8]) > 8:
            return
        with self._changed:
            self._image = image
            if not is_black(image):
                self._lit, self._lit_frame = image, self._frames
                self._alive_until = time.monotonic() + FROZEN_S
                self._changed.notify_all()


def _same(one: Image, other: Image) -> bool:
    """A few rows first, since those are enough to tell most frames apart."""
    return np.array_equal(one[::32], other[::32]) and np.array_equal(one, other)
