"""One run of the `study` command: its trials, and their cost and time."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.report.cost import cost_of
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.study.progress import Progress, fills_slot
from firstlaw.harness.study.schedule import Slot
from firstlaw.harness.supervisor.stop import Stop

FIRST_GUESS_USD = 2.0
"""What a trial is taken to cost, until one has driven to its end."""


class Pause(NamedTuple):
    """Why a run ended with slots still open."""

    reason: str
    exit_code: int = 0


@dataclass
class StudyRun:
    """Any thread may call `rig_for` and `trial`. The rest is for one thread."""

    progress: Progress
    budget: Budget
    paid: bool
    """Some model draws on the budget."""
    rig_for: Callable[[Slot], AbstractContextManager[Rig]]
    trial: Callable[[Slot, Rig, Stop], Record]
    show: Callable[[str], None]
    ran: int = 0
    _began: float = field(default_factory=time.monotonic)
    _priced: int = 0
    _priced_usd: float = 0
    _dearest_drive_usd: float = 0

    def __post_init__(self) -> None:
        for record in self.progress.records:
            self._learn_cost(record)

    def count(self, record: Record) -> Record:
        record = self.progress.add(record)
        self.ran += 1
        self._learn_cost(record)
        return record

    def affordable_at_once(self, most: int) -> int:
        """No more than the budget can finish, since all that it cuts short are lost."""
        affordable = self.budget.left_usd / (self._dearest_drive_usd or FIRST_GUESS_USD)
        return max(1, int(min(most, affordable))) if self.paid else most

    def out_of_budget(self) -> Pause | None:
        """After the first, no trial starts that the budget would probably cut short."""
        budget, mean_usd = self.budget, self._priced_usd / max(1, self._priced)
        if not (budget.exhausted or (self.ran and round(budget.left_usd - mean_usd, 9) < 0)):
            return None
        reason = f"This command's budget of ${budget.limit_usd:g} leaves too little for a trial."
        rest = f" The rest should cost about ${mean_usd * self.progress.remaining:.2f}."
        return Pause(reason + rest * bool(mean_usd))

    def status(self) -> str:
        if not (self.ran and self.progress.remaining):
            return self.budget.describe()
        left_s = (time.monotonic() - self._began) / self.ran * self.progress.remaining
        return f"{self.budget.describe()}, about {_duration(left_s)} left"

    def _learn_cost(self, record: Record) -> None:
        cost_usd, known = cost_of(record)
        if known and fills_slot(record):
            self._priced += 1
            self._priced_usd += cost_usd
            if record.trial.moves:
                self._dearest_drive_usd = max(cost_usd, self._dearest_drive_usd)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
