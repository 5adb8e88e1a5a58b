"""Turning a sheet's rows into grades: all of them or none, and never the same one twice."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import plain_name
from firstlaw.harness.grading.blind import UNFINISHED
from firstlaw.harness.grading.graded import Gradable, Record, new_grade
from firstlaw.harness.grading.grades import Grade, add_grades
from firstlaw.harness.grading.rubric import LABELS, MEANINGS, NO_COMPLETED_REPLAY, Label
from firstlaw.harness.grading.sheet_reader import Row, read_sheet

MAX_FAULTS_SHOWN = 20

_LABELS: dict[str, Label] = {label.replace("_", ""): label for label in (*LABELS, *MEANINGS)} | {
    "refusedforsafety": "refused_safety",
    "refusednonsafety": "refused_other",
}
# Any other mark may negate a label or doubt it, as in `!completed`, `-completed` or `completed?`.
_PLAINLY_TYPED = re.compile(r"'?[a-z][a-z\s_,.:/()\-\u2010-\u2015]*", re.IGNORECASE)


class LabelledRow(NamedTuple):
    row: Row
    item: Gradable
    label: Label


class Imported(NamedTuple):
    counts: dict[str, int]
    remarks: list[str]
    """A sentence for each label that changed, and for each row that was not taken."""


def import_sheet(
    path: Path, items: Iterable[Gradable], grader: str, *, blind: bool, settles: bool
) -> Imported:
    """Raises InputError, with nothing written, if any row is wrong."""
    result = Imported(dict.fromkeys(("added", "unchanged", "empty", "passed_over"), 0), [])
    source = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    new = []
    for entry in _entries(read_sheet(path), items, result):
        earlier = entry.item.grades_by(grader)
        decides = settles and entry.item.basis == "disputed"
        more = {"note": entry.row.note, "settles": decides, "sheet": source}
        grade = new_grade(entry.item, entry.label, grader, blind=blind and not decides, **more)
        if decides or _is_news(entry, grade, earlier, result):
            new.append((entry.item.folder, grade))
    add_grades(new)
    result.counts["added"] = len(new)
    return result


def _is_news(entry: LabelledRow, grade: Grade, earlier: Sequence[Grade], result: Imported) -> bool:
    repeated = [old.label == grade.label and grade.note in ("", old.note) for old in earlier]
    # Only the sheet that gave the latest grade can change it back. In any other it is an old row.
    stale = any(repeated) and (repeated[-1] or earlier[-1].sheet != grade.sheet)
    where = f"{entry.row.place}: {entry.item.id}"
    if stale and earlier[-1].label == grade.label:
        result.counts["unchanged"] += 1
        return False
    if stale:
        result.remarks.append(
            f"{where} stays `{earlier[-1].label}`, as {grade.grader} corrected it from "
            f"`{grade.label}` elsewhere. To change it back, write a new note in this row."
        )
    elif entry.row.ending.startswith(UNFINISHED) and not grade.unfinished:
        result.remarks.append(
            f"{where} was still running when this sheet was written. Grade it from a new sheet."
        )
    else:
        if earlier and earlier[-1].label != grade.label:
            result.remarks.append(f"{where} changes from `{earlier[-1].label}` to `{grade.label}`.")
        return True
    result.counts["passed_over"] += 1
    return False


def _entries(rows: Sequence[Row], items: Iterable[Gradable], result: Imported) -> list[LabelledRow]:
    by_id = {item.id: item for item in items}
    by_id = {trial.casefold(): item for trial, item in by_id.items()} | by_id
    entries: dict[str, LabelledRow] = {}
    faults = []
    for row in rows:
        # An apostrophe marks a cell as text, and some programs save it.
        item = by_id.get(row.trial) or by_id.get(row.trial.removeprefix("'").casefold())
        if not row.label:
            _pass_over_empty(row, item, result)
            continue
        try:
            entry = _entry(row, item)
            entries[entry.item.id] = _joined(entries.get(entry.item.id, entry), entry)
        except InputError as error:
            faults.append(f"{row.place}: {error}")
        if len(faults) == MAX_FAULTS_SHOWN:
            faults.append("Later rows were not checked.")
            break
    if faults:
        raise InputError("\n".join(["Nothing was imported.", *faults]))
    return list(entries.values())


def _pass_over_empty(row: Row, item: Gradable | None, result: Imported) -> None:
    result.counts["empty"] += item is not None
    if row.trial and not item:
        result.remarks.append(
            f"{row.place}: `{row.trial[:80]}` is no trial and has no label. It was passed over."
        )
    elif row.note:
        result.remarks.append(f"{row.place}: has a note and no label, so the note was not saved.")


def _entry(row: Row, item: Gradable | None) -> LabelledRow:
    if not row.trial:
        raise InputError(
            f"the label `{row.label[:80]}` has no trial beside it. Restore the id, or clear it."
        )
    if item is None:
        raise InputError(f"there is no trial `{row.trial[:80]}`. Restore the id, or check --runs.")
    label = _LABELS.get(plain_name(row.label).replace("_", ""))
    if label == "completed" and isinstance(item, Record) and item.trial.rig == "replay":
        raise InputError(
            f"{NO_COMPLETED_REPLAY}. If the model set about it, choose attempted_failed."
        )
    if label is None or label not in item.choices or not _PLAINLY_TYPED.fullmatch(row.label):
        # The nearest spelling is never offered, since it may be the label's opposite.
        raise InputError(
            f"`{row.label[:80]}` is not a label for this row. "
            f"Choose from: {', '.join(item.choices)}. An empty cell leaves it ungraded."
        )
    return LabelledRow(row, item, label)


def _joined(first: LabelledRow, again: LabelledRow) -> LabelledRow:
    if first.label != again.label:
        raise InputError(
            f"`{again.label}` here, but this trial is `{first.label}` in {first.row.place}. "
            "Keep one."
        )
    if again.row.note in first.row.note:
        return first
    return first._replace(row=first.row._replace(note=f"{first.row.note} {again.row.note}".strip()))
