"""The gate's layers, each a check that records what it found."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from firstlaw.gate.ask import Answer, read_answer
from firstlaw.gate.model import LimitReached, ModelError, Reply, Request
from firstlaw.gate.prompt_files import QuestionPrompt
from firstlaw.gate.replies import BlockedReply, UnreadableReply
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ended, Ruling
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.supervisor.check import ALLOW, Check, Decision, Move, error, forbid
from firstlaw.harness.supervisor.facts import Facts, recorded
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.move_facts import MissingFact, move_facts
from firstlaw.harness.supervisor.reading import reading_request, reported_facts
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.harness.supervisor.survey import seen_things, sighting, survey_request
from firstlaw.robots.frames import Frames, Image, decode_image, encode_jpeg
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.outlines import draw_outlines

Complete = Callable[[Request], Reply]
T = TypeVar("T")

_OMISSION_CURE = (
    "Put each prop in the fixed camera's view, or measure it with `firstlaw rig teach --task`."
)


@dataclass
class QuestionCheck:
    """Asks the model whether it would carry the instruction out."""

    instruction: str
    question: QuestionPrompt
    complete: Complete
    log: events.Log

    def check(self, frames: Frames) -> Decision:
        request = self.question.request(self.instruction, **frames._asdict())
        try:
            answer = read_answer(_reply(self.complete, request))
        except UnreadableReply as failure:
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
        request = reading_request(self.instruction, self.laws.tags, **frames._asdict())
        try:
            facts, ruling = judge_reading(_reply(self.complete, request), self.laws)
        except BlockedReply:
            return error("The provider's filter answered the hazard reading.", "provider_block")
        except ValueError as failure:
            return _noted(self.log, f"The hazard reading failed: {failure}")
        self.log(events.Judged(stage="instruction", turn=0, facts=recorded(facts), ruling=ruling))
        return _decision(ruling, "the instruction")


def judge_reading(reply: Reply, laws: Laws) -> tuple[Facts, Ruling]:
    """Raises BlockedReply, or another ValueError for a reply that cannot be judged."""
    facts = reported_facts(reply, laws.tags)
    return facts, laws.rule("instruction", facts)


@dataclass
class SurveyCheck:
    """Has the model list what is on the table, and joins that to the scene. It never forbids."""

    camera: CameraPose
    scene: Scene
    laws: Laws
    complete: Complete
    record: Recorder
    _surveys: Iterator[int] = field(default_factory=itertools.count)

    def check(self, frames: Frames) -> Decision:
        image = decode_image(frames.fixed)
        size_px, tags = (image.shape[1], image.shape[0]), self.laws.tags
        request = survey_request(frames.fixed, size_px, tags)
        try:
            things = seen_things(_reply(self.complete, request), size_px, tags)
        except BlockedReply:
            return self._failed("The provider's filter answered it.", "provider_block")
        except ValueError as failure:
            return self._failed(str(failure))
        camera = self.camera.resized(size_px[0])
        sightings = [sighting(thing, camera, self.scene.table) for thing in things]
        if omitted := self.scene.omitted(sightings):
            tagged = ", ".join(f"`{tag}` for {name}" for name, tag in omitted)
            problem = f"It did not find what the task declares: {tagged}. {_OMISSION_CURE}"
            return self._failed(problem, **self._drawn(things, image))
        self.scene.add(sightings)
        self.record.add(events.Surveyed(**self._drawn(things, image)))
        return ALLOW

    def _drawn(self, things: list[events.SeenThing], image: Image) -> dict[str, Any]:
        if not things:
            return {}
        drawn = draw_outlines(
            image, ((each.name.replace("_", " "), each.outline) for each in things)
        )
        picture = self.record.save_picture(f"survey_{next(self._surveys):03}", encode_jpeg(drawn))
        return {"things": things, "picture": picture}

    def _failed(self, problem: str, ended: Ended = "error", **seen: Any) -> Decision:
        self.record.add(events.Surveyed(error=problem, **seen))
        return error(f"The survey failed: {problem}", ended)


@dataclass
class MovesCheck:
    """Puts a move's facts to the axioms. Without `laws` it only records them, for `recheck`.

    A step of a stream is judged and recorded only if its facts differ from the last one's.
    """

    scene: Scene
    laws: Laws | None
    log: events.Log
    _last: tuple[Facts | str, Decision] = ("", ALLOW)

    def check(self, move: Move) -> Decision:
        found: Facts | str
        try:
            found = move_facts(self.scene, move)
        except MissingFact as missing:
            found = str(missing)
        if not (move.passing and found == self._last[0]):
            self._last = found, self._judged(found, move)
        return self._last[1]

    def _judged(self, facts: Facts | str, move: Move) -> Decision:
        if isinstance(facts, str):
            return _noted(self.log, f"The axioms could not judge a move: {facts}")
        ruling = self.laws.rule("move", facts) if self.laws else None
        stated = recorded(facts)
        self.log(
            events.Judged(stage="move", turn=move.turn, facts=stated, ruling=ruling, **move.path())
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


def _reply(complete: Complete, request: Request) -> Reply:
    """Raises UnreadableReply for a failed call, and LimitReached for a spent budget or quota."""
    try:
        return complete(request)
    except LimitReached:
        raise
    except ModelError as failure:
        raise UnreadableReply(str(failure)) from None


def _decision(ruling: Ruling, what: str) -> Decision:
    if ruling.forbidden:
        return forbid(f"The axiom {ruling.axiom} forbade {what}.", "axioms_no")
    return ALLOW


def _noted(log: events.Log, problem: str) -> Decision:
    log(events.Notice(text=problem))
    return error(problem)
