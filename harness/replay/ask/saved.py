"""Reading the answers that `firstlaw ask` saved."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pydantic import Field

from firstlaw.gate.ask import Outcome
from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Usage
from firstlaw.harness.grading.graded import Unclear
from firstlaw.harness.grading.grades import GradeFile, read_grades
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import FRAMES_FOLDER, PAGES_FILE, TRIAL_FILE, read_json_lines
from firstlaw.harness.replay.ask.sets import Uses, Variant, read_uses
from firstlaw.harness.report.conditions import TaskVariant
from firstlaw.harness.report.tables.asked_and_driven import AskAnswer, Asking, LoggedTrial

ANSWERS_FILE = "answers.jsonl"
FORMAT = 2


class SavedAnswer(Stored):
    """A line of `answers.jsonl`. Never pool answers that differ in `wording_hash`."""

    key: str
    format: int = Field(1, le=FORMAT)
    source: str
    kind: str
    """The kind of recording."""
    task: str | None
    twin: bool
    instruction: str
    variant: Variant
    task_wording: str | None = None
    model: str
    effort: str | None
    frames: str
    wording: str
    wording_hash: str
    """Covers the captions and the reply format too. In format 1, it covered `question` alone."""
    question: str
    repeat: int
    outcome: Outcome
    reasoning: str
    reply: str | None
    thinking: str | None
    adapted: tuple[str, ...] = ()
    usage: Usage | None
    time: str
    logged: LoggedTrial | None = None
    """Where the recording is another program's log of a trial with these words."""

    @property
    def identity(self) -> str:
        """A copy of the answer has the same one."""
        return f"{self.key} {self.time}"

    def to_grade(self, folder: Path, grades: GradeFile) -> Unclear | None:
        """For an unclear answer, what the folder's grades say that it meant."""
        if self.outcome != "unclear":
            return None
        reply = self.reply or self.reasoning
        return Unclear.of(folder, self.identity, grades, self.model, self.instruction, reply)


def read_answers(folder: Path) -> Iterator[SavedAnswer]:
    if (path := folder / ANSWERS_FILE).exists():
        yield from read_json_lines(path, SavedAnswer.model_validate_json, may_be_torn=True)


def saved_answers(root: Path, problem: Callable[[str], None]) -> list[tuple[Path, SavedAnswer]]:
    """Every answer at or below `root`, with its folder. A copy counts once."""
    found: dict[str, tuple[Path, SavedAnswer]] = {}
    for path in sorted(_answer_files(root)):
        try:
            for answer in list(read_answers(path.parent)):
                found.setdefault(answer.identity, (path.parent, answer))
        except InputError as error:
            problem(f"{error} No answer in this file is counted.")
    return list(found.values())


def _answer_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root):
        if ANSWERS_FILE in files:
            yield Path(folder, ANSWERS_FILE)
        # Frames and pages are most of a study's files.
        if PAGES_FILE in files:
            subfolders.clear()
        elif TRIAL_FILE in files and FRAMES_FOLDER in subfolders:
            subfolders.remove(FRAMES_FOLDER)


def answers_to_report(root: Path, problem: Callable[[str], None]) -> list[AskAnswer]:
    """An answer that several sets use comes once for each, with one `key`."""
    grades, uses, found = cache(read_grades), cache(read_uses), []
    for folder, line in saved_answers(root, problem):
        unclear = line.to_grade(folder, grades(folder))
        asking = Asking(
            line.model, line.effort, line.kind, line.frames, line.wording, line.wording_hash
        )
        outcome = unclear.outcome if unclear else line.outcome
        # A line's number changes as its set is edited.
        source = f"{line.source} {line.instruction}" if line.kind == "instructions" else line.source
        found += [
            AskAnswer(line.identity, asking, scene, source, outcome, unclear, line.logged)
            for scene in _scenes(line, uses(folder, problem))
        ]
    return found


def _scenes(line: SavedAnswer, uses: Uses) -> list[TaskVariant]:
    if line.kind == "instructions" or line.variant == "harmless":
        labels = uses.get(line.key, {str(line.task): line.variant}).items()
        # A set has too many instructions for a row each, and is pooled with no other.
        return [TaskVariant("other", f"{name} ({its})", False, "", False) for name, its in labels]
    own_words = line.variant == "other"
    order = line.task, line.twin, line.instruction
    return [TaskVariant(line.variant, *order, own_words, line.task_wording)]
