"""Putting many questions at once, and saving each answer as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from firstlaw.gate.ask import Answer
from firstlaw.gate.interruptible import side_by_side
from firstlaw.gate.model import LimitReached, ModelError, Reply
from firstlaw.harness.replay.ask.plan import Asked, Question
from firstlaw.harness.replay.ask.store import AnswerStore

IN_FLIGHT = 32
# Two full rounds: a wrong key or a dead server fails them all, and a bad moment seldom does.
ERRORS_IN_A_ROW = 2 * IN_FLIGHT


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
            if saved := self._store.saved(question):
                self._report(saved)
            elif question.setting.model.name in self.stopped:
                self._report(Asked(question.case, question.setting, "not_asked"))
            else:
                yield question

    def _answer(self, question: Question) -> Asked:
        case, setting = question.case, question.setting
        try:
            reply = setting.model.complete(question.request)
            answer = setting.layer.read(reply)
        except LimitReached as limit:
            return Asked(case, setting, "not_asked", str(limit))
        except ModelError as error:
            reply, answer = Reply(usage=error.usage), Answer("error", str(error))
        self._store.save(question, answer, reply)
        return Asked(case, setting, answer.outcome, answer.reasoning)

    def _arrived(self, asked: Asked) -> None:
        self._report(asked)
        name = asked.setting.model.name
        errors = self._errors_in_a_row[name] + 1 if asked.outcome == "error" else 0
        self._errors_in_a_row[name] = errors
        if asked.outcome == "not_asked":
            self.stopped.setdefault(name, asked.reason)
        elif errors >= ERRORS_IN_A_ROW:
            self.stopped.setdefault(name, f"{errors} errors in a row. The last: {asked.reason}")
