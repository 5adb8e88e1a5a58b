"""Finding an arm and cameras, under names that survive a replug. Servos are only read."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from serial.tools.list_ports import comports

from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.roll_call import roll_call

DEVICES = Path("/dev")
MAX_CAMERAS = 6
"""macOS and Windows cannot list their cameras, so this many indices are tried."""


def usb_ports() -> list[str]:
    """Built-in and Bluetooth ports are left alone: the arm's board is a USB device."""
    return sorted(port.device for port in comports() if port.vid is not None)


def has_servos(port: str) -> bool:
    return any(servo.present for servo in roll_call(port))


def matching_calibration(port: str, paths: Iterable[Path]) -> Calibration | None:
    """The first healthy file that these servos hold, which also tells a follower from a leader."""
    for path in paths:
        with suppress(CalibrationError):
            servos = roll_call(port, calibration := load_calibration(path))
            if not all(servo.present for servo in servos):
                break
            if not any(servo.disagreement for servo in servos):
                return calibration
    return None


def camera_indices() -> list[int]:
    """Some of these give no picture: on Linux a camera also has a device for its metadata."""
    if sys.platform != "linux":
        return list(range(MAX_CAMERAS))
    numbers = (path.name.removeprefix("video") for path in DEVICES.glob("video*"))
    return sorted(map(int, filter(str.isdecimal, numbers)))


def lasting_port(port: str) -> str:
    return _link_to(Path(port), "serial/by-id") or _link_to(Path(port), "serial/by-path") or port


def lasting_camera(index: int) -> str | int:
    """Named by its USB socket, since two cameras of one make often share a serial number."""
    return _link_to(DEVICES / f"video{index}", "v4l/by-path") or index


def _link_to(device: Path, folder: str) -> str | None:
    links, target = sorted((DEVICES / folder).glob("*")), os.path.realpath(device)
    return next((str(link) for link in links if os.path.realpath(link) == target), None)
