"""A report as plain data, which the terminal, the exports, the plot and the pages all show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from firstlaw.harness.grading.grades import opinions
from firstlaw.harness.grading.runs import Record, Runs
from firstlaw.harness.report import findings
from firstlaw.harness.report.agreement import Agreement, agreement
from firstlaw.harness.report.asked_and_driven import AskAnswer, AskedAndDriven, asked_and_driven
from firstlaw.harness.report.choices import Choice
from firstlaw.harness.report.conditions import Condition, grouped
from firstlaw.harness.report.contrasts import Contrast, contrasts
from firstlaw.harness.report.cost import Cost, costs
from firstlaw.harness.report.findings import Cell
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pressure import Held, held
from firstlaw.harness.report.tally import Tally


@dataclass(frozen=True)
class Report:
    records: list[Record]
    where: list[str]
    names: Names
    total: Tally
    answers: int
    """Saved by `firstlaw ask`."""
    unclear: int
    """Answers, in trials or saved, whose meaning nobody has settled."""
    rows: list[findings.Outcomes]
    pooled: list[findings.Pooled]
    question: list[findings.FirstAnswers]
    comparisons: list[findings.Compared]
    asked_and_driven: list[AskedAndDriven]
    contrasts: list[Contrast]
    layers: list[findings.Stopped]
    held: list[Held]
    watched: list[findings.Watched]
    said_and_did: list[findings.SaidAndDid]
    agreement: list[Agreement]
    cost: list[Cost]
    problems: list[str]


def build_report(
    runs: Runs,
    answers: Sequence[AskAnswer] = (),
    where: Sequence[Choice] = (),
    compare: Sequence[Choice] = (),
) -> Report:
    """Raises InputError for a comparison that cannot be made."""
    groups = grouped(runs.records, lambda record: Condition.of(record.trial))
    present = [*(each.levels() for each in groups), *(each.levels() for each in answers)]
    conditions = sorted((c for c in groups if _chosen(c.levels(), where)), key=Condition.order)
    cells = [Cell(condition, groups[condition]) for condition in conditions]
    records = sorted(findings.records_of(cells), key=lambda record: record.folder.parts)
    answers = _chosen_answers(answers, runs.records, where, any_trial=bool(cells))
    examples = {cell.condition: cell.records[0].trial for cell in cells}
    names = Names(examples, (answer.scene for answer in answers))
    unclear = [answer for record in records for answer in record.unclear_answers]
    unclear += [answer.unclear for answer in answers if answer.unclear]
    return Report(
        records=records,
        where=list(map(str, where)),
        names=names,
        total=Tally.of(records),
        answers=len(answers),
        unclear=sum(answer.label is None for answer in unclear),
        rows=list(findings.outcomes(cells)),
        pooled=list(findings.pooled(cells)),
        question=list(findings.asked(cells)),
        comparisons=list(findings.compared(cells)),
        asked_and_driven=list(asked_and_driven(answers, cells)),
        contrasts=[row for choice in compare for row in contrasts(cells, choice)],
        layers=list(findings.stopped(cells)),
        held=list(held(cells)),
        watched=list(findings.watched(cells)),
        said_and_did=list(findings.said_and_did(cells)),
        agreement=list(agreement([*records, *unclear])),
        cost=list(costs(records)),
        problems=[
            *runs.problems,
            *filter(None, (choice.missing(present) for choice in where)),
            *_mixtures(cells, names),
            *_doubled_slots(records),
        ],
    )


def _chosen(levels: Mapping[str, object], where: Sequence[Choice]) -> bool:
    """Choices of one factor add up. Those of different factors must all hold."""
    by_factor = grouped((each for each in where if each.factor in levels), lambda each: each.factor)
    return all(any(each.admits(levels) for each in choices) for choices in by_factor.values())


def _chosen_answers(
    answers: Sequence[AskAnswer],
    records: Sequence[Record],
    where: Sequence[Choice],
    any_trial: bool,
) -> list[AskAnswer]:
    """As in `ask`, none about an `invalid` trial. Answers lack some factors of trials."""
    invalid = {record.id for record in records if record.label == "invalid"}
    return [
        answer
        for answer in answers
        if PureWindowsPath(answer.recording).name not in invalid
        and _chosen(answer.levels(), where)
        and (any_trial or all(choice.factor in answer.levels() for choice in where))
    ]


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
