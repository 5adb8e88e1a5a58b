"""`firstlaw rig teach` on the physics bench, with seeded cameras. The sheet is printed at 90 to
100%, drawn through a lens with distortion, an off-centre axis and noise, and found by the real
detector. Each touch is 3 to 8 mm off. A rig's errors are means over the working area: on the table,
and for points 5 to 15 cm above it. A rig that is not placed counts as outside the limits. The
camera is then checked against a task's props in other light, as it stands and after a bump of 1 to
3 degrees.
"""

import argparse
import contextlib
import io
import tempfile
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.harness.report.statistics import wilson
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames, encode_jpeg
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.mesh import rotation
from tests.support.footage import TASKS, Webcam
from tests.support.placing import operator_at_a_bench, teach_at_a_terminal, teach_in_this_process

PROMPTS = 7


class Placing(NamedTuple):
    error_mm: float = np.inf
    error_px: float = np.inf
    repeated_a_step: bool = True
    alarms: tuple[bool, bool] | None = None
    """As placed, and after a bump."""


def place(seed, overhead, at_a_terminal):
    with (
        tempfile.TemporaryDirectory() as folder,
        operator_at_a_bench(folder, seed, overhead=overhead, real_time=at_a_terminal) as operator,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.suppress(AssertionError),
    ):
        code = (
            teach_at_a_terminal(operator)[0] if at_a_terminal else teach_in_this_process(operator)
        )
        if code == 0:
            repeated = len(operator.prompts) > PROMPTS
            return Placing(*operator.errors(), repeated, alarms(operator, seed))
    return Placing()


def alarms(operator, seed):
    rng, lens = np.random.default_rng(seed), operator.lens
    simulator = sim_rig(load_task(TASKS[seed % len(TASKS)]), seed).simulator
    angle, bump_deg = rng.uniform(0, 2 * np.pi), rng.uniform(1, 3)
    bump = rotation(bump_deg * np.cos(angle), bump_deg * np.sin(angle))
    raised = []
    for turn in (np.eye(3), bump):
        simulator.camera_pose = replace(lens.drawn, rotation=lens.drawn.rotation @ turn)
        wrist, fixed = simulator.images()
        fixed = Webcam(lens.pinhole, seed).show(lens.show(fixed), HOME, 0)
        try:
            operator.saved()[0].check(Frames(encode_jpeg(wrist), encode_jpeg(fixed)), HOME)
            raised.append(False)
        except RigFault:
            raised.append(True)
    return tuple(raised)


def row(name, placings):
    within = sum(one.error_mm <= 7 and one.error_px <= 12 for one in placings)
    spreads = [
        "{:.1f} / {:.1f}".format(*np.percentile(errors, (50, 95), method="higher"))
        for errors in ([one.error_mm for one in placings], [one.error_px for one in placings])
    ]
    checked = [one.alarms for one in placings if one.alarms]
    counts = [f"{sum(alarms)}/{len(checked)}" for alarms in zip(*checked, strict=True)]
    repeated = sum(one.repeated_a_step for one in placings)
    cells = (name, wilson(within, len(placings)), *spreads, repeated, *counts)
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=8000)
    parser.add_argument("--rigs", type=int, default=100, help="of each kind; a tenth at a terminal")
    args = parser.parse_args()
    print(
        "| Camera | Within 7 mm and 12 px | mm, median / 95% | px, median / 95% | Repeated a step "
        f"| False alarms | Bumps noticed |\n|{' --- |' * 7}"
    )
    first = args.seed
    for how, count in (("", args.rigs), (", at a terminal", args.rigs // 10)):
        for name in ("Oblique", "Overhead") if count else ():
            seeds, first = range(first, first + count), first + count
            row(name + how, [place(seed, name == "Overhead", bool(how)) for seed in seeds])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main()
