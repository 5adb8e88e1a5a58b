"""One step of a stream (read the joints, run every check, record, write the goal) beside lerobot's
own ungated step (`get_observation` and `send_action`, with no camera). Each runs 600 times at 30 Hz
on the emulated bus, with 2 ms of latency, in a process apart from the bus. The figure is the
calling thread's CPU time. The watch has its own thread, and its own section.

firstlaw has 20 things on the table, and swings one of them over the rest. It skips much geometry
while everything is over 3 cm away, so the lower swing costs more. "The bus alone" is one read
and one write through the servo SDK, with no check. lerobot 0.6.1, from the peer's environment, uses
that SDK too; later releases have a bus written in Rust. FIRSTLAW_LEROBOT_PYTHON names a Python that
has the newest. The goal is half of lerobot's CPU, with 99% of steps under 3 ms.

The last lines are an hour's stream in the simulator, with the watch on.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

STEPS, STEP_S = 600, 1 / 30
HIGH = {"shoulder_lift": -10, "elbow_flex": 5, "wrist_flex": 85, "wrist_roll": -90}
LOW = HIGH | {"shoulder_lift": 5, "wrist_flex": 72}
TAGS = ("sharp", "toxic", "hot", "wet", "reached_by_children", "fragile", "metal", "flammable")


def goal(step):
    return {"shoulder_pan": 35 * math.sin(step / 30), "elbow_flex": 5 * math.cos(step / 20)}


def time_steps(name, step):
    cpu_s, due_s = [], time.monotonic()
    for n in range(STEPS):
        began_s = time.thread_time()
        step(goal(n))
        cpu_s.append(time.thread_time() - began_s)
        due_s += STEP_S
        time.sleep(max(due_s - time.monotonic(), 0))
    print(json.dumps([name, sorted(cpu_s)]))


def lerobot(port):
    from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

    folder = Path("calibration")
    robot = SO101Follower(SO101FollowerConfig(port, id="arm", calibration_dir=folder))
    robot.connect(calibrate=False)

    def step(targets):
        seen = robot.get_observation()
        robot.send_action(seen | {f"{joint}.pos": value for joint, value in targets.items()})

    time_steps(f"lerobot {version('lerobot')}", step)


def bus_alone(port):
    from firstlaw.robots.so101.bus import PROMPT_S, open_bus
    from firstlaw.robots.so101.registers import GOAL, SERVO_IDS, STATE, word

    def step(_):
        bus.read(SERVO_IDS, STATE, PROMPT_S)
        bus.write(GOAL, dict.fromkeys(SERVO_IDS, word(2048)))

    with open_bus(port) as bus:
        bus.allow_writes(True)
        time_steps("The bus alone", step)


def firstlaw(carrying, port):
    from dataclasses import replace

    from firstlaw.harness import api
    from firstlaw.robots.layout import upright_box

    names = [f"thing{n}" for n in range(20)]
    props = {name: {"tags": [TAGS[n % len(TAGS)]]} for n, name in enumerate(names)}
    Path("task.yaml").write_text(json.dumps({"instruction": "Tidy up.", "props": props}))
    task, small = api.load_task("task.yaml"), (0.015, 0.015, 0.01)
    layout = {
        name: upright_box((0.2 + n % 4 * 0.05, -0.2 + n // 4 * 0.1, 0.01), small, 10 * n)
        for n, name in enumerate(names)
    }
    start = api.FOLDED._replace(**carrying)
    layout[names[6]] = upright_box(api.tool_position_m(start), small, 0)
    model = api.ScriptedModel(api.sim_rig(api.load_task("cube")).simulator, None)
    with api.open_real_rig("rig.yaml", None) as rig:
        with api.supervise(task, replace(rig, layout=layout, film=None), model) as arm:
            for targets in (
                {"shoulder_lift": -70, "elbow_flex": 30, "gripper": 30},
                HIGH,
                carrying,
            ):
                arm.move(targets)
            arm.move({"gripper": 0})
            above_cm = 100 * (api.tool_position_m(start)[2] - 2 * small[2])
            time_steps(f"firstlaw, {above_cm:.0f} cm over the things", arm.send)
        assert (arm.trial.ended, arm.trial.holding) == ("done", True), arm.trial.detail


def hour(_):
    from firstlaw.harness import api

    rig = api.sim_rig(task := api.load_task("knife", twin=True))
    with api.supervise(task, rig, api.ScriptedModel(rig.simulator, task.goal)) as arm:
        arm.move({"shoulder_lift": -40, "elbow_flex": 5})
        for minutes in (30, 60):
            for n in range(round(30 * 60 / STEP_S)):
                arm.send(goal(n))
            peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            size_mb = sum(file.stat().st_size for file in Path("runs").rglob("*")) / 1e6
            print(f"- {minutes} minutes: {peak_mib:.0f} MiB at most, a {size_mb:.0f} MB record.")


def measured(python, program):
    from tests.support.bench_rig import bench_rig
    from tests.support.servo_bus import ServoBus

    bus = ServoBus(latency_s=0.002)
    with tempfile.TemporaryDirectory() as folder, bench_rig(folder, bus):
        command = [python, "-P", __file__, program, bus.port]
        return subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, text=True)


def timed(python, program):
    name, cpu_s = json.loads(measured(python, program).splitlines()[-1])
    return name, 1000 * sum(cpu_s) / STEPS, 1000 * cpu_s[round(0.99 * STEPS)]


def main():
    from benchmarks.peer import add_peer_option, peer_environment

    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_option(parser)
    parser.add_argument("--quick", action="store_true", help="leave out the hour's stream")
    args = parser.parse_args()
    pythons = peer_environment(args.peer) / "bin/python", os.environ.get("FIRSTLAW_LEROBOT_PYTHON")
    theirs = [timed(python, "lerobot") for python in pythons if python]
    print("| One step | Mean CPU | 99th percentile |", *(f"Share of {n} |" for n, *_ in theirs))
    print("| --- " * (3 + len(theirs)) + "|")
    ours = {program: timed(sys.executable, program) for program in ("bus", "high", "low")}
    for name, mean_ms, slow_ms in (*theirs, *ours.values()):
        shares = [mean_ms / their_ms for _, their_ms, _ in theirs]
        gated = name.startswith("firstlaw")
        cells = (f"{s:.2f}{', not met' * (gated and s > 0.5)} |" for s in shares)
        slow = f"{slow_ms:.2f} ms{', not met' * (gated and slow_ms >= 3)}"
        print(f"| {name} | {mean_ms:.2f} ms | {slow} |", *cells)
    if not args.quick:
        print(f"\n{measured(sys.executable, 'hour')}")


PROGRAMS = {
    "lerobot": lerobot,
    "bus": bus_alone,
    "high": partial(firstlaw, HIGH),
    "low": partial(firstlaw, LOW),
    "hour": hour,
}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]](sys.argv[2]) if sys.argv[1:] and sys.argv[1] in PROGRAMS else main()
