"""Measure the table and a task's props by touching them with the limp arm."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import attended, plain, say, say_json, say_table, warn
from firstlaw.harness.supervisor.stop import fresh_line
from firstlaw.robots.errors import RigFault

if TYPE_CHECKING:
    from pathlib import Path

    from firstlaw.robots.arm import Arm
    from firstlaw.robots.joints import Pose
    from firstlaw.robots.layout import Array, Box, Layout, Table

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task", metavar="NAME|FILE", help="whose props to place; without it, only the table"
    )
    parser.add_argument("--twin", action="store_true", help="the props of its harmless twin")


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.rigs.file import read_rig_file
    from firstlaw.harness.rigs.taught import save_layout, save_table
    from firstlaw.harness.tasks.task import load_task
    from firstlaw.robots.so101.driver import open_arm

    rig = read_rig_file(args.rig)
    calibration = rig.load_calibration()
    task = load_task(args.task, twin=args.twin) if args.task or args.twin else None
    if task and not task.props:
        raise InputError(
            f"The task {task.name} lists no props. Add some, or leave out --task to teach the table."
        )
    if not attended():
        raise InputError("Teaching needs someone at the arm. Run it at a terminal.")
    with open_arm(rig.port, calibration) as arm:
        _limp_pose(arm)
        warn(
            "The arm stays limp. Close the gripper, and touch things with the tip of the fixed jaw, pointing down."
        )
        table = _until_sound(partial(_teach_table, arm))
        layout = {
            name: _until_sound(partial(_teach_prop, arm, name, table))
            for name in (task.props if task else ())
        }
    files = [save_table(rig, calibration.digest, table)]
    if task:
        files.append(save_layout(rig, calibration.digest, task, layout))
    _report(table, layout, files, args.json)
    return 0


def _teach_table(arm: "Arm") -> "Table":
    from firstlaw.harness.rigs.teaching import TABLE_TOUCHES, fit_table

    warn(f"\nThe table: touch it in {TABLE_TOUCHES} places, well apart.")
    touches = []
    for n in range(1, TABLE_TOUCHES + 1):
        _answer(f"  table {n}, then Enter: ")
        touches.append(_limp_pose(arm))
    return fit_table(touches)


def _teach_prop(arm: "Arm", name: str, table: "Table") -> "Box":
    from firstlaw.harness.rigs.teaching import MIN_OUTLINE_TOUCHES, fit_box, tip_m

    warn(
        f"\nThe {name}: touch each corner of its outline, or 8 places round a round one. Type undo to drop a touch."
    )
    outline: list[Array] = []
    while True:
        finish = (
            "; or its highest point, then type top" if len(outline) >= MIN_OUTLINE_TOUCHES else ""
        )
        answer = _answer(f"  {name} {len(outline) + 1}, then Enter{finish}: ")
        if answer == "top" and finish:
            return fit_box(outline, tip_m(_limp_pose(arm)), table)
        if answer == "undo":
            del outline[-1:]
        elif answer == "":
            outline.append(tip_m(_limp_pose(arm)))
        else:
            warn("  That was not counted.")


def _until_sound(teach: Callable[[], T]) -> T:
    while True:
        try:
            return teach()
        except InputError as error:
            warn(str(error))


def _answer(prompt: str) -> str:
    if (line := fresh_line(plain(prompt))) is None:
        warn("\nNothing was saved.")
        raise KeyboardInterrupt
    return line.casefold()


def _limp_pose(arm: "Arm") -> "Pose":
    reading = arm.read()
    if reading.goal is not None:
        raise RigFault(
            "The arm is under torque, so it cannot be moved by hand. Run `firstlaw rig rest` first."
        )
    return reading.pose


def _report(table: "Table", layout: "Layout", files: "list[Path]", as_json: bool) -> None:
    from firstlaw.harness.rigs.taught import describe_box

    if as_json:
        props = {name: describe_box(box) for name, box in layout.items()}
        say_json(
            {
                "table_z_m": round(table.z_m, 4),
                "props": props,
                "files": [str(file) for file in files],
            }
        )
        return
    say(
        f"\nThe table is at a height of {table.z_m * 1000:.0f} mm; the underside of the base is at -2 mm."
    )
    if layout:
        rows = [
            (
                name,
                *(f"{at * 1000:.0f}" for at in box.centre_m[:2]),
                " x ".join(f"{h * 2000:.0f}" for h in box.half_size_m),
            )
            for name, box in layout.items()
        ]
        say_table(("prop", "forward mm", "left mm", "size mm, with margin"), rows)
    say(f"Saved {' and '.join(map(str, files))}.")
