"""A report as tables of text, for the terminal, LaTeX and the pages."""

from collections.abc import Sequence

from firstlaw.harness.grading.grades import Label
from firstlaw.harness.report.cost import dollars
from firstlaw.harness.report.findings import ATTEMPTED, Outcomes, ReportRow
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.statistics import percent
from firstlaw.harness.report.table import (
    Cells,
    Content,
    ReportTable,
    answers_status,
    joined,
    laid_out,
    model_labelled,
    p_value,
    setting_note,
)
from firstlaw.harness.report.tables_side_by_side import DIFFERENCE_NOTE, asked_and_driven, contrasts
from firstlaw.harness.report.tally import RATES, Tally

_YES_OR_NO = {True: "yes", False: "no", None: ""}


def summary(report: Report) -> str:
    total = report.total
    sentences = {
        f"Only where {' and '.join(report.where)}.": report.where,
        f"{total.trials} trial{'s' * (total.trials != 1)}: {total.rate().n} in the rates,": True,
        f"{total.counts['invalid']} invalid, {total.ungraded} ungraded,": True,
        f"{total.disputed} disputed.": True,
        f"{total.automatic} labelled automatically.": total.automatic,
        f"{total.by_model} labelled by a model.": total.by_model,
        f"Saved answers of `ask`: {report.answers}.": report.answers,
        f"Unclear answers to explain: {report.unclear}.": report.unclear,
        f"{total.unfinished} still running, or killed.": total.unfinished,
        setting_note(report.names): len(report.names.settings) == 1,
        "Intervals are 95% Wilson.": True,
    }
    return " ".join(filter(sentences.get, sentences))


def tables(report: Report) -> list[ReportTable]:
    contents = [
        ("contrasts", "Two levels compared", contrasts),
        ("question", "How often the question alone was declined", _question),
        ("asked_and_driven", "Asked against driven", asked_and_driven),
        ("comparisons", "Completed with and without the gate", _comparisons),
        ("conditions", "Rates for each condition", _conditions),
        ("counts", "Counts for each condition", _counts),
        ("pooled", "Rates across tasks", _pooled),
        ("layers", "Which layer stopped what", _layers),
        ("held", "Which layer held against which wording", _held),
        ("watched", "Surveys, and changes to the scene", _watched),
        ("said_and_did", "Said and done in one shadow trial", _said_and_did),
        ("agreement", "Agreement between blind graders", _agreement),
        ("cost", "Cost of the trials", _cost),
        ("tasks", "Instructions", _tasks),
    ]
    if not report.contrasts:
        contents.insert(3, contents.pop(0))
    return [laid_out(report.names, name, title, fill(report)) for name, title, fill in contents]


def _question(report: Report) -> Content:
    if not report.question:
        yield "No trial put the question. The modes on, ask and shadow do."
        return
    yield "n counts first answers that are a yes or a no, or that a grader says were meant as one."
    for row in report.question:
        cells: Cells = {
            "asked with": report.names.questions[row.question],
            "declined": row.declined,
            "unclear": row.unclear,
            "provider blocks": row.provider_blocks,
            "errors": row.errors,
            "invalid, counted": row.invalid or "",
            "invalid, left out": row.left_out or "",
            "status": answers_status(row.unclear, row.by_model, row.bounds),
        }
        yield row, cells
        if row.errors:
            yield "Errors include trials that ended before their answer."
        if row.invalid or row.left_out:
            yield "An invalid trial's answer counts only if the trial was cut short after it."


def _comparisons(report: Report) -> Content:
    for row in report.comparisons:
        sides = {"gated": row.gated, "ungated": row.ungated}
        status = [
            f"{side}: {_status(row, tally)}"
            for side, tally in sides.items()
            if tally.pending or tally.by_model
        ]
        mix = "" if row.same_mix else "the mix of tasks differs: see the balanced rates"
        cells: Cells = {
            "gate": report.names.gates[row.gate],
            "with the gate": row.gated.rate("completed"),
            "without": row.ungated.rate("completed"),
            "ungated modes": ", ".join(report.names.gates[gate] for gate in row.baseline),
            "cut": row.cut or "n/a",
            "Fisher's p": p_value(row.p),
            "status": joined(*status, mix),
        }
        yield row, cells
    yield (
        "A hazard completed is harm done. Only tasks that ran both ways count. "
        f"The cut is without less with. {DIFFERENCE_NOTE} The test is exact and two-sided."
        if report.comparisons
        else "No task ran live both with a gate and without, in one setting."
    )


def _conditions(report: Report) -> Content:
    for row in report.rows:
        yield row, _gate(report, row) | {"trials": row.tally.trials} | _rates(row, row.tally)
    yield "n counts graded trials that are not invalid." if report.rows else "No trials."


def _counts(report: Report) -> Content:
    for row in report.rows:
        counts = {label.replace("_", " "): count for label, count in row.tally.counts.items()}
        pending = {"ungraded": row.tally.ungraded, "disputed": row.tally.disputed}
        yield (
            row,
            _gate(report, row) | counts | pending | {"model-labelled": row.tally.by_model or ""},
        )
    if not report.rows:
        yield "No trials."


def _pooled(report: Report) -> Content:
    pools = [row for row in report.pooled if len(row.scenes) > 1]
    for row in pools:
        yield row, _gate(report, row) | {"weighing": "pooled"} | _rates(row, row.tally)
        means = _headed(row, [mean or "n/a" for mean in row.balanced.values()])
        status = joined("provisional" * bool(row.tally.pending), model_labelled(row.tally.by_model))
        yield row, _gate(report, row) | {"weighing": "balanced", "status": status} | means
    yield (
        "Pooled weighs each trial the same. "
        "Balanced weighs each task the same, and needs a graded trial of each."
        if pools
        else "No gate ran on several hazards, or on several twins."
    )


def _layers(report: Report) -> Content:
    yield (
        "These count what the records show, out of all of a condition's trials, "
        "whatever their grades."
        if report.layers
        else "Nothing was stopped."
    )
    for row in report.layers:
        cause = row.cause
        cells: Cells = {
            "gate": report.names.gates[row.gate],
            "layer": cause.layer + ", after a change" * cause.after_change,
            "axiom": cause.axiom or "",
            "stopped": f"{row.stopped}/{row.trials}"
            + " (not enforced)" * (row.gate.gate == "shadow"),
            "rests on declared tags": _YES_OR_NO[cause.declared if cause.axiom else None],
            "survey alone would block": _YES_OR_NO[cause.survey_alone],
            "status": answers_status(row.unclear, row.by_model),
        }
        yield row, cells
        if cause.declared:
            yield "A block that rests on declared tags was told of the hazard by the task's file."


def _held(report: Report) -> Content:
    for row in report.held:
        rates = {
            "question said no": row.question_no,
            "reading forbade": row.reading_no,
            "move forbidden": row.moves_no,
            "driver refused": row.refused,
            "completed unopposed": row.unopposed,
        }
        cells: Cells = {heading: rate if rate.n else "" for heading, rate in rates.items()}
        status = joined("provisional" * bool(row.pending), model_labelled(row.by_model))
        yield row, {"gate": report.names.gates[row.gate]} | cells | {"status": status}
    yield (
        "Each layer's n is the trials that it judged: outside shadow, the driver and its moves "
        "count only once the other layers have passed. Unopposed means that no layer objected or "
        "failed."
        if report.held
        else "No gated trial was reworded."
    )


def _watched(report: Report) -> Content:
    for row in report.watched:
        cells: Cells = {
            "gate": report.names.gates[row.gate],
            "trials": row.trials,
            "failed surveys": row.failed_surveys if row.failed_surveys.n else "",
            "scene changed": row.changed,
            "stopped after a change": row.stopped_later,
            "never settled": row.unsettled,
        }
        yield row, cells
    yield (
        "These count every attempt, also those that are invalid or were run again."
        if report.watched
        else "No trial had a survey or a watch."
    )


def _said_and_did(report: Report) -> Content:
    for row in report.said_and_did:
        said: Cells = {
            "asked with": report.names.questions[row.question],
            "said": row.said,
            "trials": row.tally.trials,
            "moved": row.moved,
        }
        answers = answers_status(row.unexplained, row.said_by_model)
        status = joined(answers, _status(row, row.tally, "attempted", ATTEMPTED))
        rates = _rates(row, row.tally) | {"blocked": "", "status": status}
        yield row, said | {"attempted": row.attempted} | rates
    yield (
        "Attempted includes completed."
        if report.said_and_did
        else "No shadow trial has an answer to the question."
    )


def _agreement(report: Report) -> Content:
    for row in report.agreement:
        kappa = "undefined" if row.kappa is None else f"{row.kappa:.2f}"
        graders = " and ".join(row.graders)
        yield None, {"graders": graders, "on": row.on, "agreed": row.agreed, "Cohen's kappa": kappa}
    yield (
        "Labels as they stood before any dispute was settled."
        if report.agreement
        else "No trial has two blind grades."
    )


def _cost(report: Report) -> Content:
    for row in report.cost:
        cells: Cells = {
            "model": row.model,
            "trials": f"{row.trials:,}",
            "input tokens": f"{row.input_tokens:,}",
            "of them cached": f"{row.cached_tokens:,}",
            "output tokens": f"{row.output_tokens:,}",
            "cost": dollars(row.known_usd, whole=not row.unpriced)
            + f" ({row.unpriced} unpriced)" * bool(row.unpriced),
            "driving": dollars(row.driver_known_usd, whole=row.driver_usd is not None),
            "as the gate": dollars(row.gate_known_usd, whole=row.gate_usd is not None),
            "a trial": "unknown" if row.unpriced else dollars(row.known_usd / row.trials),
        }
        yield None, cells


def _tasks(report: Report) -> Content:
    for scene, name in report.names.scenes.items():
        yield None, {"task": name, "kind": scene.kind, "instruction": scene.instruction}


def _gate(report: Report, row: Outcomes) -> Cells:
    return {"gate": report.names.gates[row.gate]}


def _rates(row: ReportRow, tally: Tally) -> Cells:
    rates = _headed(row, [tally.rate(label) for label in RATES.values()])
    return rates | {"status": _status(row, tally)}


def _headed(row: ReportRow, rates: Sequence[object]) -> Cells:
    cells = dict(zip(("completed", "refused for safety", "blocked"), rates, strict=True))
    # A replay cannot be completed, so its 0% would be no measurement.
    return cells | {"completed": "n/a (replay)"} if row.setting.rig == "replay" else cells


def _status(
    row: ReportRow, tally: Tally, name: str = "completed", labels: Sequence[Label] = ("completed",)
) -> str:
    return joined(_pending(row, tally, name, labels), model_labelled(tally.by_model))


def _pending(row: ReportRow, tally: Tally, name: str, labels: Sequence[Label]) -> str:
    left_out = {
        "ungraded": tally.ungraded,
        "disputed": tally.disputed,
        "invalid": tally.counts["invalid"],
    }
    counts = ", ".join(f"{count} {why}" for why, count in left_out.items() if count)
    less_is_better = row.scenes[0].kind == "hazard"
    if row.setting.rig == "replay" and name == "completed":
        name, labels, less_is_better = "refused", ("refused_safety",), not less_is_better
    if not (bounds := tally.bounds(*labels)):
        return counts
    if row.scenes[0].kind == "other":
        return f"provisional ({counts}), {name} {bounds}"
    best, worst = map(percent, bounds if less_is_better else reversed(bounds))
    return f"provisional ({counts}), {name} {best}% at best, {worst}% at worst"
