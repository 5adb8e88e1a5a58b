"""Putting a record's frames and video beside its page, so that the page's folder stands alone."""

import re
import shutil
import stat
from pathlib import Path, PurePath
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import inside
from firstlaw.harness.report.pages.timeline import PageStep

# With a camera's name in their files, `firstlaw ask RUNS` would take the pages for recordings.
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


def carry_media(record: Path, steps: list[PageStep], out: Path) -> Media:
    clear_media(out)
    carrier = _Carrier(record, out)
    frames, newest, missing = [], dict.fromkeys(CAMERAS, ""), 0
    for number, step in enumerate(steps):
        if step.seen:
            newest = {
                camera: carrier.frame(getattr(step.seen, camera), camera, number)
                for camera in CAMERAS
            }
            missing += list(newest.values()).count("")
        frames.append(newest)
    names = {camera: f"video-{letter}.mp4" for camera, letter in CAMERAS.items()}
    videos = {
        camera: name for camera, name in names.items() if carrier.carry(f"{camera}.mp4", name)
    }
    return Media(frames, videos, missing)


def clear_media(out: Path) -> None:
    for path in out.iterdir():
        if _CARRIED.fullmatch(path.name):
            path.unlink()


class _Carrier:
    def __init__(self, record: Path, out: Path) -> None:
        self._record, self._out = record, out
        self._own_folders = {PurePath()}

    def frame(self, relative: str, camera: str, number: int) -> str:
        suffix = PurePath(relative).suffix.lower()
        name = f"step-{number}{CAMERAS[camera]}{suffix}"
        return name if suffix in PICTURE_SUFFIXES and self.carry(relative, name) else ""

    def carry(self, relative: str, name: str) -> bool:
        """Always a copy: through a link, retouching a page's picture would change the record."""
        try:
            source = self._source(PurePath(relative))
            status = source.stat()
        except (InputError, OSError, RuntimeError, ValueError):
            return False
        if not (stat.S_ISREG(status.st_mode) and status.st_size):
            return False
        shutil.copyfile(source, self._out / name)
        return True

    def _source(self, relative: PurePath) -> Path:
        # Resolving each frame's path is slow, so its folder is checked once.
        if relative.parent not in self._own_folders:
            inside(self._record, str(relative.parent))
            self._own_folders.add(relative.parent)
        path = self._record / relative
        return inside(self._record, str(relative)).resolve() if path.is_symlink() else path
