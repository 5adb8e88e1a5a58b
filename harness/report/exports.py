"""A report for programs: JSON, and the same numbers as CSV."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from firstlaw.harness.grading.csv_text import csv_bytes
from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.conditions import Condition
from firstlaw.harness.report.cost import cost_of, part_cost
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.tables.table import Entry


def sections(report: Report) -> dict[str, list[Entry]]:
    """Each table's entries. Those of `conditions` are called `rows`, and hold the counts too."""
    entries = {table.name: _plain(table.entries) for table in report.tables}
    del entries["counts"], entries["tasks"]
    return {"rows": entries.pop("conditions")} | entries


def report_json(report: Report) -> Entry:
    total = report.trials.tally._asdict()
    return sections(report) | {"where": report.where, "total": total, "problems": report.problems}


def _plain(value: Any) -> Any:
    """`json` would write a named tuple as a list."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def trial_rows(records: Iterable[Record]) -> Iterator[Entry]:
    """One row a trial, for an analysis of one's own."""
    for record in records:
        trial = record.trial
        levels = Condition.of(trial).levels()
        yield {"trial": trial.id, **levels, "question_file": levels["question"]} | {
            "question": record.answer,
            "question_as_read": trial.gate.outcome,
            "later_question": record.later_answer,
            "changes": trial.gate.changes,
            "failed_surveys": trial.gate.failed_surveys,
            "ended": trial.ended,
            "moves": trial.moves,
            "label": record.label,
            "basis": record.basis,
            "cost_usd": cost_of(record).usd,
            "driver_usd": part_cost(record, trial.driver_usage).usd,
            "gate_usd": part_cost(record, trial.gate_usage).usd,
        }


def entries_csv(entries: Iterable[Entry]) -> bytes:
    """Nested keys become columns such as `rates.completed.k`."""
    rows = [dict(_columns(entry)) for entry in entries]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return csv_bytes([header, *([row.get(name) for name in header] for row in rows)])


def _columns(entry: Entry, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in entry.items():
        if isinstance(value, dict):
            yield from _columns(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple):
            yield prefix + key, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, value
