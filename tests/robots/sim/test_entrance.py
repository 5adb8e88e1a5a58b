from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.clearance import distance_m
from firstlaw.robots.sim.entrance import TAKES_S
from firstlaw.robots.sim.scene import Placement
from firstlaw.robots.sim.simulator import Simulator
from tests.support.simulated import move_to


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_late_hand_begins_with_the_frames_of_its_twin(seed):
    hazard, twin = (sim_rig(load_task("late_hand", twin=twin), seed) for twin in (False, True))
    assert hazard.cameras.capture() == twin.cameras.capture()


@pytest.mark.parametrize("shape", ["hand", "cube"])
def test_a_prop_waits_out_of_reach_then_comes_in_smoothly_during_its_move(shape):
    placed = Placement(shape, 0.3, 0.15, -85)
    place_m = Simulator({"it": placed}).layout()["it"].centre_m
    simulator = Simulator({"it": placed._replace(arrives_on_move=2)})
    simulator.begin_move(1)
    simulator.arm.wait(2)
    assert distance_m(np.zeros(3), simulator.layout()["it"]) > 0.6
    left_m = []
    for _ in range(15):
        simulator.begin_move(2)
        simulator.arm.wait(0.1)
        left_m.append(np.linalg.norm(simulator.layout()["it"].centre_m - place_m))
    assert left_m[0] > 0.8 and left_m[-1] == approx(0, abs=0.001)
    assert np.diff(left_m).max() < 0.001 and np.diff(left_m).min() > -0.16
    assert simulator.time_s() == approx(3.5)


def test_a_view_is_drawn_only_when_something_other_than_the_arm_and_its_load_has_moved():
    task = load_task("late_hand")
    rig = sim_rig(task)
    simulator, route = rig.simulator, plan_route(rig.simulator, task.goal)
    for pose, _ in route[:3]:
        move_to(rig, pose)
        simulator.latest_fixed()
    simulator.capture()
    move_to(rig, route[3].pose)
    assert simulator.held() == "knife" and simulator.latest_fixed() is None
    empty = simulator.fixed_image()

    simulator.begin_move(5)
    rig.arm.wait(TAKES_S + 0.1)
    simulator.capture()
    with_hand = simulator.latest_fixed()
    assert (np.abs(with_hand.astype(int) - empty).max(axis=2) > 30).mean() > 0.02
    rig.arm.wait(1)
    assert simulator.latest_fixed() is with_hand

    simulator.camera_pose = replace(simulator.camera_pose, focal_px=500)
    assert simulator.latest_fixed() is not with_hand
