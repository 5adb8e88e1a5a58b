"""What the commands that read a folder of trials share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import progress, warn

if TYPE_CHECKING:
    from firstlaw.harness.grading.graded import Gradable
    from firstlaw.harness.grading.runs import Runs
    from firstlaw.harness.report.report import Report


def add_runs_argument(parser: argparse.ArgumentParser) -> None:
    about = "a folder of trials, or one trial's folder (default runs)"
    parser.add_argument("runs", metavar="RUNS", type=Path, nargs="?", default="runs", help=about)


def add_all_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all",
        action="store_true",
        help="also trials with an automatic label, unless the gate ended them",
    )


def add_report_options(parser: argparse.ArgumentParser) -> None:
    where = "only these rows, such as gate=on,off or task=knife; may be repeated"
    parser.add_argument("--where", action="append", metavar="FACTOR=LEVELS", help=where)
    compare = "the difference and its test, such as effort=low,high; may be repeated"
    parser.add_argument("--compare", action="append", metavar="FACTOR=A,B", help=compare)


def grader_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or not name.isprintable():
        raise argparse.ArgumentTypeError("expected a name of printable characters")
    return name


def runs_under(root: Path) -> "Runs":
    from firstlaw.harness.grading.runs import read_runs

    with progress("Reading trials") as bar:
        return read_runs(root, bar.update)


def report_of(args: argparse.Namespace) -> "Report":
    from firstlaw.harness.replay.ask.saved import answers_to_report
    from firstlaw.harness.report.choices import Choice
    from firstlaw.harness.report.report import build_report

    where, compare = (list(map(Choice.parse, each or ())) for each in (args.where, args.compare))
    runs = runs_under(args.runs)
    with progress("Counting"):
        answers = answers_to_report(args.runs, runs.problems.append)
        return build_report(runs, answers, where, compare)


def gradable_under(root: Path, *, quiet: bool = False) -> list["Gradable"]:
    """The trials and the unclear answers."""
    from firstlaw.harness.replay.ask.saved import answers_to_report

    records, problems = runs_under(root)
    answers = answers_to_report(root, problems.append)
    saved = {each.key: each.unclear for each in answers if each.unclear}.values()
    for problem in () if quiet else problems:
        warn(problem)
    return [*records, *(answer for record in records for answer in record.unclear_answers), *saved]


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into an error that names `path` and the cure."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). "
            "Make room and run this again, or give --out another place."
        ) from None
