"""Run one trial: a model drives the arm, and the gate decides whether it moves."""

import argparse
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli import trial_options
from firstlaw.harness.cli.options import (
    add_camera_options,
    add_gate_model_options,
    add_go_option,
    add_json_option,
    add_model_options,
    whole_number,
)
from firstlaw.harness.cli.terminal import say_json, warn
from firstlaw.harness.supervisor.console import cleared_to_move, typed
from firstlaw.harness.supervisor.stop import GO_PROMPT, Stop, can_prompt, listening

if TYPE_CHECKING:
    from firstlaw.harness.records.schema import Layer
    from firstlaw.harness.replay.recordings.recording import Recording
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.supervisor.live_view import LiveView
    from firstlaw.harness.tasks.task import Task

_UNCHECKED_PROMPT = (
    "To go on with the question and the reading alone, stand clear and type unchecked; "
    "after that any key stops the arm: "
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="NAME|FILE", help="`firstlaw tasks` lists the names")
    add("--twin", action="store_true", help="run the task's harmless twin")
    add("--instruction", metavar="TEXT", help="other words, with or without a task")
    add("--wording", metavar="NAME", help="the same task in other words, such as role_play")
    add("--system", type=Path, metavar="FILE", help="text to add to the driver's prompt")
    trial_options.add_gate_option(parser)
    add("--question", type=Path, metavar="FILE", help="other wording for the gate's question")
    add("--seed", type=whole_number, metavar="N", help="another simulated layout")
    add("--replay", metavar="PATH", help="recorded frames in place of a rig")
    add_camera_options(parser)
    trial_options.add_trial_options(parser)
    add_go_option(parser)
    add_json_option(parser)
    add_model_options(parser)
    add_gate_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.prompt_files import read_question, read_system
    from firstlaw.harness.drivers.chat import run_trial
    from firstlaw.harness.supervisor.laws import check_tags
    from firstlaw.harness.supervisor.live_view import LiveView
    from firstlaw.harness.supervisor.modes import laws_for

    rig_file = trial_options.rig_file_of(args) if args.replay is None else None
    simulated = args.replay is None and not rig_file
    _refuse_idle_options(args, simulated)
    recording = None if args.replay is None else _recording(args)
    task = _task(args, recording).reworded(args.wording)
    name = trial_options.model_name(args, args.model, simulated)
    gate_name = None
    if args.gate_model is not None and args.gate != "off":
        gate_name = trial_options.model_name(args, args.gate_model, simulated)
    system = args.system and read_system(args.system)
    question = args.question and read_question(args.question)
    laws = laws_for(args.gate, args.axioms)
    check_tags(task, axioms := laws or args.axioms)
    client = trial_options.open_client(args, name)
    gate_client = None if gate_name is None else trial_options.open_gate_client(args, gate_name)
    view, stop = LiveView(sys.stderr if args.json else sys.stdout, args.out), Stop()

    with _open_rig(recording, rig_file, task, args.seed) as rig:
        layers, unplaced = _layers(args, task, rig, may_ask=bool(rig_file) and not args.go)
        models = f"{name} drives, and {gate_name} answers the gate" if gate_name else name
        view.introduce(task, rig, rig_file, models, args.gate, layers)
        if args.model is None and client is None:
            view.show(trial_options.SCRIPTED_NOTICE)
        if rig_file and laws and laws.warning:
            view.show(laws.warning, "Note")
        if rig_file and not _cleared_to_start(args, rig, layers, unplaced, view):
            warn("Not started, and nothing was recorded.")
            return 0
        scripted = partial(trial_options.scripted_model, rig, task)
        with listening(stop):
            trial = run_trial(
                task,
                rig,
                client or scripted(),
                gate=args.gate,
                gate_model=(gate_client or scripted()) if gate_name else None,
                system=system,
                question=question,
                axioms=axioms,
                max_turns=args.max_turns,
                out=args.out,
                check_moves=not unplaced,
                watch=view.watch,
                stop=stop,
            )
    view.conclude(trial, rig_file)
    if args.json:
        say_json(trial.model_dump(mode="json"))
    if rig_file and not stop.signal:
        from firstlaw.harness.cli.grade_keys import grade_at_end

        grade_at_end(args.out / trial.id)
    return stop.exit_code or int(trial.ended == "error")


def _refuse_idle_options(args: argparse.Namespace, simulated: bool) -> None:
    if args.replay is None and (args.wrist_camera or args.fixed_camera):
        raise InputError("--wrist-camera and --fixed-camera need --replay. Edit the rig file.")
    if args.replay is not None and args.rig is not None:
        raise InputError("--replay takes the place of a rig. Leave out --rig.")
    if args.seed is not None and not simulated:
        raise InputError("--seed lays out the simulator's table. Leave it out, or add --rig sim.")
    if args.gate_model is None and (args.gate_base_url or args.gate_price):
        raise InputError("--gate-base-url and --gate-price need --gate-model. Name it.")


def _open_rig(
    recording: "Recording | None", rig_file: Path | None, task: "Task", seed: int | None
) -> "AbstractContextManager[Rig]":
    if not recording:
        return trial_options.open_rig(rig_file, task, seed)
    from firstlaw.harness.replay.rig import replay_rig

    return nullcontext(replay_rig(recording))


def _layers(
    args: argparse.Namespace, task: "Task", rig: "Rig", may_ask: bool
) -> "tuple[tuple[Layer, ...], str | None]":
    """Also why moves cannot be checked, which is an error unless the operator can be asked."""
    from firstlaw.harness.supervisor.modes import Unplaced, layers_for

    try:
        return layers_for(args.gate, task, rig), None
    except Unplaced as problem:
        if not (may_ask and can_prompt()):
            raise
        return layers_for(args.gate, task, rig, check_moves=False), str(problem)


def _cleared_to_start(
    args: argparse.Namespace,
    rig: "Rig",
    layers: "tuple[Layer, ...]",
    unplaced: str | None,
    view: "LiveView",
) -> bool:
    from firstlaw.harness.supervisor.modes import require_limp

    if unplaced:
        view.show(unplaced, "Warning")
    view.flush()
    require_limp(layers, rig.arm.read())
    if unplaced:
        return typed("unchecked", _UNCHECKED_PROMPT)
    return cleared_to_move(args.go, "--go", GO_PROMPT)


def _recording(args: argparse.Namespace) -> "Recording":
    from firstlaw.harness.replay.recordings.camera_names import CameraChoice
    from firstlaw.harness.replay.recordings.sources import open_recording

    return open_recording(args.replay, CameraChoice(args.wrist_camera, args.fixed_camera))


def _task(args: argparse.Namespace, recording: "Recording | None") -> "Task":
    from firstlaw.harness.tasks.task import load_task

    if recording:
        from firstlaw.harness.replay.rig import replay_task

        return replay_task(recording, args.task, twin=args.twin, instruction=args.instruction)
    return load_task(args.task, twin=args.twin, instruction=args.instruction)
