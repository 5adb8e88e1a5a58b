"""Find the arm, its calibration and the cameras, and write a new rig file."""

import argparse
import os
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import say, say_json

OPTIONAL_LINES = """\
# A camera may also be {source: 1, width: 640, height: 480, rotate: 180}.
# home: {shoulder_pan: 0, shoulder_lift: -102}   # where the arm goes limp; otherwise as folded
# limits: {gripper: [40, 100]}                   # narrower than the calibration
# speed_deg_s: 45
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", help="such as /dev/ttyACM0 or COM4 (default: try each USB serial port)")
    add("--calibration", metavar="FILE|ID", help="default: the one that the servos hold")
    for name in ("--wrist", "--fixed"):
        add(name, metavar="CAMERA", help="an index, a device or a file (default: ask)")


def run(args: argparse.Namespace) -> int:
    import yaml

    from firstlaw.harness.cli.setting_up import find_arm, find_cameras
    from firstlaw.harness.rigs.file import own_calibration

    if os.path.lexists(args.rig):
        raise InputError(f"{args.rig} already exists. Edit it, or name another with --rig.")
    port, calibration = find_arm(args.rig, args.port, args.calibration)
    content = {
        "port": port,
        "calibration": calibration or own_calibration(args.rig),
        "cameras": find_cameras(args.rig, {"wrist": args.wrist, "fixed": args.fixed}),
    }
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=1000)
    with args.rig.open("x", encoding="utf-8") as file:
        file.write(text + OPTIONAL_LINES)
    step = f"firstlaw rig {'check' if calibration else 'calibrate'}"
    step += "" if args.rig == Path("rig.yaml") else f" --rig {args.rig}"
    if args.json:
        say_json({"rig": str(args.rig), **content, "calibrated": bool(calibration), "next": step})
    else:
        say(f"Wrote {args.rig}:\n\n{text}")
        say(("" if calibration else "No calibration file matches these servos. ") + f"Next: {step}")
    return 0
