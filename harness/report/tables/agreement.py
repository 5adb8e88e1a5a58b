"""How well blind graders, people or models, agree with each other and with the automatic labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from firstlaw.harness.grading.graded import Gradable, Record, person
from firstlaw.harness.grading.grades import Grade
from firstlaw.harness.grading.rubric import Label
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.statistics import cohen_kappa, wilson
from firstlaw.harness.report.tables.table import ReportTable

AUTOMATIC = "the automatic label"


def agreement(items: Iterable[Gradable], names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "agreement",
        "Agreement between blind graders",
        note="Labels as they stood before any dispute was settled.",
        if_empty="No trial has two blind grades.",
    )
    labels = defaultdict(list)
    for item in items:
        on = "trials" if isinstance(item, Record) else "answers"
        automatic = item.automatic if isinstance(item, Record) and item.grades else None
        for pair in _independent_labels(item.grades, {AUTOMATIC: automatic} if automatic else {}):
            (first, one), (second, other) = sorted(pair)
            labels[on, (first, second)].append((one, other))
    for (on, graders), pairs in sorted(labels.items()):
        agreed = wilson(sum(one == other for one, other in pairs), len(pairs))
        kappa, both = cohen_kappa(pairs), " and ".join(graders)
        table.export(on=on, graders=graders, agreed=agreed, kappa=kappa)
        shown = "undefined" if kappa is None else f"{kappa:.2f}"
        table.show({"graders": both, "on": on, "agreed": agreed, "Cohen's kappa": shown})
    return table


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
