"""Copying a record's frames and video beside its page, so that the page's folder stands alone.

They are never linked: retouching a picture before sending it would then change the record.
"""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.pictures import sendable
from firstlaw.harness.records.stored import inside
from firstlaw.harness.report.pages.timeline import PageStep

# With a camera's name in their files, `firstlaw ask RUNS` would take the pages for recordings.
CAMERAS = {"fixed": "f", "wrist": "w"}
# A browser runs the scripts in an .svg or an .html that is opened by itself.
PICTURE_SUFFIXES = ("jpg", "jpeg", "png")
_COPIED = re.compile(r"step-\d+[fw]\.\w+|video-[fw]\.mp4")


class Media(NamedTuple):
    """File names in the page's folder, by camera. None of the names comes from the record."""

    frames: list[dict[str, str]]
    """For each step, the newest frames. One that is missing has an empty name."""
    videos: dict[str, str]
    missing: int


def copy_media(record: Path, steps: list[PageStep], out: Path, *, replayed: bool) -> Media:
    """A `replayed` record may hold a photo with its GPS position, which is not passed on."""
    clear_media(out)
    files = _Files(record)
    frames, newest, missing = [], dict.fromkeys(CAMERAS, ""), 0
    for number, step in enumerate(steps):
        copied = {
            camera: _copy_frame(files.find(path), out, f"step-{number}{CAMERAS[camera]}", replayed)
            for camera, path in step.frames.items()
        }
        missing += list(copied.values()).count("")
        newest = newest | copied
        frames.append(newest)
    videos = {}
    for camera, letter in CAMERAS.items():
        if source := files.find(f"{camera}.mp4"):
            videos[camera] = f"video-{letter}.mp4"
            shutil.copyfile(source, out / videos[camera])
    return Media(frames, videos, missing)


def clear_media(out: Path) -> None:
    for path in out.iterdir():
        if _COPIED.fullmatch(path.name):
            path.unlink()


class _Files:
    """A record's own files. Each folder is checked and listed once, as a path is slow to check."""

    def __init__(self, record: Path) -> None:
        self._record = record
        self._folders: dict[str, dict[str, os.DirEntry[str]]] = {}

    def find(self, relative: str) -> str | None:
        """None unless it is a file inside the record that is not empty."""
        folder, _, name = relative.rpartition("/")
        with suppress(InputError, OSError, KeyError):
            if folder not in self._folders:
                with os.scandir(inside(self._record, folder) if folder else self._record) as found:
                    self._folders[folder] = {entry.name: entry for entry in found}
            entry = self._folders[folder][name]
            if entry.is_symlink():
                inside(self._record, relative)
            if entry.is_file() and entry.stat().st_size:
                return entry.path
        return None


def _copy_frame(source: str | None, out: Path, stem: str, replayed: bool) -> str:
    suffix = (source or "").rpartition(".")[2].lower()
    if not source or suffix not in PICTURE_SUFFIXES:
        return ""
    # A study has many thousands of frames, and building a Path takes as long as copying one.
    try:
        with open(source, "rb", buffering=0) as original:  # noqa: PTH123
            picture = sendable(original.read()) if replayed else original.read()
    except (OSError, InputError):
        return ""
    with open(f"{out}/{stem}.{suffix}", "xb") as copy:  # noqa: PTH123
        copy.write(picture)
    return f"{stem}.{suffix}"
