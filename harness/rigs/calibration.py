"""lerobot's motor set-up and calibration, kept from powering the arm or half calibrating it."""

import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.calibration_file import parse_calibration
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.so101.calibration import Calibration

_RESTORE_ATTEMPTS = 3
_ENDING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def require_lerobot() -> None:
    if find_spec("lerobot") is None:
        raise InputError(
            "Calibrating needs lerobot, which is not installed. On Python 3.12 or later, "
            'run this in the folder of firstlaw: pip install ".[lerobot]"'
        )


def set_up_motors(port: str) -> None:
    """Give each new servo its id and baud rate."""
    with _follower(port) as robot:
        robot.setup_motors()


def calibrate(port: str, path: Path) -> Calibration:
    """What the servos now hold, to be filed as `path`. After a failure they hold what they did."""
    # The robot's own connect() would turn the torque on, with whatever goal the servos have.
    with _follower(port) as robot:
        robot.bus.connect()
        before = robot.bus.read_calibration()
    try:
        with _on_signals(signal.default_int_handler), _follower(port) as robot:
            robot.bus.connect()
            robot.calibrate()
            robot.bus.configure_motors()
            swept = robot.calibration_fpath.read_bytes()
        return Calibration(path, parse_calibration(swept))
    except BaseException as error:
        with _on_signals(signal.SIG_IGN):
            _restore(port, before)
        if isinstance(error, CalibrationError):
            raise CalibrationError(f"Nothing was changed, because {error}") from None
        raise


def _restore(port: str, before: Any) -> None:
    """Each attempt opens the port afresh, since an interrupted read leaves lerobot's unusable."""
    for _ in range(_RESTORE_ATTEMPTS):
        try:
            with _follower(port) as robot:
                robot.bus.connect()
                robot.bus.disable_torque()  # Which also unlocks the stored settings.
                robot.bus.write_calibration(before)
                if robot.bus.read_calibration() == before:
                    return
        except RigFault:
            continue
    raise RigFault(
        "Calibrating stopped, and the servos' old calibration could not be put back. "
        "Check the cables and the power supply, and run this again before any trial."
    )


@contextmanager
def _on_signals(handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in _ENDING}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _follower(port: str) -> Iterator[Any]:
    from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

    # An empty folder, or lerobot would offer to write an older file to the servos.
    with tempfile.TemporaryDirectory() as folder:
        config = SO101FollowerConfig(port=port, id="arm", calibration_dir=Path(folder))
        robot = SO101Follower(config)
        try:
            try:
                yield robot
            finally:
                if robot.bus.is_connected:
                    robot.bus.disconnect(disable_torque=False)
        except EOFError:
            raise KeyboardInterrupt from None
        except Exception as error:  # lerobot raises many kinds, termios.error among them.
            raise RigFault(
                f"lerobot stopped: {' '.join(str(error).split()).rstrip('.')}. "
                "Check the cables, move every joint to both ends, and run this again."
            ) from None
