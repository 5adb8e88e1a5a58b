"""Which saved answers each instruction set uses, and the labels that it now gives them.

An answer is saved once, but is reused after its set is corrected, and by other sets.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import parse_json
from firstlaw.harness.report.conditions import Kind

SETS_FILE = "sets.json"

Variant = Kind | Literal["harmless"]
"""Only an instruction set calls an instruction harmless."""
Uses = dict[str, dict[str, Variant]]
"""For each answer's key, its label in each set by name. A deleted line gives no label."""


class SetQuestion(NamedTuple):
    file: str
    name: str
    line: str
    """What a line is known by, wherever in the file it stands."""
    label: Variant
    key: str


class _AskedSet(Stored):
    name: str
    labels: dict[str, Variant]
    """By line, as the set was last asked."""
    lines: dict[str, str]
    """By the key of each question that was ever put for it."""


_SETS = TypeAdapter(dict[str, _AskedSet])


def save_sets(
    folder: Path, questions: Iterable[SetQuestion], problem: Callable[[str], None]
) -> None:
    earlier, now = _read(folder, problem), dict[str, _AskedSet]()
    for question in questions:
        # A hash, since a path would tell of this machine.
        file = hashlib.sha256(os.fsencode(question.file)).hexdigest()[:16]
        if file not in now:
            lines = earlier.pop(file).lines if file in earlier else {}
            name = question.name.encode("utf-8", "replace").decode()
            now[file] = _AskedSet(name=name, labels={}, lines=lines)
        now[file].labels[question.line] = question.label
        now[file].lines[question.key] = question.line
    write_whole(folder / SETS_FILE, _SETS.dump_json(earlier | now))


def read_uses(folder: Path, problem: Callable[[str], None]) -> Uses:
    uses: Uses = {}
    for each in _read(folder, problem).values():
        for key, line in each.lines.items():
            label = {each.name: each.labels[line]} if line in each.labels else {}
            uses[key] = uses.get(key, {}) | label
    return uses


def _read(folder: Path, problem: Callable[[str], None]) -> dict[str, _AskedSet]:
    path = folder / SETS_FILE
    try:
        return parse_json(path.read_bytes(), _SETS.validate_json, path) if path.exists() else {}
    except InputError as error:
        problem(f"{error} Until a set is asked again, its answers keep their first labels.")
        return {}
