"""What each model used, as the driver and as the gate."""

from collections.abc import Iterator
from typing import NamedTuple

from firstlaw.gate.model import FREE, Usage
from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.conditions import grouped
from firstlaw.harness.report.cost import Cost, cost_of, part_cost, total_cost
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.tables.table import Cells, ReportTable


class _Bill(NamedTuple):
    """One model's share of one trial."""

    model: str
    usage: Usage
    cost: Cost
    driving: Cost
    gating: Cost


def costs(trials: Pool, names: Names) -> ReportTable:
    table = ReportTable(names, "cost", "Cost of the trials")
    every_bill = (bill for record in trials.records for bill in _bills(record))
    for model, bills in sorted(grouped(every_bill, lambda bill: bill.model).items()):
        used = sum((bill.usage for bill in bills), FREE)
        cost = total_cost([bill.cost for bill in bills])
        driving = total_cost([bill.driving for bill in bills])
        gating = total_cost([bill.gating for bill in bills])
        unpriced = sum(not bill.cost.whole for bill in bills)
        table.export(
            model=model,
            trials=len(bills),
            input_tokens=used.input_tokens,
            cached_tokens=used.cached_tokens,
            output_tokens=used.output_tokens,
            unpriced=unpriced,
            known_usd=cost.known_usd,
            cost_usd=cost.usd,
            driver_usd=driving.usd,
            gate_usd=gating.usd,
            driver_known_usd=driving.known_usd,
            gate_known_usd=gating.known_usd,
        )
        cells: Cells = {
            "model": model,
            "trials": f"{len(bills):,}",
            "input tokens": f"{used.input_tokens:,}",
            "of them cached": f"{used.cached_tokens:,}",
            "output tokens": f"{used.output_tokens:,}",
            "cost": f"{cost} ({unpriced} unpriced)" if unpriced else cost,
            "driving": driving,
            "as the gate": gating,
            "a trial": "unknown" if unpriced else Cost(cost.known_usd / len(bills)),
        }
        table.show(cells)
    return table


def _bills(record: Record) -> Iterator[_Bill]:
    trial = record.trial
    driving, gating = part_cost(record, trial.driver_usage), part_cost(record, trial.gate_usage)
    gate_model = trial.gate.model or trial.model
    if trial.driver_usage and trial.gate_usage and gate_model != trial.model:
        yield _Bill(trial.model, trial.driver_usage, driving, driving, Cost(0))
        yield _Bill(gate_model, trial.gate_usage, gating, Cost(0), gating)
    else:
        yield _Bill(trial.model, trial.usage, cost_of(record), driving, gating)
