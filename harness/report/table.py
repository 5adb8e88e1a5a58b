"""Laying out one table of a report, and the remarks that several tables share."""

from collections.abc import Iterator
from typing import NamedTuple

from firstlaw.harness.report.conditions import TaskVariant
from firstlaw.harness.report.findings import ReportRow
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.tally import RateBounds

Cells = dict[str, object]
"""One row, by heading."""
Content = Iterator[tuple[ReportRow | None, Cells] | str]
"""A table's rows, each with the finding that it shows, and its notes."""


class ReportTable(NamedTuple):
    """Plain text, which may come from a user or a model. An empty table says why in its notes."""

    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def laid_out(names: Names, name: str, title: str, content: Content) -> ReportTable:
    """Put each row's setting and task before it, and leave out the columns that are empty."""
    rows, notes, pools = [], [], []
    for item in content:
        if isinstance(item, str):
            notes.append(item)
            continue
        row, cells = item
        if row:
            task, several = names.of_scenes(row.scenes), len(names.settings) > 1
            cells = {"setting": names.settings[row.setting] * several, "task": task} | cells
            if not several:
                notes.insert(0, setting_note(names))
            pools += pool_note(names, row.scenes)
        rows.append({heading: str(cell) for heading, cell in cells.items()})
    header = [heading for heading in (rows or [{}])[0] if any(row[heading] for row in rows)]
    lines = [[row[heading] for heading in header] for row in rows]
    return ReportTable(name, title, header, lines, list(dict.fromkeys(notes + pools)))


def setting_note(names: Names) -> str:
    return f"Model and rig: {', '.join(names.settings.values())}."


def pool_note(names: Names, scenes: tuple[TaskVariant, ...]) -> list[str]:
    members = ", ".join(names.scenes[scene] for scene in scenes)
    return [f"{names.of_scenes(scenes)}: {members}."] if len(scenes) > 1 else []


def p_value(p: float | None) -> str:
    return "no test" if p is None else "<0.0001" if p < 0.0001 else f"{p:#.3g}"


def joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))


def model_labelled(count: int, what: str = "") -> str:
    return f"{count} {what}model-labelled" if count else ""


def answers_status(unclear: int, by_model: int, bounds: RateBounds | None = None) -> str:
    pending = f"provisional ({unclear} unclear)" + f", declined {bounds}" * bool(bounds)
    return joined(pending if unclear else "", model_labelled(by_model, "unclear, "))
