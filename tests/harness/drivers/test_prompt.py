"""What the driver is told of the rig, checked against the simulator."""

import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from firstlaw.harness.drivers import prompt
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import sweep, tool_frame
from firstlaw.robots.joints import Limits, Pose
from firstlaw.robots.layout import Table
from firstlaw.robots.path_check import PathCheck
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.sim.scene import CustomShape, Placement
from firstlaw.robots.sim.simulator import Simulator
from tests.support.simulated import move_to

DOWN = Pose(0, -6, 13, 83, -90, 30)


@pytest.fixture
def rig():
    return sim_rig(load_task(None, instruction="Wave."))


def told(rig):
    return prompt.system(rig, rig.limits or rig.arm.limits, 40)


def numbers(pattern, text):
    """Each `#` in the pattern stands for a number."""
    return np.array(re.findall(pattern.replace("#", r"(-?[\d.]*\d)"), text), float)


def ready_poses(rig):
    return numbers("L #, E #, W #: x #, z #", told(rig))


def seen_at(point_m, pose=DOWN):
    """The pixel of a red spot in the wrist frame and in the fixed one."""
    simulator = Simulator({"spot": Placement(CustomShape("box", (5, 5, 2), "red"), *point_m[:2])})
    move_to(Rig(simulator.arm, simulator), pose)
    spots = (np.argwhere(image[..., 2] > image[..., 1] + 70.0) for image in simulator.images())
    return [spot.mean(axis=0)[::-1] if len(spot) else None for spot in spots]


def test_the_ready_poses_point_down_are_clear_and_put_the_tool_where_they_say(rig):
    check, start = PathCheck(rig.table, rig.home), rig.home
    assert len(ready_poses(rig)) == 6
    for *joints, x_mm, z_mm in ready_poses(rig):
        pose = Pose(0, *joints, -90, 30)
        assert check.problem(start, pose) is None
        arrival = move_to(rig, start := pose)
        position_m, rotation = tool_frame(arrival.pose)
        assert not arrival.blocked and rotation[:, 2] == approx((0, 0, 1), abs=0.01)
        assert position_m[[0, 2]] * 1000 == approx((x_mm, z_mm), abs=1.5)


def test_no_ready_pose_is_outside_the_rigs_limits_or_in_its_table(rig):
    low, high = rig.arm.limits
    narrow = replace(rig, limits=Limits(low, high._replace(shoulder_lift=-10)))
    assert ready_poses(narrow)[:, 0].tolist() == [-26, -19]
    assert ready_poses(replace(rig, table=Table(0.01)))[:, 4] == approx([60] * 3, abs=1)
    assert "L + E + W = 90.\n" in told(replace(rig, table=Table(0.08)))


@pytest.mark.parametrize(("roll", "left"), [(-90, 1), (90, -1)])
def test_the_fixed_jaw_is_on_the_side_that_is_named(rig, roll, left):
    assert "At wrist_roll -90 the fixed jaw is on the arm's left" in told(rig)
    shut, wide = (DOWN._replace(wrist_roll=roll, gripper=gripper) for gripper in (0, 50))
    opening = sweep(shut, wide)
    assert opening.tool_m[0] == approx(opening.tool_m[-1])
    moved_y_m = np.diff(opening.boxes.centres_m[[0, -1], :, 1], axis=0)[0] * left
    assert moved_y_m.min() < -0.05 and moved_y_m.max() < 1e-9


def test_the_wrist_camera_is_mounted_as_it_is_said_to_be(rig):
    ((offset_mm, tilt_deg),) = numbers("# mm off the gripper's axis, and tilted #", told(rig))
    pose = move_to(rig, DOWN).pose
    camera, (tool_m, rotation) = rig.simulator.wrist_pose, tool_frame(pose)
    assert (camera.position_m - tool_m) @ rotation[:, 1] * 1000 == approx(offset_mm, abs=0.5)
    tilt = np.radians(tilt_deg)
    assert camera.rotation[:, 2] @ rotation == approx((0, -np.sin(tilt), -np.cos(tilt)), abs=0.002)
    assert camera.project(tool_m) == approx(numbers(r"pixel \(#, #\)", told(rig))[0], abs=1)
    ahead = numbers(r"\(#, #\) if # mm", told(rig))
    for *pixel, ahead_mm in ahead:
        assert camera.project(tool_m - rotation[:, 2] * ahead_mm / 1000) == approx(pixel, abs=1)
    assert seen_at(tool_m)[0] == approx(ahead[1, :2], abs=3)


def test_right_and_down_in_each_frame_are_as_they_are_said_to_be(rig):
    said = re.findall(
        r"right in its frames is towards (\S+) and down is towards (\S+)\.", told(rig)
    )
    assert len(said) == 2
    middle_m = np.array([0.26, 0])
    ways_m = {"+x": (0.02, 0), "-x": (-0.02, 0), "+y": (0, 0.02), "-y": (0, -0.02)}
    middle = seen_at(middle_m)
    for view, ways in enumerate(said):
        for axis, way in enumerate(ways):
            shift = seen_at(middle_m + ways_m[way])[view] - middle[view]
            assert shift[axis] > abs(shift[1 - axis])
    assert numbers("from x #, y #, z #", told(rig)).tolist() == [[660, -110, 450]]


def test_a_real_rig_is_told_only_what_is_known_of_its_cameras(rig):
    real = Rig(rig.arm, rig.cameras, "so101")
    assert "tilted" not in told(real) and "in its frames" not in told(real)
    overhead = CameraPose((640, 480), 600, np.array([0.25, 0, 0.7]), np.diag([1.0, -1, -1]))
    assert (
        "from x 250, y 0, z 700. On the table, right in its frames is towards +x and down is "
        "towards -y." in told(replace(real, camera_pose=overhead))
    )
