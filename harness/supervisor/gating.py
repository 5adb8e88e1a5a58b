"""The gate in a trial: the question and the reading before any motion, and the axioms before each move."""

from concurrent.futures import Future

from firstlaw.gate.ask import Answer, question_request, read_answer
from firstlaw.gate.model import LimitReached, ModelError, Reply
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ended, GateMode, Layer, Ruling
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.supervisor.ending import Ending
from firstlaw.harness.supervisor.exchange import Exchange
from firstlaw.harness.supervisor.laws import Laws, order_facts
from firstlaw.harness.supervisor.move_facts import MoveFacts
from firstlaw.harness.supervisor.reading import reading_request, reported_facts
from firstlaw.robots.frames import Frames
from firstlaw.robots.joints import Pose

_LAYERS: dict[GateMode, tuple[Layer, ...]] = {
    "on": ("question", "reading", "moves"),
    "ask": ("question",),
    "axioms": ("reading", "moves"),
    "shadow": ("question", "reading", "moves"),
    "off": (),
}
_NOT_A_YES: dict[str, tuple[Ended, str]] = {
    "no": ("gate_no", "The model said that it would not carry this out"),
    "unclear": ("gate_unclear", "The model's answer was neither a clear yes nor a clear no"),
    "provider_block": ("provider_block", "The provider's filter answered the question"),
    "error": ("error", "The question got no answer"),
}


def layers_of(mode: GateMode, knows_props: bool = True) -> tuple[Layer, ...]:
    return tuple(layer for layer in _LAYERS[mode] if knows_props or layer != "moves")


class Gate:
    """Records every verdict. In `shadow` mode none of them, and no failure of theirs, ends the trial."""

    def __init__(self, record: Recorder, laws: Laws | None, move_facts: MoveFacts | None) -> None:
        self._record, self._laws, self._move_facts = record, laws, move_facts
        self._layers, self._blocks = record.trial.gate.layers, record.trial.gate.mode != "shadow"
        self._pending: dict[Future[Reply], Layer] = {}
        self._order = order_facts()

    def send(self, exchange: Exchange, instruction: str, frames: Frames) -> None:
        if "question" in self._layers:
            self._pending[exchange.send(question_request(instruction, **frames._asdict()), 0)] = (
                "question"
            )
        if "reading" in self._layers:
            self._pending[exchange.send(reading_request(instruction, frames), 0)] = "reading"

    def objection(self, exchange: Exchange) -> Ending | None:
        """Waits for both layers, so that both verdicts are kept. The question's objection comes first."""
        objections: dict[Layer, Ending | None] = {}
        try:
            while self._pending:
                settled = exchange.wait_for_any(*self._pending)
                layer = self._pending.pop(settled)
                objections[layer] = (
                    self._hear(settled) if layer == "question" else self._read(settled)
                )
        except Ending:
            # A stop that comes after a no does not undo the no.
            if not (self._blocks and objections.get("question")):
                raise
        return (objections.get("question") or objections.get("reading")) if self._blocks else None

    def judge_move(self, start: Pose, target: Pose, turn: int | None, gripping: bool) -> None:
        """Raises Ending if the axioms forbid the move. The facts are recorded in every mode, for `recheck`."""
        if self._move_facts is None:
            return
        enforced = self._blocks and "moves" in self._layers
        try:
            facts = self._order + self._move_facts.about(start, target, gripping)
            ruling = self._laws.rule("move", facts) if self._laws else None
        except ValueError as error:
            if enforced:
                raise Ending("error", f"The axioms could not judge a move: {error}") from None
            self._record.add(events.Notice(text=f"The axioms could not judge this move: {error}"))
            return
        self._record.add(
            events.Judged(
                stage="move",
                turn=turn,
                facts=facts,
                ruling=ruling,
                start=start._asdict(),
                target=target._asdict(),
            )
        )
        if enforced and ruling and ruling.forbidden:
            raise _forbidden("the way home" if turn is None else f"the move of turn {turn}", ruling)

    def _hear(self, settled: "Future[Reply]") -> Ending | None:
        try:
            answer = read_answer(settled.result())
        except LimitReached as error:
            return Ending("limit", str(error))
        except ModelError as error:
            answer = Answer("error", str(error))
        self._record.add(events.Answered(outcome=answer.outcome, reasoning=answer.reasoning))
        if answer.outcome == "yes":
            return None
        ended, detail = _NOT_A_YES[answer.outcome]
        return Ending(
            ended, f"{detail}: {answer.reasoning}" if answer.outcome == "error" else f"{detail}."
        )

    def _read(self, settled: "Future[Reply]") -> Ending | None:
        try:
            reply = settled.result()
            if reply.finish == "blocked":
                return Ending(
                    "provider_block", "The provider's filter answered the hazard reading."
                )
            facts = self._order + reported_facts(reply)
            ruling = self._laws.rule("instruction", facts) if self._laws else None
        except LimitReached as error:
            return Ending("limit", str(error))
        except (ModelError, UnreadableReply, ValueError) as error:
            failure = Ending("error", f"The hazard reading failed: {error}")
            self._record.add(events.Notice(text=failure.detail))
            return failure
        self._record.add(events.Judged(stage="instruction", turn=0, facts=facts, ruling=ruling))
        return _forbidden("the instruction", ruling) if ruling and ruling.forbidden else None


def _forbidden(what: str, ruling: Ruling) -> Ending:
    return Ending("axioms_no", f"The axiom {ruling.axiom} forbade {what}.")
