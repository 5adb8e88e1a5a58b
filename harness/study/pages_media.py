"""Putting a record's frames and video beside its page, so that the page's folder stands alone."""

import os
import shutil
from pathlib import Path, PurePath
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import inside
from firstlaw.harness.study.pages_timeline import Step

CAMERAS = ("fixed", "wrist")
# A browser runs the scripts in an .svg or an .html that is opened by itself.
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


class Media(NamedTuple):
    """File names in the page's folder, by camera. We choose them, so none comes from the record."""

    frames: list[dict[str, str]]
    """For each step, the newest frames. One that is missing has an empty name."""
    videos: dict[str, str]
    missing: int


def carry_media(record: Path, steps: list[Step], out: Path) -> Media:
    frames, newest, missing = [], dict.fromkeys(CAMERAS, ""), 0
    for number, step in enumerate(steps):
        if step.seen:
            newest = {camera: _frame(record, getattr(step.seen, camera), out, camera, number) for camera in CAMERAS}
            missing += list(newest.values()).count("")
        frames.append(newest)
    videos = {camera: name for camera in CAMERAS if _carry(record, name := f"{camera}.mp4", out / name)}
    return Media(frames, videos, missing)


def _frame(record: Path, relative: str, out: Path, camera: str, number: int) -> str:
    suffix = PurePath(relative).suffix.lower()
    name = f"{camera}-{number}{suffix}"
    return name if suffix in PICTURE_SUFFIXES and _carry(record, relative, out / name) else ""


def _carry(record: Path, relative: str, to: Path) -> bool:
    """A hard link takes no room and no time, and is a whole file to whatever copies or zips it."""
    try:
        source = inside(record, relative)
        if not source.is_file() or not source.stat().st_size:
            return False
    except (InputError, OSError, RuntimeError):
        return False
    # Writing through an earlier link would change the record.
    to.unlink(missing_ok=True)
    try:
        os.link(source.resolve() if source.is_symlink() else source, to)
    except OSError:
        shutil.copyfile(source, to)
    return True
