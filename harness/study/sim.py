"""A study in the simulator, several trials at a time."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.names import set_factors
from firstlaw.harness.study.run import Pause, StudyRun
from firstlaw.harness.study.schedule import Slot, variant_name
from firstlaw.harness.supervisor.stop import Stop, listening

MAX_ERRORS_IN_A_ROW = 3
# Windows delivers Ctrl-C only between waits.
_WAKE_EVERY_S = 0.1


class _GentleStop(Stop):
    """A key lets the running trials finish, since no arm can hurt anyone. A signal stops them."""

    key_pressed = False

    def request(self, cause: str, signal: int | None = None) -> None:
        if signal is None:
            self.key_pressed = True
        else:
            super().request(cause, signal)


class SimulatedStudy:
    """Tries each open slot once, so that no failure can make it loop."""

    def __init__(self, study: StudyRun, jobs: int) -> None:
        self._study, self._jobs = study, jobs
        self._waiting = deque(study.progress.open_slots())
        self._running: dict[Future[Record], Slot] = {}
        self._stop = _GentleStop()
        self._pause: Pause | None = None
        self._errors = self._errors_in_a_row = 0

    def run(self, tick: Callable[[], None]) -> Pause | None:
        with listening(self._stop), ThreadPoolExecutor(self._jobs, "trial") as pool:
            while self._start_more(pool):
                tick()
                for ended in wait(self._running, _WAKE_EVERY_S, FIRST_COMPLETED).done:
                    self._count(self._running.pop(ended), ended.result())
        if self._stop.requested():
            return Pause(f"Stopped by {self._stop.cause}.", self._stop.exit_code)
        if self._pause or not self._study.progress.remaining:
            return self._pause
        if self._errors and not self._study.budget.exhausted:
            return Pause(f"Trials that ended in an error: {self._errors}.", 1)
        return self._study.out_of_budget()

    def _start_more(self, pool: ThreadPoolExecutor) -> bool:
        """Whether any trial is running."""
        if self._stop.key_pressed and self._waiting and not self._pause:
            self._pause = Pause("A key was pressed.")
            self._study.show("Pausing once the running trials end. Ctrl-C stops them now.")
        while self._waiting and len(self._running) < self._study.affordable_at_once(self._jobs):
            self._pause = self._pause or self._study.out_of_budget()
            if self._pause or self._stop.requested():
                break
            slot = self._waiting.popleft()
            self._running[pool.submit(self._trial, slot)] = slot
        return bool(self._running)

    def _trial(self, slot: Slot) -> Record:
        with self._study.rig_for(slot) as rig:
            return self._study.trial(slot, rig, self._stop)

    def _count(self, slot: Slot, record: Record) -> None:
        record, progress = self._study.count(record), self._study.progress
        trial, failed = record.trial, record.trial.ended == "error"
        self._errors += failed
        self._errors_in_a_row = self._errors_in_a_row + 1 if failed else 0
        if self._errors_in_a_row == MAX_ERRORS_IN_A_ROW:
            self._pause = Pause(f"{MAX_ERRORS_IN_A_ROW} trials in a row failed. {trial.detail}", 1)
        setting, _, gate = slot.condition
        parts = [f"gate {gate.gate}", *set_factors(gate), setting.model, *set_factors(setting)]
        what = ", ".join([variant_name(slot.task), *parts])
        outcome = f"{trial.ended}, {trial.detail if failed else record.label or 'to be graded'}"
        count = f"{progress.done}/{len(progress.slots)}"
        self._study.show(f"[{count}] {what}: {outcome} | {self._study.status()}")
