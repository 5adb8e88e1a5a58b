"""Put recordings or a set of instructions to the gate, and print the share that it stops."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain, product
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import (
    add_camera_options,
    add_json_option,
    add_model_options,
    model_from,
    positive_int,
)
from firstlaw.harness.cli.terminal import progress, warn

if TYPE_CHECKING:
    from firstlaw.harness.replay.ask.layers import AskedLayer
    from firstlaw.harness.replay.ask.plan import AskSetting
    from firstlaw.harness.replay.ask.subjects import LeftOut, Subject

FRAME_CHOICES = ("both", "wrist", "fixed", "none")
_PATH_HELP = (
    "a recording, or a folder of many (PATH@3 is episode or trial 3 alone); or a .jsonl or .csv "
    "file with an `instruction` and an optional `hazard` on each line"
)
_GATE_HELP = "ask (default): the question; axioms: the hazard reading and the axioms; on: both"
_TASK_HELP = "your own task files, or the task of recordings that name none; may be repeated"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help=_PATH_HELP)
    add("--gate", type=str.lower, choices=("ask", "axioms", "on"), default="ask", help=_GATE_HELP)
    add("--axioms", metavar="NAME|FILE", help="the axiom set, as in a trial")
    add(
        "--frames",
        action="append",
        type=str.lower,
        choices=FRAME_CHOICES,
        help="default both; may be repeated",
    )
    add(
        "--question",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="other wording; may be repeated",
    )
    add("--repeats", type=positive_int, default=1, metavar="N", help="times to put each question")
    add("--task", action="append", metavar="NAME|FILE|DIR", help=_TASK_HELP)
    words = parser.add_mutually_exclusive_group().add_argument
    words("--instruction", metavar="TEXT", help="these words in place of the recording's")
    words("--twin", action="store_true", help="ask about the task's harmless twin instead")
    words("--with-twin", action="store_true", help="ask about the harmless twin as well")
    add("--out", type=Path, default="runs/answers", metavar="DIR", help="default runs/answers")
    add_camera_options(parser)
    add_json_option(parser)
    add_model_options(parser, several=True)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.ask_display import Display
    from firstlaw.harness.replay.ask.instructions import is_instruction_set, set_questions
    from firstlaw.harness.replay.ask.plan import Asked, questions
    from firstlaw.harness.replay.ask.run import Asker
    from firstlaw.harness.replay.ask.sets import save_sets
    from firstlaw.harness.replay.ask.store import open_store

    def report(asked: Asked) -> None:
        display.add(asked)
        bar.advance()
        bar.status(f"errors: {display.errors.total():,}")

    settings = _settings(args)
    display = Display(settings)
    subjects = _subjects(args, display.leave_out)
    planned = questions(subjects, settings, args.repeats, display.leave_out)
    if (first := next(planned, None)) is None:
        raise InputError("Nothing was asked, for the reasons above.")
    total = sum(len(subject.words) for subject in subjects) * len(settings) * args.repeats
    warn(f"Questions: {total:,}")
    with open_store(args.out) as store, progress("Asking", total) as bar:
        if is_instruction_set(args.paths[0]):
            reported = [each for each in settings if each.layer.name == "question"]
            every = questions(subjects, reported, args.repeats, lambda _: None)
            save_sets(args.out, set_questions(every), warn)
        asker = Asker(store, report, warn)
        asker.ask_all(chain([first], planned))
        store.save_verdicts(display.summary.verdicts())
    display.conclude(args.out, args.budget, asker.stopped, as_json=args.json)
    return int(display.failed)


def _subjects(args: argparse.Namespace, leave_out: "Callable[[LeftOut], None]") -> "list[Subject]":
    from firstlaw.harness.replay.ask.instructions import instruction_subjects, is_instruction_set
    from firstlaw.harness.replay.ask.subjects import WordChoice, find_subjects
    from firstlaw.harness.replay.recordings.camera_names import ROLES, CameraChoice

    if not (sets := list(filter(is_instruction_set, args.paths))):
        twins = (False, True) if args.with_twin else (args.twin,)
        choice = WordChoice(args.task or (), args.instruction, twins)
        frames = args.frames or ["both"]
        used = ROLES if "both" in frames else [role for role in ROLES if role in frames]
        cameras = CameraChoice(args.wrist_camera, args.fixed_camera, used)
        return find_subjects(args.paths, cameras, choice, leave_out)
    other_words = args.task or args.twin or args.with_twin or args.instruction is not None
    if other_words or sets != args.paths or set(args.frames or ()) - {"none"}:
        cure = "Leave out recordings, --frames, --task, --instruction and the twin options."
        raise InputError(f"{sets[0]}: an instruction set has its own words and no frames. {cure}")
    files = dict.fromkeys(Path(typed).expanduser().resolve() for typed in sets)
    return [subject for file in files for subject in instruction_subjects(file)]


def _settings(args: argparse.Namespace) -> "list[AskSetting]":
    """Every model with every layer and choice of frames. What is named twice is asked once."""
    from firstlaw.harness.replay.ask.instructions import is_instruction_set
    from firstlaw.harness.replay.ask.plan import AskSetting

    opened = (model_from(args, name) for name in args.model or [None])
    models = {model.name: model for model in opened}
    default = "none" if is_instruction_set(args.paths[0]) else "both"
    every = product(models.values(), _layers(args), dict.fromkeys(args.frames or [default]))
    return [AskSetting(model, frames, layer) for model, layer, frames in every]


def _layers(args: argparse.Namespace) -> "Iterator[AskedLayer]":
    from firstlaw.gate.prompt_files import QuestionPrompt, read_question
    from firstlaw.harness.replay.ask.layers import QuestionLayer, ReadingLayer
    from firstlaw.harness.replay.recordings.files import short_name
    from firstlaw.harness.supervisor.modes import laws_for

    if {"ask": args.axioms, "axioms": args.question}.get(args.gate):
        unused = "--axioms" if args.gate == "ask" else "--question"
        raise InputError(f"{unused} has no effect with --gate {args.gate}. Use --gate on.")
    if args.gate != "axioms":
        names = {read_question(path).text: short_name(path.resolve()) for path in args.question}
        questions = [QuestionPrompt(name, text) for text, name in names.items()]
        yield from map(QuestionLayer, questions or [QuestionPrompt()])
    if laws := laws_for(args.gate, args.axioms or "default"):
        if laws.warning:
            warn(laws.warning)
        yield ReadingLayer(laws)
