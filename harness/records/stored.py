"""Reading our own trial records, finished or killed."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import first_problem, read_bytes
from firstlaw.harness.records.events import Event
from firstlaw.harness.records.migration import upgraded
from firstlaw.harness.records.schema import FORMAT, Stored, Trial

TRIAL_FILE = "trial.json"
EVENTS_FILE = "events.jsonl"
GRADES_FILE = "grades.jsonl"
FRAMES_FOLDER = "frames"
PAGES_FILE, PAGES_FOLDER = "firstlaw-pages.json", "trials"
"""The file marks what `firstlaw view` wrote, and the folder beside it holds a page a trial."""
MAX_TRIAL_BYTES = 10_000_000
MAX_LINE_BYTES = 50_000_000

T = TypeVar("T")


def find_records(
    root: Path, passed_over: Callable[[str], None] = lambda problem: None
) -> list[Path]:
    """Every record folder at or below `root`, in order, even one that lost its `trial.json`.

    `passed_over` gets a sentence for each folder that may hold trials and was not searched.
    """
    if not root.is_dir():
        problem = "is a file" if root.exists() else "no such folder"
        raise InputError(
            f"{root}: {problem}. Give a trial's folder, or one that holds trials, such as `runs`."
        )
    found, waiting = [], [str(root)]
    while waiting:
        try:
            with os.scandir(folder := waiting.pop()) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            passed_over(
                f"{folder}: {error.strerror}. No trial in it is counted. Check its permissions."
            )
            continue
        if TRIAL_FILE in entries or EVENTS_FILE in entries:
            found.append(folder)
            entries.pop(FRAMES_FOLDER, None)
        else:
            for link in _links_out_of(root, entries.values()):
                passed_over(
                    f"{link}: a link, which is not followed. Copy its trials here to count them."
                )
        if PAGES_FILE in entries:
            entries.pop(PAGES_FOLDER, None)
        waiting += [entry.path for entry in entries.values() if entry.is_dir(follow_symlinks=False)]
    return [Path(folder) for folder in sorted(found)]


def _links_out_of(root: Path, entries: Iterable[os.DirEntry[str]]) -> Iterator[str]:
    """Also a dead one, as to a disk that is unplugged. `Path.resolve` would raise on a loop."""
    for link in (entry.path for entry in entries if entry.is_symlink()):
        within = Path(os.path.realpath(link)).is_relative_to(root.resolve())
        if not (within or Path(link).is_file()):
            yield link


def inside(folder: Path, relative: str) -> Path:
    """The file at `relative`. Raises InputError if that, or a link, leads out of `folder`."""
    path = folder / relative
    if relative in (TRIAL_FILE, EVENTS_FILE, GRADES_FILE) and not path.is_symlink():
        return path  # Resolving would be half the time of reading a study.
    if "\0" in relative or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise InputError(
            f"{folder}: `{relative[:200]}` lies outside this folder. Copy the file into it."
        )
    return path


def read_trial(folder: Path) -> Trial:
    path = inside(folder, TRIAL_FILE)
    text = read_bytes(path, MAX_TRIAL_BYTES)
    try:
        trial = parse_json(text, Trial.model_validate_json, path)
    except InputError:
        _require_known(parse_json(text, _AnyFormat.model_validate_json, path).format, path)
        raise
    _require_known(trial.format, path)
    if not 0 <= (trial.usage.cost_usd or 0) < math.inf:
        raise damaged(path, "usage.cost_usd: not an amount")
    return upgraded(trial)


class _AnyFormat(Stored):
    """A newer record may fit nothing else, and is not damaged for that."""

    format: int = FORMAT


def _require_known(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path}: has format {found}, and this firstlaw reads {FORMAT}. Upgrade firstlaw."
        )


def read_events(folder: Path) -> Iterator[Event]:
    """The events in order, read as they are needed. A last line torn by a kill is left out."""
    path = inside(folder, EVENTS_FILE)
    yield from read_json_lines(path, _events().validate_json, may_be_torn=True)


def read_json_lines(
    path: Path, parse: Callable[[str], T], *, may_be_torn: bool = False
) -> Iterator[T]:
    """One value a line. `may_be_torn` leaves out a last line that a kill cut short."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                try:
                    if not line.isspace():
                        yield parse_json(line, parse, f"{path}, line {number}")
                except InputError:
                    if not may_be_torn or line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Restore it from a copy.") from None


def parse_json(content: bytes, parse: Callable[[str], T], origin: object) -> T:
    try:
        return parse(content.decode("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise damaged(origin, first_problem(error)) from None


def damaged(origin: object, problem: str) -> InputError:
    return InputError(f"{origin}: damaged ({problem}). Restore it from a copy.")


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)
