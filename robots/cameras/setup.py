"""Which camera to open, and how its pictures are to be sized and turned."""

import os
from pathlib import Path
from typing import NamedTuple

MAX_LONG_SIDE, MAX_SHORT_SIDE = 1920, 1080
DEFAULT_SIZE = (640, 480)


class CameraSetup(NamedTuple):
    name: str
    source: int | Path
    """An index, a device, or an image or video file."""
    size: tuple[int, int] | None = None
    """Width and height, before turning."""
    rotate_deg: int = 0
    """Clockwise: 0, 90, 180 or 270."""

    @property
    def live(self) -> bool:
        """A device, plugged in or not, rather than a file."""
        if isinstance(self.source, int):
            return True
        in_dev = str(self.source).startswith("/dev/") or self.device.startswith("/dev/")
        return in_dev and not self.source.is_file()

    @property
    def device(self) -> str:
        """The same text for an index and for every link to its device."""
        if isinstance(self.source, int):
            return f"/dev/video{self.source}"
        return os.path.realpath(self.source)

    def __str__(self) -> str:
        return f"The {self.name} camera ({self.source})"
