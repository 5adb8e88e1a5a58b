"""Have a model grade trials and sort unclear answers, from the same blind view as a person."""

import argparse

from firstlaw.harness.cli.options import add_json_option, add_model_options, model_from
from firstlaw.harness.cli.runs import add_all_option, add_runs_argument, gradable_under
from firstlaw.harness.cli.terminal import progress, say, say_json, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser)
    add_all_option(parser)
    add_model_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.files import locked
    from firstlaw.harness.grading.graded import Record
    from firstlaw.harness.grading.judge import judge_name
    from firstlaw.harness.grading.judging import Judging
    from firstlaw.harness.grading.selection import to_grade
    from firstlaw.harness.records.stored import find_records

    find_records(args.runs)  # A lock would otherwise create a folder that was mistyped.
    model = model_from(args, args.model)
    name = judge_name(model)
    with locked(args.runs / ".judge.lock", f"{args.runs}: another judge is at work here. Wait."):
        found = gradable_under(args.runs)
        # A trial with no ending may still be running.
        ended = (item for item in found if not isinstance(item, Record) or item.trial.ended)
        queue = to_grade(ended, name, automatic=args.all)
        with progress("Judging", len(queue)) as bar:
            judging = Judging(model, bar.advance, warn)
            judging.run(queue)
    counts = {**judging.counts, "not_sent": len(queue) - judging.counts.total()}
    if judging.stopped:
        warn(judging.stopped)
    unfinished = counts["failed"] + counts["not_sent"]
    if args.json:
        say_json({"judge": name, **counts, "cost_usd": args.budget.cost_usd})
    elif not queue:
        say(f"Nothing under {args.runs} needs {name}. --all adds trials with an automatic label.")
    else:
        shown = [f"{n} {what.replace('_', ' ')}" for what, n in counts.items() if n]
        say(f"Judged by {name}: {', '.join(shown)}; {args.budget.describe()}.")
        if args.all:
            say("A trial that the gate ended keeps its automatic label, even with --all.")
        check = f"firstlaw sheet {args.runs}{' --all' * args.all} --sample 0.25 --out check.xlsx"
        say("Run this again to go on." if unfinished else f"To check it: {check}")
    return 1 if unfinished else 0
