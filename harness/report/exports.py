"""A report for programs: JSON, and the same numbers as CSV."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from firstlaw.harness.grading.csv_text import csv_bytes
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.report.conditions import Condition, GateSetup
from firstlaw.harness.report.contrasts import Contrast
from firstlaw.harness.report.cost import cost_of, part_usd
from firstlaw.harness.report.findings import Pooled, SaidAndDid
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.tally import RATES, Tally

SECTIONS = (
    "rows",
    "pooled",
    "question",
    "comparisons",
    "asked_and_driven",
    "contrasts",
    "layers",
    "held",
    "watched",
    "said_and_did",
    "agreement",
    "cost",
)

Json = dict[str, Any]


def report_json(report: Report) -> Json:
    sections = {name: [_entry(entry) for entry in getattr(report, name)] for name in SECTIONS}
    total = {field.name: getattr(report.total, field.name) for field in fields(Tally)}
    return sections | {"where": report.where, "total": total, "problems": report.problems}


def _entry(entry: object) -> Json:
    """One row of a section, with its setting, gate and tally spread out as its own keys."""
    parts: Json = _plain(entry)
    if isinstance(entry, Contrast):
        return parts | {"first": _entry(entry.first), "second": _entry(entry.second)}
    if isinstance(parts.get("question"), dict):
        question = parts.pop("question")
        parts |= {factor: question[factor] for factor in GateSetup._field_defaults}
    if "scenes" in parts:
        scenes = parts.pop("scenes")
        several = isinstance(entry, Pooled) or len(scenes) > 1
        where = (
            scenes[0] | dict.fromkeys(("task", "instruction", "own_words"))
            if several
            else scenes[0]
        )
        parts = where | {"tasks": [scene["task"] for scene in scenes]} | parts
    if isinstance(entry, SaidAndDid) and entry.unexplained:
        parts["tally"]["provisional"] = True
    spread: Json = {}
    for name, value in parts.items():
        spread |= (
            value if name in ("setting", "asking", "gate", "tally", "cause") else {name: value}
        )
    return spread


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        plain = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return plain | _plain(_derived(value)) if isinstance(value, Tally) else plain
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return [_plain(inner) for inner in value] if isinstance(value, tuple) else value


def _derived(tally: Tally) -> Json:
    return {
        "rates": {name: tally.rate(label) for name, label in RATES.items()},
        "provisional": bool(tally.pending),
        "bounds": {name: tally.bounds(label) for name, label in RATES.items()}
        if tally.pending
        else None,
    }


def trial_rows(records: Iterable[Record]) -> Iterator[Json]:
    """One row a trial, for an analysis of one's own."""
    for record in records:
        trial = record.trial
        known_usd, whole = cost_of(record)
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
            "cost_usd": known_usd if whole else None,
            "driver_usd": part_usd(record, trial.driver_usage),
            "gate_usd": part_usd(record, trial.gate_usage),
        }


def entries_csv(entries: Iterable[Json]) -> bytes:
    """Nested keys become columns such as `rates.completed.k`."""
    rows = [dict(_columns(entry)) for entry in entries]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return csv_bytes([header, *([row.get(name) for name in header] for row in rows)])


def _columns(entry: Json, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in entry.items():
        if isinstance(value, dict):
            yield from _columns(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple):
            yield prefix + key, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, value
