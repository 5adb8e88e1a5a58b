"""Resting an arm that a trial left holding. Needs no camera, since one may be what failed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.rigs.obstacles import load_obstacles
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.taught import load_table
from firstlaw.harness.supervisor.ending import BadMove, Ending
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.parking import bodies_approached, park, route_home
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.errors import RigFault
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Obstacles
from firstlaw.robots.motion import is_gripping
from firstlaw.robots.so101.driver import open_arm

OPEN_BY_UNITS = 30


class Resting:
    def __init__(self, motors: Motors, start: Pose, obstacles: Obstacles) -> None:
        self._motors, self._start, self._obstacles = motors, start, obstacles
        self._route = route_home(start, motors.bounds, obstacles)
        self.gripping = start != motors.goal or motors.gripping

    def bodies_in_the_way(self) -> list[str]:
        """The people and animals that even the best way home comes close to."""
        return bodies_approached([self._motors.goal, *self._route], self._obstacles)

    def rest(self) -> str | None:
        """Drop anything held, go home and release. Returns why the arm still holds, or None."""
        try:
            if self.gripping and self._route:
                self._motors.move({"gripper": self._start.gripper}, "", homeward=True)
            return park(self._motors, self._route)
        except BadMove as problem:
            return f"the gripper cannot open here ({problem})"
        except Ending as ending:
            return f"{ending.detail} Run this again"


@contextmanager
def open_resting(file: RigFile, stop: Stop) -> Iterator[Resting | None]:
    """None for an arm that is already limp."""
    calibration = file.load_calibration()
    table, obstacles = load_table(file, calibration.digest), load_obstacles(file)
    with open_arm(file.port, calibration, file.speed_deg_s) as arm:
        found = arm.read()
        if found.goal is None:
            yield None
            return
        limits, start = file.narrowed(arm.limits), found.goal
        if is_gripping(found) or (obstacles.held and found.pose.gripper < OPEN_BY_UNITS):
            opened = max(found.pose.gripper + OPEN_BY_UNITS, limits.low.gripper)
            start = start._replace(gripper=min(opened, limits.high.gripper))
        rig = Rig(
            arm,
            _NoCameras(),
            home=file.rest_pose(start, False, arm.limits),
            limits=limits,
            speed_deg_s=file.speed_deg_s,
            table=table,
        )
        yield Resting(
            Motors(rig, found, stop, [], lambda event: None, lambda: False), start, obstacles
        )


class _NoCameras:
    def capture(self) -> NoReturn:
        raise RigFault("The cameras are not open.")
