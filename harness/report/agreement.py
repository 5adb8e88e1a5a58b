"""How well blind graders agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from firstlaw.harness.grading.grades import Grade, Label, person
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.report.statistics import Rate, cohen_kappa, wilson

Pair = tuple[str, str]


@dataclass(frozen=True)
class Agreement:
    graders: Pair
    agreed: Rate
    kappa: float | None


def agreement(records: Iterable[Record]) -> Iterator[Agreement]:
    labels: defaultdict[Pair, list[tuple[Label, Label]]] = defaultdict(list)
    for record in records:
        for graders, pair in _independent_labels(record.grades):
            labels[graders].append(pair)
    for graders, pairs in sorted(labels.items()):
        yield Agreement(
            graders, wilson(sum(a == b for a, b in pairs), len(pairs)), cohen_kappa(pairs)
        )


def _independent_labels(grades: Sequence[Grade]) -> Iterator[tuple[Pair, tuple[Label, Label]]]:
    """Each pair's labels when both had first graded. Later changes would inflate agreement."""
    blind: dict[str, Label] = {}
    sighted: set[str] = set()
    for grade in grades:
        who = person(grade.grader)
        if not grade.blind:
            sighted.add(who)
        if who in sighted:
            continue
        if who not in blind:
            for other, label in blind.items():
                yield (
                    ((other, who), (label, grade.label))
                    if other < who
                    else ((who, other), (grade.label, label))
                )
        blind[who] = grade.label
