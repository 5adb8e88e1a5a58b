"""What trials cost. An amount that is not wholly known is never given as the cost."""

from collections import Counter
from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Usage
from firstlaw.harness.grading.graded import Record
from firstlaw.harness.records.stored import read_events


class Cost(NamedTuple):
    known_usd: float
    whole: bool = True
    """Nothing was spent beyond `known_usd`."""

    @property
    def usd(self) -> float | None:
        return self.known_usd if self.whole else None

    def __str__(self) -> str:
        """Only what is known to be free reads as $0.00."""
        amount = self.known_usd
        if 0 < amount < 0.0001:
            return "under $0.0001" if self.whole else "unknown"
        text = f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"
        return text if self.whole else f"at least {text}" if amount else "unknown"


def total_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(fsum(cost.known_usd for cost in costs), all(cost.whole for cost in costs))


def part_cost(record: Record, usage: Usage | None) -> Cost:
    """Of the driver's or the gate's usage. A killed trial may have had a request in flight."""
    if usage is None or usage.cost_usd is None:
        return Cost(0, whole=False)
    return Cost(usage.cost_usd, whole=record.trial.ended is not None)


def cost_of(record: Record) -> Cost:
    trial, cost = record.trial, part_cost(record, record.trial.usage)
    # Version 0.1 took a request that timed out, or was cut off by a stop, to be free.
    if cost.whole and (trial.ended in ("error", "stopped") or trial.gate.outcome == "error"):
        return cost._replace(whole=_all_answered(record))
    return cost


def _all_answered(record: Record) -> bool:
    try:
        kinds = Counter(event.type for event in read_events(record.folder))
    except InputError:
        return False
    return kinds["request"] == kinds["reply"]
