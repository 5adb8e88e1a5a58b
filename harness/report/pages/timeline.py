"""A trial's events as the steps that its page shows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.blind import words_in
from firstlaw.harness.records import events

MAX_STEPS = 2000

Kind = Literal["start", "move", "home", "rejected", "unmade"]
_TITLES: dict[Kind, str] = {
    "start": "Start",
    "move": "Turn {}",
    "home": "Going home",
    "rejected": "Turn {}: rejected",
    "unmade": "Turn {}: not moved",
}


@dataclass
class PageStep:
    kind: Kind
    t: float
    turn: int | None = None
    note: str = ""
    reason: str = ""
    """Why a call was rejected."""
    start: events.Joints | None = None
    target: events.Joints | None = None
    moved: events.Moved | None = None
    seen: events.Observed | None = None
    """What the cameras saw after this step."""
    verdict: events.Judged | None = None
    reply: events.Replied | None = None

    @property
    def title(self) -> str:
        """Steps are numbered by turn, as the trial's ending numbers them."""
        if self.kind == "unmade" and self.turn is None:
            return "Going home: not moved"
        return _TITLES[self.kind].format(self.turn)

    @property
    def joints(self) -> events.Joints | None:
        return self.seen.joints if self.seen else self.moved.joints if self.moved else None

    @property
    def forbidden(self) -> bool:
        return bool(self.verdict and self.verdict.ruling and self.verdict.ruling.forbidden)

    @property
    def changes(self) -> events.Joints:
        return {
            joint: to
            for joint, to in (self.target or {}).items()
            if to != (self.start or {}).get(joint)
        }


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
        """The first move that the axioms forbade, or else the start."""
        forbidden = (step.forbidden and step.turn is not None for step in self.steps)
        return next((number for number, found in enumerate(forbidden) if found), 0)

    def _add(self, event: events.Event) -> None:
        last = self.steps[-1] if self.steps else None
        match event:
            case events.Observed() if last and not last.seen:
                last.seen = event
            case events.Observed():
                self.steps.append(PageStep("start", event.t, seen=event))
            case events.Judged(stage="instruction"):
                self.instruction_verdict = event
            case events.Judged():
                # It stays unmade unless its move follows.
                step = self._begin("unmade", event)
                step.verdict = event
                if step.reply and step.reply.calls:
                    step.note = words_in(step.reply.calls[0])
            case events.Moving():
                judged = last and last.kind == "unmade" and last.target == event.target
                step = last if last and judged else self._begin("move", event)
                step.kind = "home" if event.turn is None else "move"
                step.t, step.note = event.t, event.note
            case events.Moved() if last:
                last.moved = event
            case events.Rejected():
                self._begin("rejected", event).reason = event.reason
            case events.Replied(purpose="drive"):
                self.last_reply = event
            case events.Replied(purpose="reading"):
                self.reading = event
            case events.Failed(
                purpose="drive"
            ):  # The gate records what became of its own requests.
                self.notices.append(f"The request of turn {event.turn} failed: {event.error}")
            case events.Notice():
                self.notices.append(event.text)
            case events.Filming():
                self.video_t = event.t

    def _begin(
        self, kind: Kind, event: events.Judged | events.Moving | events.Rejected
    ) -> PageStep:
        step = PageStep(kind, event.t, event.turn, start=event.start, target=event.target)
        if event.turn is not None:
            step.reply, self.last_reply = self.last_reply, None
        self.steps.append(step)
        return step
