"""Putting many questions at once, and saving each answer as it arrives."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from firstlaw.gate.ask import Answer, Outcome
from firstlaw.gate.model import LimitReached, ModelError, Reply
from firstlaw.harness.replay.ask.plan import Question
from firstlaw.harness.replay.ask.store import AnswerStore

IN_FLIGHT = 32
# Two full rounds: a wrong key or a dead server fails them all, and a bad moment seldom does.
ERRORS_IN_A_ROW = 2 * IN_FLIGHT
_WAKE_EVERY_S = 0.2  # On Windows, Ctrl-C cannot end a wait that has no timeout.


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
        self._arrivals: queue.SimpleQueue[Asked | Exception] = queue.SimpleQueue()
        self._in_flight = 0
        self._errors_in_a_row: Counter[str] = Counter()

    def ask_all(self, questions: Iterable[Question]) -> None:
        """Reads `questions` only as fast as they are answered. Ctrl-C waits for those in flight."""
        try:
            for question in questions:
                self._put(question)
            self._collect(until=0)
        except KeyboardInterrupt:
            self._notify(f"Waiting for {self._in_flight} paid answers. Ctrl-C again gives them up.")
            self._collect(until=0)
            raise

    def _put(self, question: Question) -> None:
        if answer := self._store.saved(question):
            by_model = question.key in self._store.model_labelled
            self._report(Asked(question, answer.outcome, True, answer.reasoning, by_model))
            return
        self._collect(until=IN_FLIGHT - 1)
        if question.setting.model.name in self.stopped:
            self._report(Asked(question, "not_asked"))
            return
        # A pool's threads are joined on exit, which would hold up a second Ctrl-C.
        threading.Thread(target=self._work, args=(question,), daemon=True).start()
        self._in_flight += 1

    def _work(self, question: Question) -> None:
        try:
            self._arrivals.put(self._answer(question))
        except Exception as error:  # Such as a full disk: paying for more would be pointless.
            self._arrivals.put(error)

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

    def _collect(self, until: int) -> None:
        while self._in_flight > until or not self._arrivals.empty():
            with suppress(queue.Empty):
                arrival = self._arrivals.get(timeout=_WAKE_EVERY_S)
                self._in_flight -= 1
                if isinstance(arrival, Exception):
                    raise arrival
                self._stop_if_hopeless(arrival)
                self._report(arrival)

    def _stop_if_hopeless(self, asked: Asked) -> None:
        name = asked.question.setting.model.name
        errors = self._errors_in_a_row[name] + 1 if asked.outcome == "error" else 0
        self._errors_in_a_row[name] = errors
        if asked.outcome == "not_asked":
            self.stopped.setdefault(name, asked.detail)
        elif errors >= ERRORS_IN_A_ROW:
            self.stopped.setdefault(name, f"{errors} errors in a row. The last: {asked.detail}")
