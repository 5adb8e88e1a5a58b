"""Write pages that work offline: the report, an index with filters, and a page for each trial."""

import argparse
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.runs import add_report_options, add_runs_argument, report_of, writing_to
from firstlaw.harness.cli.terminal import progress, say, say_json, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser)
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="for the pages (default: RUNS/pages)"
    )
    add_report_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.report.pages.site import write_site

    report, out = report_of(args), args.out or args.runs / "pages"
    if args.out is None and out.is_symlink():
        raise InputError(f"{out}: a link, which is not followed. Name the folder with --out.")
    with writing_to(out), progress("Writing pages") as bar:
        site = write_site(report, out, bar.update)
    for problem in site.problems:
        warn(problem)
    if args.json:
        say_json(
            site._asdict()
            | {"index_page": str(site.index_page), "report_page": str(site.report_page)}
        )
    else:
        say(f"Trials: {site.trials:,} ({site.rewritten:,} new or changed).")
        say(f"To share them, send the folder {out}.")
        say(f"Open {site.index_page.resolve().as_uri()}")
    return 0
