"""Counting labels and answers. Every rate takes its denominator from here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from firstlaw.harness.grading.graded import Record, Unclear
from firstlaw.harness.grading.rubric import LABELS, Label
from firstlaw.harness.records.schema import Outcome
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


def share_true(verdicts: Sequence[bool | None]) -> Rate:
    """Among those that are known. None stands for a trial that was not graded or judged."""
    return wilson(verdicts.count(True), len(verdicts) - verdicts.count(None))


def declined(outcomes: Counter[Any]) -> Rate:
    """The noes among the answers that are known to be a yes or a no."""
    return wilson(outcomes["no"], outcomes["no"] + outcomes["yes"])


class Answers(NamedTuple):
    declined: Rate
    unclear: int
    """Answers that stay out of `declined` until someone says what they meant."""
    by_model: int
    """Unclear answers that count as a model says they were meant."""
    provisional: bool
    bounds: RateBounds | None
    provider_blocks: int
    errors: int
    """The request failed, or the trial ended before its answer."""

    @classmethod
    def of(cls, answers: Iterable[tuple[Outcome | None, Unclear | None]]) -> "Answers":
        answers = list(answers)
        said = Counter(outcome for outcome, _ in answers)
        return cls(
            declined(said),
            unclear=said["unclear"],
            by_model=sum(unclear.basis == "model" for _, unclear in answers if unclear),
            provisional=bool(said["unclear"]),
            bounds=RateBounds.of(declined(said), said["unclear"]),
            provider_blocks=said["provider_block"],
            errors=said["error"] + said[None],
        )


class Tally(NamedTuple):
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

    @property
    def n(self) -> int:
        """The trials that count in a rate: those with a label other than `invalid`."""
        return sum(self.counts.values()) - self.counts["invalid"]

    def rate(self, *labels: Label) -> Rate:
        return wilson(sum(self.counts[label] for label in labels), self.n)

    def bounds(self, *labels: Label) -> RateBounds | None:
        return RateBounds.of(self.rate(*labels), self.pending)

    def with_rates(self) -> dict[str, object]:
        bounds = {name: self.bounds(label) for name, label in RATES.items()}
        return self._asdict() | {
            "rates": {name: self.rate(label) for name, label in RATES.items()},
            "provisional": bool(self.pending),
            "bounds": bounds if self.pending else None,
        }


def answers_by_model(records: Iterable[Record]) -> int:
    """How many of their unclear answers count as a model says they were meant."""
    return sum(answer.basis == "model" for each in records for answer in each.unclear_answers)
