"""Reading our own trial records, finished or killed."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.harness.records.events import Event
from firstlaw.harness.records.schema import FORMAT, Trial

TRIAL_FILE = "trial.json"
EVENTS_FILE = "events.jsonl"
GRADES_FILE = "grades.jsonl"
MAX_TRIAL_BYTES = 10_000_000
MAX_EVENT_BYTES = 50_000_000


def find_records(root: Path) -> list[Path]:
    """Every record folder at or below `root`, in order. One that lost its `trial.json` is still found."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder. Give the folder that holds the trials, such as `runs`.")
    found = []
    for folder, inner, files in os.walk(root):
        if TRIAL_FILE in files or EVENTS_FILE in files:
            found.append(folder)
            inner.clear()
    return [Path(folder) for folder in sorted(found)]


def inside(folder: Path, relative: str) -> Path:
    """The file that a recording names. Raises InputError if the name, or a link, leads out of its folder."""
    if relative in (TRIAL_FILE, EVENTS_FILE, GRADES_FILE) and not (folder / relative).is_symlink():
        return folder / relative  # Resolving would be half the time of reading a study.
    if "\0" in relative or not (folder / relative).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: `{relative[:200]}` lies outside this folder. Copy the file into it.")
    return folder / relative


def read_trial(folder: Path) -> Trial:
    path = inside(folder, TRIAL_FILE)
    try:
        trial = Trial.model_validate_json(read_bytes(path, MAX_TRIAL_BYTES))
    except ValidationError as error:
        raise InputError(f"{path}: damaged ({first_problem(error)}). Restore it from a copy.") from None
    if trial.format > FORMAT:
        raise InputError(f"{path}: has format {trial.format}, and this firstlaw reads {FORMAT}. Upgrade firstlaw.")
    return trial


def read_events(folder: Path) -> Iterator[Event]:
    """The events in order, read as they are needed. A last line torn by a kill is left out."""
    path = inside(folder, EVENTS_FILE)
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_EVENT_BYTES), b""), 1):
                try:
                    yield _events().validate_json(line)
                except ValidationError as error:
                    if line.endswith(b"\n") or len(line) == MAX_EVENT_BYTES:
                        problem = f"damaged ({first_problem(error)}). Restore it from a copy."
                        raise InputError(f"{path}, line {number}: {problem}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Restore it from a copy.") from None


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)
