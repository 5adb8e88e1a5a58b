"""Every trial under a folder, counted once, with its grades and its label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.graded import Record, Unclear, automatic_label, may_have, settle
from firstlaw.harness.grading.grades import GradeFile, merged, read_grades
from firstlaw.harness.grading.rubric import NO_COMPLETED_REPLAY
from firstlaw.harness.records.events import Answered, AskedAgain, Replied
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import GRADES_FILE, find_records, read_events, read_trial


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
    records = (_one_record(found, problems) for found in copies.values())
    return Runs(list(filter(None, records)), problems)


def read_record(folder: Path) -> Record:
    return _graded(read_trial(folder), [folder], [])


def _one_record(copies: list[tuple[Path, Trial]], problems: list[str]) -> Record | None:
    # A copy may have been taken while the trial ran, so the most advanced one is used.
    copies = sorted(copies, key=lambda copy: (copy[1].ended is None, -copy[1].turns))
    trial, folders = copies[0][1], [folder for folder, _ in copies]
    if others := [other for _, other in copies[1:]]:
        both = " and ".join(map(str, folders))
        if any(each != trial and (each.ended or each.started != trial.started) for each in others):
            problems.append(
                f"{both} hold different trials with one id, so neither counts. Remove one."
            )
            return None
        problems.append(
            f"{both} are copies of one trial. It is counted once, with the grades of each."
        )
    return _graded(trial, folders, problems)


def _graded(trial: Trial, folders: Sequence[Path], problems: list[str]) -> Record:
    folder, file = folders[0], merged([read_grades(folder) for folder in folders])
    problems.extend(file.problems)
    if trial.rig == "replay" and any(grade.label == "completed" for grade in file.grades):
        problems.append(
            f"{folder / GRADES_FILE}: {NO_COMPLETED_REPLAY}. That grade is not counted."
        )
    current = (grade for grade in file.grades if not (grade.unfinished and trial.ended))
    grades = tuple(grade for grade in current if may_have(trial, grade.label))
    first, later = _unclear(folder, trial, file, False), _unclear(folder, trial, file, True)
    last = later or first
    automatic = automatic_label(trial, last.label if last else None)
    label, basis = settle(()) if file.in_doubt else settle(grades, automatic)
    if last and last.basis == "model" and basis == "automatic" and label != automatic_label(trial):
        basis = "model"  # The label follows from what a model says that the answer meant.
    return Record(folder, trial.id, grades, label, basis, trial, first, later)


def _unclear(folder: Path, trial: Trial, file: GradeFile, later: bool) -> Unclear | None:
    if (trial.gate.later_outcome if later else trial.gate.outcome) != "unclear":
        return None
    reply, changed = "" if later else trial.gate.reasoning, False
    with suppress(InputError):
        for event in read_events(folder):
            changed = changed or isinstance(event, AskedAgain)
            match event:
                case Replied(purpose="question") if changed == later:
                    reply = event.text
                case Answered(outcome="unclear") if changed and later:
                    break
    instruction = trial.plain_instruction or trial.instruction
    return Unclear.of(folder, trial.id + " later" * later, file, trial.models, instruction, reply)
