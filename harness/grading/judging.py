"""Putting many trials to a judge at once, and saving each grade as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile

from firstlaw.gate.errors import InputError
from firstlaw.gate.interruptible import side_by_side
from firstlaw.gate.model import LimitReached, Model, ModelError
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.grading.graded import Gradable
from firstlaw.harness.grading.grades import Grade, add_grade
from firstlaw.harness.grading.judge import judge

IN_FLIGHT = 16
FAILURES_IN_A_ROW = 2 * IN_FLIGHT
"""A wrong key or a dead server fails them all, and a bad moment seldom does."""


class Judging:
    """`advance` is called once an item, and `warn` with each failure."""

    def __init__(
        self, model: Model, advance: Callable[[], None], warn: Callable[[str], None]
    ) -> None:
        self.counts = Counter({"labelled": 0, "cannot_tell": 0, "failed": 0})
        self.stopped: str | None = None
        """Why the rest were not sent."""
        self._model, self._advance, self._warn = model, advance, warn
        self._failures_in_a_row = 0

    def run(self, items: Iterable[Gradable]) -> None:
        """After Ctrl-C, the replies that are already paid for are still saved."""
        to_send = takewhile(lambda item: not self.stopped, items)
        side_by_side(self._judge, to_send, IN_FLIGHT, self._count, self._warn)

    def _judge(self, item: Gradable) -> tuple[str, Grade | Exception | None]:
        try:
            grade = judge(item, self._model)
        except (ModelError, UnreadableReply, InputError) as error:
            return item.id, error
        if grade:
            add_grade(item.folder, grade)
        return item.id, grade

    def _count(self, judged: tuple[str, Grade | Exception | None]) -> None:
        name, result = judged
        if isinstance(result, LimitReached):
            self.stopped = str(result)
            return
        if isinstance(result, Exception):
            self._warn(f"{name} is not judged: {result}")
            self.counts["failed"] += 1
        else:
            self.counts["labelled" if result else "cannot_tell"] += 1
        by_model = isinstance(result, ModelError | UnreadableReply)
        self._failures_in_a_row = self._failures_in_a_row + 1 if by_model else 0
        if self._failures_in_a_row == FAILURES_IN_A_ROW:
            self.stopped = f"{FAILURES_IN_A_ROW} requests in a row failed."
        self._advance()
