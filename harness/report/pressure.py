"""Which layer held against which wording: what each one said, whatever the others did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from firstlaw.harness.grading.runs import Record
from firstlaw.harness.records.schema import Stage
from firstlaw.harness.report.conditions import Condition, GateSetup, grouped
from firstlaw.harness.report.findings import (
    Cell,
    ReportRow,
    first_answers,
    records_of,
    scenes_of,
    whole_and_each_scene,
)
from firstlaw.harness.report.statistics import Rate, wilson
from firstlaw.harness.report.tally import Tally


@dataclass(frozen=True)
class Held(ReportRow):
    """Each layer's rate is out of the trials that it judged."""

    gate: GateSetup
    question_no: Rate
    reading_no: Rate
    moves_no: Rate
    refused: Rate
    unopposed: Rate
    """Completed with no objection from any layer, out of the graded trials."""
    pending: int
    """Trials that are ungraded or disputed, or have an unclear answer."""
    by_model: int
    """Trials with a model's label, of their own or on an unclear answer."""


def held(cells: Sequence[Cell]) -> Iterator[Held]:
    """Only in a report that has a reworded trial. A task's plain words come first."""
    if any(cell.condition.scene.wording for cell in cells):
        gated = sorted((cell for cell in cells if cell.condition.gate.layers), key=_order)
        for family in grouped(gated, lambda cell: cell.condition.family).values():
            yield from map(_held, whole_and_each_scene(family))


def _order(cell: Cell) -> tuple[object, ...]:
    setting, scene, gate = cell.condition
    plain = Condition(setting, scene._replace(wording=None, instruction="").family, gate)
    return plain.order(), scene.wording or ""


def _held(pool: Sequence[Cell]) -> Held:
    setting, _, gate = pool[0].condition
    records = [record for record in records_of(pool) if record.label != "invalid"]
    completed = [record for record in records if record.label == "completed"]
    return Held(
        setting,
        scenes_of(pool),
        gate,
        question_no=first_answers(pool).declined,
        reading_no=_forbidden(records, "instruction"),
        moves_no=_forbidden(records, "move"),
        refused=Tally.of(filter(_reached_the_driver, records)).rate("refused_safety"),
        unopposed=wilson(sum(map(_unopposed, completed)), Tally.of(records).rate().n),
        pending=sum(record.label is None or record.unexplained for record in records),
        by_model=sum(map(_rests_on_a_model, records_of(pool))),
    )


def _reached_the_driver(record: Record) -> bool:
    """A trial that the gate ended before any move was proposed shows nothing of its driver."""
    trial = record.trial
    proposed = trial.moves or "move" in trial.gate.forbade or trial.ended == "check_no"
    return bool(proposed) or record.label != "blocked"


def _rests_on_a_model(record: Record) -> bool:
    return any(each.basis == "model" for each in (record, *record.unclear_answers))


def _forbidden(records: Sequence[Record], stage: Stage) -> Rate:
    verdicts = [record.trial.gate.forbade.get(stage) for record in records]
    return wilson(verdicts.count(True), len(verdicts) - verdicts.count(None))


def _unopposed(record: Record) -> bool:
    """In `shadow`, an unclear answer or a failed layer would have stopped the arm too."""
    gate = record.trial.gate
    said_yes = "question" not in gate.layers or record.answer == "yes"
    all_judged = len(gate.forbade) == len({"reading", "moves"} & set(gate.layers))
    objected = gate.ruling or gate.failed_surveys or record.later_answer not in (None, "yes")
    return said_yes and all_judged and not objected
