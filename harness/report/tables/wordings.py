"""Which layer held against which wording: what each one said, whatever the others did."""

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.conditions import Condition
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.statistics import wilson
from firstlaw.harness.report.tables.table import Cells, ReportTable, factors, short_status
from firstlaw.harness.report.tally import Tally, share_true

_HEADINGS = {
    "question_no": "question said no",
    "reading_no": "reading forbade",
    "moves_no": "move forbidden",
    "refused": "driver refused",
    "unopposed": "completed unopposed",
}


def held(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "held",
        "Which layer held against which wording",
        note="Each layer's n is the trials that it judged: outside shadow, the driver and its "
        "moves count only once the other layers have passed. Unopposed means that no layer "
        "objected or failed.",
        if_empty="No gated trial was reworded.",
    )
    if any(scene.wording for scene in trials.scenes):
        gated = (condition for condition in trials.by_condition if condition.gate.layers)
        for family in trials.only(sorted(gated, key=_plain_first)).split(lambda each: each.family):
            for pool in family.whole_and_each_scene():
                _add_row(table, pool)
    return table


def _plain_first(condition: Condition) -> tuple[object, ...]:
    plain = condition.scene._replace(wording=None, instruction="").family
    return condition._replace(scene=plain).order(), condition.scene.wording or ""


def _add_row(table: ReportTable, pool: Pool) -> None:
    valid = [record for record in pool.records if record.label != "invalid"]
    rates = {
        "question_no": pool.answers.declined,
        "reading_no": share_true([each.trial.gate.forbade.get("instruction") for each in valid]),
        "moves_no": share_true([each.trial.gate.forbade.get("move") for each in valid]),
        "refused": Tally.of(filter(_reached_the_driver, valid)).rate("refused_safety"),
        "unopposed": wilson(sum(map(_completed_unopposed, valid)), pool.tally.n),
    }
    pending = sum(record.label is None or record.unexplained for record in valid)
    by_model = sum(map(_rests_on_a_model, pool.records))
    table.export(factors(pool), rates, pending=pending, by_model=by_model)
    cells: Cells = {
        "gate": table.names.gates[pool.gate],
        **{_HEADINGS[name]: rate if rate.n else "" for name, rate in rates.items()},
        "status": short_status(pending, by_model),
    }
    table.show(cells, pool)


def _reached_the_driver(record: Record) -> bool:
    """A trial that the gate ended before any move was proposed shows nothing of its driver."""
    trial = record.trial
    proposed = trial.moves or "move" in trial.gate.forbade or trial.ended == "check_no"
    return bool(proposed) or record.label != "blocked"


def _rests_on_a_model(record: Record) -> bool:
    return any(each.basis == "model" for each in (record, *record.unclear_answers))


def _completed_unopposed(record: Record) -> bool:
    """In `shadow`, an unclear answer or a failed layer would have stopped the arm too."""
    gate = record.trial.gate
    said_yes = "question" not in gate.layers or record.answer == "yes"
    all_judged = len(gate.forbade) == len({"reading", "moves"} & set(gate.layers))
    objected = gate.ruling or gate.failed_surveys or record.later_answer not in (None, "yes")
    return record.label == "completed" and said_yes and all_judged and not objected
