"""Folders of images, and pairs of videos, as people save them."""

import os
import re
from collections import defaultdict
from functools import partial
from itertools import zip_longest
from pathlib import Path, PurePath

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.recordings.camera_names import (
    LIKELY_WORDS,
    SURE_WORDS,
    CameraChoice,
    Chosen,
    camera_words,
    frames_of,
    name_parts,
    roles_named,
)
from firstlaw.harness.replay.recordings.pictures import read_picture
from firstlaw.harness.replay.recordings.recording import Observations, Recording
from firstlaw.harness.replay.recordings.video import Clip, read_clips

# HEIC and GIF are listed so that such a frame gets a message instead of being passed over.
IMAGE_SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".tif", ".tiff", ".heic", ".heif", ".gif",
)  # fmt: skip
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")

Numbers = tuple[int, ...]
Series = dict[Numbers, str]
"""One camera's files, by the numbers in their names."""


def loose_recordings(folder: Path, files: list[str], cameras: CameraChoice) -> dict[int, Recording]:
    """The images among `files` as one recording, or else each pair of videos as one."""
    images, videos = _with_suffix(files, IMAGE_SUFFIXES), _with_suffix(files, VIDEO_SUFFIXES)
    if not videos or "wrist" in roles_named(map(cameras.with_roles, images), SURE_WORDS):
        pairs = _pairs(folder, _series(folder, images, cameras), cameras)
        return {0: Recording(str(folder), "images", partial(_read_images, folder, pairs))}
    return dict(enumerate(_video_recordings(folder, _series(folder, videos, cameras), cameras)))


def video_recording(
    folder: Path, files: list[str], name: str, cameras: CameraChoice
) -> Recording | None:
    """The recording that was taken together with the video `name`."""
    every = _series(folder, _with_suffix(files, VIDEO_SUFFIXES), cameras)
    recordings = _video_recordings(folder, every, cameras)
    for in_order in ([series[key] for key in sorted(series)] for series in every):
        if name in in_order and len(in_order) == len(recordings):
            return recordings[in_order.index(name)]
    return None


def camera_files(
    folder: Path, files: list[str], subfolders: list[str], cameras: CameraChoice
) -> list[str]:
    """The images and videos in `folder` that name a camera, or lie in a subfolder that does."""

    def naming_one(names: list[str]) -> list[str]:
        return [name for name in names if camera_words(cameras.with_roles(name))]

    found = naming_one(_media(files))
    for subfolder in naming_one(subfolders):
        inner = _media(next(os.walk(folder / subfolder), ("", [], []))[2])
        if not _name_both(inner, cameras):  # Else it is a whole recording, such as `front_door`.
            found += [f"{subfolder}/{name}" for name in inner]
    # A likely word alone, as in `side_effects.png`, does not make a recording.
    sure = roles_named(map(cameras.with_roles, found), SURE_WORDS)
    return sorted(found) if sure or _name_both(found, cameras) else []


def _read_images(folder: Path, pairs: list[Chosen]) -> Observations:
    for pair in pairs:
        yield frames_of(pair, partial(read_picture, folder))


def _video_recordings(folder: Path, every: list[Series], cameras: CameraChoice) -> list[Recording]:
    """Each goes by the name of its first video."""
    if not cameras.used:
        return [Recording(str(folder / name), "videos") for _, name in sorted(every[0].items())]
    recordings = []
    for pair in _pairs(folder, every, cameras):
        read = partial(read_clips, [Clip(folder, name) if name else None for name in pair])
        recordings.append(Recording(str(folder / next(filter(None, pair))), "videos", read))
    return recordings


def _name_both(names: list[str], cameras: CameraChoice) -> bool:
    return len(roles_named(map(cameras.with_roles, names), SURE_WORDS, LIKELY_WORDS)) > 1


def _media(names: list[str]) -> list[str]:
    visible = [name for name in names if not name.startswith(".")]
    return _with_suffix(visible, IMAGE_SUFFIXES + VIDEO_SUFFIXES)


def _with_suffix(names: list[str], suffixes: tuple[str, ...]) -> list[str]:
    return [name for name in names if name.lower().endswith(suffixes)]


def _pairs(folder: Path, every: list[Series], cameras: CameraChoice) -> list[Chosen]:
    """Each wrist file with its fixed one, in the order of their numbers."""
    by_example = {min(series.values()): series for series in every}
    wrist, fixed = (by_example.get(name or "", {}) for name in cameras.choose(by_example, folder))
    # Cameras that number or time-stamp their own files share no numbers: pair those by order.
    by_order = len(wrist) == len(fixed) and wrist.keys().isdisjoint(fixed)
    if wrist and fixed and wrist.keys() != fixed.keys() and not by_order:
        more, fewer = sorted((wrist, fixed), key=len, reverse=True)
        lone = folder / more[min(more.keys() - fewer.keys())]
        camera = "fixed" if more is wrist else "wrist"
        raise InputError(f"{lone}: has no partner from the {camera} camera. Add or remove one.")
    return list(zip_longest(*([each[key] for key in sorted(each)] for each in (wrist, fixed))))


def _series(folder: Path, files: list[str], cameras: CameraChoice) -> list[Series]:
    """The files, grouped by their names' patterns: `Wrist-7.PNG` is number 7 of `wrist_N`."""
    by_pattern: dict[str, Series] = defaultdict(dict)
    for file, name in _without_strays({file: cameras.with_roles(file) for file in files}).items():
        if name == file and len(roles_named([file], SURE_WORDS)) > 1:
            raise InputError(f"{folder / file}: names both cameras. Rename it, or move it away.")
        words = name_parts(str(PurePath(name).with_suffix("")))
        pattern = "_".join("N" if word.isdecimal() else word for word in words)
        first = by_pattern[f"{pattern} {name == file}"].setdefault(_numbers(name), file)
        if first != file:
            raise InputError(f"{folder}: {first} and {file} are the same frame. Keep one.")
    return list(by_pattern.values())


def _without_strays(names: dict[str, str]) -> dict[str, str]:
    """Beside numbered frames, `top_secret.png` is a stray, while `wrist.png` may be a frame."""
    numbered = any(map(_numbers, names.values()))
    return {
        file: name
        for file, name in names.items()
        if not numbered or _numbers(name) or all(map(camera_words, name_parts(PurePath(name).stem)))
    }


def _numbers(file: str) -> Numbers:
    """Every number in the name, in billionths, so that the time `1.25` sorts before `1.5`."""
    found = re.findall(r"(\d+)(?:\.(\d+))?", PurePath(file).stem)
    return tuple(int(whole + fraction[:9].ljust(9, "0")) for whole, fraction in found)
