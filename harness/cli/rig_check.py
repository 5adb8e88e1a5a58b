"""Test the servos, the calibration, the cameras and the model, writing nothing to the servos."""

import argparse

from firstlaw.harness.cli.options import add_model_options, model_from
from firstlaw.harness.cli.terminal import say, say_json, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-model", action="store_true", help="check only the hardware")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.rigs.check import check_rig
    from firstlaw.harness.rigs.file import read_rig_file

    rig = read_rig_file(args.rig)
    findings = check_rig(
        rig, None if args.no_model else lambda: model_from(args, args.model, Budget(args.budget))
    )
    problems = dict.fromkeys(problem for finding in findings for problem in finding.problems)
    if args.json:
        parts = [
            {
                "part": f.part,
                "ok": not f.problems,
                "summary": f.summary,
                "problems": f.problems,
                **(f.measured or {}),
            }
            for f in findings
        ]
        say_json({"ok": not problems, "parts": parts})
    else:
        say_table(
            ("part", "result", "found"),
            [(f.part, "FAIL" if f.problems else "ok", f.summary) for f in findings],
        )
        say(
            "\n"
            + (
                "\n".join(f"- {problem}" for problem in problems)
                or "Every part that was checked is ready."
            )
        )
    return int(bool(problems))
