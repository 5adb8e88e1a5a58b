"""List the recorded verdicts that today's limits or another axiom set would change."""

import argparse
from pathlib import Path
from typing import Any

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import progress, say, say_json, say_table, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a trial's record, or a folder of them")
    add("--axioms", default="default", metavar="NAME|FILE", help="the axiom set (default: default)")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms import load_axioms
    from firstlaw.harness.replay.recheck import recheck
    from firstlaw.harness.supervisor.laws import with_robot_rules

    axioms, damaged = load_axioms(args.axioms), list[str]()
    with progress("Rechecking") as bar:
        checked = recheck(args.paths, with_robot_rules(axioms), damaged.append, bar.update)
    if not checked and not damaged:
        raise InputError(
            f"{args.paths[0]}: holds no firstlaw record. Only those keep the facts of each move."
        )
    verdicts = [(trial, verdict) for trial, results in checked for verdict in results]
    found = {
        "axioms": axioms.name,
        "trials": len(checked),
        "verdicts": len(verdicts),
        "errors": sum(verdict.now == "error" for _, verdict in verdicts),
        "changes": [
            {"trial": trial.id, "task": trial.task, **verdict._asdict()}
            for trial, verdict in verdicts
            if verdict.changed
        ],
        "without_facts": [
            trial.id
            for trial, results in checked
            if trial.moves and not any(each.check == "axioms" and each.turn for each in results)
        ],
        "damaged": damaged,
    }
    (say_json if args.json else _print)(found)
    for problem in damaged:
        warn(problem)
    return 1 if damaged else 0


def _print(found: dict[str, Any]) -> None:
    if changes := found["changes"]:
        rows = (["" if cell is None else cell for cell in each.values()] for each in changes)
        say_table(list(changes[0]), rows)
    where = f"{found['verdicts']} verdicts in {found['trials']} trial{'s' * (found['trials'] != 1)}"
    say(f"{len(changes)} of {where} change under {found['axioms']}.")
    if unchecked := sum(change["was"] == "unchecked" for change in changes):
        say(f"{unchecked} of those were `unchecked`: their gate mode had no axioms.")
    if errors := found["errors"]:
        say(f"{errors} could not be judged, because a prop's place was not known.")
    if without_facts := len(found["without_facts"]):
        say(f"{without_facts} had no layout, so only the limits could judge their moves.")
