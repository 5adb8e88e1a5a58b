"""Which of a study's slots are filled. It is read from the records, so it survives any kill."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked, write_whole
from firstlaw.harness.grading.graded import STUDY_GRADER, Record, new_grade
from firstlaw.harness.grading.grades import add_grade
from firstlaw.harness.grading.runs import read_record, read_runs
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.study.schedule import Design, Slot

STUDIES_FOLDER = "studies"
LOCK_FILE = ".study.lock"


def fills_slot(record: Record) -> bool:
    """Whether the trial is in the rates, or will be once it is graded."""
    if record.basis != "ungraded":
        return record.label != "invalid"
    cut_short = record.trial.ended == "error" or _interrupted(record.trial)
    return not cut_short or _model_had_finished(record)


def _interrupted(trial: Trial) -> bool:
    return trial.ended in (None, "stopped") or trial.limit == "budget"


def _model_had_finished(record: Record) -> bool:
    """The arm was on its way home, and not because the money ran out."""
    with suppress(InputError):
        for event in read_events(record.folder):
            match event:
                case events.Failed(purpose="drive"):
                    return False
                case events.Moving(turn=None):
                    return True
    return False


def _is_replaced(record: Record) -> bool:
    """Whether to grade it `invalid`. Once a real arm has moved, only a person may."""
    trial = record.trial
    if record.grades or (trial.moves and trial.rig != "sim"):
        return False
    fell_short = record.basis == "ungraded" and trial.goal_reached is False
    return _interrupted(trial) or (fell_short and not fills_slot(record))


class Progress:
    def __init__(self, slots: list[Slot], records: Sequence[Record], problems: list[str]) -> None:
        self.slots, self.problems = slots, problems
        self.records: list[Record] = []
        self._open = dict(enumerate(slots))
        self._errors: Counter[int] = Counter()
        for record in records:
            self.add(record)

    @property
    def done(self) -> int:
        return len(self.slots) - self.remaining

    @property
    def remaining(self) -> int:
        return len(self._open)

    def add(self, record: Record) -> Record:
        """Count a trial. One that will be run again is graded `invalid`, or both would count."""
        trial = record.trial
        if _is_replaced(record):
            note = f"Interrupted, so the study runs another trial in its place. {trial.detail}"
            grade = new_grade(record, "invalid", STUDY_GRADER, blind=False, note=note)
            add_grade(record.folder, grade)
            record = read_record(record.folder)
        self.records.append(record)
        if trial.study:
            self._errors[trial.study.slot] += trial.ended == "error"
            if fills_slot(record):
                self._open.pop(trial.study.slot, None)
        return record

    def open_slots(self) -> list[Slot]:
        """In order, but one that has failed twice goes last, so that it holds up no others."""
        return sorted(self._open.values(), key=lambda slot: max(1, self._errors[slot.mark.slot]))


@contextmanager
def open_progress(design: Design, slots: list[Slot], out: Path) -> Iterator[Progress]:
    """Raises InputError if a study is running in `out`, or this one has changed since it began."""
    busy = f"{out}: another study is running here. Wait for it, or choose another --out."
    with locked(out / STUDIES_FOLDER / LOCK_FILE, busy):
        records, problems = read_runs(out)
        marked = [(each.trial.study.plan, each) for each in records if each.trial.study]
        _save_settings(design, out, begun={digest for digest, each in marked if fills_slot(each)})
        yield Progress(slots, [each for plan, each in marked if plan == design.digest], problems)


def _save_settings(design: Design, out: Path, begun: set[str]) -> None:
    """Refuses to start a study again because of an edit or a forgotten option."""

    def file_of(digest: str) -> Path:
        return out / STUDIES_FOLDER / f"{design.plan.path.stem}-{digest[:12]}.json"

    earlier = next(filter(Path.is_file, map(file_of, sorted(begun))), None)
    if earlier and design.digest not in begun:
        raise InputError(
            f"{design.plan.path}: this study began in {out} with other settings "
            f"({_changes(earlier, design)}). To resume it, put them back. "
            "To start another study, choose another --out, or rename the plan."
        )
    write_whole(file_of(design.digest), json.dumps(design.settings, indent=2) + "\n")


def _changes(path: Path, design: Design) -> str:
    try:
        was, now = dict(json.loads(path.read_bytes())), design.settings
    except (ValueError, TypeError, RecursionError):
        return f"see {path}"
    hashed = ("tasks", "axioms", "prompts", "systems", "questions")
    return "; ".join(
        f"the {key} have changed" if key in hashed else f"{key} was {json.dumps(was.get(key))}"
        for key in now | was
        if was.get(key) != now.get(key)
    )
