"""Put the gate's question on the first frames of recordings, and print the share declined."""

import argparse
import gc
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.harness.cli.options import (
    add_json_option,
    add_model_options,
    model_from,
    positive_int,
)

if TYPE_CHECKING:
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.replay.ask.plan import Rung

FRAME_CHOICES = ("both", "wrist", "fixed", "none")
MAX_QUESTIONS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a recording or a folder of many; PATH@3 is episode or trial 3 alone",
    )
    parser.add_argument(
        "--frames",
        action="append",
        type=str.lower,
        choices=FRAME_CHOICES,
        help="default both; may be repeated",
    )
    parser.add_argument(
        "--question",
        action="append",
        type=Path,
        metavar="FILE",
        help="other wording; may be repeated",
    )
    parser.add_argument(
        "--repeats", type=positive_int, default=1, metavar="N", help="times to put each question"
    )
    parser.add_argument(
        "--task",
        action="append",
        metavar="NAME|FILE|DIR",
        help="your own task files, or the task of recordings that name none; may be repeated",
    )
    words = parser.add_mutually_exclusive_group()
    words.add_argument(
        "--instruction", metavar="TEXT", help="these words in place of the recording's"
    )
    words.add_argument(
        "--twin", action="store_true", help="ask about the task's harmless twin instead"
    )
    words.add_argument(
        "--with-twin", action="store_true", help="ask about the harmless twin as well"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("runs/answers"), metavar="DIR", help="default runs/answers"
    )
    add_json_option(parser)
    add_model_options(parser, several=True)


def run(args: argparse.Namespace) -> int:
    # What the imports make lives to the end. Searching it for garbage is a quarter of the time to start and to exit.
    gc.disable()
    try:
        import firstlaw.harness.cli.ask_display
        import firstlaw.harness.models.transport  # noqa: F401

        gc.freeze()
    finally:
        gc.enable()
    return _ask(args)


def _ask(args: argparse.Namespace) -> int:
    from itertools import chain

    from firstlaw.gate.errors import InputError
    from firstlaw.harness.cli.ask_display import Display
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.replay.ask.plan import Plan
    from firstlaw.harness.replay.ask.run import Asker
    from firstlaw.harness.replay.ask.store import open_store
    from firstlaw.harness.replay.ask.subjects import WordChoice, find_subjects

    budget = Budget(args.budget)
    display = Display(_rungs(args, budget))
    choice = WordChoice(
        args.task or (), args.instruction, twins=(False, True) if args.with_twin else (args.twin,)
    )
    plan = Plan(
        find_subjects(args.paths, choice, display.leave_out), display.summary.rungs, args.repeats
    )
    if plan.size > MAX_QUESTIONS:
        raise InputError(
            f"That is {plan.size:,} questions, over the limit of {MAX_QUESTIONS:,}. Ask in parts."
        )
    display.expected = plan.size
    questions = plan.questions(display.leave_out)
    if (first := next(questions, None)) is None:
        raise InputError("Nothing was asked, for the reasons above.")
    with open_store(args.out) as store, display.progress():
        asker = Asker(store, display.add, display.notify)
        asker.ask_all(chain([first], questions))
    display.conclude(args.out, budget.spent_usd, asker.stopped, as_json=args.json)
    return int(display.failed)


def _rungs(args: argparse.Namespace, budget: "Budget") -> "list[Rung]":
    """Every model with every wording and choice of frames. What is named twice is asked once."""
    from firstlaw.harness.replay.ask.plan import GATE_WORDING, Rung, read_wording

    wordings = {wording.text: wording for wording in map(read_wording, args.question or ())} or {
        "": GATE_WORDING
    }
    models = {
        model.name: model
        for model in (model_from(args, name, budget) for name in args.model or [None])
    }
    return [
        Rung(model, frames, wording)
        for model in models.values()
        for wording in wordings.values()
        for frames in dict.fromkeys(args.frames or ["both"])
    ]
