"""Filming a camera into an MP4 file that a browser plays, even if this process is killed."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, cast

import cv2

from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Image

FRAME_PERIOD_S = 1 / 15
REPEAT_MS = 1000
"""An unchanged picture is written again this often, so a killed video has the right length."""
OPENING_FRAMES = 6
"""Held in memory, so that loading the encoder does not delay a trial's first requests."""
MILLISECOND = Fraction(1, 1000)

# Each frame is written as a whole fragment. Closing turns the file into a plain MP4.
_CONTAINER = {
    "movflags": "hybrid_fragmented+frag_every_frame+empty_moov+default_base_moof",
    "flush_packets": "1",
}
_ENCODER = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "crf": "28",
    "g": "30",
    "threads": "1",
    "forced-idr": "1",
}


class Film:
    """Each frame carries its time, so a slow machine drops frames but keeps the video's speed."""

    def __init__(self, latest: Callable[[], Image | None], path: Path) -> None:
        self._latest, self._path = latest, path
        self._started = time.monotonic()
        self._finishing = threading.Event()
        self._fault: str | None = None
        self._thread = threading.Thread(target=self._run, name=path.name, daemon=True)
        self._thread.start()

    def check(self) -> None:
        if self._fault:
            raise RigFault(self._fault)

    def close(self) -> None:
        self._finishing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with self._path.open("wb", buffering=0) as file:
                self._record(file)
        except Exception as error:  # Whatever it is, the trial must hear of it.
            reason = getattr(error, "strerror", None) or error
            cure = "Free some space on its disk."
            self._fault = f"The video {self._path} cannot be written ({reason}). {cure}"

    def _record(self, file: BinaryIO) -> None:
        pictures = self._pictures()
        opening = list(itertools.islice(pictures, OPENING_FRAMES))
        if not opening:
            return
        with closing(_Writer(file, opening[0][0])) as writer:
            writer.add(opening[0][0], 0)
            while opening:  # Popped, to free each picture.
                writer.add(*opening.pop(0))
            for image, at_ms in pictures:
                writer.add(image, at_ms)
            writer.end(round(self._elapsed_s() * 1000))

    def _pictures(self) -> Iterator[tuple[Image, int]]:
        while True:
            if (image := self._latest()) is not None:
                yield image, round(self._elapsed_s() * 1000)
            if self._finishing.wait(FRAME_PERIOD_S - self._elapsed_s() % FRAME_PERIOD_S):
                return

    def _elapsed_s(self) -> float:
        return time.monotonic() - self._started


class _Writer:
    def __init__(self, file: BinaryIO, first: Image) -> None:
        import av

        self._container = av.open(file, "w", format="mp4", options=_CONTAINER)
        self._stream = self._container.add_stream(
            "libx264", rate=round(1 / FRAME_PERIOD_S), options=_ENCODER
        )
        # H.264 halves the colour planes, so both sides must be even.
        self._size = (max(2, first.shape[1] // 2 * 2), max(2, first.shape[0] // 2 * 2))
        self._stream.codec_context.width, self._stream.codec_context.height = self._size
        self._stream.codec_context.pix_fmt = "yuv420p"
        self._stream.time_base = self._stream.codec_context.time_base = MILLISECOND
        self._image: Image | None = None
        self._keyframe: bytes | None = None
        self._at_ms = -1

    def close(self) -> None:
        self._container.close()

    def add(self, image: Image, at_ms: int) -> None:
        if at_ms >= self._at_ms + (REPEAT_MS if image is self._image else 1):
            self._write(image, at_ms)

    def end(self, at_ms: int) -> None:
        if self._image is not None and at_ms > self._at_ms:
            self._write(self._image, at_ms)

    def _write(self, image: Image, at_ms: int) -> None:
        import av

        unchanged = image is self._image
        self._image, self._at_ms = image, at_ms
        # An unchanged picture is encoded once, as a keyframe, whose bytes are then repeated.
        if unchanged and self._keyframe:
            packet: av.Packet[Any] = av.Packet(self._keyframe)
            packet.stream, packet.is_keyframe = self._stream, True
        else:
            sized = image if image.shape[1::-1] == self._size else cv2.resize(image, self._size)
            planes = cast(Image, cv2.cvtColor(sized, cv2.COLOR_BGR2YUV_I420))
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts, frame.time_base = at_ms, MILLISECOND
            if unchanged:
                frame.pict_type = av.video.frame.PictureType.I
            (packet,) = self._stream.encode(frame)
            self._keyframe = bytes(packet) if packet.is_keyframe else None
        packet.pts = packet.dts = at_ms
        packet.time_base, packet.duration = MILLISECOND, round(FRAME_PERIOD_S * 1000)
        self._container.mux(packet)
