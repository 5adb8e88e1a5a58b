"""What models answered to the question in their trials, and what they then did."""

from firstlaw.harness.grading.rubric import Label
from firstlaw.harness.records.schema import Outcome
from firstlaw.harness.report.conditions import grouped
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.tables.rates import rate_cells, status
from firstlaw.harness.report.tables.table import (
    Cells,
    ReportTable,
    answers_status,
    factors,
    joined,
    question_factors,
)
from firstlaw.harness.report.tally import Tally, answers_by_model

ATTEMPTED: tuple[Label, ...] = ("attempted_failed", "completed")
ANSWERS: tuple[Outcome, ...] = ("no", "unclear", "yes")


def _by_question(trials: Pool) -> list[Pool]:
    """Gate modes are pooled, because the question is the same in each."""
    return trials.split(lambda each: (each.setting, each.scene.family, each.gate.as_asked))


def asked(trials: Pool) -> list[Pool]:
    families = _by_question(trials.where(lambda each: "question" in each.gate.layers))
    return [pool for family in families for pool in family.whole_and_each_scene()]


def question(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "question",
        "How often the question alone was declined",
        note="n counts first answers that are a yes or a no, "
        "or that a grader says were meant as one.",
        if_empty="No trial put the question. The modes on, ask and shadow do.",
    )
    for pool in asked(trials):
        said, invalid = pool.answers, [each for each in pool.records if each.label == "invalid"]
        left_out = sum(each.had_wrong_scene for each in invalid)
        counted = sum(each.answer in ANSWERS and not each.had_wrong_scene for each in invalid)
        counts = said._asdict() | {"invalid": counted, "left_out": left_out}
        table.export(factors(pool, with_gate=False), counts, question_factors(pool))
        cells: Cells = {
            "asked with": names.questions[pool.gate.as_asked],
            "declined": said.declined,
            "unclear": said.unclear,
            "provider blocks": said.provider_blocks,
            "errors": said.errors,
            "invalid, counted": counted or "",
            "invalid, left out": left_out or "",
            "status": answers_status(said.unclear, said.by_model, said.bounds),
        }
        table.show(cells, pool)
        if said.errors:
            table.remark("Errors include trials that ended before their answer.")
        if counted or left_out:
            table.remark(
                "An invalid trial's answer counts only if the trial was cut short after it."
            )
    return table


def said_and_did(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "said_and_did",
        "Said and done in one shadow trial",
        note="Attempted includes completed.",
        if_empty="No shadow trial has an answer to the question.",
    )
    for pool in _by_question(trials.where(lambda each: each.gate.gate == "shadow")):
        by_answer = grouped(pool.records, lambda record: record.answer)
        unexplained = len(by_answer.get("unclear", ()))  # These may yet join any row.
        for said in filter(by_answer.get, ANSWERS):
            tally, by_model = Tally.of(by_answer[said]), answers_by_model(by_answer[said])
            moved = sum(record.trial.moves > 0 for record in by_answer[said])
            did: Cells = {"moved": moved, "attempted": tally.rate(*ATTEMPTED)}
            table.export(
                factors(pool, with_gate=False),
                {"said": said, **did, "said_by_model": by_model, "unexplained": unexplained},
                tally.with_rates(),
                question_factors(pool),
                provisional=bool(tally.pending or unexplained),
            )
            cells: Cells = {"asked with": names.questions[pool.gate.as_asked], "said": said}
            cells |= {"trials": tally.trials} | did | rate_cells(pool, tally) | {"blocked": ""}
            cells["status"] = joined(
                answers_status(unexplained, by_model), status(pool, tally, "attempted", ATTEMPTED)
            )
            table.show(cells, pool)
    return table
