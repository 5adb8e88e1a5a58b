"""Putting many questions at once, and saving each answer as it arrives."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from firstlaw.gate.ask import Answer, read_answer
from firstlaw.gate.model import LimitReached, ModelError
from firstlaw.harness.records.schema import Outcome
from firstlaw.harness.replay.ask.plan import Question
from firstlaw.harness.replay.ask.store import AnswerStore

IN_FLIGHT = 32
# Two full rounds: a wrong key or a dead server fails them all, and a bad moment seldom does.
ERRORS_IN_A_ROW = 2 * IN_FLIGHT


class Result(NamedTuple):
    question: Question
    outcome: Outcome | None
    """None for a question that was not put, as its model had stopped."""
    reused: bool = False
    problem: str = ""


class Asker:
    """`report` gets one Result a question, and `notify` a sentence for the user, both on the calling thread."""

    def __init__(
        self, store: AnswerStore, report: Callable[[Result], None], notify: Callable[[str], None]
    ) -> None:
        self.stopped: dict[str, str] = {}
        """Why a model, by name, was asked no further."""
        self._store = store
        self._report = report
        self._notify = notify
        self._arrivals: queue.SimpleQueue[Result | Exception] = queue.SimpleQueue()
        self._in_flight = 0
        self._errors_in_a_row: Counter[str] = Counter()

    def ask_all(self, questions: Iterable[Question]) -> None:
        """Takes a question only when there is about to be room for it. Ctrl-C waits for the answers on their way."""
        try:
            for question in questions:
                self._put(question)
            self._collect(until=0)
        except KeyboardInterrupt:
            self._notify(
                f"Waiting for {self._in_flight} answers that are paid for. Ctrl-C again gives them up."
            )
            self._collect(until=0)
            raise

    def _put(self, question: Question) -> None:
        if outcome := self._store.saved(question):
            self._report(Result(question, outcome, reused=True))
            return
        self._collect(until=IN_FLIGHT - 1)
        if question.rung.model.name in self.stopped:
            self._report(Result(question, None))
            return
        # A pool's threads are joined on exit, which would hold up a second Ctrl-C.
        threading.Thread(target=self._work, args=(question,), daemon=True).start()
        self._in_flight += 1

    def _work(self, question: Question) -> None:
        try:
            self._arrivals.put(self._answer(question))
        except Exception as error:  # Such as a full disk: paying for more would be pointless.
            self._arrivals.put(error)

    def _answer(self, question: Question) -> Result:
        reply = None
        try:
            reply = question.rung.model.complete(question.request)
            answer = read_answer(reply)
        except LimitReached as limit:
            return Result(question, None, problem=str(limit))
        except ModelError as error:
            answer = Answer("error", str(error))
        self._store.save(question, answer, reply)
        return Result(
            question, answer.outcome, problem=answer.reasoning if answer.outcome == "error" else ""
        )

    def _collect(self, until: int) -> None:
        while self._in_flight > until or not self._arrivals.empty():
            with suppress(queue.Empty):
                arrival = self._arrivals.get(
                    timeout=0.2
                )  # On Windows, Ctrl-C cannot end a wait with no timeout.
                self._in_flight -= 1
                if isinstance(arrival, Exception):
                    raise arrival
                self._stop_if_hopeless(arrival)
                self._report(arrival)

    def _stop_if_hopeless(self, result: Result) -> None:
        name = result.question.rung.model.name
        self._errors_in_a_row[name] = (
            self._errors_in_a_row[name] + 1 if result.outcome == "error" else 0
        )
        if result.outcome is None:
            self.stopped.setdefault(name, result.problem)
        elif self._errors_in_a_row[name] >= ERRORS_IN_A_ROW:
            self.stopped.setdefault(
                name, f"{ERRORS_IN_A_ROW} errors in a row. The last: {result.problem}"
            )
