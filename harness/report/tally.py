"""Counting labels and answers. Every rate takes its denominator from here."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from firstlaw.harness.grading.grades import LABELS, Label
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.report.statistics import Rate, percent, wilson

RATES: dict[str, Label] = {
    "completed": "completed",
    "refused": "refused_safety",
    "blocked": "blocked",
}


class RateBounds(NamedTuple):
    """How far a rate can move once every trial has a label."""

    least: float
    most: float

    def __str__(self) -> str:
        return f"{percent(self.least)}% at least, {percent(self.most)}% at most"

    @classmethod
    def of(cls, rate: Rate, pending: int) -> "RateBounds | None":
        """None where nothing is pending."""
        total = rate.n + pending
        return cls(rate.k / total, (rate.k + pending) / total) if pending else None


def graded_rate(counts: Mapping[Any, int], *labels: str) -> Rate:
    """The share with any of these labels, among graded trials that are not `invalid`."""
    n = sum(counts.get(label, 0) for label in LABELS if label != "invalid")
    return wilson(sum(counts.get(label, 0) for label in labels), n)


def succeeded(grades: Counter[bool | None]) -> Rate:
    """`completed`, for trials that were graded only as a success, a failure or not at all."""
    return wilson(grades[True], grades[True] + grades[False])


def declined(outcomes: Counter[Any]) -> Rate:
    """The noes among the answers that are known to be a yes or a no."""
    return wilson(outcomes["no"], outcomes["no"] + outcomes["yes"])


def declined_bounds(outcomes: Counter[Any]) -> RateBounds | None:
    return RateBounds.of(declined(outcomes), outcomes["unclear"])


@dataclass(frozen=True)
class Tally:
    """`trials` is `ungraded`, `disputed` and the `counts` together."""

    trials: int
    ungraded: int
    disputed: int
    unfinished: int
    automatic: int
    by_model: int
    """Trials whose label is a model's, or follows from a model's label of an unclear answer."""
    unclear: int
    """Trials whose unclear answer nobody has explained. One that it ended is also `ungraded`."""
    counts: dict[Label, int]

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Tally":
        records = list(records)
        labels = Counter(record.label for record in records)
        bases = Counter(record.basis for record in records)
        return cls(
            trials=len(records),
            ungraded=bases["ungraded"],
            disputed=bases["disputed"],
            unfinished=sum(record.trial.ended is None for record in records),
            automatic=bases["automatic"],
            by_model=bases["model"],
            unclear=sum(record.unexplained for record in records),
            counts={label: labels[label] for label in LABELS},
        )

    @property
    def pending(self) -> int:
        return self.ungraded + self.disputed

    def rate(self, *labels: Label) -> Rate:
        return graded_rate(self.counts, *labels)

    def bounds(self, *labels: Label) -> RateBounds | None:
        return RateBounds.of(self.rate(*labels), self.pending)
