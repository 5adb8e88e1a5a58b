import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.robots.clearance import Track, carried, column_over, distance_m, gaps_m, in_tool_frame
from firstlaw.robots.geometry import (
    joint_angles_rad,
    pose_from_angles,
    sweep,
    tool_position_m,
    travel_m,
)
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box
from firstlaw.robots.seeing.silhouette import arm_corners_m

poses = st.builds(Pose, *[st.floats(-95, 95)] * 5, st.floats(0, 100))


@pytest.mark.parametrize(
    ("joints", "tool_m"),
    [
        ((0, 0, 0, 0, 0), (0.39136, -0.00001, 0.22647)),
        ((0, -100, 95, 70, 0), (0.14758, -0.00001, -0.00608)),
        ((30, -25, 5, 85, -90), (0.21645, -0.09363, 0.13724)),
        ((-45, 40, -30, 60, 45), (0.25995, 0.21313, 0.01496)),
        ((90, 20, -60, -30, 120), (0.03173, -0.24609, 0.45443)),
    ],
)
def test_the_tool_point_is_where_the_makers_model_puts_it(joints, tool_m):
    assert tool_position_m(Pose(*joints, 50)) == pytest.approx(tool_m, abs=2e-5)


@given(poses)
def test_angles_and_poses_convert_both_ways(pose):
    assert pose_from_angles(joint_angles_rad(pose)) == pytest.approx(pose, abs=1e-9)


@given(poses, poses)
def test_no_part_jumps_more_than_a_step(start, end):
    boxes = sweep(start, end, step_m=0.02).boxes
    assert np.linalg.norm(np.diff(boxes.centres_m, axis=0), axis=-1).max() <= 0.02


def random_box(rng):
    return Box(
        rng.uniform(-0.1, 0.1, 3),
        rng.uniform(0.002, 0.08, 3),
        scipy.spatial.transform.Rotation.random(random_state=rng).as_matrix(),
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_gap_is_never_more_than_the_true_distance_nor_far_below_it(seed):
    rng = np.random.default_rng(seed)
    one, other = random_box(rng), random_box(rng)

    def squared(within):
        return (
            1e4 * distance_m(one.centre_m + one.rotation @ (within * one.half_size_m), other) ** 2
        )

    true_m = (scipy.optimize.minimize(squared, np.zeros(3), bounds=[(-1, 1)] * 3).fun / 1e4) ** 0.5
    track = Track(one.centre_m[None, None], one.rotation[None, None], one.half_size_m[None])
    gap_m = gaps_m(track, other, 1)[0]
    assert gap_m <= true_m + 1e-5
    assert max(gap_m, 0) >= true_m - 0.04


def test_a_column_covers_a_tipped_box_and_the_air_above_it():
    box = Box(
        np.array([0.2, 0, 0.02]),
        np.array([0.02, 0.05, 0.1]),
        scipy.spatial.transform.Rotation.from_euler("y", 90, True).as_matrix(),
    )
    assert distance_m(np.array([0.29, 0.04, 0.6]), column_over(box)) == 0
    assert distance_m(np.array([0.32, 0, 0.6]), column_over(box)) == pytest.approx(0.02)


def test_a_carried_thing_swings_with_the_arm():
    start = Pose(0, 0, 0, 0, 0, 0)
    path = sweep(start, start._replace(shoulder_pan=90))
    box = Box(np.array([0.5388, 0, 0.2]), np.ones(3), np.eye(3))
    held = in_tool_frame(box, path.tool_m[0], path.tool_rotations[0])
    end = carried(held, path.tool_m, path.tool_rotations).last()
    assert end.centre_m == pytest.approx([0.0388, -0.5, 0.2], abs=1e-3)


@given(poses, st.integers(0, 5), st.floats(-20, 20), st.tuples(*[st.floats(-0.2, 0.2)] * 3))
def test_no_part_and_no_held_point_moves_further_than_the_travel(start, joint, by, held_m):
    end = start._replace(**{Pose._fields[joint]: start[joint] + by})
    moved_m = np.linalg.norm(arm_corners_m(end) - arm_corners_m(start), axis=-1).max()
    assert moved_m <= travel_m(start, end) + 1e-9
    path = sweep(start, end)
    track = carried(Box(np.array(held_m), np.zeros(3), np.eye(3)), path.tool_m, path.tool_rotations)
    moved_m = np.linalg.norm(track.centres_m[-1] - track.centres_m[0])
    assert moved_m <= travel_m(start, end, np.linalg.norm(held_m)) + 1e-9
