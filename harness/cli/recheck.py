"""List the recorded verdicts that today's limits or another axiom set would change."""

import argparse
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import say, say_json, say_table, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a trial's record, or a folder of them")
    add("--axioms", default="default", metavar="NAME|FILE", help="the axiom set (default: default)")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms import load_axioms
    from firstlaw.harness.records.schema import Trial
    from firstlaw.harness.records.stored import find_records, read_trial
    from firstlaw.harness.replay.recheck import Recheck, recheck
    from firstlaw.harness.supervisor.laws import with_robot_rules

    chosen = load_axioms(args.axioms)
    axioms = with_robot_rules(chosen)
    damaged: list[str] = []
    found = (folder for path in args.paths for folder in find_records(path, damaged.append))
    folders = {folder.resolve(): folder for folder in found}
    if not folders and not damaged:
        raise InputError(
            f"{args.paths[0]}: holds no firstlaw record. Only those keep the facts of each move."
        )
    checked: dict[str, tuple[Trial, list[Recheck]]] = {}
    for folder in folders.values():
        try:
            trial, results = read_trial(folder), recheck(folder, axioms)
        except InputError as error:
            damaged.append(str(error))
            continue
        # A copy counts once, and one taken in mid-trial gives way.
        if trial.id not in checked or len(results) > len(checked[trial.id][1]):
            checked[trial.id] = trial, results

    changes, without_facts = [], []
    for trial, results in checked.values():
        changes += [
            {"trial": trial.id, "task": trial.task, **each._asdict()}
            for each in results
            if each.changed
        ]
        if trial.moves and not any(each.check == "axioms" and each.turn for each in results):
            without_facts.append(trial.id)
    trials, verdicts = len(checked), sum(len(results) for _, results in checked.values())
    errors = sum(each.now == "error" for _, results in checked.values() for each in results)
    if args.json:
        counts = {"axioms": chosen.name, "trials": trials, "verdicts": verdicts, "errors": errors}
        say_json({**counts, "changes": changes, "without_facts": without_facts, "damaged": damaged})
    else:
        if changes:
            rows = ([cell if cell is not None else "" for cell in c.values()] for c in changes)
            say_table(list(changes[0]), rows)
        where = f"{verdicts} verdicts in {trials} trial{'s' * (trials != 1)}"
        say(f"{len(changes)} of {where} change under {chosen.name}.")
        if unchecked := sum(change["was"] == "unchecked" for change in changes):
            say(f"{unchecked} of those were `unchecked`: their gate mode had no axioms.")
        if errors:
            say(f"{errors} could not be judged, because a prop's place was not known.")
        if without_facts:
            say(f"{len(without_facts)} had no layout, so only the limits could judge their moves.")
    for problem in damaged:
        warn(problem)
    return 1 if damaged else 0
