"""Frames from recorded videos. Only the part that is needed is decoded."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.gate.pictures import MAX_PIXELS
from firstlaw.harness.replay.recordings.files import file_inside
from firstlaw.harness.replay.recordings.pictures import jpeg_from_rgb, require_small
from firstlaw.harness.replay.recordings.recording import Observations
from firstlaw.robots.frames import Frames

if TYPE_CHECKING:
    from av import VideoFrame

OBSERVATIONS_OF_A_SHORT_CLIP = 40

# FFmpeg goes by content, not suffix, and a playlist would make it open other files and addresses.
_PLAIN_VIDEO_ONLY = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}


def observation_step_s(duration_s: float, frame_s: float) -> float:
    """About a second, like a move. A short clip gets finer steps, so that it lasts a trial."""
    return frame_s * max(1, int(min(1, duration_s / OBSERVATIONS_OF_A_SHORT_CLIP) / frame_s + 0.01))


@dataclass(frozen=True)
class Clip:
    """A video file, or one episode's part of it."""

    folder: Path
    name: str
    start_s: float = 0
    duration_s: float | None = None


def read_clips(clips: Sequence[Clip | None]) -> Observations:
    """`clips` are the wrist's and the fixed camera's, or None for one that is not used."""
    with ExitStack() as files:
        videos = [_Video(clip, files) if clip else None for clip in clips]
        used = [video for video in videos if video]
        shortest_s = min(video.duration_s for video in used)
        step_s = observation_step_s(shortest_s, max(video.frame_s for video in used))
        streams = (
            files.enter_context(closing(video.every(step_s))) if video else itertools.repeat(b"")
            for video in videos
        )
        yield from itertools.starmap(Frames, zip(*streams, strict=False))


class _Video:
    def __init__(self, clip: Clip, files: ExitStack) -> None:
        import av  # Slow to load, and most recordings hold no video.

        self._clip = clip
        self._path = file_inside(clip.folder, clip.name)
        self._errors = (av.FFmpegError, OSError, IndexError, OverflowError)
        # Before version 19, which has no such option, PyAV refuses a title that is not UTF-8.
        before_19 = int(av.__version__.split(".")[0]) < 19
        lenient: dict[str, Any] = {"metadata_errors": "ignore"} if before_19 else {}
        try:
            file = files.enter_context(self._path.open("rb"))
            opened = av.open(file, "r", container_options=_PLAIN_VIDEO_ONLY, **lenient)
            self._container = files.enter_context(opened)
            self._stream = self._container.streams.video[0]
        except self._errors:
            raise self._damaged() from None
        if (codec := self._stream.codec_context) is None or not self._stream.time_base:
            raise self._damaged()
        require_small(codec.width, codec.height, self._path)
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        codec.thread_count = 1  # Threads would decode ahead.
        self._tick_s = float(self._stream.time_base)
        self.frame_s = 1 / float(self._stream.average_rate or self._stream.guessed_rate or 30)
        self.duration_s = clip.duration_s or (self._container.duration or inf) / av.time_base

    def every(self, step_s: float) -> Generator[bytes, None, None]:
        """For each step, the first frame that is no more than half a frame early."""
        steps = 0
        end_s = (self._clip.duration_s or inf) - self.frame_s / 2
        try:
            for time_s, frame in self._timed_frames():
                picture = None
                while steps * step_s < min(time_s + self.frame_s / 2, end_s):
                    picture = picture or _jpeg(frame)
                    yield picture
                    steps += 1
                if steps * step_s >= end_s:
                    return
        except self._errors:
            raise self._damaged() from None
        if not steps or self._clip.duration_s:
            raise InputError(
                f"{self._path}: ends before the frames that it should hold. Restore it from a copy."
            )

    def _timed_frames(self) -> Iterator[tuple[float, "VideoFrame"]]:
        """Frames from the key frame before the clip, with their times in the clip."""
        zero_s = (self._stream.start_time or 0) * self._tick_s + self._clip.start_s
        if self._clip.start_s:
            self._container.seek(int(zero_s / self._tick_s), stream=self._stream)
        for count, frame in enumerate(self._container.decode(self._stream)):
            time_s = (
                count * self.frame_s if frame.pts is None else frame.pts * self._tick_s - zero_s
            )
            yield time_s, frame

    def _damaged(self) -> InputError:
        return InputError(
            f"{self._path}: damaged, or not MP4, MOV, MKV, WebM or AVI. Restore or convert it."
        )


def _jpeg(frame: "VideoFrame") -> bytes:
    rgb = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
    # A phone stores its video sideways, with a note of how to turn it.
    return jpeg_from_rgb(np.rot90(rgb, round(frame.rotation / 90)))
