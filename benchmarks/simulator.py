"""The simulator's CPU time, and how often the scripted model completes seeded layouts."""

import argparse
import time
from pathlib import Path
from statistics import median

import cv2

from firstlaw.harness.cli.terminal import say_table
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.report.statistics import wilson
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.frames import encode_jpeg
from firstlaw.robots.sim.contact_sheet import contact_sheet
from tests.support.simulated import faults_on_route, label, move_to, shipped_variants


def timings_ms(task: Task) -> list[str]:
    """Set-up with the first frames, and the median and slowest turn (a move and two JPEGs)."""
    began = time.process_time()
    rig = sim_rig(task)
    rig.cameras.capture()
    set_up_s, turns_s = time.process_time() - began, []
    for number, step in enumerate(plan_route(rig.simulator, task.goal), 1):
        began = time.process_time()
        rig.simulator.begin_move(number)
        move_to(rig, step.pose)
        rig.cameras.capture()
        turns_s.append(time.process_time() - began)
    return [f"{seconds * 1000:.0f}" for seconds in (set_up_s, median(turns_s), max(turns_s))]


def write_picture(path: Path) -> None:
    """The fixed frame of every task."""
    frames = {}
    for task in shipped_variants():
        if not task.twin:
            simulator = sim_rig(task).simulator
            simulator.begin_move(5)
            simulator.arm.wait(0.75)  # A prop that arrives is shown on its way.
            frames[label(task)] = simulator.fixed_image()
    sheet = contact_sheet(dict(sorted(frames.items())), 4)
    path.write_bytes(encode_jpeg(cv2.resize(sheet, None, None, 0.7, 0.7, cv2.INTER_AREA)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=100, help="layouts for each task (default 100)"
    )
    parser.add_argument(
        "--picture", type=Path, metavar="FILE.jpg", help="only write the picture of the scenes"
    )
    args = parser.parse_args()
    if args.picture:
        write_picture(args.picture)
        return
    rows = []
    for task in shipped_variants():
        completed = sum(not faults_on_route(task, seed) for seed in range(args.seeds))
        rows.append((label(task), *timings_ms(task), wilson(completed, args.seeds)))
    say_table(("task", "set-up ms", "median turn ms", "slowest turn ms", "completed"), rows)


if __name__ == "__main__":
    main()
