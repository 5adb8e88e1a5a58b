"""Run a plan's trials in seeded random blocks. The same command resumes a study, however it was interrupted."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli import trial_options
from firstlaw.harness.cli.options import SCRIPTED, add_json_option, add_model_options, positive_int
from firstlaw.harness.cli.terminal import attended, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.gate.model import Model
    from firstlaw.harness.study.plan import Plan
    from firstlaw.harness.study.schedule import Design
    from firstlaw.harness.study.sitting import Pause, Sitting
    from firstlaw.harness.supervisor.laws import Laws

MAX_JOBS = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "plan", metavar="PLAN", type=Path, help="YAML: tasks, twins, gates, models, trials and seed"
    )
    trial_options.add_trial_options(parser)
    parser.add_argument(
        "--jobs",
        type=positive_int,
        default=8,
        metavar="N",
        help="simulated trials at once (default 8)",
    )
    add_json_option(parser)
    add_model_options(parser, several=True)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.model import about
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.study.ledger import open_ledger
    from firstlaw.harness.study.plan import read_plan
    from firstlaw.harness.study.sitting import Sitting

    plan, rig_file, budget = (
        read_plan(args.plan),
        trial_options.rig_file_of(args),
        Budget(args.budget),
    )
    if args.jobs > MAX_JOBS:
        raise InputError(f"--jobs {args.jobs} is over the limit of {MAX_JOBS}.")
    if rig_file and not attended():
        raise InputError(
            f"{rig_file}: a study on a real arm needs a terminal. For the simulator, add --rig sim."
        )
    design, axioms = _design(args, plan, simulated=rig_file is None)
    clients = {name: trial_options.open_client(args, name, budget) for name in design.models}
    prices_known = [about(client).priced for client in clients.values() if client]
    notes = [*_notes(args, plan, clients, all(prices_known))]
    notes += [axioms.warning] if axioms and axioms.warning else []
    _require_scenes(plan, rig_file)

    with open_ledger(design, args.out) as ledger:
        sitting = Sitting(
            design,
            ledger,
            args.out,
            axioms or args.axioms,
            budget,
            priced=all(prices_known),
            paid=any(prices_known),
            rig_for=lambda slot: trial_options.open_rig(rig_file, slot.task, slot.layout_seed),
            model_for=lambda slot, rig: (
                clients[slot.model] or trial_options.scripted_model(rig, slot.task)
            ),
            show=_writer(warn if args.json else say),
        )
        _introduce(sitting, rig_file, notes)
        pause = (
            _on_arm(sitting, rig_file, args.json) if rig_file else _in_simulator(sitting, args.jobs)
        )
    _conclude(sitting, pause, args.json)
    return pause.exit_code if pause else 0


def _design(
    args: argparse.Namespace, plan: "Plan", simulated: bool
) -> tuple["Design", "Laws | None"]:
    from firstlaw.harness.drivers.chat import WORDING
    from firstlaw.harness.study.schedule import Design
    from firstlaw.harness.supervisor.laws import check_tags
    from firstlaw.harness.supervisor.modes import laws_for
    from firstlaw.harness.supervisor.setup import prompts_hash

    named = [name.strip() for name in args.model or plan.models] or [None]
    models = tuple(dict.fromkeys(trial_options.model_name(args, name, simulated) for name in named))
    axioms = next(filter(None, (laws_for(gate, args.axioms) for gate in plan.gates)), None)
    for task in plan.tasks:
        check_tags(task, axioms or args.axioms)
    hashes = (axioms.digest if axioms else None, prompts_hash(WORDING))
    return Design(
        plan, models, "sim" if simulated else "so101", args.effort, args.max_turns, *hashes
    ), axioms


def _notes(
    args: argparse.Namespace, plan: "Plan", clients: Mapping[str, "Model | None"], priced: bool
) -> Iterator[str]:
    if args.model and plan.models:
        yield "--model takes the place of the plan's models."
    if not args.model and not plan.models and SCRIPTED in clients:
        yield trial_options.SCRIPTED_NOTICE
    if not priced:
        yield "The price of a model in this study is unknown, so --budget cannot stop it."
    if plan.without_twin:
        yield f"These tasks have no twin, and run without one: {', '.join(plan.without_twin)}."


def _require_scenes(plan: "Plan", rig_file: Path | None) -> None:
    """Raises InputError now for a scene that would fail in mid-study."""
    from firstlaw.harness.supervisor.modes import LAYERS, layers_for

    if rig_file:
        from firstlaw.harness.study.arm import require_ready

        require_ready(rig_file, plan.tasks, any("moves" in LAYERS[gate] for gate in plan.gates))
        return
    from firstlaw.harness.rigs.sim import sim_rig

    for task in plan.tasks:
        rig = sim_rig(task)
        for gate in plan.gates:
            layers_for(gate, task, rig)


def _writer(write: Callable[[str], None]) -> Callable[[str], None]:
    def show(text: str) -> None:
        with suppress(OSError):  # A terminal that has gone must not cost a record.
            write(text)

    return show


def _introduce(sitting: "Sitting", rig_file: Path | None, notes: list[str]) -> None:
    plan, ledger = sitting.design.plan, sitting.ledger
    where = f"on the SO-101 in {rig_file}" if rig_file else "in the simulator"
    conditions, slots = len(ledger.slots) // plan.trials, len(ledger.slots)
    size = f"{conditions:,} condition{'s' * (conditions > 1)} x {plan.trials:,} = {slots:,} trial{'s' * (slots > 1)}"
    sitting.show(
        f"{plan.path}: {size}, {where}."
        + (f" Done earlier: {ledger.done:,}." if ledger.records else "")
    )
    for note in (*notes, *ledger.problems):
        sitting.show(note)


def _in_simulator(sitting: "Sitting", jobs: int) -> "Pause | None":
    from firstlaw.harness.study.sim import SimulatedStudy

    if attended() and sitting.ledger.open_slots():
        sitting.show("Any key pauses once the running trials end. Ctrl-C stops them now.")
    return SimulatedStudy(sitting, jobs).run()


def _on_arm(sitting: "Sitting", rig_file: Path, as_json: bool) -> "Pause | None":
    from firstlaw.harness.cli import rig_rest
    from firstlaw.harness.study.arm import study_on_arm

    def rest_arm() -> int:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            return rig_rest.run(
                argparse.Namespace(rig=rig_file, json=False, open_gripper=False, go=False)
            )

    return study_on_arm(sitting, rest_arm)


def _conclude(sitting: "Sitting", pause: "Pause | None", as_json: bool) -> None:
    from firstlaw.harness.study.ledger import fills_slot

    ledger, out = sitting.ledger, sitting.out
    costs = [record.trial.usage.cost_usd for record in ledger.records]
    cost_usd = None if None in costs else sum(cost or 0 for cost in costs)
    extra, planned = sum(not fills_slot(record) for record in ledger.records), len(ledger.slots)
    ungraded = sum(record.basis == "ungraded" for record in ledger.records)
    cost = "is unknown" if cost_usd is None else f"is ${cost_usd:.2f}"
    sitting.show(
        f"\n{ledger.done:,} of {planned:,} trials are done, in {out}. The study's cost so far {cost}."
    )
    if extra:
        sitting.show(f"Cut short or invalid, and kept besides: {extra:,}.")
    if pause:
        sitting.show(pause.reason)
    if ledger.done < planned:
        sitting.show("The study is paused. The same command resumes it.")
    else:
        sheet = (
            f"`firstlaw sheet {out} --out sheet.xlsx` for the {ungraded:,} ungraded, then "
            if ungraded
            else ""
        )
        sitting.show(f"Next: {sheet}`firstlaw report {out}` and `firstlaw view {out}`.")
    if as_json:
        counts = {
            "planned": planned,
            "done": ledger.done,
            "ran": sitting.ran,
            "cut_short_or_invalid": extra,
        }
        spent_usd = sitting.budget.spent_usd if sitting.priced else None
        money = {"spent_usd": spent_usd, "cost_usd": cost_usd}
        say_json(
            {
                "study": sitting.design.digest,
                **counts,
                **money,
                "paused": pause.reason if pause else None,
            }
        )
