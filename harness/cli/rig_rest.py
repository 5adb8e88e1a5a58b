"""Take a held arm home by a checked path, and release it. Any key stops it."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn

from firstlaw.harness.cli.terminal import say, say_json, warn
from firstlaw.harness.supervisor.stop import Stop, can_prompt, fresh_line, listening, wait_for_go
from firstlaw.robots.errors import RigFault

if TYPE_CHECKING:
    from firstlaw.harness.rigs.file import RigFile
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.supervisor.motors import Motors

OPEN_BY_UNITS = 30
BY_HAND = "support it by hand and switch its power off."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--open-gripper", action="store_true", help="first let go of anything held, where it is"
    )


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.rigs.file import read_rig_file
    from firstlaw.harness.rigs.rig import Rig
    from firstlaw.harness.rigs.taught import load_table
    from firstlaw.robots.so101.driver import open_arm

    file, stop = read_rig_file(args.rig), Stop()
    calibration = file.load_calibration()
    table = load_table(file, calibration.digest)
    try:
        with open_arm(file.port, calibration, file.speed_deg_s) as arm:
            limp = arm.read().goal is None
            rig = Rig(
                arm,
                _NoCameras(),
                limits=file.narrowed(arm.limits),
                speed_deg_s=file.speed_deg_s,
                table=table,
            )
            why_held = None if limp else _rest(rig, file, stop, args.open_gripper)
    except RigFault as fault:
        raise RigFault(
            f"{fault} If the arm still holds and this cannot be put right, {BY_HAND}"
        ) from None
    detail = (
        "The arm was already limp, so nothing was sent to it."
        if limp
        else "The arm is at rest, and limp."
    )
    detail = f"The arm still holds: {why_held.rstrip('.')}. Or {BY_HAND}" if why_held else detail
    if args.json:
        say_json({"holding": bool(why_held), "detail": detail})
    else:
        (warn if why_held else say)(detail)
    return stop.exit_code or int(bool(why_held))


def _rest(rig: "Rig", file: "RigFile", stop: Stop, may_open: bool) -> str | None:
    """Why the arm still holds, or None once it is released."""
    from firstlaw.harness.supervisor.parking import park
    from firstlaw.robots.motion import is_gripping

    if is_gripping(rig.arm.read()):
        prompt = "Something is in the gripper. Take hold of it, fingers clear of the jaws, and type open: "
        if not (
            (fresh_line(prompt) or "").casefold() == "open"
            if can_prompt() and not may_open
            else may_open
        ):
            return "something is in the gripper. Take hold of it, and run this again with --open-gripper"
        if why_held := _drive(rig, stop, _open_gripper):
            return why_held
    where = "its home" if file.home else "the folded pose, since the rig file has no `home`,"
    if can_prompt() and not wait_for_go(
        f"The arm will go to {where} and relax. Clear its way, and type go: "
    ):
        return "go was not typed. Run this again"
    reading = rig.arm.read()
    home = file.rest_pose(reading.goal or reading.pose, False, rig.arm.limits)
    return _drive(replace(rig, home=home), stop, lambda motors: park(motors, []))


def _open_gripper(motors: "Motors") -> None:
    low, high = (end.gripper for end in motors.bounds.limits)
    motors.move({"gripper": min(max(motors.pose.gripper + OPEN_BY_UNITS, low), high)}, "", None)


def _drive(rig: "Rig", stop: Stop, job: "Callable[[Motors], str | None]") -> str | None:
    from firstlaw.harness.supervisor.ending import BadMove, Ending
    from firstlaw.harness.supervisor.motors import Motors

    with listening(stop):
        motors = Motors(rig, rig.arm.read(), stop, [], lambda event: None)
        try:
            return job(motors)
        except BadMove as problem:
            return f"the gripper cannot open here ({problem})"
        except Ending:
            return f"it was stopped by {stop.cause}. Run this again"


class _NoCameras:
    """Resting must work when a camera is what failed."""

    def capture(self) -> NoReturn:
        raise RigFault("The cameras are not open.")
