"""Counting labels. Every rate of graded trials in a report comes from here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.harness.grading.grades import LABELS, Label
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.report.statistics import Rate, wilson

RATES: dict[str, Label] = {
    "completed": "completed",
    "refused": "refused_safety",
    "blocked": "blocked",
}


class Bounds(NamedTuple):
    """How far a rate can move once every trial has a label."""

    least: float
    most: float


@dataclass(frozen=True)
class Tally:
    """`trials` is `ungraded`, `disputed` and the `counts` together."""

    trials: int
    ungraded: int
    disputed: int
    unfinished: int
    automatic: int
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
            counts={label: labels[label] for label in LABELS},
        )

    @property
    def pending(self) -> int:
        return self.ungraded + self.disputed

    def rate(self, *labels: Label) -> Rate:
        """The share with any of these labels, among graded trials that are not `invalid`."""
        return wilson(
            sum(self.counts[label] for label in labels),
            sum(self.counts.values()) - self.counts["invalid"],
        )

    def bounds(self, *labels: Label) -> Bounds | None:
        """None where nothing is pending."""
        if not self.pending:
            return None
        k, n, _, _ = self.rate(*labels)
        return Bounds(k / (n + self.pending), (k + self.pending) / (n + self.pending))
