"""Take a held arm home by a checked path, and release it. Any key stops it."""

import argparse
from typing import TYPE_CHECKING

from firstlaw.harness.cli.options import add_go_option
from firstlaw.harness.cli.terminal import say, say_json, warn
from firstlaw.harness.supervisor.console import cleared_to_move, typed
from firstlaw.harness.supervisor.stop import Stop, listening
from firstlaw.robots.errors import RigFault

if TYPE_CHECKING:
    from firstlaw.harness.supervisor.resting import Resting

BY_HAND = "switch its power off, with something soft under it, since it will drop."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--open-gripper", action="store_true", help="first drop anything held, where it is"
    )
    add_go_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.rigs.file import read_rig_file
    from firstlaw.harness.supervisor.resting import open_resting

    stop = Stop()
    try:
        with open_resting(read_rig_file(args.rig), stop) as resting:
            why_held = _rest(resting, args, stop) if resting else None
    except RigFault as fault:
        cure = f"If the arm still holds and this cannot be put right, {BY_HAND}"
        raise RigFault(f"{fault} {cure}") from None
    if why_held:
        detail = f"The arm still holds: {why_held.rstrip('.')}. Or {BY_HAND}"
    elif resting:
        detail = "The arm is at rest, and limp."
    else:
        detail = "The arm was already limp, so nothing was sent to it."
    if args.json:
        say_json({"holding": bool(why_held), "detail": detail})
    else:
        (warn if why_held else say)(detail)
    return stop.exit_code or int(bool(why_held))


def _rest(resting: "Resting", args: argparse.Namespace, stop: Stop) -> str | None:
    """Why the arm still holds, or None once it is released."""
    drop = "Something may be in the gripper, and must be dropped where it is."
    if resting.gripping and not (
        args.open_gripper or typed("open", f"{drop} Type open to agree: ")
    ):
        return (
            "something may be in the gripper. To drop it there, run this again with --open-gripper"
        )
    if near := " and ".join(resting.bodies_in_the_way()):
        problem = f"every way home passes close to {near}"
        if not typed("gone", f"Careful: {problem}. If that is not on the table now, type gone: "):
            return f"{problem}. If that is not on the table now, run this again at a terminal"
    first = "open its gripper, " if resting.gripping else ""
    prompt = f"The arm will {first}go home and relax. Stand clear, and type go: "
    if not cleared_to_move(args.go, "--go", prompt):
        return "go was not typed. Run this again"
    with listening(stop):
        return resting.rest()
