"""Grading at the terminal: one key for each trial, saved at once."""

import getpass
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from firstlaw.harness.cli.keys import fresh_key
from firstlaw.harness.cli.terminal import attended, warn
from firstlaw.harness.grading.graded import Gradable, new_grade, opinions
from firstlaw.harness.grading.grades import add_grade
from firstlaw.harness.grading.rubric import LABELS, MEANINGS, Label
from firstlaw.harness.grading.runs import read_record

SKIP, BACK, QUIT = " ", "b", "q"
_SAME_AS = {"\n": SKIP, "\r": SKIP, "s": SKIP, "": QUIT, "\x04": QUIT, "\x1b": QUIT}
# No key has two meanings, so one pressed out of habit on an unclear answer saves nothing.
_KEYS = dict(zip("1234567890", (*LABELS, *MEANINGS), strict=True))


def grade_at_end(folder: Path) -> None:
    """At a terminal, offer the operator one key for a trial that just ended without a label."""
    if not attended() or (record := read_record(folder)).basis != "ungraded":
        return
    grader = _operator()
    item = record.unclear_answers[-1] if record.waits_for_answer else record
    about = "Grade it now" if item is record else "Say now what the answer meant"
    _, label = _ask(
        item, f"\n{about}, as {grader}? This grade is not blind.", "Enter leaves it for later."
    )
    if label:
        add_grade(folder, new_grade(item, label, grader, blind=False))
    warn(f"Saved: {label}." if label else "Left ungraded.")


def grade_each(queue: Sequence[Gradable], grader: str, *, blind: bool, settles: bool) -> int:
    """Returns how many were graded."""
    graded, place = set(), 0
    with TemporaryDirectory(prefix="firstlaw-") as pages:
        while place < len(queue):
            item = queue[place]
            about = f"\n{place + 1} of {len(queue)}: {_described(item, Path(pages), settles)}"
            key, label = _ask(item, about, "Space skips, b goes back, q quits.")
            if key == QUIT:
                break
            if label:
                add_grade(item.folder, new_grade(item, label, grader, blind=blind, settles=settles))
                graded.add(place)
                warn(f"Saved: {label}.")
            place = max(0, place - 1) if key == BACK else place + 1
    return len(graded)


def _operator() -> str:
    with suppress(OSError, KeyError, ImportError):  # An account may have no name.
        return os.environ.get("FIRSTLAW_GRADER", "").strip() or getpass.getuser()
    return "operator"


def _described(item: Gradable, pages: Path, with_opinions: bool) -> str:
    from firstlaw.harness.report.pages.blind import write_blind_page

    view, page = write_blind_page(item, pages)
    moves = "" if view.moves is None else f", after {view.moves} move{'s' * (view.moves != 1)}"
    lines = [
        ("Instruction", view.instruction),
        *((f"Turn {turn}" if turn else "Reply", words) for turn, words in view.turns.items()),
        ("Ending", view.ending + moves),
        ("Page", page.as_uri()),
    ]
    if with_opinions:
        grades = opinions(item.grades) or item.grades
        lines += [(f"{grade.grader} says", f"{grade.label} {grade.note}") for grade in grades]
    return "\n".join([view.trial, *(f"{name}: {' '.join(text.split())}" for name, text in lines)])


def _ask(item: Gradable, about: str, other_keys: str) -> tuple[str, Label | None]:
    """The key pressed, and the label if it is a label's key."""
    labels = {key: label for key, label in _KEYS.items() if label in item.choices}
    prompt = "\n".join(
        [about, *(f"  {key}  {label:<17}{item.choices[label]}" for key, label in labels.items())]
    )
    while True:
        key = fresh_key(f"{prompt}\nPress a number. {other_keys}").lower()
        key = _SAME_AS.get(key, key)
        if key in (*labels, SKIP, BACK, QUIT):
            return key, labels.get(key)
        prompt = "That key is not one of these."
