"""Read a filled-in sheet back. With no sheet, grade at the terminal, one key a trial."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.runs import add_all_option, gradable_under, grader_name
from firstlaw.harness.cli.terminal import attended, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.harness.grading.graded import Gradable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("sheet", metavar="SHEET", type=Path, nargs="?", help="an .xlsx or .csv")
    what.add_argument(
        "--trial", metavar="ID", help="grade this one trial at the terminal, as for a correction"
    )
    add = parser.add_argument
    add("--runs", type=Path, default="runs", help="the trials (default runs)")
    add("--grader", metavar="NAME", type=grader_name, required=True, help="whose grades these are")
    add("--settle", action="store_true", help="have the last word on disputed trials")
    add("--not-blind", action="store_true", help="the grader knew the model or the gate mode")
    add_all_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if not args.sheet and not attended():
        raise InputError(
            "grading with keys needs a terminal. Give a sheet to read; `firstlaw sheet` writes one."
        )
    counts = (_import if args.sheet else _grade_with_keys)(args, gradable_under(args.runs))
    now = gradable_under(args.runs, quiet=True)
    bases = [item.basis for item in now if not item.waits_for_answer]
    pending = {basis: bases.count(basis) for basis in ("ungraded", "disputed")}
    if args.json:
        say_json(counts | pending)
        return 0
    shown = [f"{n} {name.replace('_', ' ')}" for name, n in counts.items() if n or name == "added"]
    say(f"Grades by {args.grader}: {', '.join(shown)}.")
    say(f"Now ungraded: {pending['ungraded']}. Disputed: {pending['disputed']}.")
    if pending["disputed"]:
        say("A disputed trial stays out of the rates until its graders agree, or one settles it:")
        say(f"  firstlaw grade --runs {args.runs} --grader NAME --settle")
    else:
        say(f"Next: firstlaw report {args.runs}")
    return 0


def _import(args: argparse.Namespace, items: Sequence["Gradable"]) -> dict[str, int]:
    from firstlaw.harness.grading.sheet_import import import_sheet

    counts, remarks = import_sheet(
        args.sheet, items, args.grader, blind=not args.not_blind, settles=args.settle
    )
    for remark in remarks:
        warn(remark)
    return counts


def _grade_with_keys(args: argparse.Namespace, items: Sequence["Gradable"]) -> dict[str, int]:
    from firstlaw.harness.cli.grade_keys import grade_each
    from firstlaw.harness.grading.selection import to_grade

    if args.trial:
        queue = [item for item in items if item.id == Path(args.trial).name]
        if not queue:
            raise InputError(f"{args.runs}: has no trial `{args.trial}`. Give its folder's name.")
    elif args.settle:
        queue = [item for item in items if item.basis == "disputed"]
    else:
        queue = to_grade(items, args.grader, automatic=args.all)
    blind = not (args.not_blind or args.settle or args.trial)
    return {"added": grade_each(queue, args.grader, blind=blind, settles=args.settle)}
