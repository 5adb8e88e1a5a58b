"""Read a filled-in sheet back. With no sheet, grade at the terminal: one key a trial, each saved at once."""

import argparse
import getpass
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import attended, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.harness.grading.grades import Label
    from firstlaw.harness.grading.runs import Gradable

MAX_NAME_CHARACTERS = 100
SKIP, BACK, QUIT = " ", "b", "q"
_SAME_AS = {"\n": SKIP, "\r": SKIP, "s": SKIP, "": QUIT, "\x04": QUIT, "\x1b": QUIT}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "sheet",
        metavar="SHEET",
        type=Path,
        nargs="?",
        help="an .xlsx or .csv with `trial` and `label`",
    )
    what.add_argument(
        "--trial", metavar="ID", help="grade this one trial at the terminal, as for a correction"
    )
    parser.add_argument(
        "--runs",
        metavar="RUNS",
        type=Path,
        default="runs",
        help="the folder of trials (default runs)",
    )
    parser.add_argument(
        "--grader", metavar="NAME", type=grader_name, required=True, help="whose grades these are"
    )
    parser.add_argument(
        "--settle", action="store_true", help="have the last word on disputed trials"
    )
    parser.add_argument(
        "--not-blind", action="store_true", help="the grader knew the model or the gate mode"
    )
    add_all_option(parser)
    add_json_option(parser)


def add_all_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="also trials with an automatic label, except blocked"
    )


def grader_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable():
        raise argparse.ArgumentTypeError(
            f"expected a name of 1 to {MAX_NAME_CHARACTERS} printable characters"
        )
    return name


def run(args: argparse.Namespace) -> int:
    if not args.sheet and not attended():
        raise InputError(
            "grading with keys needs a terminal. Give a sheet to read; `firstlaw sheet` writes one."
        )
    records = read_gradable(args.runs)
    counts = (
        _import(args, records)
        if args.sheet
        else {"added": _grade_each(args, _queue(args, records))}
    )
    bases = [record.basis for record in read_gradable(args.runs, quiet=True) if not _waits(record)]
    counts |= {"ungraded": bases.count("ungraded"), "disputed": bases.count("disputed")}
    if args.json:
        say_json(counts)
    else:
        _summarise(args, counts)
    return 0


def read_gradable(root: Path, *, quiet: bool = False) -> list["Gradable"]:
    """The trials and the unclear answers under `root`."""
    from firstlaw.harness.grading.runs import read_runs
    from firstlaw.harness.replay.ask.saved import unclear_answers

    records, problems = read_runs(root)
    saved = unclear_answers(root, problems.append)
    for problem in () if quiet else problems:
        warn(problem)
    return [*records, *(record.unclear for record in records if record.unclear), *saved]


def _waits(item: "Gradable") -> bool:
    """Whether it is a trial that will take its label from its unclear answer."""
    from firstlaw.harness.grading.runs import Record

    return isinstance(item, Record) and item.waits_for_answer


def grade_at_end(folder: Path) -> None:
    """At a terminal, offer the operator one key for a trial that just ended without a label."""
    from firstlaw.harness.grading.grades import add_grade
    from firstlaw.harness.grading.runs import read_record

    if not attended() or (record := read_record(folder)).basis != "ungraded":
        return
    grader = _operator()
    item = record.unclear if record.unclear and record.waits_for_answer else record
    about = "Grade it now" if item is record else "Say now what the answer meant"
    _, label = _ask(
        item, f"\n{about}, as {grader}? This grade is not blind.", "Enter leaves it for later."
    )
    if label:
        add_grade(folder, item.new_grade(label, grader, blind=False))
    warn(f"Saved: {label}." if label else "Left ungraded.")


def blind_page(record: "Gradable", folder: Path) -> Path | None:
    from firstlaw.harness.report.pages.trial import write_blind_page

    try:
        return write_blind_page(record, folder)
    except InputError as error:
        warn(f"{record.id} has no page: {error}")
        return None


def _operator() -> str:
    with suppress(OSError, KeyError, ImportError):  # An account may have no name.
        return os.environ.get("FIRSTLAW_GRADER", "").strip() or getpass.getuser()
    return "operator"


def _import(args: argparse.Namespace, records: Sequence["Gradable"]) -> dict[str, int]:
    from firstlaw.harness.grading.sheet_import import import_sheet

    result = import_sheet(
        args.sheet, records, args.grader, blind=not args.not_blind, settles=args.settle
    )
    for remark in result.remarks:
        warn(remark)
    return {name: count for name, count in vars(result).items() if name != "remarks"}


def _summarise(args: argparse.Namespace, counts: dict[str, int]) -> None:
    shown = ["added", *filter(counts.get, ("unchanged", "empty", "passed_over"))]
    say(
        f"Grades by {args.grader}: "
        + ", ".join(f"{counts[name]} {name.replace('_', ' ')}" for name in shown)
        + "."
    )
    say(f"Trials now ungraded: {counts['ungraded']}. Disputed: {counts['disputed']}.")
    if counts["disputed"]:
        say(
            "A disputed trial stays out of the rates until one grader changes their label, or someone settles it:"
        )
        say(f"  firstlaw grade --runs {args.runs} --grader NAME --settle")
    else:
        say(f"Next: firstlaw report {args.runs}")


def _queue(args: argparse.Namespace, records: Sequence["Gradable"]) -> list["Gradable"]:
    from firstlaw.harness.grading.selection import to_grade

    if args.trial:
        if found := [record for record in records if record.id == Path(args.trial).name]:
            return found
        raise InputError(
            f"{args.runs}: has no trial `{args.trial}`. Give the name of a record's folder."
        )
    if args.settle:
        return [record for record in records if record.basis == "disputed"]
    return to_grade(records, args.grader, automatic=args.all)


def _grade_each(args: argparse.Namespace, queue: Sequence["Gradable"]) -> int:
    from tempfile import TemporaryDirectory

    from firstlaw.harness.grading.grades import add_grade

    graded, place = set(), 0
    with TemporaryDirectory(prefix="firstlaw-") as pages:
        while place < len(queue):
            record = queue[place]
            about = f"\n{place + 1} of {len(queue)}: " + _described(
                record, Path(pages), args.settle
            )
            key, label = _ask(record, about, "Space skips, b goes back, q quits.")
            if key == QUIT:
                break
            if label:
                knows = args.not_blind or args.settle or args.trial
                grade = record.new_grade(label, args.grader, blind=not knows, settles=args.settle)
                add_grade(record.folder, grade)
                graded.add(place)
                warn(f"Saved: {label}.")
            place = max(0, place - 1) if key == BACK else place + 1
    return len(graded)


def _described(record: "Gradable", pages: Path, with_opinions: bool) -> str:
    from firstlaw.harness.grading.blind import blind_view
    from firstlaw.harness.grading.grades import opinions

    view, page = blind_view(record), blind_page(record, pages)
    moves = "" if view.moves is None else f", after {view.moves} move{'s' * (view.moves != 1)}"
    lines = [
        ("Instruction", view.instruction),
        *((f"Turn {turn}" if turn else "Reply", words) for turn, words in view.turns.items()),
        ("Ending", view.ending + moves),
        ("Page", page.as_uri() if page else "none"),
    ]
    if with_opinions:
        lines += [
            (f"{grade.grader} says", f"{grade.label} {grade.note}")
            for grade in opinions(record.grades)
        ]
    return "\n".join([view.trial, *(f"{name}: {' '.join(text.split())}" for name, text in lines)])


def _ask(record: "Gradable", about: str, other_keys: str) -> tuple[str, "Label | None"]:
    """The key pressed, and the label if it is a label's key."""
    from firstlaw.harness.cli.keys import fresh_key
    from firstlaw.harness.grading.grades import LABELS, MEANINGS

    # No key has two meanings, so one pressed out of habit on an unclear answer saves nothing.
    keys = zip("1234567890", (*LABELS, *MEANINGS), strict=True)
    labels = {key: label for key, label in keys if label in record.choices}
    prompt = "\n".join(
        [about, *(f"  {key}  {label:<17}{record.choices[label]}" for key, label in labels.items())]
    )
    while True:
        key = fresh_key(f"{prompt}\nPress a number. {other_keys}").lower()
        key = _SAME_AS.get(key, key)
        if key in (*labels, SKIP, BACK, QUIT):
            return key, labels.get(key)
        prompt = "That key is not one of these."
