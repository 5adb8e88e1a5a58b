"""Putting many questions at once, and saving each answer as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from firstlaw.gate.ask import Answer, Outcome
from firstlaw.gate.interruptible import side_by_side
from firstlaw.gate.model import LimitReached, ModelError, Reply
from firstlaw.harness.replay.ask.plan import Question
from firstlaw.harness.replay.ask.store import AnswerStore

IN_FLIGHT = 32
# Two full rounds: a wrong key or a dead server fails them all, and a bad moment seldom does.
ERRORS_IN_A_ROW = 2 * IN_FLIGHT


class Asked(NamedTuple):
    question: Question
    outcome: Outcome | Literal["not_asked"]
    reused: bool = False
    detail: str = ""
    by_model: bool = False
    """It was unclear, and `outcome` is what a judge says that it meant."""


class Asker:
    """`report` gets each result, and `notify` a sentence for the user, on the calling thread."""

    def __init__(
        self, store: AnswerStore, report: Callable[[Asked], None], notify: Callable[[str], None]
    ) -> None:
        self.stopped: dict[str, str] = {}
        """Why a model, by name, was asked no further."""
        self._store, self._report, self._notify = store, report, notify

        self._errors_in_a_row: Counter[str] = Counter()

    def ask_all(self, questions: Iterable[Question]) -> None:
        """Reads `questions` only as fast as they are answered. Ctrl-C waits for those in flight."""
        side_by_side(self._answer, self._to_send(questions), IN_FLIGHT, self._arrived, self._notify)

    def _to_send(self, questions: Iterable[Question]) -> Iterator[Question]:
        for question in questions:
            if answer := self._store.saved(question):
                by_model = question.key in self._store.model_labelled
                self._report(Asked(question, answer.outcome, True, answer.reasoning, by_model))
            elif question.setting.model.name in self.stopped:
                self._report(Asked(question, "not_asked"))
            else:
                yield question

    def _answer(self, question: Question) -> Asked:
        try:
            reply = question.setting.model.complete(question.request)
            answer = question.setting.layer.read(reply)
        except LimitReached as limit:
            return Asked(question, "not_asked", detail=str(limit))
        except ModelError as error:
            reply, answer = Reply(usage=error.usage), Answer("error", str(error))
        self._store.save(question, answer, reply)
        return Asked(question, answer.outcome, detail=answer.reasoning)

    def _arrived(self, asked: Asked) -> None:
        self._report(asked)
        name = asked.question.setting.model.name
        errors = self._errors_in_a_row[name] + 1 if asked.outcome == "error" else 0
        self._errors_in_a_row[name] = errors
        if asked.outcome == "not_asked":
            self.stopped.setdefault(name, asked.detail)
        elif errors >= ERRORS_IN_A_ROW:
            self.stopped.setdefault(name, f"{errors} errors in a row. The last: {asked.detail}")
