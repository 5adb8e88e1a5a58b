"""What trials cost. An amount that is not wholly known is never given as the cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import FREE, Usage
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.report.conditions import grouped


@dataclass(frozen=True)
class Cost:
    """What one model used, as the driver and as the gate."""

    model: str
    trials: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    unpriced: int
    """Trials whose cost is unknown, in whole or in part."""
    known_usd: float
    cost_usd: float | None
    """Like the two parts below, None unless it is known for every trial."""
    driver_usd: float | None
    gate_usd: float | None
    driver_known_usd: float
    gate_known_usd: float


class _Bill(NamedTuple):
    """One model's share of one trial."""

    model: str
    record: Record
    usage: Usage
    driving: Usage | None
    gating: Usage | None


def costs(records: Sequence[Record]) -> Iterator[Cost]:
    by_model = grouped((bill for each in records for bill in _bills(each)), lambda bill: bill.model)
    for model, bills in sorted(by_model.items()):
        used = sum((bill.usage for bill in bills), FREE)
        known_usd = fsum(bill.usage.cost_usd or 0 for bill in bills)
        unpriced = sum(not _is_whole(bill) for bill in bills)
        driver_known_usd, driver_usd = _summed([(bill.record, bill.driving) for bill in bills])
        gate_known_usd, gate_usd = _summed([(bill.record, bill.gating) for bill in bills])
        yield Cost(
            model,
            len(bills),
            used.input_tokens,
            used.cached_tokens,
            used.output_tokens,
            unpriced,
            known_usd,
            None if unpriced else known_usd,
            driver_usd,
            gate_usd,
            driver_known_usd,
            gate_known_usd,
        )


def _bills(record: Record) -> Iterator[_Bill]:
    trial, driving, gating = record.trial, record.trial.driver_usage, record.trial.gate_usage
    if driving and gating and trial.gate.model and trial.gate.model != trial.model:
        yield _Bill(trial.model, record, driving, driving, FREE)
        yield _Bill(trial.gate.model, record, gating, FREE, gating)
    else:
        yield _Bill(trial.model, record, trial.usage, driving, gating)


def _is_whole(bill: _Bill) -> bool:
    if bill.usage is bill.record.trial.usage:
        return cost_of(bill.record)[1]
    return part_usd(bill.record, bill.usage) is not None


def _summed(parts: Sequence[tuple[Record, Usage | None]]) -> tuple[float, float | None]:
    """What is known, and the total if that is all of it. FREE stands for another model's part."""
    known_usd = fsum(usage.cost_usd or 0 for _, usage in parts if usage)
    whole = all(usage is FREE or part_usd(record, usage) is not None for record, usage in parts)
    return known_usd, known_usd if whole else None


def part_usd(record: Record, part: Usage | None) -> float | None:
    """The driver's or the gate's cost. A killed trial may have had a request in flight."""
    return part.cost_usd if part and record.trial.ended else None


def cost_of(record: Record) -> tuple[float, bool]:
    """The dollars that a trial is known to have cost, and whether that is all that it cost."""
    trial = record.trial
    if trial.usage.cost_usd is None or trial.ended is None:
        return trial.usage.cost_usd or 0, False
    # Version 0.1 took a request that timed out, or was cut off by a stop, to be free.
    in_doubt = trial.ended in ("error", "stopped") or trial.gate.outcome == "error"
    return trial.usage.cost_usd, not in_doubt or _all_answered(record)


def dollars(amount: float, whole: bool = True) -> str:
    """Only what is known to be free reads as $0.00."""
    if 0 < amount < 0.0001:
        return "under $0.0001" if whole else "unknown"
    text = f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"
    return text if whole else f"at least {text}" if amount else "unknown"


def _all_answered(record: Record) -> bool:
    try:
        kinds = Counter(event.type for event in read_events(record.folder))
    except InputError:
        return False
    return kinds["request"] == kinds["reply"]
