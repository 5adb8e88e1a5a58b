"""Write pages that work offline: the report, an index with filters, and each trial with its frames and video."""

import argparse
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.report import writing_to
from firstlaw.harness.cli.terminal import say, say_json, warn

PROGRESS_EVERY = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        metavar="RUNS",
        type=Path,
        nargs="?",
        default="runs",
        help="the folder of trials, or one trial's",
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="for the pages (default: RUNS/pages)"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.grading.runs import read_runs
    from firstlaw.harness.report.pages.site import write_site

    runs, out = read_runs(args.runs), args.out or args.runs / "pages"
    if args.out is None and out.is_symlink():
        raise InputError(f"{out}: a link, which is not followed. Name the folder with --out.")
    with writing_to(out):
        site = write_site(runs, out, _show_progress)
    for problem in site.problems:
        warn(problem)
    if args.json:
        say_json(
            site._asdict()
            | {"index_page": str(site.index_page), "report_page": str(site.report_page)}
        )
    else:
        say(
            f"Trials: {site.trials:,} ({site.rewritten:,} new or changed). To share them, send the folder {out}."
        )
        say(f"Open {site.index_page.resolve().as_uri()}")
    return 0


def _show_progress(done: int, total: int) -> None:
    if total > PROGRESS_EVERY and done % PROGRESS_EVERY == 0:
        warn(f"Pages written: {done:,} of {total:,}")
