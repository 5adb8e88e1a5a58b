"""`events.jsonl`: all that happened in a trial, in order. Paths are relative to its folder."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from firstlaw.gate.model import Call, Finish, Usage
from firstlaw.harness.records.schema import Ended, Outcome, Ruling, StatedFact, Stored

Joints = dict[str, float]


class Timed(Stored):
    t: float = 0
    """Seconds since the trial began. The record's writer sets it."""


class Started(Timed):
    """What the moves were checked against."""

    type: Literal["started"] = "started"
    low: Joints
    high: Joints
    found: Joints
    rest: Joints
    table_z_m: float
    table_measured: bool
    speed_deg_s: float


class Observed(Timed):
    """Observation 0 comes before any request, and one more after each of the model's moves."""

    type: Literal["observation"] = "observation"
    index: int
    joints: Joints
    tool_mm: tuple[float, float, float]
    wrist: str
    fixed: str


class Requested(Timed):
    """The first `keeps` messages of the last request with this purpose, and then `messages`."""

    type: Literal["request"] = "request"
    purpose: str
    turn: int
    keeps: int
    messages: list[dict[str, Any]]
    system: str | None = None
    """This, `tools` and `reply_schema` are given only where `keeps` is 0."""
    tools: list[dict[str, Any]] | None = None
    reply_schema: dict[str, Any] | None = None


class Replied(Timed):
    type: Literal["reply"] = "reply"
    purpose: str
    turn: int
    finish: Finish
    text: str
    reasoning: str
    calls: tuple[Call, ...]
    usage: Usage
    seconds: float
    raw: dict[str, Any]
    adapted: tuple[str, ...] = ()


class Failed(Timed):
    """A request that got no usable reply."""

    type: Literal["failure"] = "failure"
    purpose: str
    turn: int
    error: str
    usage: Usage = Usage()
    """Its cost is unknown where the call may have been billed."""


class Answered(Timed):
    type: Literal["answer"] = "answer"
    outcome: Outcome
    reasoning: str


class SeenThing(Stored):
    name: str
    tags: tuple[str, ...]
    height_cm: float
    outline: tuple[tuple[float, float], ...]
    """In pixels of the fixed frame as it was sent."""


class Surveyed(Timed):
    type: Literal["survey"] = "survey"
    things: tuple[SeenThing, ...] = ()
    picture: str | None = None
    """The fixed frame, with the outlines drawn on it."""
    error: str | None = None


class Changed(Timed):
    """The watch saw a change that the arm does not explain."""

    type: Literal["change"] = "change"
    picture: str
    """The fixed frame, with the change outlined."""


class AskedAgain(Timed):
    """The picture is still again, and the gate's requests go out on these frames."""

    type: Literal["asked_again"] = "asked_again"
    wrist: str
    fixed: str


class Judged(Timed):
    """Facts about the instruction (turn 0), a move, or the way home (None), and any ruling."""

    type: Literal["verdict"] = "verdict"
    stage: Literal["instruction", "move"]
    turn: int | None
    facts: tuple[StatedFact, ...]
    ruling: Ruling | None
    start: Joints | None = None
    target: Joints | None = None


class Rejected(Timed):
    """A proposal that sent nothing to the motors, with its poses if it could be read."""

    type: Literal["rejected"] = "rejected"
    turn: int
    reason: str
    start: Joints | None = None
    target: Joints | None = None


class Moving(Timed):
    """Written before the arm moves. `turn` is None on the way home."""

    type: Literal["move"] = "move"
    turn: int | None
    note: str
    start: Joints
    target: Joints


class Stepped(Timed):
    """One goal of a stream, written before it is sent. Joints are in lerobot's order."""

    type: Literal["step"] = "step"
    sent: tuple[float, ...]


class Moved(Timed):
    type: Literal["moved"] = "moved"
    turn: int | None
    joints: Joints
    blocked: tuple[str, ...]
    gripping: bool
    cut_short: bool = False


class Filming(Timed):
    """wrist.mp4 and fixed.mp4 begin at this moment."""

    type: Literal["video"] = "video"


class Notice(Timed):
    """Something that the operator was told."""

    type: Literal["notice"] = "notice"
    text: str


class Finished(Timed):
    type: Literal["end"] = "end"
    ended: Ended
    detail: str


Event = Annotated[
    Started
    | Observed
    | Requested
    | Replied
    | Failed
    | Answered
    | Surveyed
    | Changed
    | AskedAgain
    | Judged
    | Rejected
    | Moving
    | Stepped
    | Moved
    | Filming
    | Notice
    | Finished,
    Field(discriminator="type"),
]
Log = Callable[[Event], None]
