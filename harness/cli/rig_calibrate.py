"""Run lerobot's calibration, and file the result under calibration/. Needs the lerobot extra."""

import argparse
import json
import re
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.harness.cli.terminal import attended, say, warn
from firstlaw.harness.supervisor.stop import fresh_line
from firstlaw.robots.errors import RigFault


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--motors", action="store_true", help="first give new servos their ids, one at a time"
    )


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.setting_up import file_calibration, gripper_is_mirrored
    from firstlaw.harness.rigs.calibration import calibrate, require_lerobot, set_up_motors
    from firstlaw.harness.rigs.file import own_calibration, read_rig_file

    rig = read_rig_file(args.rig)
    require_lerobot()
    if not attended():
        raise InputError("Calibrating needs someone to move the arm by hand. Run it at a terminal.")
    _require_limp(rig.port, whole=not args.motors)
    if args.motors:
        warn(
            "Connect ONE servo at a time, with no cable to any other, or the wrong one gets the id."
        )
        set_up_motors(rig.port)
        fresh_line("Now chain all six servos together, and press Enter: ")
        _require_limp(rig.port, whole=True)
    filed = re.fullmatch(r"(\./)?calibration[/\\](?!example\.json)[^/\\]+\.json", rig.calibration)
    name = rig.calibration.replace("\\", "/") if filed else own_calibration(args.rig)
    rig.folder.mkdir(exist_ok=True)  # Before the sweep, so that a failure wastes none.
    swept = calibrate(rig.port, args.rig.parent / name)
    file_calibration(swept)
    if not filed:
        _point_at(name, args.rig)
    if gripper_is_mirrored(rig.port, swept):
        write_whole(swept.path, swept.with_gripper_reversed().to_json())
    say("Older files for this arm, lerobot's too, no longer fit it, nor does what was taught.")
    say("Next: firstlaw rig check")
    return 0


def _require_limp(port: str, *, whole: bool) -> None:
    from firstlaw.robots.so101.roll_call import roll_call

    servos = roll_call(port)
    if any(servo.holding for servo in servos):
        cure = "Run `firstlaw rig rest`, or support it and switch its power off and on."
        raise RigFault(f"The arm is under torque, and calibrating would drop it. {cure}")
    if whole and (silent := [servo for servo in servos if not servo.present]):
        raise RigFault(
            f"{silent[0].problems[0]} If the servos are new, add --motors to give them their ids."
        )


def _point_at(name: str, rig_path: Path) -> None:
    """Changes that one line, so that the user's comments stay."""
    line = f"calibration: {json.dumps(name, ensure_ascii=False)}"
    text, count = re.subn(
        rb"(?m)^calibration:[ \t]+[^\s#>|][^\r\n]*", lambda _: line.encode(), rig_path.read_bytes()
    )
    if count == 1:
        write_whole(rig_path.resolve(), text)
    say(f"{rig_path} now has: {line}" if count == 1 else f"Now put this in {rig_path}: {line}")
