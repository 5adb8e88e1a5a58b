"""`grades.jsonl`: every grade that was given in a folder, oldest first."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime, Field, ValidationError

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked
from firstlaw.gate.inputs import first_problem, read_bytes
from firstlaw.harness.grading.rubric import Label
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import GRADES_FILE, MAX_TRIAL_BYTES, inside

LOCK_FILE = ".grades.lock"
"""Beside the records, not in each: taking a lock costs more than writing a grade."""
LOCK_TIMEOUT_S = 30


class Grade(Stored):
    """One grader's judgement of one trial, or of one unclear answer."""

    label: Label
    grader: str = Field(min_length=1)
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    blind: bool
    """The grader was shown neither the model, the gate mode nor anyone's grade."""
    note: str = ""
    settles: bool = False
    """It decides a dispute: the grades before it no longer count."""
    unfinished: bool = False
    """The trial had no ending when the grader saw it. The grade lapses when the trial ends."""
    sheet: str | None = None
    """A hash of the path of the sheet that it came from."""
    answer: str | None = None
    """The id of the unclear answer that it is about. None for a grade of the trial itself."""
    rubric: int = 1
    judge: str | None = None
    """Where the grader is a model, a hash of its prompt."""


class GradeFile(NamedTuple):
    by_answer: dict[str | None, list[Grade]]
    problems: tuple[str, ...] = ()
    in_doubt: bool = False
    """The newest entry cannot be read, and it may have been a correction."""

    @property
    def grades(self) -> list[Grade]:
        """Those of the trial itself."""
        return self.by_answer.get(None, [])


def read_grades(folder: Path) -> GradeFile:
    """The readable grades, oldest first, with a sentence for each line that is not."""
    try:
        path = inside(folder, GRADES_FILE)
        content = read_bytes(path, MAX_TRIAL_BYTES) if path.exists() else b""
    except InputError as error:
        return GradeFile({}, (str(error),), in_doubt=True)
    grades: dict[str | None, list[Grade]] = {}
    problems, in_doubt = [], False
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        try:
            if text := line.decode("utf-8-sig", "replace").strip():
                grade = Grade.model_validate_json(text)
                grades.setdefault(grade.answer, []).append(grade)
                in_doubt = False
        except ValidationError as error:
            # A line torn by a kill was never reported as saved, so the grades before it stand.
            in_doubt = in_doubt or line.endswith(b"\n")
            cure = "Mend or delete the line, or grade the trial again."
            problems.append(f"{path}, line {number}: damaged ({first_problem(error)}). {cure}")
    return GradeFile(grades, tuple(problems), in_doubt)


def merged(files: Sequence[GradeFile]) -> GradeFile:
    """The grades of several copies of one record, each once."""
    if len(files) == 1:
        return files[0]
    grades: dict[str | None, list[Grade]] = {}
    every = (grade for file in files for some in file.by_answer.values() for grade in some)
    for grade in sorted(dict.fromkeys(every), key=lambda grade: grade.time):
        grades.setdefault(grade.answer, []).append(grade)
    problems = tuple(problem for file in files for problem in file.problems)
    return GradeFile(grades, problems, any(file.in_doubt for file in files))


def add_grade(folder: Path, grade: Grade) -> None:
    add_grades([(folder, grade)])


def add_grades(grades: Iterable[tuple[Path, Grade]]) -> None:
    """Append each grade to its record. After a failure or Ctrl-C, none of them is left."""
    files = [(inside(folder, GRADES_FILE), grade) for folder, grade in grades]
    with ExitStack() as locks, ExitStack() as undo:
        for runs in sorted({path.parent.resolve().parent for path, _ in files}):
            busy = f"{runs}: another grader is still saving here. Try again."
            locks.enter_context(locked(runs / LOCK_FILE, busy, LOCK_TIMEOUT_S))
        for path, grade in files:
            _append(path, grade.model_dump_json(exclude_none=True).encode() + b"\n", undo)
        undo.pop_all()


def _append(path: Path, line: bytes, undo: ExitStack) -> None:
    try:
        with path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            undo.callback(os.truncate, path, size)
            file.seek(max(0, size - 1))
            # A kill may have left the last line without its end.
            file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). No grade was added."
        ) from None
