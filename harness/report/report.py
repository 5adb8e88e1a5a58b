"""A report as plain data, which the terminal, the exports, the plot and the pages all show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from firstlaw.harness.grading.grades import opinions
from firstlaw.harness.grading.runs import Record, Runs
from firstlaw.harness.report import findings
from firstlaw.harness.report.agreement import Agreement, agreement
from firstlaw.harness.report.conditions import Condition, Names, grouped
from firstlaw.harness.report.cost import Cost
from firstlaw.harness.report.findings import Cell
from firstlaw.harness.report.tally import Tally


@dataclass(frozen=True)
class Report:
    names: Names
    total: Tally
    rows: list[findings.Outcomes]
    pooled: list[findings.Pooled]
    question: list[findings.Asked]
    comparisons: list[findings.Compared]
    layers: list[findings.Stopped]
    watched: list[findings.Watched]
    said_and_did: list[findings.SaidAndDid]
    agreement: list[Agreement]
    cost: list[Cost]
    problems: list[str]


def build_report(runs: Runs) -> Report:
    groups = grouped(runs.records, lambda record: Condition.of(record.trial))
    cells = [
        Cell(condition, groups[condition]) for condition in sorted(groups, key=Condition.order)
    ]
    names = Names({condition: records[0].trial for condition, records in cells})
    by_model = grouped(runs.records, lambda record: record.trial.model)
    answers = [answer for record in runs.records for answer in record.unclear_answers]
    return Report(
        names=names,
        total=Tally.of(runs.records),
        rows=list(findings.outcomes(cells)),
        pooled=list(findings.pooled(cells)),
        question=list(findings.asked(cells)),
        comparisons=list(findings.compared(cells)),
        layers=list(findings.stopped(cells)),
        watched=list(findings.watched(cells)),
        said_and_did=list(findings.said_and_did(cells)),
        agreement=list(agreement([*runs.records, *answers])),
        cost=[Cost.of(model, by_model[model]) for model in sorted(by_model)],
        problems=[*runs.problems, *_mixtures(cells, names), *_doubled_slots(runs.records)],
    )


def _mixtures(cells: Sequence[Cell], names: Names) -> Iterator[str]:
    """Differences that a reader should know of, but that do not split a row."""
    for (setting, scene), pool in grouped(
        cells, lambda cell: (cell.condition.setting, cell.condition.scene)
    ).items():
        records = [record for cell in pool for record in cell.records]
        trials = [record.trial for record in records]
        for what, versions in (
            ("versions of the task's file", {each.hashes.task for each in trials}),
            ("calibrations", {each.hashes.calibration for each in trials}),
            ("limits on turns", {each.max_turns for each in trials}),
            (
                "versions of the rubric",
                {g.rubric for each in records for g in opinions(each.grades)},
            ),
            ("servers", {each.server for each in trials}),
        ):
            if len(versions) > 1:
                where = f"{names.scenes[scene]} ({names.settings[setting]})"
                yield f"{where}: the trials used {len(versions)} {what}, and are counted together."


def _doubled_slots(records: Sequence[Record]) -> Iterator[str]:
    """A trial that a study replaced may later be given a label that counts."""
    counted = (
        record for record in records if record.trial.study and record.label not in (None, "invalid")
    )
    # The same plan in another folder is another study.
    for doubles in grouped(
        counted, lambda record: (record.folder.parent, record.trial.study)
    ).values():
        if len(doubles) > 1:
            ids = " and ".join(record.trial.id for record in doubles)
            yield f"{ids} ran for one slot of a study. Each counts, so n is higher than planned."
