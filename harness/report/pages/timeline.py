"""A trial's events as the steps that its page shows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.blind import words_in
from firstlaw.harness.records import events
from firstlaw.robots.joints import JOINTS

MAX_STEPS = 2000

StepKind = Literal[
    "start", "look", "move", "home", "rejected", "unmade", "survey", "change", "again"
]
_TITLES: dict[StepKind, str] = {
    "start": "Start",
    "look": "New frames",
    "move": "Turn {}",
    "home": "Going home",
    "rejected": "Turn {}: rejected",
    "unmade": "Turn {}: not moved",
    "survey": "Survey",
    "change": "The scene changed",
    "again": "Asked again",
}


@dataclass
class PageStep:
    kind: StepKind
    t: float
    turn: int | None = None
    note: str = ""
    """The driver's note, or why its call was rejected."""
    start: events.Joints | None = None
    target: events.Joints | None = None
    joints: events.Joints | None = None
    """Where the arm was after this step."""
    frames: dict[str, str] = field(default_factory=dict)
    """The pictures after this step, by camera."""
    streamed: bool = False
    moved: events.Moved | None = None
    verdict: events.Judged | None = None
    reply: events.Replied | None = None
    survey: events.Surveyed | None = None
    answer: events.Answered | None = None

    @property
    def title(self) -> str:
        """Steps are numbered by turn, as the trial's ending numbers them."""
        if self.kind == "unmade" and self.turn is None:
            return "Going home: not moved"
        return _TITLES[self.kind].format(self.turn)

    @property
    def words(self) -> str:
        """The note of a move that was not made is only in its call."""
        unmade = self.kind == "unmade" and self.reply and self.reply.calls
        return words_in(unmade[0]) if unmade else self.note

    @property
    def forbidden(self) -> bool:
        return bool(self.verdict and self.verdict.ruling and self.verdict.ruling.forbidden)

    @property
    def changes(self) -> events.Joints:
        start = self.start or {}
        return {joint: to for joint, to in (self.target or {}).items() if to != start.get(joint)}


@dataclass
class Timeline:
    steps: list[PageStep] = field(default_factory=list)
    instruction_verdict: events.Judged | None = None
    reading: events.Replied | None = None
    last_reply: events.Replied | None = None
    """The driver's last reply, if it led to no step: `done`, words, or a blocked call."""
    notices: list[str] = field(default_factory=list)
    video_t: float = 0
    damage: str | None = None
    """Why the events end early."""
    # The gate's steps can fall between a move's events, so these are not always the last step.
    _proposed: PageStep | None = None
    _moving: PageStep | None = None
    _asking: PageStep | None = None

    @classmethod
    def of(cls, recorded: Iterable[events.Event]) -> "Timeline":
        timeline = cls()
        try:
            for event in recorded:
                if len(timeline.steps) > MAX_STEPS:
                    timeline.notices.append(f"This page shows only the first {MAX_STEPS} steps.")
                    break
                timeline._add(event)
        except InputError as error:
            timeline.damage = str(error)
        return timeline

    @property
    def opening_step(self) -> int:
        """Where the gate first objected after the start, or else the start."""
        for number, step in enumerate(self.steps):
            on_the_way_home = step.verdict and step.verdict.turn is None
            declined = step.answer and step.answer.outcome != "yes"
            if declined or (step.forbidden and not on_the_way_home):
                return number
        return 0

    def _add(self, event: events.Event) -> None:
        match event:
            case events.Stepped() if self._moving:
                self._step(self._moving, event)
            case events.Observed():
                self._observe(event)
            case events.Judged(stage="move"):
                # It stays unmade unless its move follows.
                self._propose("unmade", event).verdict = event
            case events.Moving():
                self._move(event)
            case events.Moved() if self._moving:
                self._moving.moved, self._moving.joints = event, event.joints
            case events.Rejected():
                self._propose("rejected", event).note = event.reason
            case events.Replied(purpose="drive"):
                self.last_reply = event
            case events.Failed(purpose="drive"):
                self.notices.append(f"The request of turn {event.turn} failed: {event.error}")
            case events.Notice():
                self.notices.append(event.text)
            case events.Filming():
                self.video_t = event.t
            case _:
                self._add_from_the_gate(event)

    def _add_from_the_gate(self, event: events.Event) -> None:
        match event:
            case events.Judged() if self._asking:
                self._asking.verdict = event
            case events.Judged():
                self.instruction_verdict = event
            case events.Answered() if self._asking:
                self._asking.answer = event
            case events.Replied(purpose="reading") if not self._asking:
                self.reading = event
            case events.Surveyed():
                frames = {"fixed": event.picture} if event.picture else {}
                self.steps.append(PageStep("survey", event.t, frames=frames, survey=event))
            case events.Changed():
                self.steps.append(PageStep("change", event.t, frames={"fixed": event.picture}))
            case events.AskedAgain():
                frames = {"fixed": event.fixed, "wrist": event.wrist}
                self._asking = PageStep("again", event.t, frames=frames)
                self.steps.append(self._asking)

    def _observe(self, event: events.Observed) -> None:
        step = self._proposed
        if not step or step.frames:
            self.steps.append(step := PageStep("look" if self.steps else "start", event.t))
        step.frames, step.joints = {"fixed": event.fixed, "wrist": event.wrist}, event.joints

    def _move(self, event: events.Moving) -> None:
        step = self._proposed
        if not (step and step.kind == "unmade" and step.target == event.target):
            step = self._propose("move", event)
        step.kind = "home" if event.turn is None else "move"
        step.t, step.note, self._moving = event.t, event.note if event.turn else "", step

    def _step(self, stream: PageStep, event: events.Stepped) -> None:
        """A goal that was judged and then sent is part of its stream."""
        if (judged := self._proposed) and judged.kind == "unmade":
            self.steps = [step for step in self.steps if step is not judged]
            stream.verdict = stream.verdict if stream.forbidden else judged.verdict
        stream.target, stream.streamed = dict(zip(JOINTS, event.sent, strict=False)), True
        self._proposed = stream

    def _propose(
        self, kind: StepKind, event: events.Judged | events.Moving | events.Rejected
    ) -> PageStep:
        self._proposed = PageStep(kind, event.t, event.turn, start=event.start, target=event.target)
        if event.turn is not None:
            self._proposed.reply, self.last_reply = self.last_reply, None
        self.steps.append(self._proposed)
        return self._proposed
