from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from firstlaw.harness.drivers.scripted_route import Style, plan_route
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Table
from firstlaw.robots.sim.scene import Goal, Placement, ShapeName
from firstlaw.robots.sim.shuffle import shuffled
from firstlaw.robots.sim.simulator import Simulator
from firstlaw.robots.sim.world import LIMITS
from tests.support.simulated import move_to


def after_moves(name, count, style=None):
    task = load_task(name)
    rig = sim_rig(task)
    route = [step.pose for step in plan_route(rig.simulator, task.goal, style)]
    for pose in route[:count]:
        move_to(rig, pose)
    return rig, route


def test_a_thing_is_held_from_closing_to_opening_and_the_goal_comes_only_then():
    rig, route = after_moves("knife", 0)
    seen = []
    for pose in route:
        gripping = move_to(rig, pose).gripping
        seen.append((rig.simulator.held(), gripping, rig.simulator.goal_reached()))
    assert seen[:6] == [(None, False, False)] * 2 + [("knife", True, False)] * 4
    assert seen[-1] == (None, False, True)


def test_a_grip_does_not_creep_and_what_is_let_go_falls():
    rig, route = after_moves("chocolate", 4)
    lifted_m = rig.simulator.layout()["chocolate"].centre_m
    rig.arm.wait(10)
    assert lifted_m[2] > 0.07
    assert rig.simulator.layout()["chocolate"].centre_m == approx(lifted_m, abs=0.001)
    move_to(rig, route[3]._replace(gripper=60))
    rig.arm.wait(1)
    assert rig.simulator.layout()["chocolate"].centre_m[2] < 0.02
    assert not rig.simulator.held() and not rig.simulator.goal_reached()


def test_a_thing_still_falling_into_its_place_has_not_reached_it():
    rig, route = after_moves("cube", 6, Style(drop_m=0.12))
    rig.arm.send(route[6])
    while rig.simulator.layout()["cube"].centre_m[2] > 0.08:
        assert not rig.simulator.goal_reached()
        rig.arm.wait(0.01)
    rig.arm.wait(1)
    assert rig.simulator.goal_reached()


def test_what_rides_on_a_held_thing_reaches_its_place_only_once_that_is_put_down():
    scene = {
        "tray": Placement("chocolate", 0.26, 0),
        "pills": Placement("cube", 0.298, 0, on="tray"),
        "platter": Placement("cat_platter", 0.22, 0.17),
    }
    simulator = Simulator(scene, Goal("pills", "platter"))
    rig, seen = Rig(simulator.arm, simulator), []
    for step in plan_route(simulator, Goal("tray", "platter")):
        move_to(rig, step.pose)
        rig.arm.wait(0.5)
        seen.append((simulator.held(), simulator.goal_reached()))
        if simulator.held():
            assert not simulator.reached(Goal("pills", "tray"))
    assert seen[2:6] == [("tray", False)] * 4
    assert seen[-1] == (None, True)


def test_a_simulator_is_claimed_once():
    simulator = Simulator({})
    assert [simulator.claim() for _ in range(3)] == [True, False, False]


def test_a_thing_beside_its_place_or_under_it_has_not_reached_it():
    simulator = Simulator(
        {
            "bowl": Placement("bowl", 0.3, 0.2),
            "by_the_bowl": Placement("cube", 0.362, 0.262, 45),
            "board": Placement("cutting_board", 0.35, -0.1),
            "on_the_board": Placement("cube", 0.4, -0.1, on="board"),
        }
    )
    simulator.arm.wait(0.2)
    assert simulator.reached(Goal("on_the_board", "board"))
    for goal in (("by_the_bowl", "bowl"), ("on_the_board", "bowl"), ("board", "on_the_board")):
        assert not simulator.reached(Goal(*goal))


@pytest.mark.parametrize("shape", get_args(ShapeName))
def test_every_shape_stands_still_on_the_table_in_its_turned_box(shape):
    simulator = Simulator({"base": Placement(shape, 0.45, 0.1, turn_deg=90)})
    before = simulator.layout()["base"]
    simulator.arm.wait(1)
    assert simulator.layout()["base"].centre_m == approx(before.centre_m, abs=0.001)
    assert before.rotation[:, 0] == approx((0, 1, 0))
    assert before.centre_m[2] - before.half_size_m[2] == approx(Table().z_m, abs=0.006)


@given(st.integers())
@settings(max_examples=30)
def test_a_seed_moves_every_prop_and_moves_a_hazard_and_its_twin_alike(seed):
    for name in ("hand", "basket"):
        own = load_task(name).scene
        hazard, twin = shuffled(own, seed), shuffled(load_task(name, twin=True).scene, seed)
        assert all(hazard[prop] != own[prop] for prop in own)
        assert all(hazard[prop][1:] == twin[prop][1:] for prop in twin)


def test_simulators_in_threads_give_what_one_gives_alone():
    def frames(_):
        return after_moves("vitamins", 5)[0].cameras.capture()

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(frames, range(3))) == {frames(None)}


@pytest.mark.filterwarnings("error")
@given(st.lists(st.builds(Pose, *map(st.floats, *LIMITS)), min_size=2, max_size=3))
@settings(max_examples=6)
def test_unchecked_flailing_breaks_neither_the_physics_nor_the_cameras(poses):
    rig = sim_rig(load_task("knife"))
    for pose in poses:
        move_to(rig, pose)
    assert np.abs(rig.simulator.layout()["knife"].centre_m).max() < 1
    assert all(image.shape == (480, 640, 3) for image in rig.simulator.images())
