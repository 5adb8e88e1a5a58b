"""Putting a record's frames and video beside its page, so that the page's folder stands alone."""

import os
import re
import shutil
from pathlib import Path, PurePath
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import inside
from firstlaw.harness.study.pages_timeline import Step

# Files are not named for their cameras, or `firstlaw ask RUNS` would take each page for one more recording.
CAMERAS = {"fixed": "f", "wrist": "w"}
# A browser runs the scripts in an .svg or an .html that is opened by itself.
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")
_CARRIED = re.compile(r"step-\d+[fw]\.\w+|video-[fw]\.mp4")


class Media(NamedTuple):
    """File names in the page's folder, by camera. We choose them, so none comes from the record."""

    frames: list[dict[str, str]]
    """For each step, the newest frames. One that is missing has an empty name."""
    videos: dict[str, str]
    missing: int


def carry_media(record: Path, steps: list[Step], out: Path) -> Media:
    clear_media(out)
    frames, newest, missing = [], dict.fromkeys(CAMERAS, ""), 0
    for number, step in enumerate(steps):
        if step.seen:
            newest = {camera: _frame(record, getattr(step.seen, camera), out, camera, number) for camera in CAMERAS}
            missing += list(newest.values()).count("")
        frames.append(newest)
    names = {camera: f"video-{letter}.mp4" for camera, letter in CAMERAS.items()}
    videos = {camera: name for camera, name in names.items() if _carry(record, f"{camera}.mp4", out / name)}
    return Media(frames, videos, missing)


def clear_media(out: Path) -> None:
    for name in os.listdir(out):  # noqa: PTH208 (Path objects for every frame are slow)
        if _CARRIED.fullmatch(name):
            (out / name).unlink()


def _frame(record: Path, relative: str, out: Path, camera: str, number: int) -> str:
    suffix = PurePath(relative).suffix.lower()
    name = f"step-{number}{CAMERAS[camera]}{suffix}"
    return name if suffix in PICTURE_SUFFIXES and _carry(record, relative, out / name) else ""


def _carry(record: Path, relative: str, to: Path) -> bool:
    """A hard link takes no room and no time, and is a whole file to whatever copies or zips it."""
    try:
        source = inside(record, relative)
        if not source.is_file() or not source.stat().st_size:
            return False
    except (InputError, OSError, RuntimeError):
        return False
    try:
        os.link(source.resolve() if source.is_symlink() else source, to)
    except OSError:
        # Never over a file that is there: it may be a link to the record's own.
        with source.open("rb") as original, to.open("xb") as copy:
            shutil.copyfileobj(original, copy)
    return True
