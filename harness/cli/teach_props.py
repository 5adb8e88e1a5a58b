"""The steps of `firstlaw rig teach` that touch the table and the props."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.terminal import attended, plain, say, say_json, say_table, warn
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.taught import describe_box, save_layout, save_table
from firstlaw.harness.rigs.teaching import fit_box, fit_table, tip_m
from firstlaw.harness.supervisor.stop import fresh_line
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.arm import Arm
from firstlaw.robots.errors import RigFault
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Layout, Table
from firstlaw.robots.so101.driver import open_arm

T = TypeVar("T")


def teach_props(args: argparse.Namespace) -> None:
    rig = read_rig_file(args.rig)
    calibration = rig.load_calibration()
    task = load_task(args.task, twin=args.twin) if args.task or args.twin else None
    if task and not task.props:
        raise InputError(f"The task {task.name} lists no props. Add some, or leave out --task.")
    if not attended():
        raise InputError("Teaching needs someone at the arm. Run it at a terminal.")
    with open_arm(rig.port, calibration) as arm:
        limp_pose(arm)
        warn("The arm stays limp. Close the gripper, and touch with the tip of the fixed jaw.")
        table = retried(partial(_touch_table, arm))
        names = task.props if task else ()
        layout = {name: retried(partial(_touch_prop, arm, name, table)) for name in names}
    files = [str(save_table(rig, calibration.digest, table))]
    if task:
        files.append(str(save_layout(rig, calibration.digest, task, layout)))
    _report(table, layout, files, args.json)


def _touch_table(arm: Arm) -> Table:
    warn("\nThe table: touch it in 3 places, well apart.")
    touches = []
    for n in (1, 2, 3):
        ask(f"  table {n}, then Enter: ")
        touches.append(limp_pose(arm))
    return fit_table(touches)


def _touch_prop(arm: Arm, name: str, table: Table) -> Box:
    warn(f"\nThe {name}: touch each corner, or 8 places round it. Type undo to drop a touch.")
    outline: list[Array] = []
    while True:
        enough = len(outline) >= 4
        or_top = "; or its highest point, then type top" * enough
        answer = ask(f"  {name} {len(outline) + 1}, then Enter{or_top}: ")
        if answer == "top" and enough:
            return fit_box(outline, tip_m(limp_pose(arm)), table)
        if answer == "undo":
            del outline[-1:]
        elif answer == "":
            outline.append(tip_m(limp_pose(arm)))
        else:
            warn("  That was not counted.")


def retried(step: Callable[[], T]) -> T:
    """Repeat a step, saying what was wrong, until it succeeds."""
    while True:
        try:
            return step()
        except InputError as error:
            warn(str(error))


def ask(prompt: str) -> str:
    if (line := fresh_line(plain(prompt))) is None:
        warn("\nNothing was saved.")
        raise KeyboardInterrupt
    return line.casefold()


def limp_pose(arm: Arm) -> Pose:
    reading = arm.read()
    if reading.goal is not None:
        raise RigFault("The arm is under torque. Run `firstlaw rig rest` to let it go limp.")
    return reading.pose


def _report(table: Table, layout: Layout, files: list[str], as_json: bool) -> None:
    if as_json:
        props = {name: describe_box(box) for name, box in layout.items()}
        say_json({"table_z_m": round(table.z_m, 4), "props": props, "files": files})
        return
    say(f"\nThe table is at {table.z_m * 1000:.0f} mm; the underside of the base is at -2 mm.")
    rows = []
    for name, box in layout.items():
        size = " x ".join(f"{half_m * 2000:.0f}" for half_m in box.half_size_m)
        rows.append((name, *(f"{at_m * 1000:.0f}" for at_m in box.centre_m[:2]), size))
    if rows:
        say_table(("prop", "forward mm", "left mm", "size mm, with margin"), rows)
    say(f"Saved {' and '.join(files)}.")
