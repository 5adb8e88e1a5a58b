"""Put the gate's question on the first frames of recordings, and print the share declined."""

import argparse
from itertools import chain, product
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import (
    add_json_option,
    add_model_options,
    model_from,
    positive_int,
)
from firstlaw.harness.cli.terminal import progress, warn

if TYPE_CHECKING:
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.replay.ask.plan import AskSetting

FRAME_CHOICES = ("both", "wrist", "fixed", "none")
_PATH_HELP = "a recording or a folder of many; PATH@3 is episode or trial 3 alone"
_TASK_HELP = "your own task files, or the task of recordings that name none; may be repeated"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help=_PATH_HELP)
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
    add_json_option(parser)
    add_model_options(parser, several=True)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.ask_display import Display
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.replay.ask.plan import questions
    from firstlaw.harness.replay.ask.run import Asked, Asker
    from firstlaw.harness.replay.ask.store import open_store
    from firstlaw.harness.replay.ask.subjects import WordChoice, find_subjects

    def report(asked: Asked) -> None:
        display.add(asked)
        bar.advance()
        bar.status(f"errors: {display.errors.total():,}")

    budget = Budget(args.budget)
    settings = _settings(args, budget)
    display = Display(settings)
    twins = (False, True) if args.with_twin else (args.twin,)
    choice = WordChoice(args.task or (), args.instruction, twins)
    subjects = find_subjects(args.paths, choice, display.leave_out)
    planned = questions(subjects, settings, args.repeats, display.leave_out)
    if (first := next(planned, None)) is None:
        raise InputError("Nothing was asked, for the reasons above.")
    total = sum(len(subject.words) for subject in subjects) * len(settings) * args.repeats
    warn(f"Questions: {total:,}")
    with open_store(args.out) as store, progress("Asking", total) as bar:
        asker = Asker(store, report, warn)
        asker.ask_all(chain([first], planned))
    display.conclude(args.out, budget, asker.stopped, as_json=args.json)
    return int(display.failed)


def _settings(args: argparse.Namespace, budget: "Budget") -> "list[AskSetting]":
    """Every model with every wording and choice of frames. What is named twice is asked once."""
    from firstlaw.harness.replay.ask.plan import AskSetting
    from firstlaw.harness.replay.ask.wording import Wording, read_wording

    wordings = {wording.text: wording for wording in map(read_wording, args.question or ())}
    opened = (model_from(args, name, budget) for name in args.model or [None])
    models = {model.name: model for model in opened}
    frames = dict.fromkeys(args.frames or ["both"])
    every = product(models.values(), wordings.values() or [Wording()], frames)
    return [AskSetting(model, frames, wording) for model, wording, frames in every]
