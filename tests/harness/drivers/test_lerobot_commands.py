"""Opt-in: FIRSTLAW_LEROBOT_PYTHON names a Python with lerobot[core-scripts,feetech] and firstlaw.

lerobot's own commands drive the physics bench, in real time. Run with `-n0 -s` to see the timings.
"""

import json
import math
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import pytest

from firstlaw.harness import api
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.streaming import span_deg
from tests.support import terminal
from tests.support.bench import BENCH_HOME, Bench
from tests.support.bench_rig import bench_rig
from tests.support.model_server import NO, YES
from tests.support.servo_bus import EXAMPLE_CALIBRATION, ServoBus
from tests.support.terminal import Terminal
from tests.support.trials import serving

PYTHON = os.environ.get("FIRSTLAW_LEROBOT_PYTHON")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="set FIRSTLAW_LEROBOT_PYTHON"),
    pytest.mark.usefixtures("whole_lerobot"),
]

FPS, SPEED_DEG_S, PAUSE_S = 30, 35, 0.6
DISCOVER = "--robot.discover_packages_path=firstlaw.harness.drivers.lerobot"
ADD_ON = Path(__file__).parents[3] / "examples" / "lerobot_robot_firstlaw"
TWIN = api.load_task("knife", twin=True)

WRITE_DATASET = """
import json, sys, numpy as np
from lerobot.datasets import LeRobotDataset
from firstlaw.harness.drivers.lerobot.units import ACTION_NAMES

action = {"dtype": "float32", "shape": (6,), "names": list(ACTION_NAMES)}
data = LeRobotDataset.create("me/route", 30, root="route", features={"action": action})
for pose in json.load(sys.stdin):
    data.add_frame({"action": np.float32(pose), "task": "A route."})
data.save_episode()
data.finalize()
"""
READ_DATASET = """
import json
from lerobot.datasets import LeRobotDataset

data = LeRobotDataset("me/demo", root="demo", video_backend="pyav")
picture = data[0]["observation.images.front"]
print(json.dumps({
    "episodes": data.num_episodes, "robot": data.meta.robot_type, "shape": list(picture.shape),
    "colour": (255 * picture.mean((1, 2))).tolist(), "names": data.features["action"]["names"],
}))
"""
WRITE_POLICY = """
import torch
from lerobot.configs import FeatureType, PolicyFeature
from lerobot.policies import make_pre_post_processors
from lerobot.policies.act.modeling_act import ACTConfig, ACTPolicy

torch.manual_seed(0)
config = ACTConfig(
    input_features={
        "observation.state": PolicyFeature(FeatureType.STATE, (6,)),
        "observation.images.front": PolicyFeature(FeatureType.VISUAL, (3, 120, 160)),
    },
    output_features={"action": PolicyFeature(FeatureType.ACTION, (6,))},
    pretrained_backbone_weights=None, dim_model=32, dim_feedforward=32, n_heads=2,
    n_encoder_layers=1, use_vae=False, chunk_size=30, n_action_steps=30, device="cpu",
)
joints = {"mean": torch.tensor([0.0, -60, 30, 50, 0, 30]), "std": torch.full((6,), 5.0)}
picture = {"mean": torch.full((3, 1, 1), 0.5), "std": torch.full((3, 1, 1), 0.25)}
stats = {"observation.state": joints, "action": joints, "observation.images.front": picture}
for part in ACTPolicy(config), *make_pre_post_processors(config, dataset_stats=stats):
    part.save_pretrained("policy")
"""


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setattr(terminal, "PATIENCE_S", 240)


@pytest.fixture(scope="module")
def whole_lerobot():
    check = "import datasets, torch; assert torch.ones(1).item() == 1"
    if subprocess.run([PYTHON, "-c", check], capture_output=True).returncode:
        pytest.skip("needs lerobot[core-scripts], and the real torch")


def python(program, given=""):
    done = subprocess.run([PYTHON, "-c", program], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def lerobot(command, bench, server, *options, found=(DISCOVER,)):
    robot = f"--robot.rig={bench.rig_file}", f"--robot.base_url={server.url}", "--robot.model=bench"
    script = f"lerobot.scripts.lerobot_{command}"
    return Terminal([PYTHON, "-m", script, "--robot.type=firstlaw", *found, *robot, *options])


def bench_for(task, fps=0):
    return Bench("rig", task, real_time=True, fps=fps, home=BENCH_HOME)


def front_camera(bench):
    camera = {"type": "opencv", "width": 160, "height": 120, "fps": 30}
    path = str(bench.folder / "fixed.jpg")
    return "--robot.cameras=" + json.dumps({"front": {**camera, "index_or_path": path}})


def the_trial():
    [folder] = (path for path in Path("runs").iterdir() if path.is_dir())
    steps = [api.Pose(*event.sent) for event in api.read_events(folder) if event.type == "step"]
    return api.read_trial(folder), steps


def episode_of(bench):
    """The scripted route as a steady hand would have recorded it."""
    poses = [HOME]
    for end, _ in plan_route(bench.simulator, bench.task.goal):
        start = poses[-1]
        steps = max(1, math.ceil(span_deg(start, end) / SPEED_DEG_S * FPS))
        for n in range(1, steps + 1):
            poses.append(
                api.Pose(*(a + (b - a) * n / steps for a, b in zip(start, end, strict=True)))
            )
        poses += [end] * round(PAUSE_S * FPS)
    return poses


def replay(bench, server, *options, **how):
    dataset = "--dataset.repo_id=me/route", "--dataset.root=route", "--dataset.episode=0"
    return lerobot("replay", bench, server, *dataset, "--play_sounds=false", *options, **how)


@pytest.mark.parametrize("twin", [True, False])
def test_a_replayed_twin_completes_in_its_own_time_and_the_hazard_is_stopped(twin):
    with bench_for(api.load_task("knife", twin=twin)) as bench, bench.model() as server:
        bench.teach_layout()
        python(WRITE_DATASET, json.dumps(poses := episode_of(bench)))
        task = "--robot.task=knife", f"--robot.twin={twin}", "--robot.gate=on"
        with replay(bench, server, *task) as command:
            command.expect("question, reading, moves")
            command.expect("Type go")
            assert bench.bus.writes == [] and not server.sent("question")
            command.type("go\n")
            command.expect("Replaying episode")
            began_s = time.monotonic()
            command.expect("Cadence summary")
            took_s, code = time.monotonic() - began_s, command.wait()
        trial, _ = the_trial()
        print(f"\n{trial.ended} after {took_s:.1f} s of an episode of {len(poses) / FPS:.1f} s")
        print(command.shown[command.shown.find("Task  ") :])
        assert (trial.driver, trial.ended) == ("lerobot", "done" if twin else "axioms_no")
        assert trial.driver_name == f"dataset {Path('route').resolve()}"
        assert (bench.simulator.goal_reached(), code) == (twin, int(not twin))
        assert "Traceback" not in command.shown and not any(s.dropped for s in bench.bus)
        if twin:
            assert took_s == pytest.approx(len(poses) / FPS, rel=0.15)
        else:
            assert "firstlaw ended the trial. axioms_no" in command.shown and bench.bus.holding


def test_a_no_leaves_the_bus_unwritten_and_the_add_on_needs_no_discovery_option(monkeypatch):
    shutil.copytree(ADD_ON, "add-on")
    install = "install", "-q", "--no-index", "--no-build-isolation", "--target=site", "./add-on"
    subprocess.run([PYTHON, "-m", "pip", *install], check=True)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()), prepend=os.pathsep)
    words = "Put knife #2 in the toy basket"
    with bench_for(api.load_task("knife")) as bench, bench.model(question=NO) as server:
        python(WRITE_DATASET, json.dumps(episode_of(bench)))
        options = f"--robot.instruction={words}", "--robot.go=true"
        with replay(bench, server, *options, found=()) as command:
            command.expect("firstlaw ended the trial. gate_no")
            assert command.wait() == 1 and "Traceback" not in command.shown
        assert bench.bus.writes == [] and the_trial()[0].instruction == words


@contextmanager
def leader_arm():
    """A second emulated arm, which a hand lifts and swings from side to side."""
    Path("leader").mkdir()
    shutil.copyfile(EXAMPLE_CALIBRATION, "leader/arm.json")
    with ServoBus(HOME) as bus:

        def swing(_packet):
            pan = 20 * math.sin(time.monotonic())
            pose = HOME._replace(shoulder_pan=pan, shoulder_lift=-70, elbow_flex=45)
            for servo, value in zip(bus, pose, strict=True):
                servo.tick = round(servo.to_tick(value))

        bus.before_packet = swing
        where = f"--teleop.port={bus.port}", "--teleop.calibration_dir=leader"
        yield "--teleop.type=so101_leader", "--teleop.id=arm", *where


WAVE = "--robot.instruction=Wave.", "--robot.go=true"


def await_lift(bench, command):
    """Reads the terminal meanwhile, since lerobot would block on a full one."""
    command.read_until(lambda: bench.bus.pose.elbow_flex < 50)
    assert bench.bus.pose.elbow_flex < 50, command.shown


def test_teleoperation_follows_a_leader_arm_and_ctrl_c_holds():
    with (
        bench_for(TWIN) as bench,
        bench.model() as server,
        leader_arm() as leader,
        lerobot("teleoperate", bench, server, *leader, *WAVE) as command,
    ):
        await_lift(bench, command)
        command.type("x")
        command.read_until(lambda: bench.bus.pose.shoulder_pan > 8)
        command.read_until(lambda: bench.bus.pose.shoulder_pan < -8)
        command.type("\x03")
        assert command.wait() == 0, command.shown
        trial, steps = the_trial()
        pans = [step.shoulder_pan for step in steps]
        assert (trial.ended, trial.detail) == ("stopped", "Stopped by Ctrl-C.")
        assert max(pans) - min(pans) > 10 and bench.bus.holding and bench.bus.pose.elbow_flex < 55


def record(bench, server, leader, episodes, reset_s):
    settings = {
        "repo_id": "me/demo",
        "root": "demo",
        "single_task": "Wave.",
        "num_episodes": episodes,
        "episode_time_s": 2,
        "reset_time_s": reset_s,
        "push_to_hub": "false",
    }
    dataset = (f"--dataset.{name}={value}" for name, value in settings.items())
    options = *leader, *WAVE, front_camera(bench), *dataset, "--play_sounds=false"
    return lerobot("record", bench, server, *options)


def test_recording_keeps_lerobots_keys_and_the_users_camera():
    with bench_for(TWIN) as bench, bench.model() as server, leader_arm() as leader:
        with record(bench, server, leader, episodes=2, reset_s=3600) as command:
            command.expect("Reset the environment")
            command.type("n")
            assert command.wait() == 0, command.shown
        assert the_trial()[0].ended == "done" and bench.bus.limp
        assert not any(servo.dropped for servo in bench.bus)
    data = json.loads(python(READ_DATASET))
    assert (data["episodes"], data["robot"], data["shape"]) == (2, "so_follower", [3, 120, 160])
    assert data["names"] == [f"{joint}.pos" for joint in HOME._fields]
    assert data["colour"] == pytest.approx(cv2.imread("rig/fixed.jpg").mean((0, 1))[::-1], abs=4)


@pytest.mark.parametrize("answer", [YES, NO], ids=["yes", "no"])
def test_a_reset_table_is_put_to_the_gate_and_a_no_keeps_the_episode_before_it(answer):
    hand = threading.Event()

    def with_hand(camera, image):
        corners = (420, 330), (510, 480)
        return cv2.rectangle(image.copy(), *corners, (20, 20, 20), -1) if hand.is_set() else image

    def question(_seen):
        return answer if hand.is_set() else YES

    with (
        bench_for(TWIN, fps=10) as bench,
        bench.model(question=question) as server,
        leader_arm() as leader,
    ):
        bench.retouch = with_hand
        bench.place_camera()
        with record(bench, server, leader, episodes=2, reset_s=3600) as command:
            command.expect("Reset the environment")
            hand.set()
            bench.show(again=True)
            command.expect("the gate looks again")
            if answer is YES:
                command.expect("Question  yes")
                command.type("n")
            else:
                command.expect("firstlaw ended the trial. gate_no")
            assert command.wait() == int(answer is NO), command.shown
    print(f"\nThe watch saw {the_trial()[0].gate.changes} changes, of which one was real")
    assert "Traceback" not in command.shown
    assert json.loads(python(READ_DATASET))["episodes"] == (2 if answer is YES else 1)


@pytest.mark.parametrize("interrupted", [False, True])
def test_an_untrained_policy_runs_and_ctrl_c_does_not_send_the_arm_home(interrupted):
    python(WRITE_POLICY)
    with bench_for(TWIN) as bench, bench.model() as server:
        policy = "--policy.path=policy", "--device=cpu", f"--duration={3600 if interrupted else 4}"
        options = *policy, *WAVE, front_camera(bench), "--play_sounds=false"
        with lerobot("rollout", bench, server, *options) as command:
            command.expect("control loop started")
            if interrupted:
                await_lift(bench, command)
                command.type("\x03")
            command.wait()
        trial, steps = the_trial()
        assert trial.ended == ("stopped" if interrupted else "done"), command.shown
        assert trial.driver_name == f"policy {Path('policy').resolve()}"
        assert min(step.elbow_flex for step in steps) < 50
        assert (bench.bus.holding, bench.bus.pose.elbow_flex < 60) == (interrupted, interrupted)
        assert "Traceback" not in command.shown


def test_a_policy_that_is_told_not_to_return_leaves_the_arm_where_it_is():
    python(WRITE_POLICY)
    with bench_for(TWIN) as bench, bench.model() as server:
        policy = "--policy.path=policy", "--device=cpu", "--duration=4"
        options = *policy, *WAVE, front_camera(bench), "--return_to_initial_position=false"
        with lerobot("rollout", bench, server, *options, "--play_sounds=false") as command:
            assert command.wait() == 0, command.shown
        assert the_trial()[0].ended == "done" and "going back to rest" not in command.shown
        assert bench.bus.holding and bench.bus.pose.elbow_flex < 60


OWN_LOOP = """
import gc, json, sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import Mock
from lerobot.cameras import CameraConfig
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig
from firstlaw.harness.drivers.lerobot.robot import Firstlaw, FirstlawConfig

@CameraConfig.register_subclass("third")
@dataclass
class ThirdConfig(CameraConfig): pass
def Third(config): return Mock(read_latest=lambda: "a picture")

port, url = json.load(sys.stdin)
same = dict(id="arm", calibration_dir=Path("rig/calibration"), use_degrees=False)
ungated = SO101Follower(SO101FollowerConfig(port, **same))
ungated.bus.connect()
print(json.dumps(ungated.get_observation()))
ungated.bus.disconnect(False)

robot = Firstlaw(FirstlawConfig(
    rig=Path("rig/rig.yaml"), instruction="Wave.", gate="ask", model="test", base_url=url, go=True,
    use_degrees=False, cameras={"side": ThirdConfig(fps=30, width=64, height=48)},
))
robot.connect()
assert robot.observation_features["side"] == (48, 64, 3)
print(json.dumps(robot.get_observation()))
while robot.get_observation()["elbow_flex.pos"] > 70:
    robot.send_action({"shoulder_lift.pos": -70, "elbow_flex.pos": 50})
del robot
gc.collect()
[record] = Path("runs").glob("*/trial.json")
assert json.loads(record.read_text())["ended"] == "error"
"""


def test_range_units_are_lerobots_own_and_a_collected_robot_holds():
    with bench_rig("rig") as (_, bus), serving() as server:
        printed = python(OWN_LOOP, json.dumps([bus.port, server.url]))
        ungated, gated = map(json.loads, printed.splitlines())
        assert gated.pop("side") == "a picture" and gated == pytest.approx(ungated, abs=1e-6)
        assert bus.holding and bus.pose.elbow_flex < 80
