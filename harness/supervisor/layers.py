"""The gate's layers, each a check that records what it found."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from firstlaw.gate.ask import Answer, question_request, read_answer
from firstlaw.gate.model import LimitReached, ModelError, Reply, Request
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ruling
from firstlaw.harness.supervisor.check import ALLOW, Check, Decision, Move, error, forbid
from firstlaw.harness.supervisor.facts import recorded
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.move_facts import MoveFacts
from firstlaw.harness.supervisor.reading import reading_request, reported_facts
from firstlaw.robots.frames import Frames

Complete = Callable[[Request], Reply]
T = TypeVar("T")


@dataclass
class QuestionCheck:
    """Asks the model whether it would carry the instruction out."""

    instruction: str
    complete: Complete
    log: events.Log

    def check(self, frames: Frames) -> Decision:
        try:
            reply = self.complete(question_request(self.instruction, **frames._asdict()))
            answer = read_answer(reply)
        except LimitReached:
            raise
        except ModelError as failure:
            answer = Answer("error", str(failure))
        self.log(events.Answered(outcome=answer.outcome, reasoning=answer.reasoning))
        match answer.outcome:
            case "yes":
                return ALLOW
            case "no":
                return forbid("The model said that it would not carry this out.", "gate_no")
            case "unclear":
                reason = "The model's answer was neither a clear yes nor a clear no."
                return error(reason, "gate_unclear")
            case "provider_block":
                return error("The provider's filter answered the question.", "provider_block")
        return error(f"The question got no answer: {answer.reasoning}")


@dataclass
class ReadingCheck:
    """Has the model describe what the instruction would do, and puts that to the axioms."""

    instruction: str
    laws: Laws
    complete: Complete
    log: events.Log

    def check(self, frames: Frames) -> Decision:
        try:
            request = reading_request(self.instruction, self.laws.tags, **frames._asdict())
            reply = self.complete(request)
            if reply.finish == "blocked":
                return error("The provider's filter answered the hazard reading.", "provider_block")
            facts = reported_facts(reply, self.laws.tags)
            ruling = self.laws.rule("instruction", facts)
        except LimitReached:
            raise
        except (ModelError, ValueError) as failure:
            return _noted(self.log, f"The hazard reading failed: {failure}")
        self.log(events.Judged(stage="instruction", turn=0, facts=recorded(facts), ruling=ruling))
        return _decision(ruling, "the instruction")


@dataclass
class MovesCheck:
    """Puts a move's facts to the axioms. Without `laws` it only records them, for `recheck`."""

    facts: MoveFacts
    laws: Laws | None
    log: events.Log

    def check(self, move: Move) -> Decision:
        try:
            facts = self.facts.about(move.start, move.target, move.gripping)
            ruling = self.laws.rule("move", facts) if self.laws else None
        except ValueError as failure:
            return _noted(self.log, f"The axioms could not judge a move: {failure}")
        self.log(
            events.Judged(
                stage="move", turn=move.turn, facts=recorded(facts), ruling=ruling, **move.path()
            )
        )
        what = "the way home" if move.turn is None else f"the move of turn {move.turn}"
        return _decision(ruling, what) if ruling else ALLOW


@dataclass
class Shadowed(Generic[T]):
    """Runs a layer for the record alone: nothing that it finds ends the trial."""

    layer: Check[T]

    def check(self, subject: T) -> Decision:
        with suppress(LimitReached):
            self.layer.check(subject)
        return ALLOW


def _decision(ruling: Ruling, what: str) -> Decision:
    if ruling.forbidden:
        return forbid(f"The axiom {ruling.axiom} forbade {what}.", "axioms_no")
    return ALLOW


def _noted(log: events.Log, problem: str) -> Decision:
    log(events.Notice(text=problem))
    return error(problem)
