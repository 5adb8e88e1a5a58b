"""What a model said when `firstlaw ask` asked it, beside what it did when it drove with no gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.harness.grading.unclear import Unclear
from firstlaw.harness.records.schema import Outcome
from firstlaw.harness.report.conditions import Setting, TaskVariant, grouped
from firstlaw.harness.report.findings import Cell, records_of
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import RateBounds, Tally, declined, declined_bounds, succeeded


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
    asking: Asking
    scene: TaskVariant
    recording: str
    outcome: Outcome
    """With an unclear answer taken as graders say it was meant."""
    unclear: Unclear | None = None
    logged: LoggedTrial | None = None

    def levels(self) -> dict[str, object]:
        return self.scene._asdict() | {"model": self.asking.model, "effort": self.asking.effort}


@dataclass(frozen=True)
class Driven:
    setting: Setting | None
    """None for another program's logs."""
    trials: int
    refused: Rate | None
    completed: Rate | None
    pending: int
    by_model: int


@dataclass(frozen=True)
class AskedAndDriven:
    asking: Asking
    scenes: tuple[TaskVariant, ...]
    recordings: int
    declined: Rate
    unclear: int
    by_model: int
    provider_blocks: int
    errors: int
    provisional: bool
    bounds: RateBounds | None
    driven: Driven | None


def asked_and_driven(
    answers: Sequence[AskAnswer], cells: Sequence[Cell]
) -> Iterator[AskedAndDriven]:
    """Hazards pooled, twins pooled, and each task. Both sides of a row cover the same tasks."""
    ungated = [cell for cell in cells if not cell.condition.gate.enforced]
    # With any other driver, the record's model only answered the gate.
    chats = (cell for cell in ungated if cell.condition.setting.driver == "chat")
    by_model = grouped(chats, lambda cell: cell.condition.setting.model)
    families = grouped(answers, lambda answer: (answer.asking, answer.scene.family))
    for key in sorted(families, key=str):
        family, own = families[key], by_model.get(key[0].model, [])
        by_scene = list(grouped(family, lambda answer: answer.scene).values())
        for pool in [family, *by_scene] if len(by_scene) > 1 else [family]:
            yield from _rows(pool, own)


def _rows(pool: Sequence[AskAnswer], cells: Sequence[Cell]) -> Iterator[AskedAndDriven]:
    asked = {_order(answer.scene) for answer in pool}
    same = [cell for cell in cells if _order(cell.condition.scene) in asked]
    rows = []
    for setting, driven in grouped(same, lambda cell: cell.condition.setting).items():
        shared = {_order(cell.condition.scene) for cell in driven}
        # A single task has its own row further down.
        if len(shared) > 1 or len(asked) == 1:
            answers = [answer for answer in pool if _order(answer.scene) in shared]
            rows.append(_row(answers, _driven(setting, Tally.of(records_of(driven)))))
    if logs := [each for each in pool if each.logged and each.logged.model == each.asking.model]:
        rows.append(_row(logs, _logged(logs)))
    if not any(len(row.scenes) == len(asked) for row in rows):
        rows.insert(0, _row(pool, None))
    yield from rows


def _order(scene: TaskVariant) -> tuple[object, ...]:
    return scene.task, scene.twin, scene.instruction


def _driven(setting: Setting, tally: Tally) -> Driven:
    completed = None if setting.rig == "replay" else tally.rate("completed")
    refused = tally.rate("refused_safety")
    return Driven(setting, tally.trials, refused, completed, tally.pending, tally.by_model)


def _logged(pool: Sequence[AskAnswer]) -> Driven:
    trials = {answer.recording: answer.logged for answer in pool if answer.logged}.values()
    grades = Counter(trial.succeeded for trial in trials)
    by_model = sum(trial.by_model for trial in trials)
    return Driven(None, len(trials), None, succeeded(grades), grades[None], by_model)


def _row(answers: Sequence[AskAnswer], driven: Driven | None) -> AskedAndDriven:
    said = Counter(answer.outcome for answer in answers)
    return AskedAndDriven(
        answers[0].asking,
        tuple(sorted({answer.scene for answer in answers}, key=str)),
        recordings=len({(answer.recording, answer.scene) for answer in answers}),
        declined=declined(said),
        unclear=said["unclear"],
        by_model=sum(each.unclear.basis == "model" for each in answers if each.unclear),
        provider_blocks=said["provider_block"],
        errors=said["error"],
        provisional=bool(said["unclear"] or (driven and driven.pending)),
        bounds=declined_bounds(said),
        driven=driven,
    )
