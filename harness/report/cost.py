"""What trials cost. An amount that is not wholly known is never given as the cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.records.stored import read_events


@dataclass(frozen=True)
class Cost:
    model: str
    trials: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    unpriced: int
    """Trials whose cost is unknown, in whole or in part."""
    known_usd: float
    cost_usd: float | None
    """None unless every trial's cost is known."""

    @classmethod
    def of(cls, model: str, records: Sequence[Record]) -> "Cost":
        usages = [record.trial.usage for record in records]
        amounts, whole = zip(*map(cost_of, records), strict=True)
        return cls(
            model,
            trials=len(usages),
            input_tokens=sum(usage.input_tokens for usage in usages),
            cached_tokens=sum(usage.cached_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
            unpriced=whole.count(False),
            known_usd=fsum(amounts),
            cost_usd=fsum(amounts) if all(whole) else None,
        )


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
