"""Test the servos, the calibration, the cameras and the model, writing nothing to the servos."""

import argparse
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_model_options, model_from
from firstlaw.harness.cli.terminal import progress, say, say_json, say_table

if TYPE_CHECKING:
    from firstlaw.gate.model import Model
    from firstlaw.harness.rigs.check import PartReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-model", action="store_true", help="check only the hardware")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.seeing_check import check_seeing
    from firstlaw.harness.rigs.check import check_rig
    from firstlaw.harness.rigs.file import read_rig_file

    rig = read_rig_file(args.rig)
    with progress("Checking the rig") as bar:
        reports, model = check_rig(rig), None
        if not args.no_model:
            bar.status("asking the model")
            report, model = _check_model(args)
            reports.append(report)
        reports += check_seeing(rig, model)
    problems = dict.fromkeys(problem for report in reports for problem in report.problems)
    if args.json:
        say_json({"ok": not problems, "parts": [*map(_as_json, reports)]})
    else:
        rows = [(each.part, "FAIL" if each.problems else "ok", each.summary) for each in reports]
        say_table(("part", "result", "found"), rows)
        listed = "\n".join(f"- {problem}" for problem in problems)
        say(f"\n{listed or 'Every part that was checked is ready.'}")
    return int(bool(problems))


def _check_model(args: argparse.Namespace) -> "tuple[PartReport, Model | None]":
    """The report, and the model if it works."""
    from firstlaw.harness.cli.model_check import ModelCheck
    from firstlaw.harness.rigs.check import PartReport

    try:
        model = model_from(args, args.model)
    except InputError as error:
        problem = f"{error} To check only the hardware, add --no-model."
        return PartReport("model", "not asked", (problem,)), None
    report = ModelCheck(model).run()
    return report, None if report.problems else model


def _as_json(report: "PartReport") -> dict[str, object]:
    part, summary, problems, measured = report
    stated = {"part": part, "ok": not problems, "summary": summary, "problems": problems}
    return stated | (measured or {})
