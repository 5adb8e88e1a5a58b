"""Every trial under a folder, counted once, with its grades and its label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.grades import (
    NO_COMPLETED_REPLAY,
    Basis,
    Grade,
    Label,
    Standing,
    counts_for,
    may_have,
    person,
    read_grades,
    settle,
)
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import GRADES_FILE, find_records, read_trial


@dataclass(frozen=True)
class Record:
    folder: Path
    trial: Trial
    grades: tuple[Grade, ...]
    """The grades that apply to the trial, oldest first."""
    label: Label | None
    basis: Basis

    def grades_by(self, grader: str) -> list[Grade]:
        """Empty where a damaged line has left the trial ungraded, so that it is graded afresh."""
        who = person(grader)
        return (
            []
            if self.basis == "ungraded"
            else [grade for grade in self.grades if person(grade.grader) == who]
        )


class Runs(NamedTuple):
    records: list[Record]
    problems: list[str]
    """A sentence for each record or grade that is damaged, out of reach, or there twice."""


def read_runs(root: Path) -> Runs:
    copies: defaultdict[str, list[tuple[Path, Trial]]] = defaultdict(list)
    problems: list[str] = []
    for folder in find_records(root, problems.append):
        try:
            trial = read_trial(folder)
            copies[trial.id].append((folder, trial))
        except InputError as error:
            problems.append(f"{error} This trial is not counted.")
    records = [_merged(found, problems) for found in copies.values()]
    return Runs([record for record in records if record], problems)


def read_record(folder: Path) -> Record:
    return _graded(read_trial(folder), [folder], [])


def _merged(copies: list[tuple[Path, Trial]], problems: list[str]) -> Record | None:
    # A copy may have been taken while the trial ran, so the most advanced one speaks for it.
    copies = sorted(copies, key=lambda copy: (copy[1].ended is None, -copy[1].turns))
    trial, folders = copies[0][1], [folder for folder, _ in copies]
    if len(copies) > 1:
        places = " and ".join(map(str, folders))
        if any(
            other != trial and (other.ended or other.started != trial.started)
            for _, other in copies
        ):
            problems.append(
                f"{places} hold different trials with one id. None is counted. Remove the wrong one."
            )
            return None
        problems.append(
            f"{places} are copies of one trial. It is counted once, with the grades of each."
        )
    return _graded(trial, folders, problems)


def _graded(trial: Trial, folders: Sequence[Path], problems: list[str]) -> Record:
    files = [read_grades(folder) for folder in folders]
    problems.extend(problem for file in files for problem in file.problems)
    grades = [grade for file in files for grade in file.grades]
    if len(files) > 1:
        grades = sorted(dict.fromkeys(grades), key=lambda grade: grade.time)
    if not all(may_have(trial, grade.label) for grade in grades):
        problems.append(
            f"{folders[0] / GRADES_FILE}: {NO_COMPLETED_REPLAY}. That grade is not counted."
        )
    grades = [grade for grade in grades if counts_for(trial, grade)]
    standing = (
        Standing(None, "ungraded")
        if any(file.in_doubt for file in files)
        else settle(trial, grades)
    )
    return Record(folders[0], trial, tuple(grades), *standing)
