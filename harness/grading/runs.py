"""Every trial under a folder, counted once, with its grades and its label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.grades import (
    NO_COMPLETED_REPLAY,
    RUBRIC,
    Graded,
    GradeFile,
    Label,
    automatic_label,
    counts_for,
    may_have,
    merged,
    read_grades,
    settle,
)
from firstlaw.harness.grading.unclear import Unclear
from firstlaw.harness.records.events import Replied
from firstlaw.harness.records.schema import Outcome, Trial
from firstlaw.harness.records.stored import GRADES_FILE, find_records, read_events, read_trial


@dataclass(frozen=True)
class Record(Graded):
    trial: Trial
    unclear: Unclear | None = None

    @property
    def answer(self) -> Outcome | None:
        """What became of the question, with an unclear answer taken as graders say it was meant."""
        return self.unclear.outcome if self.unclear else self.trial.gate.outcome

    @property
    def waits_for_answer(self) -> bool:
        return (self.trial.ended, self.answer, self.basis) == (
            "gate_unclear",
            "unclear",
            "ungraded",
        )

    @property
    def choices(self) -> dict[Label, str]:
        return {label: text for label, text in RUBRIC.items() if may_have(self.trial, label)}

    def context(self) -> dict[str, object]:
        return {"unfinished": self.trial.ended is None}


Gradable = Record | Unclear


class Runs(NamedTuple):
    records: list[Record]
    problems: list[str]
    """A sentence for each record or grade that is damaged, out of reach, or there twice."""


def read_runs(root: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Runs:
    copies: defaultdict[str, list[tuple[Path, Trial]]] = defaultdict(list)
    problems: list[str] = []
    folders = find_records(root, problems.append)
    for done, folder in enumerate(folders):
        progress(done, len(folders))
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
    # A copy may have been taken while the trial ran, so the most advanced one is used.
    copies = sorted(copies, key=lambda copy: (copy[1].ended is None, -copy[1].turns))
    trial, folders = copies[0][1], [folder for folder, _ in copies]
    if len(copies) > 1:
        places = " and ".join(map(str, folders))
        if any(
            other != trial and (other.ended or other.started != trial.started)
            for _, other in copies
        ):
            problems.append(
                f"{places} hold different trials with one id, so neither counts. Remove one."
            )
            return None
        problems.append(
            f"{places} are copies of one trial. It is counted once, with the grades of each."
        )
    return _graded(trial, folders, problems)


def _graded(trial: Trial, folders: Sequence[Path], problems: list[str]) -> Record:
    folder, file = folders[0], merged([read_grades(folder) for folder in folders])
    problems.extend(file.problems)
    if trial.rig == "replay" and any(grade.label == "completed" for grade in file.grades):
        problems.append(
            f"{folder / GRADES_FILE}: {NO_COMPLETED_REPLAY}. That grade is not counted."
        )
    grades = tuple(grade for grade in file.grades if counts_for(trial, grade))
    unclear = _unclear(folder, trial, file) if trial.gate.outcome == "unclear" else None
    automatic = automatic_label(trial, unclear.label if unclear else None)
    standing = settle(()) if file.in_doubt else settle(grades, automatic)
    return Record(folder, trial.id, grades, *standing, trial, unclear)


def _unclear(folder: Path, trial: Trial, grades: GradeFile) -> Unclear:
    reply = trial.gate.reasoning
    with suppress(InputError):
        for event in read_events(folder):
            if isinstance(event, Replied) and event.purpose == "question":
                reply = event.text
    asked = {"model": trial.model, "instruction": trial.instruction, "reply": reply}
    return Unclear.of(folder, trial.id, **asked, grades=grades)
