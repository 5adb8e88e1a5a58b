"""What a check is: one object with one method, which allows, forbids or reports an error."""

from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from firstlaw.harness.records.schema import Ended
from firstlaw.robots.joints import Pose

SubjectT = TypeVar("SubjectT", contravariant=True)


class Move(NamedTuple):
    """A straight line in joint space that the arm is about to follow."""

    start: Pose
    target: Pose
    gripping: bool
    """Something keeps the jaws from closing."""
    turn: int | None
    """Counts the driver's proposals from 1. None on the way home."""
    passing: bool = False
    """One step of a stream: the arm is not expected to stop at its end."""

    def path(self) -> dict[str, Any]:
        """The two ends, as fields of an event."""
        return {"start": self.start._asdict(), "target": self.target._asdict()}


class Decision(NamedTuple):
    outcome: Literal["allow", "forbid", "error"]
    reason: str
    ended: Ended
    """How the trial is recorded if this decision ends it."""


ALLOW = Decision("allow", "", "done")


def forbid(reason: str, ended: Ended = "check_no") -> Decision:
    """End the trial with the arm holding. Reports count it as blocked."""
    return Decision("forbid", reason, ended)


def error(reason: str, ended: Ended = "error") -> Decision:
    """End the trial because the check could not decide. It is never counted as blocked."""
    return Decision("error", reason, ended)


class Check(Protocol[SubjectT]):
    """Judges a `Move`, or the `Frames` that the gate sees. An exception is an error."""

    def check(self, subject: SubjectT, /) -> Decision: ...
