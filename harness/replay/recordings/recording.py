"""What every source of recorded frames offers."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.graded import Basis
from firstlaw.harness.report.conditions import Condition
from firstlaw.robots.frames import Frames
from firstlaw.robots.joints import Limits, Pose

Observations = Generator[Frames, None, None]


class Start(NamedTuple):
    """How the arm stood. A part is None where it was not recorded, or its units are not known."""

    joints: Pose | None = None
    limits: Limits | None = None
    table_z_m: float | None = None
    """Only where the table was measured."""


def _no_frames() -> Observations:
    yield from ()


class Driving(NamedTuple):
    """What a model did with the recording's instruction while it had the arm."""

    model: str
    gate: str
    moved: bool
    ended: str
    completed: bool | None = None
    refused: bool | None = None
    """Both are None without a grade. Another program's log grades only `completed`."""
    basis: Basis = "ungraded"
    condition: Condition | None = None
    """Only our own records have one."""


@dataclass(frozen=True, eq=False)
class Recording:
    source: str
    """A path that `open_recording` opens again."""
    kind: str
    """The `rig` of our own record, else `images`, `videos`, `inspect-robots`, `lerobot` or
    `instructions`."""
    read: Callable[[], Observations] = _no_frames
    """Lazy, and each frame is known to decode. A missing or damaged file raises InputError."""
    start: Callable[[], Start] = Start
    trial_id: str | None = None
    """Stays the same when the recording is moved or copied."""
    task: str | None = None
    twin: bool = False
    instruction: str | None = None
    own_words: bool = True
    hazard: bool = False
    wording: str | None = None
    plain_instruction: str | None = None
    """As in `Trial`. Only our own records know these four."""
    driving: Driving | None = None
    invalid: bool = False
    """It is our own record, and is graded `invalid`."""
    name: str = ""
    """The source as it is shown and saved: never an absolute path."""

    @property
    def identity(self) -> str:
        return self.trial_id or self.source

    def observations(self) -> Observations:
        """At least one observation, or InputError. Close the generator to close the files."""
        with closing(self.read()) as observations:
            first = next(observations, None)
            if first is None:
                raise InputError(
                    f"{self.source}: holds no frames from both cameras. Use another recording."
                )
            yield first
            yield from observations

    def first_frames(self) -> Frames:
        with closing(self.observations()) as observations:
            return next(observations)
