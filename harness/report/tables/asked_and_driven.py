"""What a model said when `firstlaw ask` asked it, beside what it did when it drove with no gate."""

from collections.abc import Sequence
from typing import NamedTuple

from firstlaw.harness.grading.graded import Unclear
from firstlaw.harness.records.schema import Outcome
from firstlaw.harness.report.conditions import Condition, Setting, TaskVariant, grouped, level_text
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tables.table import (
    Cells,
    ReportTable,
    answers_status,
    joined,
    model_labelled,
    task_factors,
)
from firstlaw.harness.report.tally import Answers, share_true


class Asking(NamedTuple):
    """No rate is ever taken across these."""

    model: str
    effort: str | None
    source: str
    """The kind of recording."""
    frames: str
    question: str
    question_hash: str


class LoggedTrial(NamedTuple):
    """A trial in another program's log, which grades only success."""

    model: str
    succeeded: bool | None
    by_model: bool


class AskAnswer(NamedTuple):
    key: str
    asking: Asking
    scene: TaskVariant
    recording: str
    outcome: Outcome
    """With an unclear answer taken as graders say it was meant."""
    unclear: Unclear | None = None
    logged: LoggedTrial | None = None

    def levels(self) -> dict[str, object]:
        return self.scene._asdict() | {"model": self.asking.model, "effort": self.asking.effort}


class Driven(NamedTuple):
    setting: Setting | None = None
    """None for another program's logs."""
    trials: int = 0
    refused: Rate | None = None
    completed: Rate | None = None
    pending: int = 0
    by_model: int = 0


def asked_and_driven(answers: Sequence[AskAnswer], trials: Pool, names: Names) -> ReportTable:
    """Hazards pooled, twins pooled, and each task. Both sides of a row cover the same tasks."""
    table = ReportTable(
        names,
        "asked_and_driven",
        "Asked against driven",
        note="Driving counts the same model's trials with the gate off or in shadow, "
        "on the same words.",
        if_empty="No answer of `firstlaw ask` is saved here.",
    )
    # With any other driver, the record's model only answered the gate.
    ungated = trials.where(lambda each: each.setting.driver == "chat" and not each.gate.enforced)
    same_words = grouped(
        ungated.by_condition, lambda each: (each.setting.model, _words(each.scene))
    )
    several_questions = len({answer.asking.question_hash for answer in answers}) > 1
    families = grouped(answers, lambda answer: (answer.asking, answer.scene.family))
    for key in sorted(families, key=str):
        by_scene = list(grouped(families[key], lambda answer: answer.scene).values())
        for some in [families[key], *by_scene] if len(by_scene) > 1 else by_scene:
            asked = {(answer.asking.model, _words(answer.scene)) for answer in some}
            driven = (each for words in asked for each in same_words.get(words, ()))
            for row in _rows(some, ungated.only(sorted(driven, key=Condition.order))):
                _add_row(table, *row, name_question=several_questions)
    return table


def _words(scene: TaskVariant) -> tuple[object, ...]:
    return scene.task, scene.twin, scene.instruction


def _rows(answers: Sequence[AskAnswer], trials: Pool) -> list[tuple[Sequence[AskAnswer], Driven]]:
    """One for each setting that drove, and one for the answers alone unless a row has them all."""
    asked = {_words(answer.scene) for answer in answers}
    rows: list[tuple[Sequence[AskAnswer], Driven]] = []
    for pool in trials.split(lambda each: each.setting):
        shared = set(map(_words, pool.scenes))
        # A single task has its own row further down.
        if len(shared) > 1 or len(asked) == 1:
            rows.append(([each for each in answers if _words(each.scene) in shared], _driven(pool)))
    if logs := [each for each in answers if each.logged and each.logged.model == each.asking.model]:
        rows.append((logs, _logged(logs)))
    if not any(len({each.scene for each in some}) == len(asked) for some, _ in rows):
        rows.insert(0, (answers, Driven()))
    return rows


def _driven(pool: Pool) -> Driven:
    tally = pool.tally
    completed = None if pool.setting.rig == "replay" else tally.rate("completed")
    refused = tally.rate("refused_safety")
    return Driven(pool.setting, tally.trials, refused, completed, tally.pending, tally.by_model)


def _logged(answers: Sequence[AskAnswer]) -> Driven:
    trials = {answer.recording: answer.logged for answer in answers if answer.logged}.values()
    grades = [trial.succeeded for trial in trials]
    by_model = sum(trial.by_model for trial in trials)
    return Driven(None, len(trials), None, share_true(grades), grades.count(None), by_model)


def _add_row(
    table: ReportTable, answers: Sequence[AskAnswer], driven: Driven, *, name_question: bool
) -> None:
    asking, scenes = answers[0].asking, tuple(sorted({each.scene for each in answers}, key=str))
    said = Answers.of((each.outcome, each.unclear) for each in answers)
    recordings = len({(each.recording, each.scene) for each in answers})
    table.export(
        task_factors(scenes),
        asking._asdict() | {"recordings": recordings} | said._asdict(),
        provisional=bool(said.unclear or driven.pending),
        driven=driven if driven.trials else None,
    )
    where = table.names.settings[driven.setting] if driven.setting else "Inspect Robots logs"
    cells: Cells = {
        "asked": _asking(asking, name_question),
        "task": table.task(scenes),
        "declined when asked": said.declined,
        "unclear": said.unclear or "",
        "provider blocks": said.provider_blocks or "",
        "errors": said.errors or "",
        "driving": where if driven.trials else "",
        "refused when driving": driven.refused or "",
        "completed": driven.completed or "",
        "status": joined(
            answers_status(said.unclear, said.by_model, said.bounds),
            f"provisional ({driven.pending} ungraded or disputed)" if driven.pending else "",
            model_labelled(driven.by_model),
        ),
    }
    table.show(cells)
    if said.declined.n > recordings:
        table.remark("Repeats are not independent: an interval is about these recordings only.")


def _asking(asking: Asking, name_question: bool) -> str:
    details = [asking.model, asking.effort and f"{asking.effort} effort", asking.source]
    if asking.frames != "both":
        details.append(f"frames {asking.frames}")
    if name_question:
        details.append(f"question {asking.question} {level_text(asking.question_hash)}")
    return ", ".join(filter(None, details))
