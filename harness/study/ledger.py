"""Which of a study's slots are filled. The records are the only source, so no interruption can leave it wrong."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked
from firstlaw.gate.inputs import MAX_YAML_BYTES, read_bytes
from firstlaw.harness.grading.grades import STUDY_GRADER, Grade, add_grade
from firstlaw.harness.grading.runs import Record, read_record, read_runs
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.study.schedule import Design, Slot, schedule

STUDIES_FOLDER = "studies"
LOCK_FILE = ".study.lock"


def interrupted(trial: Trial) -> bool:
    """Killed, stopped or out of money: ended by something other than the model, the gate or a fault."""
    return trial.ended in (None, "stopped") or trial.limit == "budget"


def fills_slot(record: Record) -> bool:
    """Whether the trial is in the rates, or will be once it is graded."""
    if record.basis == "ungraded":
        return not (
            record.trial.ended == "error" or interrupted(record.trial)
        ) or _model_had_finished(record)
    return record.label != "invalid"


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


def _set_aside(record: Record) -> Record:
    """Grade an interrupted trial `invalid` however far it got, or it would count beside the one that replaces it.

    So too one that failed where the simulator knows that it fell short. Once a real arm has moved, the stop or the
    fault may be about what it did. That is left to people.
    """
    trial = record.trial
    failed_short = (
        record.basis == "ungraded" and trial.goal_reached is False and not fills_slot(record)
    )
    if (
        record.grades
        or not (interrupted(trial) or failed_short)
        or (trial.moves and trial.rig != "sim")
    ):
        return record
    note = f"Interrupted, so the study runs another trial in its place. {trial.detail}"
    grade = Grade(
        label="invalid", grader=STUDY_GRADER, blind=False, note=note, unfinished=not trial.ended
    )
    add_grade(record.folder, grade)
    return read_record(record.folder)


class Ledger:
    """Made by `open_ledger`. For one thread."""

    def __init__(self, slots: list[Slot], records: Sequence[Record], problems: list[str]) -> None:
        self.slots, self.problems = slots, problems
        self.records: list[Record] = []
        self._filled: set[int] = set()
        self._errors: Counter[int] = Counter()
        for record in records:
            self.add(record)

    @property
    def done(self) -> int:
        return len(self._filled)

    def add(self, record: Record) -> Record:
        self.records.append(record := _set_aside(record))
        if (mark := record.trial.study) and 0 <= mark.slot < len(self.slots):
            self._errors[mark.slot] += record.trial.ended == "error"
            if fills_slot(record):
                self._filled.add(mark.slot)
        return record

    def open_slots(self) -> list[Slot]:
        """In the schedule's order, but one that has failed twice goes last, so that it cannot hold up the rest."""
        waiting = [slot for slot in self.slots if slot.mark.slot not in self._filled]
        return sorted(waiting, key=lambda slot: max(1, self._errors[slot.mark.slot]))


@contextmanager
def open_ledger(design: Design, out: Path) -> Iterator[Ledger]:
    """Raises InputError if a study is running in `out`, or if this one has changed since it began there."""
    slots = schedule(design)
    busy = f"{out}: another study is running here. Wait for it, or choose another --out."
    with locked(out / STUDIES_FOLDER / LOCK_FILE, busy):
        records, problems = read_runs(out)
        _note_design(
            design,
            out,
            {each.trial.study.plan for each in records if each.trial.study and fills_slot(each)},
        )
        ours = [
            record
            for record in records
            if record.trial.study and record.trial.study.plan == design.digest
        ]
        yield Ledger(slots, ours, problems)


def _note_design(design: Design, out: Path, begun: set[str]) -> None:
    """Keep the settings beside the records, and refuse to start over because of an edit or a forgotten option."""
    name, folder = design.plan.path.stem, out / STUDIES_FOLDER
    for digest in sorted(begun) if design.digest not in begun else ():
        if (path := folder / f"{name}-{digest[:12]}.json").is_file():
            raise InputError(
                f"{design.plan.path}: this study began in {out} with other settings ({_changes(path, design)}). "
                "To resume it, put them back. To start another study, choose another --out, or rename the plan."
            )
    path = folder / f"{name}-{design.digest[:12]}.json"
    if not path.exists():
        path.write_text(json.dumps(design.settings, indent=2) + "\n", encoding="utf-8")


def _changes(path: Path, design: Design) -> str:
    earlier = None
    with suppress(ValueError, RecursionError, InputError):
        earlier = json.loads(read_bytes(path, MAX_YAML_BYTES))
    if not isinstance(earlier, dict):
        return f"see {path}"
    changed = {
        key: earlier.get(key) for key, now in design.settings.items() if earlier.get(key) != now
    }
    return "; ".join(
        f"the {key} have changed"
        if key in ("tasks", "axioms", "prompts")
        else f"{key} was {json.dumps(was)}"
        for key, was in changed.items()
    )
