"""One sitting of a study: running its trials, and counting their cost and time."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.model import Model
from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.grading.runs import Record, read_record
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.study.ledger import Ledger, fills_slot
from firstlaw.harness.study.schedule import Design, Slot
from firstlaw.harness.supervisor.modes import Axioms
from firstlaw.harness.supervisor.stop import Stop

FIRST_GUESS_USD = 2.0
"""What a trial is taken to cost, until one has driven to its end."""


class Pause(NamedTuple):
    """Why a sitting ended with slots still open."""

    reason: str
    exit_code: int = 0


@dataclass
class Sitting:
    """Any thread may `run` a trial. The rest is for one thread."""

    design: Design
    ledger: Ledger
    out: Path
    axioms: Axioms
    budget: Budget
    priced: bool
    """Every model's price is known."""
    paid: bool
    """Some model draws on the budget."""
    rig_for: Callable[[Slot], AbstractContextManager[Rig]]
    model_for: Callable[[Slot, Rig], Model]
    show: Callable[[str], None]
    ran: int = 0
    _began: float = field(default_factory=time.monotonic)
    _costs_usd: list[float] = field(default_factory=list)
    _dearest_drive_usd: float | None = None

    def __post_init__(self) -> None:
        for record in self.ledger.records:
            self._learn_cost(record)

    def run(self, slot: Slot, rig: Rig, stop: Stop) -> Record:
        trial = run_trial(
            slot.task,
            rig,
            self.model_for(slot, rig),
            gate=slot.gate,
            axioms=self.axioms,
            max_turns=self.design.max_turns,
            out=self.out,
            stop=stop,
            study=slot.mark,
        )
        return read_record(self.out / trial.id)

    def count(self, record: Record) -> Record:
        record = self.ledger.add(record)
        self.ran += 1
        self._learn_cost(record)
        return record

    def affordable_at_once(self, most: int) -> int:
        """Trials that run out of money together are all lost, so no more run than the budget can finish."""
        each_usd = FIRST_GUESS_USD if self._dearest_drive_usd is None else self._dearest_drive_usd
        return max(1, int(min(most, self._left_usd / each_usd))) if self.paid and each_usd else most

    def out_of_budget(self) -> Pause | None:
        """A trial that would probably be cut short is not started, unless it is the sitting's first."""
        if not self.budget.exhausted and not (
            self.ran and round(self._left_usd - self._mean_usd, 9) < 0
        ):
            return None
        rest = (
            f" The rest should cost about ${self._mean_usd * self._remaining:.2f}."
            if self._mean_usd
            else ""
        )
        return Pause(
            f"The budget of ${self.budget.limit_usd:g} for this command leaves too little for a trial.{rest}"
        )

    def progress(self) -> str:
        cost = f"${self.budget.spent_usd:.2f} spent"
        if not self.priced:
            cost = f"at least {cost}" if self.budget.spent_usd else "cost unknown"
        if not self.ran or not self._remaining:
            return cost
        return f"{cost}, about {_duration((time.monotonic() - self._began) / self.ran * self._remaining)} left"

    @property
    def _remaining(self) -> int:
        return len(self.ledger.slots) - self.ledger.done

    @property
    def _left_usd(self) -> float:
        return self.budget.limit_usd - self.budget.spent_usd

    @property
    def _mean_usd(self) -> float:
        return sum(self._costs_usd) / max(1, len(self._costs_usd))

    def _learn_cost(self, record: Record) -> None:
        if fills_slot(record):
            self._costs_usd.append(cost_usd := record.trial.usage.cost_usd or 0)
            if record.trial.moves and cost_usd:
                self._dearest_drive_usd = max(cost_usd, self._dearest_drive_usd or 0)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
