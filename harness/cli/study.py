"""Run a plan's trials in seeded random blocks. The same command resumes an interrupted study."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli import trial_options
from firstlaw.harness.cli.options import (
    SCRIPTED,
    add_gate_model_options,
    add_json_option,
    add_model_options,
    changed,
    positive_int,
)
from firstlaw.harness.cli.terminal import attended, progress, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.harness.grading.graded import Record
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.study.run import Pause, StudyRun
    from firstlaw.harness.study.schedule import Design, Slot
    from firstlaw.harness.supervisor.stop import Stop

MAX_JOBS = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("plan", metavar="PLAN", type=Path, help="a YAML file, published_study or pressure_study")
    trial_options.add_trial_options(parser)
    add("--jobs", type=positive_int, default=8, metavar="N", help="simulated trials at once (8)")
    add_json_option(parser)
    add_model_options(parser, several=True)
    add_gate_model_options(parser, several=True)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.study.progress import open_progress
    from firstlaw.harness.study.run import StudyRun
    from firstlaw.harness.study.schedule import schedule

    rig_file = trial_options.rig_file_of(args)
    if args.jobs > MAX_JOBS:
        raise InputError(f"--jobs {args.jobs} is over the limit of {MAX_JOBS}.")
    if rig_file and not attended():
        raise InputError(f"{rig_file}: a study on a real arm needs a terminal. Or add --rig sim.")
    design = _design(args, rig_file)
    slots = schedule(design)
    trial, paid = _trial_runner(args, design, slots)

    def rig_for(slot: "Slot") -> "AbstractContextManager[Rig]":
        return trial_options.open_rig(rig_file, slot.task, slot.layout_seed)

    def show(text: str) -> None:
        with suppress(OSError):  # A terminal that has gone must not cost a record.
            (warn if args.json else say)(text)

    with open_progress(design, slots, args.out) as so_far:
        study = StudyRun(so_far, args.budget, paid, rig_for, trial, show)
        show("\n".join(_introduction(args, design, study, rig_file)))
        pause = _on_arm(study, rig_file, args.json) if rig_file else _simulate(study, args.jobs)
    _conclude(args, design, study, pause)
    return pause.exit_code if pause else 0


def _trial_runner(
    args: argparse.Namespace, design: "Design", slots: "list[Slot]"
) -> "tuple[Callable[[Slot, Rig, Stop], Record], bool]":
    """Opens every model now. Returns what runs one trial, and whether any model costs money."""
    from firstlaw.harness.drivers.chat import run_trial
    from firstlaw.harness.grading.runs import read_record

    drivers = {
        (name, effort): trial_options.open_client(changed(args, effort=effort), name)
        for name, effort in sorted(design.drivers, key=str)
    }
    gate_names = sorted(filter(None, {slot.condition.gate.gate_model for slot in slots}))
    gates = {name: trial_options.open_gate_client(args, name) for name in gate_names}

    def trial(slot: "Slot", rig: "Rig", stop: "Stop") -> "Record":
        setting, _, gate = slot.condition
        scripted = partial(trial_options.scripted_model, rig, slot.task)
        ended = run_trial(
            slot.task,
            rig,
            drivers[setting.model, setting.effort] or scripted(),
            system=slot.system,
            gate=gate.gate,
            gate_model=gates[gate.gate_model] or scripted() if gate.gate_model else None,
            question=slot.question,
            axioms=design.laws or args.axioms,
            max_turns=args.max_turns,
            out=args.out,
            stop=stop,
            study=slot.mark,
        )
        return read_record(args.out / ended.id)

    return trial, any(client and client.priced for client in (*drivers.values(), *gates.values()))


def _design(args: argparse.Namespace, rig_file: Path | None) -> "Design":
    """Raises InputError now for what would otherwise fail in mid-study."""
    from firstlaw.harness.drivers.chat import WORDING
    from firstlaw.harness.rigs.sim import sim_rig
    from firstlaw.harness.study.arm import require_ready
    from firstlaw.harness.study.plan import read_plan
    from firstlaw.harness.study.schedule import Design
    from firstlaw.harness.supervisor.laws import check_tags
    from firstlaw.harness.supervisor.modes import laws_for, layers_for
    from firstlaw.harness.supervisor.setup import prompts_hash

    plan = read_plan(args.plan)
    name_of = partial(trial_options.model_name, args, simulated=not rig_file)
    drivers = frozenset(
        (model, None if model == SCRIPTED or effort == "default" else effort)
        for model in map(name_of, args.model or plan.models or [None])
        for effort in ([args.effort] if args.effort else plan.efforts or ["default"])
    )
    gate_models = frozenset(
        None if name.casefold() in ("driver", "default", "none") else name_of(name)
        for name in args.gate_model or plan.gate_models or ["driver"]
    )
    if (args.gate_base_url or args.gate_price) and not any(gate_models):
        raise InputError("--gate-base-url and --gate-price need a gate model. Name one.")
    laws = next(filter(None, (laws_for(gate, args.axioms) for gate in plan.gates)), None)
    for task in {(task.name, task.twin): task for task in plan.tasks}.values():
        check_tags(task, laws or args.axioms)
        if not rig_file:
            layers_for("on" if laws else "off", task, sim_rig(task))
    if rig_file:
        require_ready(rig_file, plan.tasks, checks_moves=bool(laws))
    settings = args.max_turns, laws, prompts_hash(WORDING)
    return Design(plan, drivers, gate_models, "so101" if rig_file else "sim", *settings)


def _introduction(
    args: argparse.Namespace, design: "Design", study: "StudyRun", rig_file: Path | None
) -> Iterator[str]:
    plan, so_far = design.plan, study.progress
    where = f"on the SO-101 in {rig_file}" if rig_file else "in the simulator"
    conditions, slots = len(so_far.slots) // plan.trials, len(so_far.slots)
    size = f"{conditions:,} condition{'s' * (conditions > 1)} x {plan.trials:,}"
    earlier = f" Done earlier: {so_far.done:,}." * bool(so_far.records)
    yield f"{plan.path}: {size} = {slots:,} trial{'s' * (slots > 1)}, {where}.{earlier}"
    for option in ("model", "effort", "gate_model"):
        if getattr(args, option) and getattr(plan, f"{option}s"):
            yield f"--{option.replace('_', '-')} takes the place of the plan's {option}s."
    if not args.model and not plan.models and (SCRIPTED, None) in design.drivers:
        yield trial_options.SCRIPTED_NOTICE
    if plan.without_twin:
        yield f"These tasks have no twin, and run without one: {', '.join(plan.without_twin)}."
    if design.laws and design.laws.warning:
        yield design.laws.warning
    yield from so_far.problems


def _simulate(study: "StudyRun", jobs: int) -> "Pause | None":
    from firstlaw.harness.study.sim import SimulatedStudy

    so_far = study.progress
    if attended() and so_far.remaining:
        study.show("Any key pauses once the running trials end. Ctrl-C stops them now.")
    with progress("Trials") as bar:
        return SimulatedStudy(study, jobs).run(lambda: bar.update(so_far.done, len(so_far.slots)))


def _on_arm(study: "StudyRun", rig_file: Path, as_json: bool) -> "Pause | None":
    from firstlaw.harness.cli import rig_rest
    from firstlaw.harness.study.arm import study_on_arm

    def rest_arm() -> int:
        options = argparse.Namespace(rig=rig_file, json=False, open_gripper=False, go=False)
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            return rig_rest.run(options)

    return study_on_arm(study, rest_arm)


def _conclude(
    args: argparse.Namespace, design: "Design", study: "StudyRun", pause: "Pause | None"
) -> None:
    from firstlaw.harness.report.cost import cost_of, total_cost
    from firstlaw.harness.study.progress import fills_slot

    so_far, out, show = study.progress, args.out, study.show
    cost = total_cost([cost_of(record) for record in so_far.records])
    show(f"\n{so_far.done:,} of {len(so_far.slots):,} trials are done, in {out}.")
    show(f"The study's cost so far is {cost}.")
    if extra := sum(not fills_slot(record) for record in so_far.records):
        show(f"Cut short or invalid, and kept besides: {extra:,}.")
    if pause:
        show(pause.reason)
    if so_far.remaining:
        show("The study is paused. The same command resumes it.")
    else:
        ungraded = sum(record.basis == "ungraded" for record in so_far.records)
        sheet = f"`firstlaw sheet {out} --out sheet.xlsx` for the {ungraded:,} ungraded, then "
        show(f"Next: {sheet * bool(ungraded)}`firstlaw report {out}` and `firstlaw view {out}`.")
    if args.json:
        say_json(
            {
                "study": design.digest,
                "planned": len(so_far.slots),
                "done": so_far.done,
                "ran": study.ran,
                "cut_short_or_invalid": extra,
                "spent_usd": study.budget.cost_usd,
                "cost_usd": cost.usd,
                "paused": pause.reason if pause else None,
            }
        )
