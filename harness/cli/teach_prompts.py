"""Asking the person at the limp arm to do something, until it is done well."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import attended, warn
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.joints import Pose
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.driver import open_arm

T = TypeVar("T")


@contextmanager
def limp_arm(port: str, calibration: Calibration) -> Iterator[Callable[[], Pose]]:
    """Gives a function that reads the arm's pose. Nothing is written to the servos."""
    if not attended():
        raise InputError("Teaching needs someone at the arm. Run it at a terminal.")
    with open_arm(port, calibration) as arm:

        def read_pose() -> Pose:
            reading = arm.read()
            if reading.goal is not None:
                raise RigFault("The arm is under torque. Run `firstlaw rig rest` first.")
            return reading.pose

        read_pose()
        warn("The arm stays limp. Close the gripper, and touch with the tip of the fixed jaw.")
        try:
            yield read_pose
        except KeyboardInterrupt:
            warn("\nNothing was saved.")
            raise


def retried(step: Callable[[], T]) -> T:
    """Repeat a step, saying what was wrong, until it succeeds."""
    while True:
        try:
            return step()
        except (InputError, CalibrationError) as error:
            warn(str(error), "yellow")
