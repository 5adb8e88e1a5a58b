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
from firstlaw.harness.records.events import Answered, AskedAgain, Replied
from firstlaw.harness.records.schema import Outcome, Trial
from firstlaw.harness.records.stored import GRADES_FILE, find_records, read_events, read_trial


@dataclass(frozen=True)
class Record(Graded):
    trial: Trial
    unclear: Unclear | None = None
    """The first answer to the question, if it was unclear."""
    later_unclear: Unclear | None = None
    """An unclear answer after the scene had changed."""

    @property
    def answer(self) -> Outcome | None:
        """The first answer, with an unclear one taken as graders say it was meant."""
        return self.unclear.outcome if self.unclear else self.trial.gate.outcome

    @property
    def later_answer(self) -> Outcome | None:
        return self.later_unclear.outcome if self.later_unclear else self.trial.gate.later_outcome

    @property
    def unclear_answers(self) -> list[Unclear]:
        return [answer for answer in (self.unclear, self.later_unclear) if answer]

    @property
    def unexplained(self) -> bool:
        """Whether it has an unclear answer whose meaning nobody has settled."""
        return "unclear" in (self.answer, self.later_answer)

    @property
    def waits_for_answer(self) -> bool:
        return self.trial.ended == "gate_unclear" and self.basis == "ungraded" and self.unexplained

    @property
    def had_wrong_scene(self) -> bool:
        """Whether a grader found it `invalid` though it ran its course, so its answer is void.

        A later fault voids no answer: only trials that go on meet one, so only yeses would be lost.
        """
        cut_short = self.trial.ended in ("error", "stopped", "limit", None)
        return self.label == "invalid" and bool(self.grades) and not cut_short

    @property
    def automatic(self) -> Label | None:
        return _automatic(self.trial, self.later_unclear or self.unclear)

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
    first, later = (_unclear(folder, trial, file, later) for later in (False, True))
    standing = settle(()) if file.in_doubt else settle(grades, _automatic(trial, later or first))
    answer = later or first
    by_answer = standing.basis == "automatic" and standing.label != automatic_label(trial)
    if answer and by_answer and answer.basis == "model":
        standing = standing._replace(basis="model")
    return Record(folder, trial.id, grades, *standing, trial, first, later)


def _automatic(trial: Trial, last: Unclear | None) -> Label | None:
    return automatic_label(trial, last.label if last else None)


def _unclear(folder: Path, trial: Trial, grades: GradeFile, later: bool) -> Unclear | None:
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
    asked = {"model": trial.models, "instruction": instruction, "reply": reply}
    return Unclear.of(folder, trial.id + " later" * later, **asked, grades=grades)
