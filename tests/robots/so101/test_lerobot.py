"""Opt-in: FIRSTLAW_LEROBOT_PYTHON names a Python whose lerobot shares one bus with our driver."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.so101.driver import open_arm
from tests.support.servo_bus import EXAMPLE_CALIBRATION, ServoBus

PYTHON = os.environ.get("FIRSTLAW_LEROBOT_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="set FIRSTLAW_LEROBOT_PYTHON")

POSES = 200
# For each line that it is given: print the joints as read, then send that line as an action.
FOLLOWER = """
import json, sys
from pathlib import Path
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

config = SO101FollowerConfig(
    port=sys.argv[1], id="arm", calibration_dir=Path("."),
    use_degrees=True, disable_torque_on_disconnect=False
)
robot = SO101Follower(config)
robot.connect(calibrate=False)
print(json.dumps(robot.is_calibrated), flush=True)
for line in sys.stdin:
    seen = robot.get_observation()
    robot.send_action({f"{joint}.pos": value for joint, value in json.loads(line).items()})
    robot.get_observation()
    joints = {name.removesuffix(".pos"): value for name, value in seen.items()}
    print(json.dumps(joints), flush=True)
robot.disconnect()
"""


def place(bus, pose):
    for servo, value in zip(bus, pose, strict=True):
        servo.tick = round(servo.to_tick(value))


def goal_ticks(bus):
    return [servo.word(42) for servo in bus]


def through_lerobot(bus, poses):
    command = [PYTHON, "-c", FOLLOWER, bus.port]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as follower:
        assert json.loads(follower.stdout.readline()) is True
        for pose in poses:
            place(bus, pose)
            print(json.dumps(pose._asdict()), file=follower.stdin, flush=True)
            yield Pose(**json.loads(follower.stdout.readline())), goal_ticks(bus)


def through_firstlaw(bus, calibration, poses):
    for pose in poses:
        place(bus, pose)
        with open_arm(bus.port, calibration) as arm:
            arm.power()
            arm.send(pose)
            yield arm.read().pose, goal_ticks(bus)


@pytest.mark.parametrize(("roll", "gripper_drive_mode"), [((0, 4095), 0), ((121, 3980), 1)])
def test_both_read_the_same_degrees_and_write_the_same_ticks(roll, gripper_drive_mode):
    entries = json.loads(EXAMPLE_CALIBRATION.read_text(encoding="utf-8"))
    entries["wrist_roll"] |= {"range_min": roll[0], "range_max": roll[1]}
    entries["gripper"]["drive_mode"] = entries["elbow_flex"]["drive_mode"] = gripper_drive_mode
    Path("arm.json").write_text(json.dumps(entries), encoding="utf-8")
    calibration, chance = load_calibration(Path("arm.json")), random.Random(0)
    poses = [
        *calibration.limits,
        *(Pose(*map(chance.uniform, *calibration.limits)) for _ in range(POSES - 2)),
    ]
    with ServoBus(calibration_path=Path("arm.json")) as bus:
        for servo in bus:
            # Each stays where it is put, since lerobot turns torque on with the goal at 0.
            servo.top_speed_deg_s, servo.rest_tick, servo.overloads = 0, None, False
        theirs = list(through_lerobot(bus, poses))
        for servo in bus:
            # These servos carry no weight. With lerobot's gain, the driver would allow for sag.
            servo.memory[21] = 0
        ours = list(through_firstlaw(bus, calibration, poses))
    assert len(ours) == POSES
    for (their_pose, their_ticks), (our_pose, our_ticks) in zip(theirs, ours, strict=True):
        assert our_pose == approx(their_pose, abs=1e-9)
        assert dict(zip(JOINTS, our_ticks, strict=True)) == approx(
            dict(zip(JOINTS, their_ticks, strict=True)), abs=1
        )
