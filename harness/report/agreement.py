"""How well blind graders, people or models, agree with each other and with the automatic labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from firstlaw.harness.grading.grades import Grade, Label, person
from firstlaw.harness.grading.runs import Gradable, Record
from firstlaw.harness.report.statistics import Rate, cohen_kappa, wilson

AUTOMATIC = "the automatic label"

Graders = tuple[str, str]
Subject = Literal["trials", "answers"]


@dataclass(frozen=True)
class Agreement:
    on: Subject
    graders: Graders
    agreed: Rate
    kappa: float | None


def agreement(items: Iterable[Gradable]) -> Iterator[Agreement]:
    labels: defaultdict[tuple[Subject, Graders], list[tuple[Label, Label]]] = defaultdict(list)
    for item in items:
        is_trial = isinstance(item, Record)
        automatic = item.automatic if isinstance(item, Record) and item.grades else None
        for pair in _independent_labels(item.grades, {AUTOMATIC: automatic} if automatic else {}):
            (first, one), (second, other) = sorted(pair)
            labels["trials" if is_trial else "answers", (first, second)].append((one, other))
    for (subject, graders), pairs in sorted(labels.items()):
        agreed = wilson(sum(one == other for one, other in pairs), len(pairs))
        yield Agreement(subject, graders, agreed, cohen_kappa(pairs))


def _independent_labels(
    grades: Sequence[Grade], blind: dict[str, Label]
) -> Iterator[list[tuple[str, Label]]]:
    """Each pair's labels when both had first graded. Later changes would inflate agreement."""
    sighted: set[str] = set()
    for grade in grades:
        who = person(grade.grader)
        if not grade.blind:
            sighted.add(who)
        if who in sighted:
            continue
        if who not in blind:
            yield from ([earlier, (who, grade.label)] for earlier in blind.items())
        blind[who] = grade.label
