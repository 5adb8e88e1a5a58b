"""What every source of recorded frames offers."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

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


class Reader(Protocol):
    """Reads lazily and never writes. A missing or damaged file raises InputError, naming it."""

    def observations(self) -> Observations:
        """The observations in order, each known to decode."""
        ...

    def start(self) -> Start:
        return Start()


class _NoFrames(Reader):
    def observations(self) -> Observations:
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
    reader: Reader = field(default_factory=_NoFrames)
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
        with closing(self.reader.observations()) as observations:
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
