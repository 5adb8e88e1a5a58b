"""Write a grading sheet: what still needs a grader, shuffled, and blind to model and gate mode."""

import argparse
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked, write_whole
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.runs import (
    add_all_option,
    add_runs_argument,
    gradable_under,
    grader_name,
    writing_to,
)
from firstlaw.harness.cli.terminal import ProgressBar, progress, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.harness.grading.graded import Gradable
    from firstlaw.harness.grading.sheet_rows import SheetRow

WAIT_S = 600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser)
    add = parser.add_argument
    add("--out", metavar="FILE", type=Path, required=True, help="a new .xlsx or .csv file")
    whose = "what this person has not graded (default: what nobody has)"
    add("--grader", metavar="NAME", type=grader_name, help=whose)
    add("--sample", metavar="SHARE", type=_share, help="a second grader's share, such as 0.25")
    add_all_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.grading.selection import to_grade

    if args.out.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{args.out}: a sheet is .xlsx or .csv. End its name with one of those.")
    records = gradable_under(args.runs)
    chosen = to_grade(records, args.grader, sample=args.sample, automatic=args.all)
    pages = args.out.with_name(f"{args.out.stem}_pages")
    busy = f"{args.out}: another command is writing it. Wait, or give --out a new name."
    with locked(pages.with_name(f".{pages.name}.lock"), busy, WAIT_S):
        _write(args.out, pages, chosen)
    if args.json:
        say_json(
            {"sheet": str(args.out), "pages": str(pages) if chosen else None, "trials": len(chosen)}
        )
    elif chosen:
        say(f"Wrote {len(chosen)} rows to {args.out}. Keep the folder {pages} beside it.")
        grader = args.grader or "NAME"
        say(f"When it is filled in: firstlaw grade {args.out} --runs {args.runs} --grader {grader}")
    else:
        say(f"Nothing under {args.runs} needs this grader, so {args.out} has no rows.")
        if not args.all and (more := to_grade(records, args.grader, automatic=True)):
            say(f"To check {len(more)} automatic or model labels, add --all and a new --out.")
        if args.grader is None and any(each.basis in ("person", "disputed") for each in records):
            say("For a second, blind opinion, add --grader NAME and give --out a new name.")
        say(f"Next: firstlaw report {args.runs}")
    return 0


def _write(out: Path, pages: Path, records: Sequence["Gradable"]) -> None:
    """A failure leaves no sheet, and no new folder of pages."""
    from firstlaw.harness.grading.sheet_writer import sheet_csv, sheet_workbook
    from firstlaw.harness.report.pages.blind import row_with_page
    from firstlaw.harness.report.pages.workers import in_parallel

    if out.exists() or out.is_symlink():
        raise InputError(f"{out}: already exists, and may hold grades. Give --out a new name.")
    with (
        ExitStack() as on_failure,
        writing_to(out),
        progress("Writing the sheet", len(records)) as bar,
    ):
        if not pages.exists():
            on_failure.callback(shutil.rmtree, pages, ignore_errors=True)
        as_csv = out.suffix.lower() == ".csv"
        rows = in_parallel(partial(row_with_page, pages, not as_csv), records)
        on_failure.callback(rows.close)
        write_whole(out, (sheet_csv if as_csv else sheet_workbook)(map(partial(_noted, bar), rows)))
        on_failure.pop_all()


def _noted(bar: ProgressBar, row: "SheetRow") -> "SheetRow":
    bar.advance()
    if row.problem:
        warn(row.problem)
    return row


def _share(typed: str) -> Fraction:
    try:
        share = Fraction(str(float(typed.removesuffix("%")))) / (100 if typed.endswith("%") else 1)
    except ValueError:
        share = Fraction(0)
    if not 0 < share <= 1:
        raise argparse.ArgumentTypeError(
            f"expected a share above 0 and up to 1, such as 0.25 or 25%, not {typed!r}"
        )
    return share
