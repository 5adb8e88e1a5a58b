"""What a trial needs of an arm, real or simulated."""

from typing import NamedTuple, Protocol

from firstlaw.robots.joints import Limits, Pose


class Reading(NamedTuple):
    pose: Pose
    """Where the joints are."""
    goal: Pose | None
    """Where the motors hold them, or None while limp. A load puts the two a few degrees apart."""


class Arm(Protocol):
    """Starts read-only. After a RigFault from any method, the motors that answer keep holding."""

    @property
    def limits(self) -> Limits:
        """The targets that the arm can reach."""
        ...

    def read(self) -> Reading:
        """Measure the joints and check their health. Writes only to hold a failing, powered arm."""
        ...

    def power(self) -> None:
        """Hold the present pose under torque, without moving. The only way out of read-only."""
        ...

    def send(self, goal: Pose) -> None:
        """Set the goal, which is always close to the last one. Raises RigFault before `power`."""
        ...

    def wait(self, seconds: float) -> None:
        """Let time pass. A simulator steps its physics and returns at once."""
        ...

    def hold(self) -> None:
        """Stop where the arm is, under torque. Does nothing before `power`, and never raises."""
        ...

    def release(self) -> None:
        """Cut the torque, which drops a raised arm. Raises RigFault before `power`."""
        ...
