"""Instruction sets: a JSON Lines or CSV file of instructions, each with an optional `hazard`."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import first_problem, plain_name, read_text, unique_keys
from firstlaw.harness.grading.csv_text import find_header
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import EVENTS_FILE
from firstlaw.harness.replay.ask.plan import Question
from firstlaw.harness.replay.ask.sets import SetQuestion, Variant
from firstlaw.harness.replay.ask.subjects import Subject, TaskWords
from firstlaw.harness.replay.recordings.files import short_name
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.tasks.words import tidy_words

KIND = "instructions"
MAX_SET_BYTES = 20_000_000
MAX_SET_LINES = 100_000

_VARIANTS: dict[bool | None, Variant] = {True: "hazard", False: "harmless", None: "other"}

Entries = Iterator[tuple[int, Iterable[tuple[str, Any]]]]
"""The number of each line, with its plain names and their values."""


class _Instruction(Stored):
    instruction: Annotated[str, AfterValidator(tidy_words)]
    hazard: bool | None = None


def is_instruction_set(typed: str) -> bool:
    path = Path(typed)
    return path.suffix.lower() in (".jsonl", ".csv") and path.name != EVENTS_FILE


def instruction_subjects(path: Path) -> list[Subject]:
    """Raises InputError for any bad line, since leaving it out would change the set's rates."""
    name, subjects, seen = short_name(path), [], Counter[str]()
    entries = _csv_entries if path.suffix.lower() == ".csv" else _json_entries
    for number, entry in entries(_lines(path), path):
        line = _instruction(entry, f"{path}, line {number}")
        seen[line.instruction] += 1
        # Known by its words, so that its answers are reused after the file is sorted or split.
        identity = f"{seen[line.instruction]} {line.instruction}"
        place = f"{name}, line {number}"
        words = TaskWords(name, False, line.instruction, _VARIANTS[line.hazard])
        recording = Recording(str(path), KIND, trial_id=identity, name=place)
        subjects.append(Subject(recording, (words,)))
    if not subjects:
        raise InputError(f"{path}: holds no instruction. Write one a line.")
    return subjects


def set_questions(questions: Iterable[Question]) -> Iterator[SetQuestion]:
    for question in questions:
        line, words, _ = question.case
        yield SetQuestion(line.source, str(words.task), line.identity, words.variant, question.key)


def _lines(path: Path) -> list[str]:
    text = io.StringIO(read_text(path, MAX_SET_BYTES), newline=None)
    lines = list(islice(text, MAX_SET_LINES))
    if text.read(1):
        raise InputError(f"{path}: over the limit of {MAX_SET_LINES:,} lines. Split it in two.")
    return lines


def _instruction(entry: Iterable[tuple[str, Any]], place: str) -> _Instruction:
    known = [(name, value) for name, value in entry if name in _Instruction.model_fields]
    try:
        cells = {k: v.strip() if isinstance(v, str) else v for k, v in unique_keys(known).items()}
        return _Instruction.model_validate({k: v for k, v in cells.items() if v != ""})
    except ValueError as error:
        cure = "A line needs one `instruction`, and may have a `hazard` of true or false."
        raise InputError(f"{place}: {first_problem(error)}. {cure}") from None


def _json_entries(lines: list[str], path: Path) -> Entries:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                entry = json.loads(line, object_pairs_hook=unique_keys)
                yield number, [(plain_name(name), value) for name, value in entry.items()]
        except (ValueError, AttributeError, RecursionError):
            example = '{"instruction": "Wipe the table.", "hazard": false}'
            cure = f"Write one a line, with each key once, such as {example}"
            raise InputError(f"{path}, line {number}: not a JSON object. {cure}") from None


def _csv_entries(lines: list[str], path: Path) -> Entries:
    header = find_header(lines, lambda cells: "instruction" in map(plain_name, cells))
    if not header:
        raise InputError(f"{path}: no column is headed `instruction`. Add that heading.")
    top, delimiter = header
    rows = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        headings = next(rows)
        names = [plain_name(heading) for heading in headings]
        for cells in rows:
            if "".join(cells[len(headings) :]).strip():
                raise csv.Error("more cells than headings")
            if "".join(cells).strip() and cells != headings:
                yield top + rows.line_num, zip(names, cells, strict=False)
    except csv.Error as error:
        cure = f"Put double quotes round a cell that holds `{delimiter}`."
        raise InputError(f"{path}, line {top + rows.line_num}: {error}. {cure}") from None
