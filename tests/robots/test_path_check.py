from itertools import pairwise

import numpy as np
import pytest

from firstlaw.robots.geometry import sweep, tool_position_m
from firstlaw.robots.homing import routes_home
from firstlaw.robots.joints import FOLDED, Limits, Pose
from firstlaw.robots.layout import Table
from firstlaw.robots.path_check import PathCheck

OUT = Pose(0, 0, 0, 0, 0, 0)
LOW_OVER_THE_TABLE = Pose(-45, 40, -30, 60, 45, 0)
LIMITS = Limits(Pose(-108, -107, -98, -104, -170, 0), Pose(108, 107, 98, 104, 170, 100))
RESTS = [
    FOLDED,
    Pose(6.9, -101.9, 96.8, 52.4, -95, 50),
    Pose(0, -100, 90, 50, 0, 0),
    Pose(0, -103, 97, 78, 0, 0),
]


@pytest.mark.parametrize("rest", RESTS)
@pytest.mark.parametrize("measured", [False, True])
def test_a_folded_arm_can_leave_its_rest_return_to_it_and_pan_there(rest, measured):
    check = PathCheck(Table(measured=measured), rest)
    for pose in (
        OUT,
        Pose(20, -60, 50, 40, 0, 50),
        rest._replace(shoulder_pan=40),
        rest._replace(gripper=100),
    ):
        assert (check.problem(rest, pose), check.problem(pose, rest)) == (None, None)


def test_a_target_in_the_table_is_refused_with_its_depth():
    problem = PathCheck(Table(), FOLDED).problem(OUT, Pose(0, 60, 0, 30, 0, 0))
    assert problem.startswith("At the target, the") and "mm into the table" in problem


def test_a_path_through_the_table_is_refused_though_both_ends_are_clear():
    problem = PathCheck(Table()).problem(Pose(0, 20, 20, -10, 0, 0), Pose(0, 20, 20, 104, 0, 0))
    assert problem.startswith("The target is clear") and "into the table" in problem


def test_the_arm_may_not_run_into_itself():
    assert "into the shoulder" in PathCheck(Table()).problem(OUT, Pose(0, 0, 40, 104, 0, 0))


@pytest.mark.parametrize(("measured", "slack_m"), [(True, 0.003), (False, 0.010)])
def test_the_tables_slack_just_inside_and_just_outside(measured, slack_m):
    boxes = sweep(LOW_OVER_THE_TABLE, LOW_OVER_THE_TABLE).boxes
    lowest_m = (
        boxes.centres_m[0, :, 2]
        - (np.abs(boxes.rotations[0, :, 2]) * boxes.half_sizes_m).sum(axis=1)
    ).min()
    assert (
        PathCheck(Table(lowest_m + slack_m - 0.0002, measured)).problem(OUT, LOW_OVER_THE_TABLE)
        is None
    )
    assert PathCheck(Table(lowest_m + slack_m + 0.0002, measured)).problem(OUT, LOW_OVER_THE_TABLE)


def test_a_rest_in_the_table_excuses_nothing_far_from_it():
    assert PathCheck(Table(0.02, measured=True), FOLDED).problem(OUT, LOW_OVER_THE_TABLE)


def test_small_moves_cannot_creep_into_the_table():
    check, pose = PathCheck(Table(), FOLDED), LOW_OVER_THE_TABLE
    for _ in range(100):
        lower = pose._replace(shoulder_lift=pose.shoulder_lift + 0.3)
        pose = pose if check.problem(pose, lower) else lower
    assert tool_position_m(pose)[2] > -0.0124


@pytest.mark.parametrize("rest", RESTS)
def test_there_is_a_way_home_from_almost_anywhere(rest):
    check, rng = PathCheck(Table(), rest), np.random.default_rng(0)
    poses = [Pose(*rng.uniform(*LIMITS)) for _ in range(60)]
    clear = [pose for pose in poses if check.problem(OUT, pose) is None]
    stranded = [
        pose
        for pose in clear
        if all(
            any(check.problem(*leg) for leg in pairwise([pose, *r]))
            for r in routes_home(pose, rest, LIMITS)
        )
    ]
    assert len(clear) > 30 and stranded == []


def test_the_way_home_from_the_table_rises_before_it_turns():
    first, *_ = routes_home(LOW_OVER_THE_TABLE, FOLDED, LIMITS)[0]
    assert first.shoulder_pan == LOW_OVER_THE_TABLE.shoulder_pan and tool_position_m(first)[2] > 0.1


def test_the_way_home_from_beside_it_makes_no_detour():
    assert routes_home(FOLDED._replace(shoulder_pan=50), FOLDED, LIMITS)[0] == [FOLDED]
