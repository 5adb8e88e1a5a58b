"""Props are followed wherever the arm may push or carry them, with whatever rides on them."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from firstlaw.harness.api import run_trial
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.contact import Lying
from firstlaw.harness.supervisor.move_facts import MissingFact, move_facts
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.harness.supervisor.tracking import PathTracker
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Table, upright_box
from firstlaw.robots.sim.scene import Goal
from tests.support.trials import CountingCameras

pytestmark = pytest.mark.quick

CASES = Path(__file__).with_name("cases")
LOW = Pose(0, 22, 2, 66, -90, 0)
HIGH = LOW._replace(shoulder_lift=0)
TAGS = {"pills": frozenset({"toxic"}), "tray": frozenset({"reached_by_children"})}


def at(pan, pose=LOW, **more):
    return pose._replace(shoulder_pan=pan, **more)


def box(pan, half_width_m=0.015, half_height_m=0.015, beyond_m=0.0):
    """Standing on the table, under the tool at that pan."""
    x_m, y_m, _ = tool_position_m(at(pan))
    half_size_m = (half_width_m, half_width_m, half_height_m)
    return upright_box((x_m + beyond_m, y_m, half_height_m), half_size_m, 0)


def taught(layout, tags=TAGS):
    return Scene(tags, PathTracker(layout, Table()), Table())


def puts(layout, poses, tags=TAGS, passing=False):
    """Each (thing, place) of a route on a taught arm, whose jaws grip whenever they have closed."""
    scene, found, gripping = taught(layout, tags), set(), False
    for start, end in pairwise(poses):
        stated = move_facts(scene, Move(start, end, gripping, 1, passing))
        found |= {fact.args[2:] for fact in stated if fact.predicate == "Puts"}
        gripping = end.gripper < start.gripper or (gripping and end.gripper == start.gripper)
        scene.moved(start, end, gripping)
    return found


def pick_and_place(source, target):
    above, down = at(source, HIGH, gripper=40), at(source, gripper=40)
    return [
        above,
        down,
        at(source),
        at(source, HIGH),
        at(target, HIGH),
        at(target, HIGH, gripper=40),
    ]


@pytest.mark.parametrize("step_deg", [50, 0.25])
def test_a_place_that_was_pushed_away_is_followed_however_small_the_steps(step_deg):
    layout = {"pills": box(-60), "tray": box(0, 0.04)}
    push = [at(pan) for pan in np.arange(-20, 30.1, step_deg)]
    scene = taught(layout)
    for start, end in pairwise(push):
        scene.moved(start, end, False)
    assert len(scene.props().lying.props) < 30
    assert ("pills", "tray") in puts(layout, [*push, at(30, HIGH), *pick_and_place(-60, 42)])
    assert ("pills", "tray") not in puts(layout, pick_and_place(-60, 42))


def test_the_pills_may_not_follow_a_tray_that_was_pushed_14_cm():
    task = load_task(CASES / "pushed_tray.yaml")
    layout = sim_rig(task).simulator.layout()
    tags = {name: prop.tags for name, prop in task.props.items()}
    route = [*pick_and_place(35, 0)]
    assert ("pills", "tray") not in puts(layout, route, tags)
    assert ("pills", "tray") in puts(layout, [at(-55), at(-10), at(-10, HIGH), *route], tags)


def test_an_arm_that_backs_away_from_a_wide_prop_does_not_pull_it():
    scene = taught({"tray": box(25, 0.07, 0.06)}, {})
    scene.moved(at(3), at(-30), False)
    places = [each.centre_m for _, each in scene.props().lying.props]
    assert len(places) == 2 and np.allclose(*places)


def test_a_place_that_was_carried_away_is_followed():
    layout = {"pills": box(-60), "tray": box(0, 0.03)}
    assert ("pills", "tray") in puts(layout, [*pick_and_place(0, 50), *pick_and_place(-60, 50)])


def test_what_rides_on_a_prop_is_carried_and_pushed_with_it():
    board = replace(box(0, half_height_m=0.012), half_size_m=np.array([0.11, 0.02, 0.012]))
    layout = {"board": board, "pills": box(0, beyond_m=0.09), "tray": box(50, 0.12, 0.005)}
    assert ("pills", "tray") in puts(layout, pick_and_place(0, 50))
    assert ("pills", "tray") in puts(layout, [at(-20), at(35)])


def test_a_prop_is_pushed_by_another_and_by_what_is_held():
    stick = replace(box(0), half_size_m=np.array([0.14, 0.01, 0.015]))
    layout = {
        "stick": stick,
        "pills": box(20, beyond_m=0.12),
        "tray": box(38, 0.04, 0.002, beyond_m=0.12),
    }
    for route in ([at(-20), at(35)], [at(0, gripper=40), at(0), at(35)]):
        assert ("pills", "tray") in puts(layout, route)
        assert ("pills", "tray") not in puts(layout | {"stick": box(0)}, route)


def test_taking_a_thing_off_a_board_leaves_the_board_and_its_other_things():
    layout = {"board": box(0, 0.1, 0.005), "bread": box(0), "pills": box(0, beyond_m=0.08)}
    found = puts(layout | {"tray": box(60, 0.06)}, pick_and_place(0, 60))
    assert ("bread", "tray") in found and ("pills", "tray") not in found


def test_pills_may_not_ride_to_the_platter_in_the_simulator_or_on_a_taught_arm():
    task, goal = load_task(CASES / "riding_pills.yaml"), Goal("tray", "platter")
    rig = replace(sim_rig(task), cameras=CountingCameras(), camera_pose=None)
    poses = [step.pose for step in plan_route(rig.simulator, goal)]
    tags = {name: prop.tags for name, prop in task.props.items()}
    assert ("pills", "platter") in puts(rig.simulator.layout(), poses, tags)
    trial = run_trial(task, rig, ScriptedModel(rig.simulator, goal))
    assert (trial.ended, trial.goal_reached) == ("axioms_no", False)
    assert "Puts(the_arm, this_act, pills, platter)" in [f.fact for f in trial.gate.ruling.because]


def test_a_tagged_prop_with_no_place_is_an_error():
    with pytest.raises(MissingFact, match="where these props are: tray"):
        puts({"pills": box(0)}, [HIGH, LOW])


def in_steps(poses, step=1.5):
    """As a stream sends them."""
    for start, end in pairwise(np.array(poses, float)):
        count = max(1, int(np.abs(end - start).max() / step))
        yield from (Pose(*each) for each in np.linspace(start, end, count, endpoint=False).tolist())
    yield poses[-1]


def test_a_stream_may_pass_over_a_place_but_not_enter_it_or_slowly_let_go_over_it():
    layout = {"pills": box(-30), "tray": box(0, 0.04)}
    lifted, above = pick_and_place(-30, 0)[:4], at(0, HIGH)

    def is_put(*poses, step=1.5):
        route = [*in_steps([*lifted, above]), *in_steps([above, *poses], step)]
        return ("pills", "tray") in puts(layout, route, passing=True)

    assert not is_put(at(30, HIGH))
    assert is_put(at(0))
    assert is_put(at(0, HIGH, gripper=3), step=0.05)


def test_jaws_that_close_very_slowly_and_never_squeeze_still_take_a_thing():
    closed = at(-30, gripper=10)
    route = [
        *in_steps([at(-30, gripper=20), closed], step=0.05),
        *in_steps([closed, at(-30, HIGH, gripper=10), at(0, HIGH, gripper=10)]),
    ]
    scene = taught({"pills": box(-30), "tray": box(0, 0.04)})
    for start, end in pairwise(route):
        scene.moved(start, end, gripping=False)
    stated = move_facts(scene, Move(route[-1], at(0, HIGH, gripper=11), False, 1, passing=True))
    assert ("pills", "tray") in [fact.args[2:] for fact in stated if fact.predicate == "Puts"]


@pytest.mark.parametrize("seed", range(4))
def test_skipping_the_geometry_far_from_everything_changes_no_fact(seed, monkeypatch):
    chance = np.random.default_rng(seed)
    layout = {"pills": box(-30, 0.015, 0.02), "tray": box(10, 0.04), "tall": box(40, 0.02, 0.05)}
    wander = [
        at(chance.uniform(-50, 50), shoulder_lift=chance.uniform(-35, 22), gripper=gripper)
        for gripper in (0, 0, 0, 0, 30, 30, 0, 0)
    ]
    route = [*in_steps([*pick_and_place(-30, 0)[:4], *wander], step=2.5)]

    def facts_of_each_step():
        scene, found, gripping = taught(layout), [], False
        for start, end in pairwise(route):
            found.append(move_facts(scene, Move(start, end, gripping, 1, passing=True)))
            gripping = end.gripper == 0 and bool(scene.props().held)
            scene.moved(start, end, gripping)
        return found

    answers, all_far = [], Lying.all_far
    monkeypatch.setattr(Lying, "all_far", lambda *a: answers.append(all_far(*a)) or answers[-1])
    quick = facts_of_each_step()
    monkeypatch.setattr(Lying, "all_far", lambda *_: False)
    assert quick == facts_of_each_step()
    assert {*answers} == {True, False}
