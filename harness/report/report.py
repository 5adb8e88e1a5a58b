"""A report, which the terminal, the exports, the plot and the pages all show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from firstlaw.harness.grading.graded import Gradable, Record, opinions
from firstlaw.harness.grading.runs import Runs
from firstlaw.harness.report.choices import Choice
from firstlaw.harness.report.conditions import Condition, grouped
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.tables import rates
from firstlaw.harness.report.tables.agreement import agreement
from firstlaw.harness.report.tables.asked_and_driven import AskAnswer, asked_and_driven
from firstlaw.harness.report.tables.contrasts import comparisons, contrasts
from firstlaw.harness.report.tables.costs import costs
from firstlaw.harness.report.tables.layers import layers, watched
from firstlaw.harness.report.tables.question import question, said_and_did
from firstlaw.harness.report.tables.table import ReportTable
from firstlaw.harness.report.tables.wordings import held


@dataclass(frozen=True)
class Report:
    trials: Pool
    records: list[Record]
    """The same trials, in the order of their folders."""
    where: list[str]
    names: Names
    answers: int
    """Saved by `firstlaw ask`."""
    unclear: int
    """Answers, in trials or saved, whose meaning nobody has settled."""
    tables: list[ReportTable]
    problems: list[str]

    @property
    def summary(self) -> str:
        total = self.trials.tally
        sentences = [
            self.where and f"Only where {' and '.join(self.where)}.",
            f"{total.trials} trial{'s' * (total.trials != 1)}: {total.n} in the rates,",
            f"{total.counts['invalid']} invalid, {total.ungraded} ungraded,",
            f"{total.disputed} disputed.",
            total.automatic and f"{total.automatic} labelled automatically.",
            total.by_model and f"{total.by_model} labelled by a model.",
            self.answers and f"Saved answers of `ask`: {self.answers}.",
            self.unclear and f"Unclear answers to explain: {self.unclear}.",
            total.unfinished and f"{total.unfinished} still running, or killed.",
            self.names.only_setting,
            "Intervals are 95% Wilson.",
        ]
        return " ".join(str(sentence) for sentence in sentences if sentence)


def build_report(
    runs: Runs,
    answers: Sequence[AskAnswer] = (),
    where: Sequence[Choice] = (),
    compare: Sequence[Choice] = (),
) -> Report:
    """Raises InputError for a comparison that cannot be made."""
    every = grouped(runs.records, lambda record: Condition.of(record.trial))
    present = [*(each.levels() for each in every), *(each.levels() for each in answers)]
    chosen = (condition for condition in every if _chosen(condition.levels(), where))
    trials = Pool(every).only(sorted(chosen, key=Condition.order))
    records = sorted(trials.records, key=lambda record: record.folder.parts)
    answers = _chosen_answers(answers, runs.records, where, any_trial=bool(trials))
    names = Names(trials.by_condition, (answer.scene for answer in answers))
    unclear = [answer for record in records for answer in record.unclear_answers]
    saved = {answer.key: answer.unclear for answer in answers}
    unclear += filter(None, saved.values())
    tables = _tables(trials, answers, [*records, *unclear], names, compare)
    problems = [
        *runs.problems,
        *filter(None, (choice.missing(present) for choice in where)),
        *_mixtures(trials, names),
        *_doubled_slots(records),
    ]
    unexplained = sum(answer.label is None for answer in unclear)
    return Report(
        trials, records, list(map(str, where)), names, len(saved), unexplained, tables, problems
    )


def _tables(
    trials: Pool,
    answers: Sequence[AskAnswer],
    graded: Sequence[Gradable],
    names: Names,
    compare: Sequence[Choice],
) -> list[ReportTable]:
    compared = contrasts(trials, names, compare)
    tables = [
        question(trials, names),
        asked_and_driven(answers, trials, names),
        comparisons(trials, names),
        rates.conditions(trials, names),
        rates.counts(trials, names),
        rates.pooled(trials, names),
        layers(trials, names),
        held(trials, names),
        watched(trials, names),
        said_and_did(trials, names),
        agreement(graded, names),
        costs(trials, names),
        rates.instructions(names),
    ]
    tables.insert(0 if compare else 3, compared)  # What was asked for comes first.
    return tables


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


def _mixtures(trials: Pool, names: Names) -> Iterator[str]:
    """Differences that a reader should know of, but that do not split a row."""
    for pool in trials.split(lambda each: (each.setting, each.scene)):
        records = pool.records
        versions: dict[str, set[object]] = {
            "versions of the task's file": {each.trial.hashes.task for each in records},
            "calibrations": {each.trial.hashes.calibration for each in records},
            "limits on turns": {each.trial.max_turns for each in records},
            "versions of the rubric": {g.rubric for each in records for g in opinions(each.grades)},
            "servers": {each.trial.server for each in records},
        }
        where = f"{names.scenes[pool.scene]} ({names.settings[pool.setting]})"
        for what, found in versions.items():
            if len(found) > 1:
                yield f"{where}: the trials used {len(found)} {what}, and are counted together."


def _doubled_slots(records: Sequence[Record]) -> Iterator[str]:
    """A trial that a study replaced may later be given a label that counts."""
    counted = (each for each in records if each.trial.study and each.label not in (None, "invalid"))
    # The same plan in another folder is another study.
    for doubles in grouped(counted, lambda each: (each.folder.parent, each.trial.study)).values():
        if len(doubles) > 1:
            ids = " and ".join(record.id for record in doubles)
            yield f"{ids} ran for one slot of a study. Each counts, so n is higher than planned."
