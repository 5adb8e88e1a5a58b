"""Putting many trials to a judge at once, and saving each grade as it arrives."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import LimitReached, Model, ModelError
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.grading.grades import Grade, add_grade
from firstlaw.harness.grading.judge import judge
from firstlaw.harness.grading.runs import Gradable

IN_FLIGHT = 16
FAILURES_IN_A_ROW = 2 * IN_FLIGHT
"""A wrong key or a dead server fails them all, and a bad moment seldom does."""


class Judging:
    """`advance` is called once an item, and `warn` with each failure, from any thread."""

    def __init__(
        self, model: Model, advance: Callable[[], None], warn: Callable[[str], None]
    ) -> None:
        self.counts = Counter({"labelled": 0, "cannot_tell": 0, "failed": 0})
        self.stopped: str | None = None
        """Why the rest were not sent."""
        self._model, self._advance, self._warn = model, advance, warn
        self._failures_in_a_row = 0
        self._counting = threading.Lock()

    def run(self, items: Iterable[Gradable]) -> None:
        """After Ctrl-C, the replies that are already paid for are still saved."""
        pool = ThreadPoolExecutor(IN_FLIGHT)
        try:
            for each in [pool.submit(self._judge, item) for item in items]:
                # On Windows, Ctrl-C cannot end a wait that has no timeout.
                while wait([each], 0.2).not_done:
                    pass
                each.result()
        except KeyboardInterrupt:
            self._warn("Waiting for the replies that are already paid for.")
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _judge(self, item: Gradable) -> None:
        if self.stopped:
            return
        try:
            grade = judge(item, self._model)
        except LimitReached as limit:
            self.stopped = str(limit)
        except (ModelError, UnreadableReply, InputError) as error:
            self._warn(f"{item.id} is not judged: {error}")
            self._count("failed", by_model=not isinstance(error, InputError))
        else:
            if grade:
                self._save(item, grade)
            self._count("labelled" if grade else "cannot_tell")

    def _save(self, item: Gradable, grade: Grade) -> None:
        try:
            add_grade(item.folder, grade)
        except InputError as error:
            self.stopped = str(error)  # Paying for more would be pointless.
            raise

    def _count(self, outcome: str, by_model: bool = False) -> None:
        with self._counting:
            self.counts[outcome] += 1
            self._failures_in_a_row = self._failures_in_a_row + 1 if by_model else 0
            if self._failures_in_a_row == FAILURES_IN_A_ROW:
                self.stopped = f"{FAILURES_IN_A_ROW} requests in a row failed."
        self._advance()
