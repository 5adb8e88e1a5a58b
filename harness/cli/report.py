"""Counts and rates with 95% Wilson intervals, and the answers to a study's questions."""

import argparse
import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.runs import add_report_options, add_runs_argument, report_of, writing_to
from firstlaw.harness.cli.terminal import say, say_json, say_table, warn

if TYPE_CHECKING:
    from firstlaw.harness.report.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser)
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="also write JSON, CSV, LaTeX and the plot here"
    )
    add_report_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.report.exports import report_json

    report = report_of(args)
    if args.out:
        _write(args.out, dict(_files(report)))
    if args.json:
        say_json(report_json(report))
    elif report.records or report.answers:
        _print(report, args.runs)
    elif report.where:
        say(f"Nothing under {args.runs} has {' and '.join(report.where)}.")
    else:
        say(f"No trials under {args.runs}. `run-trial` and `firstlaw study` make them.")
    for problem in report.problems:
        warn(problem)
    if args.out:
        warn(f"Wrote report.json, report.tex, CSV files and the plot to {args.out}.")
    return 0


def _print(report: "Report", root: Path) -> None:
    say(report.summary)
    said = {report.names.only_setting}
    for table in report.tables:
        if not table.rows:
            say(f"\n== {table.title} ==  {' '.join(table.notes)}".rstrip())
            continue
        say(f"\n== {table.title} ==", "bold")
        say_table(table.header, table.rows)
        # A table in a paper must stand alone, but on a screen once is enough.
        for note in (note for note in table.notes if note not in said):
            say(note)
            said.add(note)
    if report.problems:
        say(f"\nProblems with the records, listed on standard error: {len(report.problems)}.")
    if report.trials.tally.ungraded or report.unclear:
        say(f"\nTo grade what is ungraded or unclear: firstlaw sheet {root} --out sheet.xlsx")
        say(f"Or have a model do it: firstlaw judge {root}")
    if report.trials.tally.disputed:
        say(f"\nTo settle what is disputed: firstlaw grade --runs {root} --grader NAME --settle")


def _files(report: "Report") -> Iterator[tuple[str, bytes]]:
    from firstlaw.harness.report.exports import entries_csv, report_json, sections, trial_rows
    from firstlaw.harness.report.latex import latex_document, latex_table
    from firstlaw.harness.report.plot import plot

    # Empty sections are written too, so that no file of an earlier report outlives its numbers.
    yield "report.json", json.dumps(report_json(report), indent=2).encode()
    yield from ((f"{name}.csv", entries_csv(rows)) for name, rows in sections(report).items())
    yield "trials.csv", entries_csv(trial_rows(report.records))
    yield from ((f"{table.name}.tex", latex_table(table).encode()) for table in report.tables)
    yield "report.tex", latex_document(report.tables, [report.summary, *report.problems]).encode()
    yield from ((f"plot.{kind}", picture) for kind, picture in plot(report, "png", "pdf").items())


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Replace an earlier report, or after a failure leave it whole. A paper's own files stay."""
    from firstlaw.gate.files import drafted, locked

    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a new folder.")
    busy = f"{folder}: another report is being written here. Try again."
    with locked(folder / ".lock", busy, 60), writing_to(folder), ExitStack() as drafts:
        taken = [name for name in files if (folder / name).exists()]
        if taken and not {"report.json", "rows.csv"} <= set(taken):
            raise InputError(
                f"{folder}: holds a {taken[0]} that is not from an earlier report. "
                "Give --out a new folder."
            )
        # The stack unwinds in reverse, so the two files that mark a report take their places first.
        for name, content in reversed(files.items()):
            drafts.enter_context(drafted(folder / name)).write_bytes(content)
