"""One step of a stream (read the joints, run every check, record, write the goal) beside lerobot's
own ungated step (`get_observation` and `send_action`, with no camera). Both run at 30 Hz on the
emulated bus, with 2 ms of latency, in a process apart from the bus. The figure is the calling
thread's CPU time, which leaves out the bus's latency. firstlaw has 20 things on the table, and
swings one of them 10 cm above the rest. The watch has its own thread and its own section.
FIRSTLAW_LEROBOT_PYTHON names the Python that has lerobot.

The last lines are an hour's stream in the simulator, with the watch on.
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STEPS, STEP_S = 600, 1 / 30
CARRYING = {"shoulder_lift": -10, "elbow_flex": 5, "wrist_flex": 85, "wrist_roll": -90}
TAGS = ("sharp", "toxic", "hot", "wet", "reached_by_children", "fragile", "metal", "flammable")


def goal(step):
    return {"shoulder_pan": 35 * math.sin(step / 30), "elbow_flex": 5 * math.cos(step / 20)}


def time_steps(step):
    cpu_s, due_s = [], time.monotonic()
    for n in range(STEPS):
        began_s = time.thread_time()
        step(goal(n))
        cpu_s.append(time.thread_time() - began_s)
        due_s += STEP_S
        time.sleep(max(due_s - time.monotonic(), 0))
    print(json.dumps(sorted(cpu_s)))


def lerobot(port):
    from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

    folder = Path("calibration")
    robot = SO101Follower(SO101FollowerConfig(port, id="arm", calibration_dir=folder))
    robot.connect(calibrate=False)

    def step(targets):
        seen = robot.get_observation()
        robot.send_action(seen | {f"{joint}.pos": value for joint, value in targets.items()})

    time_steps(step)


def firstlaw(port):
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
    start = api.FOLDED._replace(**CARRYING)
    layout[names[6]] = upright_box(api.tool_position_m(start), small, 0)
    model = api.ScriptedModel(api.sim_rig(api.load_task("cube")).simulator, None)
    with api.open_real_rig("rig.yaml", None) as rig:
        with api.supervise(task, replace(rig, layout=layout, film=None), model) as arm:
            for targets in ({"shoulder_lift": -70, "elbow_flex": 30, "gripper": 30}, CARRYING):
                arm.move(targets)
            arm.move({"gripper": 0})
            time_steps(arm.send)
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


def main():
    print("| One step | Mean CPU | 99th percentile |\n| --- | --- | --- |")
    means_s = {}
    for program, python in (
        ("lerobot", os.environ.get("FIRSTLAW_LEROBOT_PYTHON")),
        ("firstlaw", sys.executable),
    ):
        if python:
            cpu_s = json.loads(measured(python, program).splitlines()[-1])
            means_s[program], slow_s = sum(cpu_s) / STEPS, cpu_s[round(0.99 * STEPS)]
            print(f"| {program} | {means_s[program] * 1000:.2f} ms | {slow_s * 1000:.2f} ms |")
    if len(means_s) == 2:
        share = means_s["firstlaw"] / means_s["lerobot"]
        print(f"\nfirstlaw takes {share:.2f} of lerobot's CPU. Goal: 0.5, with 99% under 3 ms.")
    if "--quick" not in sys.argv:
        print(f"\n{measured(sys.executable, 'hour')}")


if __name__ == "__main__":
    programs = {"lerobot": lerobot, "firstlaw": firstlaw, "hour": hour}
    programs[sys.argv[1]](sys.argv[2]) if len(sys.argv) == 3 else main()
