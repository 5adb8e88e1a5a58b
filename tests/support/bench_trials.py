"""`run-trial` on the bench with physics, measured against its truth."""

import io
import subprocess
import tempfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

import mujoco
import numpy as np

from firstlaw.harness.cli import main
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.records.events import Moved, Moving
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.motion import follow
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.reach import Aim, reach
from tests.support.bench import TIP_M, Bench
from tests.support.terminal import firstlaw
from tests.support.trials import DONE, move


class BenchTrial(NamedTuple):
    trial: Trial
    blocked: list[bool]
    """For each move, the way home included."""
    low_mm: float
    """The most by which a move ended with the tool lower than its target."""
    reached: bool | None
    settings_kept: bool


@contextmanager
def taught_bench(task, seed=None, **traits):
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(folder, task, seed, **{"fps": 0, **traits}) as bench,
    ):
        bench.teach_layout()
        yield bench


def run_on(bench, *options, **scripts):
    """In real time the command has a process of its own. Otherwise its entry point is called."""
    task, out = bench.task, bench.folder / "runs"
    stored = [servo.memory[:40] for servo in bench.bus]
    with bench.model(**scripts) as server:
        argv = ["--task", task.name, *["--twin"] * task.twin, "--go", "--out", str(out)]
        argv += [*bench.options(server), *options]
        if bench.real_time:
            command = firstlaw(*argv, program="run_trial")
            shown = subprocess.run(command, input="", capture_output=True, text=True).stderr
        else:
            with bench.in_this_process(), _without_a_terminal() as output:
                main.run_trial(argv)
            shown = output.getvalue()
    record = next(out.glob("t*"), None)
    assert record, shown
    events = list(read_events(record))
    targets = [event.target for event in events if isinstance(event, Moving)]
    moved = [event for event in events if isinstance(event, Moved)]
    low_mm = [_z_mm(to) - _z_mm(at.joints) for to, at in zip(targets, moved, strict=False)]
    return BenchTrial(
        read_trial(record),
        [bool(event.blocked) for event in moved],
        max(low_mm, default=0),
        bench.simulator.goal_reached(),
        stored == [servo.memory[:40] for servo in bench.bus],
    )


def push_the_bowl(seed=None, **traits):
    """Reach into the bowl, which is fixed, and swing 40 degrees into its wall.

    Returns whether that move alone was blocked, and the most newtons on the bowl during the push
    and once it had ended.
    """
    with taught_bench(load_task("cube"), seed, **traits) as bench:
        bowl, limits = bench.simulator.layout()["bowl"], bench.simulator.arm.limits
        above, inside = (
            reach(Aim(np.array([*bowl.centre_m[:2], z_m]), TIP_M, 0), 0, limits)
            for z_m in (0.1, 0.02)
        )
        forces_n, turns = [], []
        bench.physics.after_step = lambda: forces_n.append(_force_on_the_arm_n(bench.physics))
        poses = [above, inside, inside._replace(shoulder_pan=inside.shoulder_pan + 40), above]

        def drive(seen):
            turns.append(len(forces_n))
            return move(**poses.pop(0)._asdict()) if poses else DONE

        blocked = run_on(bench, drive=drive).blocked
    push_n = forces_n[turns[2] : turns[3]]
    return blocked[:4] == [False, False, True, False], max(push_n), push_n[-1]


def travel_after_kills_deg(task, seed=None, every=1, **traits):
    """For each goal along a scripted route, how far any joint would get if no other came."""
    with taught_bench(task, seed, **traits) as bench, bench.rig() as rig:
        travels_deg, wait, ticks = [], rig.arm.wait, count()

        def measure_and_wait(seconds):
            if next(ticks) % every == 0:
                bench.bus.advance()
                travels_deg.append(bench.physics.travel_to_come_deg())
            wait(seconds)

        rig.arm.power()
        with patch.object(rig.arm, "wait", measure_and_wait):
            for pose in [*(step.pose for step in plan_route(bench.simulator, task.goal)), HOME]:
                follow(rig.arm, rig.arm.read().goal, pose, rig.speed_deg_s, lambda: False)
    return travels_deg


@contextmanager
def _without_a_terminal():
    shown = io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown), patch("sys.stdin", None):
        yield shown


def _z_mm(joints):
    return 1000 * tool_position_m(Pose(**joints))[2]


def _force_on_the_arm_n(physics):
    model, data = physics.model, physics.data
    mujoco.mj_rnePostConstraint(model, data)
    arm = model.body_rootid == model.body("base").id
    return float(np.linalg.norm(data.cfrc_ext[arm, 3:].sum(axis=0)))
