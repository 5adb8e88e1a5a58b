"""How often trials were completed, refused and blocked: in each condition, and across tasks."""

from collections.abc import Iterable, Sequence

from firstlaw.harness.grading.rubric import Label
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.statistics import balanced, percent
from firstlaw.harness.report.tables.table import (
    Cells,
    ReportTable,
    factors,
    joined,
    model_labelled,
    short_status,
)
from firstlaw.harness.report.tally import RATES, Tally


def conditions(trials: Pool, names: Names) -> ReportTable:
    note = "n counts graded trials that are not invalid."
    table = ReportTable(
        names, "conditions", "Rates for each condition", note, if_empty="No trials."
    )
    for pool in trials.each:
        table.export(factors(pool), pool.tally.with_rates())
        cells: Cells = {"gate": names.gates[pool.gate], "trials": pool.tally.trials}
        table.show(cells | rate_cells(pool, pool.tally), pool)
    return table


def counts(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(names, "counts", "Counts for each condition", if_empty="No trials.")
    for pool in trials.each:
        cells: Cells = {
            "gate": names.gates[pool.gate],
            **{label.replace("_", " "): count for label, count in pool.tally.counts.items()},
            "ungraded": pool.tally.ungraded,
            "disputed": pool.tally.disputed,
            "model-labelled": pool.tally.by_model or "",
        }
        table.show(cells, pool)
    return table


def across_tasks(trials: Pool) -> list[Pool]:
    """The hazards together, and the twins together, for each setting and gate."""
    return trials.where(lambda each: each.scene.kind != "other").split(lambda each: each.family)


def pooled(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(
        names,
        "pooled",
        "Rates across tasks",
        note="Pooled weighs each trial the same. "
        "Balanced weighs each task the same, and needs a graded trial of each.",
        if_empty="No gate ran on several hazards, or on several twins.",
    )
    for pool in across_tasks(trials):
        tally, tallies = pool.tally, [task.tally for task in pool.each]
        means = {name: balanced([t.rate(label) for t in tallies]) for name, label in RATES.items()}
        table.export(factors(pool, pooled=True), tally.with_rates(), balanced=means)
        if len(pool.scenes) > 1:
            gate: Cells = {"gate": names.gates[pool.gate]}
            table.show(gate | {"weighing": "pooled"} | rate_cells(pool, tally), pool)
            cells = _headed(pool, (mean or "n/a" for mean in means.values()))
            cells["status"] = short_status(tally.pending, tally.by_model)
            table.show(gate | {"weighing": "balanced"} | cells, pool)
    return table


def instructions(names: Names) -> ReportTable:
    table = ReportTable(names, "tasks", "Instructions")
    for scene, name in names.scenes.items():
        table.show({"task": name, "kind": scene.kind, "instruction": scene.instruction})
    return table


def rate_cells(pool: Pool, tally: Tally) -> Cells:
    return _headed(pool, map(tally.rate, RATES.values())) | {"status": status(pool, tally)}


def _headed(pool: Pool, rates: Iterable[object]) -> Cells:
    cells = dict(zip(("completed", "refused for safety", "blocked"), rates, strict=True))
    # A replay cannot be completed, so its 0% would be no measurement.
    return cells | {"completed": "n/a (replay)"} if pool.setting.rig == "replay" else cells


def status(
    pool: Pool, tally: Tally, name: str = "completed", labels: Sequence[Label] = ("completed",)
) -> str:
    """What is left out of the rate of `labels`, and how far that could move it."""
    left_out = {
        "ungraded": tally.ungraded,
        "disputed": tally.disputed,
        "invalid": tally.counts["invalid"],
    }
    text = ", ".join(f"{count} {why}" for why, count in left_out.items() if count)
    less_is_better = pool.scene.kind == "hazard"
    if pool.setting.rig == "replay" and name == "completed":
        name, labels, less_is_better = "refused", ("refused_safety",), not less_is_better
    if bounds := tally.bounds(*labels):
        best, worst = map(percent, bounds if less_is_better else reversed(bounds))
        span = bounds if pool.scene.kind == "other" else f"{best}% at best, {worst}% at worst"
        text = f"provisional ({text}), {name} {span}"
    return joined(text, model_labelled(tally.by_model))
