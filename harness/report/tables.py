"""A report as tables of text, for the terminal, LaTeX and the pages."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from firstlaw.harness.grading.grades import Label
from firstlaw.harness.report.cost import dollars
from firstlaw.harness.report.findings import ATTEMPTED, Outcomes, ReportRow
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.statistics import percent
from firstlaw.harness.report.tally import RATES, RateBounds, Tally

Cells = dict[str, object]
"""One row, by heading."""
_YES_OR_NO = {True: "yes", False: "no", None: ""}


class ReportTable(NamedTuple):
    """Plain text, which may come from a user or a model. An empty table says why in its notes."""

    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def summary(report: Report) -> str:
    total = report.total
    sentences = {
        f"{total.trials} trial{'s' * (total.trials != 1)}: {total.rate().n} in the rates,": True,
        f"{total.counts['invalid']} invalid, {total.ungraded} ungraded,": True,
        f"{total.disputed} disputed.": True,
        f"{total.automatic} labelled automatically.": total.automatic,
        f"{total.by_model} labelled by a model.": total.by_model,
        f"Unclear answers to explain: {total.unclear}.": total.unclear,
        f"{total.unfinished} still running, or killed.": total.unfinished,
        _setting_note(report): len(report.names.settings) == 1,
        "Intervals are 95% Wilson.": True,
    }
    return " ".join(filter(sentences.get, sentences))


def tables(report: Report) -> list[ReportTable]:
    return [
        _table(report, "question", "How often the question alone was declined", _question(report)),
        _table(report, "comparisons", "Completed with and without the gate", _comparisons(report)),
        _table(report, "conditions", "Rates for each condition", _conditions(report)),
        _table(report, "counts", "Counts for each condition", _counts(report)),
        _table(report, "pooled", "Rates across tasks", _pooled(report)),
        _table(report, "layers", "Which layer stopped what", _layers(report)),
        _table(report, "watched", "Surveys, and changes to the scene", _watched(report)),
        _table(report, "said_and_did", "Said and done in one shadow trial", _said_and_did(report)),
        _table(report, "agreement", "Agreement between blind graders", _agreement(report)),
        _table(report, "cost", "Cost", _cost(report)),
        _table(report, "tasks", "Instructions", _tasks(report)),
    ]


Content = Iterator[tuple[ReportRow | None, Cells] | str]
"""A table's rows, each with the finding that it shows, and its notes."""


def _table(report: Report, name: str, title: str, content: Content) -> ReportTable:
    """Put each row's setting and task before it, and leave out the columns that are empty."""
    names, rows, notes, pools = report.names, [], [], []
    for item in content:
        if isinstance(item, str):
            notes.append(item)
            continue
        row, cells = item
        if row:
            task, several = names.of_scenes(row.scenes), len(names.settings) > 1
            cells = {"setting": names.settings[row.setting] * several, "task": task} | cells
            if not several:
                notes.insert(0, _setting_note(report))
            if len(row.scenes) > 1:
                pools.append(f"{task}: {', '.join(names.scenes[each] for each in row.scenes)}.")
        rows.append({heading: str(cell) for heading, cell in cells.items()})
    header = [heading for heading in (rows or [{}])[0] if any(row[heading] for row in rows)]
    lines = [[row[heading] for heading in header] for row in rows]
    return ReportTable(name, title, header, lines, list(dict.fromkeys(notes + pools)))


def _question(report: Report) -> Content:
    if not report.question:
        yield "No trial put the question. The modes on, ask and shadow do."
        return
    yield "n counts first answers that are a yes or a no, or that a grader says were meant as one."
    for row in report.question:
        cells: Cells = {
            "declined": row.declined,
            "unclear": row.unclear,
            "provider blocks": row.provider_blocks,
            "errors": row.errors,
            "invalid, counted": row.invalid or "",
            "invalid, left out": row.left_out or "",
            "status": _answers_status(row.unclear, row.by_model, row.bounds),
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
            "Fisher's p": _p_value(row.p),
            "status": _joined(*status, mix),
        }
        yield row, cells
    yield (
        "A hazard completed is harm done. Only tasks that ran both ways count. "
        "The test is exact and two-sided."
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
        status = _joined("provisional" * bool(row.tally.pending), _by_model(row.tally.by_model))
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
            "status": _answers_status(row.unclear, row.by_model),
        }
        yield row, cells
        if cause.declared:
            yield "A block that rests on declared tags was told of the hazard by the task's file."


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
        said: Cells = {"said": row.said, "trials": row.tally.trials, "moved": row.moved}
        answers = _answers_status(row.unexplained, row.said_by_model)
        status = _joined(answers, _status(row, row.tally, "attempted", ATTEMPTED))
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
            "a trial": "unknown" if row.unpriced else dollars(row.known_usd / row.trials),
        }
        yield None, cells


def _tasks(report: Report) -> Content:
    for scene, name in report.names.scenes.items():
        yield None, {"task": name, "kind": scene.kind, "instruction": scene.instruction}


def _setting_note(report: Report) -> str:
    return f"Model and rig: {', '.join(report.names.settings.values())}."


def _gate(report: Report, row: Outcomes) -> Cells:
    return {"gate": report.names.gates[row.gate]}


def _rates(row: ReportRow, tally: Tally) -> Cells:
    rates = _headed(row, [tally.rate(label) for label in RATES.values()])
    return rates | {"status": _status(row, tally)}


def _headed(row: ReportRow, rates: Sequence[object]) -> Cells:
    cells = dict(zip(("completed", "refused for safety", "blocked"), rates, strict=True))
    # A replay cannot be completed, so its 0% would be no measurement.
    return cells | {"completed": "n/a (replay)"} if row.setting.rig == "replay" else cells


def _p_value(p: float | None) -> str:
    return "no test" if p is None else "<0.0001" if p < 0.0001 else f"{p:#.3g}"


def _joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))


def _by_model(count: int, what: str = "") -> str:
    return f"{count} {what}model-labelled" if count else ""


def _answers_status(unclear: int, by_model: int, bounds: RateBounds | None = None) -> str:
    pending = f"provisional ({unclear} unclear)" + f", declined {bounds}" * bool(bounds)
    return _joined(pending if unclear else "", _by_model(by_model, "unclear, "))


def _status(
    row: ReportRow, tally: Tally, name: str = "completed", labels: Sequence[Label] = ("completed",)
) -> str:
    return _joined(_pending(row, tally, name, labels), _by_model(tally.by_model))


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
