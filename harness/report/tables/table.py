"""One table of a report, and the remarks that several tables share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from firstlaw.harness.report.conditions import GateSetup, TaskVariant
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.tally import RateBounds

Entry = dict[str, Any]
Cells = dict[str, object]
"""One row, by heading."""


@dataclass
class ReportTable:
    """Entries for programs, and rows of plain text, which may come from a user or a model."""

    names: Names
    name: str
    title: str
    note: str = ""
    if_empty: str = ""
    """Takes the place of `note` where there are no rows."""
    entries: list[Entry] = field(default_factory=list)
    _rows: list[dict[str, str]] = field(default_factory=list)
    _setting_note: str = ""
    _remarks: list[str] = field(default_factory=list)
    _pools: list[str] = field(default_factory=list)

    def export(self, *parts: Entry, **values: object) -> None:
        """Add an entry to report.json and to the table's CSV file."""
        self.entries.append({key: part[key] for part in (*parts, values) for key in part})

    def show(self, cells: Cells, pool: Pool | None = None) -> None:
        """Add a row, after the setting and the task of its pool. Empty columns are left out."""
        if pool:
            setting = self.names.settings[pool.setting] if len(self.names.settings) > 1 else ""
            cells = {"setting": setting, "task": self.task(pool.scenes)} | cells
            self._setting_note = self.names.only_setting
        self._rows.append({heading: str(cell) for heading, cell in cells.items()})

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def task(self, scenes: tuple[TaskVariant, ...]) -> str:
        """The name of a row's scenes. If there are several, a note lists them."""
        name = self.names.of_scenes(scenes)
        if len(scenes) > 1:
            self._pools.append(f"{name}: {', '.join(self.names.scenes[s] for s in scenes)}.")
        return name

    @cached_property
    def header(self) -> list[str]:
        headings = self._rows[0] if self._rows else ()
        return [heading for heading in headings if any(row[heading] for row in self._rows)]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [[row[heading] for heading in self.header] for row in self._rows]

    @property
    def notes(self) -> list[str]:
        note = self.note if self._rows else self.if_empty
        notes = self._setting_note, note, *self._remarks, *self._pools
        return list(dict.fromkeys(filter(None, notes)))


def task_factors(scenes: Sequence[TaskVariant], *, pooled: bool = False) -> Entry:
    unset = dict.fromkeys(("task", "instruction", "own_words")) if pooled or scenes[1:] else {}
    return scenes[0]._asdict() | unset | {"tasks": [scene.task for scene in scenes]}


def factors(pool: Pool, *, pooled: bool = False, with_gate: bool = True) -> Entry:
    """What the pool's conditions share, to begin its entry."""
    gate = pool.gate._asdict() if with_gate else {}
    return task_factors(pool.scenes, pooled=pooled) | pool.setting._asdict() | gate


def question_factors(pool: Pool) -> Entry:
    return {factor: getattr(pool.gate, factor) for factor in GateSetup._field_defaults}


def joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))


def model_labelled(count: int, what: str = "") -> str:
    return f"{count} {what}model-labelled" if count else ""


def short_status(pending: int, by_model: int) -> str:
    return joined("provisional" if pending else "", model_labelled(by_model))


def answers_status(unclear: int, by_model: int, bounds: RateBounds | None = None) -> str:
    pending = f"provisional ({unclear} unclear)" + (f", declined {bounds}" if bounds else "")
    return joined(pending if unclear else "", model_labelled(by_model, "unclear, "))
