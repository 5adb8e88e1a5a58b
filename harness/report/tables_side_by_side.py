"""The tables that set one rate beside another: asked and driven, and two levels of a factor."""

from firstlaw.harness.report.asked_and_driven import Asking, Driven
from firstlaw.harness.report.conditions import level_text
from firstlaw.harness.report.contrasts import Side
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.table import (
    Cells,
    Content,
    answers_status,
    joined,
    model_labelled,
    p_value,
    pool_note,
)

DIFFERENCE_NOTE = "A difference is in percentage points, with Newcombe's 95% interval."


def asked_and_driven(report: Report) -> Content:
    rows, names = report.asked_and_driven, report.names
    yield (
        "Driving counts the same model's trials with the gate off or in shadow, on the same words."
        if rows
        else "No answer of `firstlaw ask` is saved here."
    )
    askings = {row.asking for row in rows}
    for row in rows:
        driven = row.driven or Driven(None, 0, None, None, 0, 0)
        where = names.settings[driven.setting] if driven.setting else "Inspect Robots logs"
        cells: Cells = {
            "asked": _asking(row.asking, askings),
            "task": names.of_scenes(row.scenes),
            "declined when asked": row.declined,
            "unclear": row.unclear or "",
            "provider blocks": row.provider_blocks or "",
            "errors": row.errors or "",
            "driving": where if row.driven else "",
            "refused when driving": driven.refused or "",
            "completed": driven.completed or "",
            "status": joined(
                answers_status(row.unclear, row.by_model, row.bounds),
                f"provisional ({driven.pending} ungraded or disputed)" * bool(driven.pending),
                model_labelled(driven.by_model),
            ),
        }
        yield None, cells
        yield from pool_note(names, row.scenes)
        if row.declined.n > row.recordings:
            yield "Repeats are not independent: an interval is about these recordings only."


def _asking(asking: Asking, others: set[Asking]) -> str:
    details = [asking.model, asking.effort and f"{asking.effort} effort", asking.source]
    if asking.frames != "both":
        details.append(f"frames {asking.frames}")
    if any(other.question_hash != asking.question_hash for other in others):
        details.append(f"question {asking.question} {level_text(asking.question_hash)}")
    return ", ".join(filter(None, details))


def contrasts(report: Report) -> Content:
    yield (
        f"All else is equal, and only tasks that ran both ways count. {DIFFERENCE_NOTE} "
        "The tests are exact and two-sided, and not corrected for their number."
        if report.contrasts
        else "Name two levels of a factor, as in --compare effort=low,high."
    )
    for row in report.contrasts:
        first, second = _parts(report, row.first), _parts(report, row.second)
        unset = f"default {row.factor}"
        cells: Cells = {
            "both": "; ".join(part for part in first if part in second),
            "first": "; ".join(part for part in first if part not in second) or unset,
            "second": "; ".join(part for part in second if part not in first) or unset,
            "measure": row.measure,
            "first rate": row.first.rate,
            "second rate": row.second.rate,
            "second less first": row.difference or "n/a",
            "Fisher's p": p_value(row.p),
            "status": joined(
                "provisional" * row.provisional,
                model_labelled(row.first.by_model + row.second.by_model),
                "" if row.same_mix else "the mix of tasks differs",
            ),
        }
        yield None, cells
        for side in (row.first, row.second):
            yield from pool_note(report.names, side.scenes)


def _parts(report: Report, side: Side) -> list[str]:
    """The words of its name, so that what both sides share is said once."""
    names = report.names
    setting = names.settings[side.setting].split(", ")
    return [*setting, names.of_scenes(side.scenes), f"gate {names.gates[side.gate]}"]
