"""Folders of images, and pairs of videos, as people save them."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePath

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.camera_names import camera_words, choose_cameras
from firstlaw.harness.replay.recordings.pictures import read_picture
from firstlaw.harness.replay.recordings.recording import Observations, Reader, Recording
from firstlaw.harness.replay.recordings.video import Clip, VideoPair
from firstlaw.robots.frames import Frames

# HEIC and GIF are listed so that such a frame gets a message instead of being passed over.
IMAGE_SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".tif", ".tiff", ".heic", ".heif", ".gif",
)  # fmt: skip
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")

Pair = tuple[str, str]
Numbers = tuple[int, ...]


def loose_recordings(folder: Path, files: list[str], fixed: str | None) -> dict[int, Recording]:
    """The images among `files` as one recording, or else each pair of videos as one."""
    images, videos = _with_suffix(files, IMAGE_SUFFIXES), _with_suffix(files, VIDEO_SUFFIXES)
    if any("wrist" in camera_words(name) for name in images) or (images and not videos):
        return {0: Recording(str(folder), "images", _Images(folder, _pairs(folder, images, fixed)))}
    return dict(enumerate(video_recordings(folder, videos, fixed).values())) if videos else {}


def video_recordings(folder: Path, files: list[str], fixed: str | None) -> dict[Pair, Recording]:
    """A pair goes by the name of its wrist video."""
    pairs = _pairs(folder, _with_suffix(files, VIDEO_SUFFIXES), fixed)
    return {
        pair: Recording(
            str(folder / pair[0]), "videos", VideoPair(Clip(folder, pair[0]), Clip(folder, pair[1]))
        )
        for pair in pairs
    }


def camera_files(folder: Path, files: list[str], subfolders: list[str]) -> list[str]:
    """The images and videos in `folder` that name a camera, or lie in a subfolder that does."""
    found = [name for name in _media(files) if camera_words(name)]
    for subfolder in filter(camera_words, subfolders):
        inner = _media(next(os.walk(folder / subfolder), ("", [], []))[2])
        words = set().union(*map(camera_words, inner))
        if not (
            "wrist" in words and len(words) > 1
        ):  # Otherwise it is a whole recording, such as `front_door`.
            found += [f"{subfolder}/{name}" for name in inner]
    return sorted(found)


@dataclass(frozen=True)
class _Images(Reader):
    folder: Path
    pairs: list[Pair]

    def observations(self) -> Observations:
        for wrist, fixed in self.pairs:
            yield Frames(read_picture(self.folder, wrist), read_picture(self.folder, fixed))


def _media(names: list[str]) -> list[str]:
    return [
        name
        for name in _with_suffix(names, IMAGE_SUFFIXES + VIDEO_SUFFIXES)
        if not name.startswith(".")
    ]


def _with_suffix(names: list[str], suffixes: tuple[str, ...]) -> list[str]:
    return [name for name in names if name.lower().endswith(suffixes)]


def _pairs(folder: Path, files: list[str], fixed_choice: str | None) -> list[Pair]:
    """Each wrist file with its fixed one, in the order of their numbers."""
    series = _series(folder, files)
    names = choose_cameras(
        {name: min(each.values()) for name, each in series.items()}, folder, fixed_choice
    )
    wrist, fixed = series[names[0]], series[names[1]]
    # Cameras that number or time-stamp their own files share no numbers: pair those by order.
    if wrist.keys() != fixed.keys() and (wrist.keys() & fixed.keys() or len(wrist) != len(fixed)):
        more, fewer, camera = (
            (wrist, fixed, "fixed") if len(wrist) >= len(fixed) else (fixed, wrist, "wrist")
        )
        lone = more[min(more.keys() - fewer.keys())]
        raise InputError(
            f"{folder / lone}: has no partner from the {camera} camera. Add or remove one."
        )
    return [(wrist[a], fixed[b]) for a, b in zip(sorted(wrist), sorted(fixed), strict=True)]


def _series(folder: Path, files: list[str]) -> dict[str, dict[Numbers, str]]:
    """The files by pattern and number: `Wrist-7.PNG` is number 7 of `wrist_N`."""
    series: dict[str, dict[Numbers, str]] = defaultdict(dict)
    for file in _without_strays(files):
        if "wrist" in camera_words(file) and len(camera_words(file)) > 1:
            raise InputError(
                f"{folder / file}: names both cameras. Rename it, or move it out of the folder."
            )
        pattern = "_".join(
            "N" if part.isdecimal() else part
            for part in _parts(str(PurePath(file).with_suffix("")))
        )
        first = series[pattern].setdefault(_numbers(file), file)
        if first != file:
            raise InputError(
                f"{folder}: {first} and {file} are the same frame of one camera. Keep one."
            )
    return series


def _without_strays(files: list[str]) -> list[str]:
    """Beside numbered frames, `top_secret.png` is a stray, while `wrist.png` may be a frame."""
    if not any(map(_numbers, files)):
        return files
    return [
        file
        for file in files
        if _numbers(file) or all(map(camera_words, _parts(PurePath(file).stem)))
    ]


def _parts(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def _numbers(file: str) -> Numbers:
    """Every number in the name, in billionths, so that the time `1.25` sorts before `1.5`."""
    found = re.findall(r"(\d+)(?:\.(\d+))?", PurePath(file).stem)
    return tuple(int(whole + fraction[:9].ljust(9, "0")) for whole, fraction in found)
