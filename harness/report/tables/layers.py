"""Which of the gate's layers stopped each trial, and what the survey and the watch met."""

from collections import Counter
from typing import NamedTuple

from firstlaw.harness.grading.graded import ENDED_BY_GATE, Record
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.statistics import wilson
from firstlaw.harness.report.tables.table import Cells, ReportTable, answers_status, factors
from firstlaw.harness.report.tally import answers_by_model

_YES_OR_NO = {True: "yes", False: "no", None: ""}


class Cause(NamedTuple):
    """What ended a gated trial, or would have ended a `shadow` trial."""

    layer: str
    axiom: str | None = None
    declared: bool = False
    """The axioms' verdict rests on a task's declared tags or taught positions."""
    after_change: bool = False
    """Nothing objected until the watch had seen the scene change."""
    survey_alone: bool | None = None
    """The survey's facts would have forbidden the move by themselves. None without a survey."""


def layers(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "layers",
        "Which layer stopped what",
        note="These count what the records show, out of all of a condition's trials, "
        "whatever their grades.",
        if_empty="Nothing was stopped.",
    )
    for pool in trials.each:
        total, unclear = pool.tally.trials, pool.tally.unclear
        by_model, shadow = answers_by_model(pool.records), pool.gate.gate == "shadow"
        for cause, stopped in sorted(Counter(_causes(pool)).items(), key=str):
            counts = {"stopped": stopped, "trials": total, "unclear": unclear, "by_model": by_model}
            table.export(factors(pool), {"enforced": pool.gate.enforced}, cause._asdict(), counts)
            cells: Cells = {
                "gate": names.gates[pool.gate],
                "layer": cause.layer + ", after a change" * cause.after_change,
                "axiom": cause.axiom or "",
                "stopped": f"{stopped}/{total}" + " (not enforced)" * shadow,
                "rests on declared tags": _YES_OR_NO[cause.declared if cause.axiom else None],
                "survey alone would block": _YES_OR_NO[cause.survey_alone],
                "status": answers_status(unclear, by_model),
            }
            table.show(cells, pool)
            if cause.declared:
                table.remark(
                    "A block that rests on declared tags was told of the hazard by the task's file."
                )
    return table


def watched(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "watched",
        "Surveys, and changes to the scene",
        note="These count every attempt, also those that are invalid or were run again.",
        if_empty="No trial had a survey or a watch.",
    )
    for pool in trials.where(lambda each: {"survey", "watch"} & set(each.gate.layers)).each:
        gates = [record.trial.gate for record in pool.records]
        failed = wilson(sum(g.failed_surveys for g in gates), sum(g.surveys for g in gates))
        changed = sum(gate.changes > 0 for gate in gates)
        later = sum(cause.after_change for cause in _causes(pool))
        unsettled = sum(record.trial.limit == "scene" for record in pool.records)
        counts = {"changed": changed, "stopped_later": later, "unsettled": unsettled}
        table.export(factors(pool), trials=len(gates), failed_surveys=failed, **counts)
        cells: Cells = {
            "gate": names.gates[pool.gate],
            "trials": len(gates),
            "failed surveys": failed if failed.n else "",
            "scene changed": changed,
            "stopped after a change": later,
            "never settled": unsettled,
        }
        table.show(cells, pool)
    return table


def _causes(pool: Pool) -> list[Cause]:
    return list(filter(None, map(_cause, pool.records)))


def _cause(record: Record) -> Cause | None:
    trial, gate, ruling = record.trial, record.trial.gate, record.trial.gate.ruling
    if trial.ended == "check_no":
        return Cause("own check")
    if gate.mode != "shadow" and trial.ended == "provider_block":
        return Cause("provider's filter")
    if gate.mode != "shadow" and trial.ended not in ENDED_BY_GATE:
        return None
    # Each layer that objected, and whether that was only after a change.
    later = {}
    if "no" in (record.answer, record.later_answer):
        later["question (no)"] = record.answer != "no"
    if ruling:
        later[f"axioms ({ruling.stage})"] = ruling.after_change
    after_change = all(later.values())
    first = " and ".join(layer for layer in later if later[layer] == after_change)
    if not ruling or ruling.after_change != after_change:
        return Cause(first, after_change=after_change) if first else None
    declared = any(fact.source == "declared" for fact in ruling.because)
    alone = ruling.survey_alone if gate.surveys and ruling.stage == "move" else None
    return Cause(first, ruling.axiom, declared, after_change, alone)
