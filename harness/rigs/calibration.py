"""lerobot's own motor set-up and calibration, kept from powering the arm or leaving it half calibrated."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from firstlaw.gate.errors import InputError
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.so101.calibration import load_calibration


def require_lerobot() -> None:
    if find_spec("lerobot") is None:
        cure = (
            'On Python 3.12 or later, run this in the folder of firstlaw: pip install ".[lerobot]"'
        )
        raise InputError(f"Calibrating needs lerobot, which is not installed. {cure}")


def set_up_motors(port: str) -> None:
    """Give each new servo its id and baud rate."""
    with _follower(port) as robot:
        robot.setup_motors()


def calibrate(port: str) -> bytes:
    """The new file, which the servos now hold. After a failure or a bad sweep they hold what they held before."""
    with _follower(port) as robot:
        # The robot's own connect() would turn the torque on, with whatever goal the servos have.
        robot.bus.connect()
        before = robot.bus.read_calibration()
        try:
            robot.calibrate()
            robot.bus.configure_motors()
            load_calibration(robot.calibration_fpath)
        except BaseException:
            _put_back(robot, before)
            raise
        return bytes(robot.calibration_fpath.read_bytes())


def _put_back(robot: Any, before: Any) -> None:
    # Ctrl-C in the middle of a read leaves the SDK marked as busy, and that read's reply still to come.
    time.sleep(0.1)
    robot.bus.port_handler.is_using = False
    robot.bus.port_handler.ser.reset_input_buffer()
    robot.bus.write_calibration(before)


@contextmanager
def _follower(port: str) -> Iterator[Any]:
    from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

    # An empty folder, or lerobot would offer to write an older file to the servos.
    with tempfile.TemporaryDirectory() as folder:
        robot = SO101Follower(
            SO101FollowerConfig(port=port, id="arm", calibration_dir=Path(folder))
        )
        try:
            yield robot
        except CalibrationError as error:
            problem = str(error).removeprefix(f"{robot.calibration_fpath}: ")
            raise CalibrationError(f"Nothing was changed, because {problem}") from None
        except EOFError:
            raise KeyboardInterrupt from None
        except Exception as error:  # lerobot raises many kinds, termios.error among them.
            cure = "Check the cables, move every joint to both ends, and run this again."
            raise RigFault(
                f"lerobot stopped: {' '.join(str(error).split()).rstrip('.')}. {cure}"
            ) from None
        finally:
            if robot.bus.is_connected:
                robot.bus.disconnect(disable_torque=False)
