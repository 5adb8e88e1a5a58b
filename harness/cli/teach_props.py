"""`firstlaw rig teach --task`: the steps that touch the table and a task's props."""

from collections.abc import Callable
from functools import partial

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.teach_prompts import limp_arm, retried
from firstlaw.harness.cli.terminal import ask, say, say_json, say_table, warn
from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.rigs.taught import (
    describe_box,
    load_camera,
    load_table,
    save_layout,
    save_table,
)
from firstlaw.harness.rigs.teaching import fit_box, fit_table, tip_m
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Layout, Table


def teach_props(rig: RigFile, task: Task, as_json: bool) -> None:
    calibration = rig.load_calibration()
    if not task.props:
        raise InputError(f"The task {task.name} lists no props. Add some, or leave out --task.")
    digest = calibration.digest
    # A placed camera's pose was fitted to the table's height, so that is not measured again.
    known = load_table(rig, digest) if load_camera(rig, digest) else Table()
    with limp_arm(rig.port, calibration) as read_pose:
        table = known if known.measured else retried(partial(_touch_table, read_pose))
        layout = {
            name: retried(partial(_touch_prop, read_pose, name, table)) for name in task.props
        }
    files = save_table(rig, digest, table), save_layout(rig, digest, task, layout)
    _report(table, layout, [str(file) for file in files], as_json)


def _touch_table(read_pose: Callable[[], Pose]) -> Table:
    warn("\nThe table: touch it in 3 places, well apart.")
    touches = []
    for n in (1, 2, 3):
        ask(f"  table {n}, then Enter: ")
        touches.append(read_pose())
    return fit_table(touches)


def _touch_prop(read_pose: Callable[[], Pose], name: str, table: Table) -> Box:
    warn(f"\nThe {name}: touch each corner, or 8 places round it. Type undo to drop a touch.")
    outline: list[Array] = []
    while True:
        enough = len(outline) >= 4
        or_top = "; or its highest point, then type top" * enough
        answer = ask(f"  {name} {len(outline) + 1}, then Enter{or_top}: ")
        if answer == "top" and enough:
            return fit_box(outline, tip_m(read_pose()), table)
        if answer == "undo":
            del outline[-1:]
        elif answer == "":
            outline.append(tip_m(read_pose()))
        else:
            warn("  That was not counted.")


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
    say_table(("prop", "forward mm", "left mm", "size mm, with margin"), rows)
    say(f"Saved {' and '.join(files)}.")
