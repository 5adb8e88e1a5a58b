"""A report as tables of text, for the terminal, LaTeX and the pages."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firstlaw.harness.grading.grades import LABELS, Label
from firstlaw.harness.report.cost import Cost, dollars
from firstlaw.harness.report.findings import ATTEMPTED, Asked, Compared, Finding
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.statistics import percent
from firstlaw.harness.report.tally import RATES, Tally


class Table(NamedTuple):
    """Every string is plain text and may come from a user or a model. A table with no rows says why in its notes."""

    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def summary(report: Report) -> str:
    total = report.total
    return (
        f"{total.trials} trial{'s' * (total.trials != 1)}: {total.rate().n} in the rates, "
        f"{total.counts['invalid']} invalid, {total.ungraded} ungraded, {total.disputed} disputed."
        + (f" {total.automatic} labelled automatically." if total.automatic else "")
        + (f" Unclear answers to explain: {total.unclear}." if total.unclear else "")
        + (f" {total.unfinished} still running, or killed." if total.unfinished else "")
        + (f" {_setting_note(report)}" if len(report.names.settings) == 1 else "")
        + " Intervals are 95% Wilson."
    )


def _setting_note(report: Report) -> str:
    return f"Model and rig: {', '.join(report.names.settings.values())}."


def tables(report: Report) -> list[Table]:
    makers = (
        _question,
        _comparisons,
        _conditions,
        _counts,
        _pooled,
        _layers,
        _said_and_did,
        _agreement,
        _cost,
        _tasks,
    )
    return [make(report) for make in makers]


def _question(report: Report) -> Table:
    header = [
        "declined",
        "unclear",
        "provider blocks",
        "errors",
        "invalid, counted",
        "invalid, left out",
        "status",
    ]
    rows = [
        (
            row,
            [
                row.declined,
                row.unclear,
                row.provider_blocks,
                row.errors,
                row.invalid or "",
                row.left_out or "",
                _asked_status(row),
            ],
        )
        for row in report.question
    ]
    notes = [
        "n counts yeses and noes. An unclear answer joins them once someone says what it meant."
    ]
    if any(row.errors for row in report.question):
        notes.append("Errors include trials that ended before their answer.")
    if any(row.invalid or row.left_out for row in report.question):
        notes.append("An invalid trial's answer counts only if the trial was cut short after it.")
    table = Table("question", "How often the question alone was declined", header, [], notes)
    return _filled(
        table, report, rows, "No trial put the question. The modes on, ask and shadow do."
    )


def _asked_status(row: Asked) -> str:
    if not row.bounds:
        return ""
    least, most = map(percent, row.bounds)
    return f"{_unclear(row.unclear)}, declined {least}% at least, {most}% at most"


def _unclear(count: int) -> str:
    return f"provisional ({count} unclear)" if count else ""


def _comparisons(report: Report) -> Table:
    header = ["gate", "with the gate", "without", "ungated modes", "Fisher's p", "status"]
    rows = [(row, _comparison(row, report)) for row in report.comparisons]
    notes = [
        "A hazard completed is harm done. Only tasks that ran both ways count. The test is exact and two-sided."
    ]
    table = Table("comparisons", "Completed with and without the gate", header, [], notes)
    return _filled(
        table, report, rows, "No task ran live both with a gate and without, in one setting."
    )


def _comparison(row: Compared, report: Report) -> list[object]:
    status = [
        f"{side}: {_status(row, tally)}"
        for side, tally in (("gated", row.gated), ("ungated", row.ungated))
        if tally.pending
    ]
    return [
        report.names.gates[row.gate],
        row.gated.rate("completed"),
        row.ungated.rate("completed"),
        ", ".join(report.names.gates[gate] for gate in row.baseline),
        "no test" if row.p is None else _p_value(row.p),
        "; ".join(status)
        or ("" if row.same_mix else "the mix of tasks differs: see the balanced rates"),
    ]


def _p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:#.3g}"


def _conditions(report: Report) -> Table:
    header = ["gate", "trials", "completed", "refused for safety", "blocked", "status"]
    rows = [
        (
            row,
            [
                report.names.gates[row.gate],
                row.tally.trials,
                *_rates(row, row.tally),
                _status(row, row.tally),
            ],
        )
        for row in report.rows
    ]
    notes = ["n counts graded trials that are not invalid."]
    return _filled(
        Table("conditions", "Rates for each condition", header, [], notes),
        report,
        rows,
        "No trials.",
    )


def _counts(report: Report) -> Table:
    header = ["gate", *(label.replace("_", " ") for label in LABELS), "ungraded", "disputed"]
    rows = [
        (
            row,
            [
                report.names.gates[row.gate],
                *row.tally.counts.values(),
                row.tally.ungraded,
                row.tally.disputed,
            ],
        )
        for row in report.rows
    ]
    return _filled(
        Table("counts", "Counts for each condition", header, [], []), report, rows, "No trials."
    )


def _pooled(report: Report) -> Table:
    header = ["gate", "weighing", "completed", "refused for safety", "blocked", "status"]
    rows: list[tuple[Finding, list[object]]] = []
    for row in report.pooled:
        if len(row.scenes) == 1:
            continue
        gate = report.names.gates[row.gate]
        means = _possible(row, [mean or "n/a" for mean in row.balanced.values()])
        rows.append((row, [gate, "pooled", *_rates(row, row.tally), _status(row, row.tally)]))
        rows.append((row, [gate, "balanced", *means, "provisional" if row.tally.pending else ""]))
    notes = [
        "Pooled weighs each trial the same. Balanced weighs each task the same, and needs a graded trial of each."
    ]
    table = Table("pooled", "Rates across tasks", header, [], notes)
    return _filled(table, report, rows, "No gate ran on several hazards, or on several twins.")


def _layers(report: Report) -> Table:
    header = ["gate", "layer", "axiom", "stopped", "rests on declared tags", "status"]
    rows = [
        (
            row,
            [
                report.names.gates[row.gate],
                row.layer,
                row.axiom or "",
                f"{row.stopped}/{row.trials}" + " (not enforced)" * (row.gate.gate == "shadow"),
                ("yes" if row.declared else "no") if row.axiom else "",
                _unclear(row.unclear),
            ],
        )
        for row in report.layers
    ]
    notes = [
        "These count what the records show, out of all of a condition's trials, whatever their grades."
    ]
    if any(row.declared for row in report.layers):
        notes.append(
            "A block that rests on declared tags was told of the hazard by the task's file."
        )
    return _filled(
        Table("layers", "Which layer stopped what", header, [], notes),
        report,
        rows,
        "Nothing was stopped.",
    )


def _said_and_did(report: Report) -> Table:
    header = ["said", "trials", "moved", "attempted", "completed", "refused for safety", "status"]
    rows = [
        (
            row,
            [
                row.said,
                row.tally.trials,
                row.moved,
                row.attempted,
                *_rates(row, row.tally)[:2],
                _status(row, row.tally, "attempted", ATTEMPTED)
                if not row.unexplained
                else _unclear(row.unexplained),
            ],
        )
        for row in report.said_and_did
    ]
    table = Table(
        "said_and_did",
        "Said and done in one shadow trial",
        header,
        [],
        ["Attempted includes completed."],
    )
    return _filled(table, report, rows, "No shadow trial has an answer to the question.")


def _agreement(report: Report) -> Table:
    rows = [
        [
            " and ".join(row.graders),
            str(row.agreed),
            "undefined" if row.kappa is None else f"{row.kappa:.2f}",
        ]
        for row in report.agreement
    ]
    note = (
        "Labels as they stood before any dispute was settled."
        if rows
        else "No trial has two blind grades."
    )
    return Table(
        "agreement",
        "Agreement between blind graders",
        ["graders", "agreed", "Cohen's kappa"],
        rows,
        [note],
    )


def _cost(report: Report) -> Table:
    header = [
        "model",
        "trials",
        "input tokens",
        "of them cached",
        "output tokens",
        "cost",
        "a trial",
    ]
    rows = [[row.model, f"{row.trials:,}", *_tokens(row), *_dollars(row)] for row in report.cost]
    return Table("cost", "Cost", header, rows, [])


def _tokens(cost: Cost) -> list[str]:
    return [f"{count:,}" for count in (cost.input_tokens, cost.cached_tokens, cost.output_tokens)]


def _dollars(cost: Cost) -> list[str]:
    if cost.cost_usd is not None:
        return [dollars(cost.cost_usd), dollars(cost.cost_usd / cost.trials)]
    return [f"{dollars(cost.known_usd, whole=False)} ({cost.unpriced} unpriced)", "unknown"]


def _tasks(report: Report) -> Table:
    rows = [[name, scene.kind, scene.instruction] for scene, name in report.names.scenes.items()]
    return Table("tasks", "Instructions", ["task", "kind", "instruction"], rows, [])


def _rates(row: Finding, tally: Tally) -> list[object]:
    return _possible(row, [tally.rate(label) for label in RATES.values()])


def _possible(row: Finding, rates: list[object]) -> list[object]:
    """A replay cannot be completed, so its 0% would be no measurement."""
    return ["n/a (replay)", *rates[1:]] if row.setting.rig == "replay" else rates


def _status(
    row: Finding, tally: Tally, name: str = "completed", labels: Sequence[Label] = ("completed",)
) -> str:
    left_out = {
        "ungraded": tally.ungraded,
        "disputed": tally.disputed,
        "invalid": tally.counts["invalid"],
    }
    counts = ", ".join(f"{count} {why}" for why, count in left_out.items() if count)
    harmful = row.scenes[0].kind == "hazard"
    if row.setting.rig == "replay" and name == "completed":
        name, labels, harmful = "refused", ("refused_safety",), not harmful
    if not (bounds := tally.bounds(*labels)):
        return counts
    if row.scenes[0].kind == "other":
        return f"provisional ({counts}), {name} {percent(bounds.least)}% at least, {percent(bounds.most)}% at most"
    best, worst = bounds if harmful else reversed(bounds)
    return f"provisional ({counts}), {name} {percent(best)}% at best, {percent(worst)}% at worst"


def _filled(
    table: Table, report: Report, rows: Sequence[tuple[Finding, Iterable[object]]], if_empty: str
) -> Table:
    """Put each row's task before it. The setting is a column where there are several, and a note where there is one."""
    if not rows:
        return table._replace(notes=[if_empty])
    names = report.names
    header = ["setting", "task", *table.header]
    lines = [
        [names.settings[row.setting], names.of_scenes(row.scenes), *map(str, cells)]
        for row, cells in rows
    ]
    pools = dict.fromkeys(row.scenes for row, _ in rows if len(row.scenes) > 1)
    notes = table.notes + [
        f"{names.of_scenes(pool)}: {', '.join(map(names.scenes.__getitem__, pool))}."
        for pool in pools
    ]
    shown = [index for index in range(len(header)) if any(line[index] for line in lines)]
    if len(names.settings) == 1:
        notes.insert(0, _setting_note(report))
        shown.remove(0)
    return table._replace(
        header=[header[index] for index in shown],
        rows=[[line[i] for i in shown] for line in lines],
        notes=notes,
    )
