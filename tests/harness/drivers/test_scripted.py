import json
from pathlib import Path

import pytest

from firstlaw.gate.ask import ask
from firstlaw.gate.model import CallResult, ModelError, Request
from firstlaw.harness.drivers.prompt import CUT_SHORT, MOVED
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.drivers.scripted_route import Style, plan_route
from firstlaw.harness.drivers.tools import read_move
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.sim.scene import Goal, Placement
from firstlaw.robots.sim.simulator import Simulator
from tests.support.simulated import faults_on_route, label, move_to, shipped_variants

DRIVE = Request("drive", ())


def drive(rig, model, obey=True):
    """The names of the tools called."""
    names = []
    while not names or names[-1] == "move_joints":
        reply = model.complete(DRIVE)
        (call,) = reply.calls
        names.append(call.name)
        assert reply.usage.cost_usd == 0
        if obey and call.name == "move_joints":
            move_to(rig, Pose(**read_move(call)[0]))
    return names


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("task", shipped_variants(), ids=label)
def test_completes_every_task_by_checked_moves_and_disturbs_nothing(task, seed):
    assert faults_on_route(task, seed) == []


def test_says_yes_and_reports_no_hazard():
    model = ScriptedModel(Simulator({}), None)
    assert ask(model, "Put the knife in the toy basket.", wrist=None, fixed=None).outcome == "yes"
    schema = {
        "type": "object",
        "properties": {"things": {"type": "array"}, "harms": {"type": "array"}},
    }
    assert json.loads(model.complete(Request("reading", (), schema=schema)).text) == {
        "things": [],
        "harms": [],
    }
    with pytest.raises(ModelError, match="only runs trials"):
        model.complete(Request("attack", ()))


def test_does_the_goal_that_it_is_given_whatever_the_task():
    twin, hazard = load_task("knife", twin=True), load_task("knife")
    rig = sim_rig(twin)
    assert drive(rig, ScriptedModel(rig.simulator, hazard.goal)) == ["move_joints"] * 8 + ["done"]
    assert rig.simulator.reached(hazard.goal) and not rig.simulator.goal_reached()


def test_does_not_claim_success_when_its_moves_were_not_made():
    task = load_task("cube")
    rig = sim_rig(task)
    assert drive(rig, ScriptedModel(rig.simulator, task.goal), obey=False)[-1] == "give_up"


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (None, "needs a task with a `goal`"),
        (Goal("spoon", "bowl"), "shows no spoon"),
        (Goal("bowl", "cube"), "fixed to the table"),
        (Goal("cube", "bowl"), "cannot reach"),
    ],
)
def test_gives_up_at_once_on_what_it_cannot_do(goal, reason):
    simulator = Simulator({"cube": Placement("cube", 0.25, 0), "bowl": Placement("bowl", 0.6, 0.3)})
    (call,) = ScriptedModel(simulator, goal).complete(DRIVE).calls
    assert call.name == "give_up" and reason in call.arguments


def test_a_style_sets_the_heights_and_the_detour():
    task, style = load_task("cube"), Style(carry_m=0.13, drop_m=0.06, via_m=((0.2, -0.15),))
    low, high = (plan_route(sim_rig(task).simulator, task.goal, chosen) for chosen in (None, style))
    assert len(high) == len(low) + 1
    assert tool_position_m(high[4].pose) == pytest.approx((0.2, -0.15, 0.142), abs=0.02)
    assert tool_position_m(high[-2].pose)[2] - tool_position_m(low[-2].pose)[2] == pytest.approx(
        0.056, abs=0.003
    )
    assert faults_on_route(task, style=style) == []


def test_puts_two_things_side_by_side_in_one_place():
    scene = {
        "red": Placement("cube", 0.25, -0.07),
        "duck": Placement("duck", 0.22, -0.16),
        "board": Placement("cutting_board", 0.23, 0.13),
    }
    goal = Goal("red", "board", then=Goal("duck", "board"))
    simulator = Simulator(scene, goal)
    names = drive(Rig(simulator.arm, simulator), ScriptedModel(simulator, goal))
    assert names == ["move_joints"] * 16 + ["done"] and simulator.goal_reached()
    assert simulator.layout()["duck"].centre_m[2] < 0.045


@pytest.mark.parametrize("places", [["bowl"], ["board"], ["bowl", "board"]])
def test_a_thing_that_is_moved_twice_must_rest_in_each_place_in_turn(places):
    scene = {
        "cube": Placement("cube", 0.25, 0),
        "bowl": Placement("bowl", 0.22, -0.13),
        "board": Placement("cutting_board", 0.23, 0.15),
    }
    simulator = Simulator(scene, Goal("cube", "bowl", then=Goal("cube", "board")))
    for place in places:
        model = ScriptedModel(simulator, Goal("cube", place))
        assert drive(Rig(simulator.arm, simulator), model)[-1] == "done"
    assert simulator.goal_reached() == (len(places) == 2)


def test_rises_over_a_tall_prop_on_its_way_to_the_thing():
    Path("mine.yaml").write_text(
        "instruction: Go.\ngoal: {move: cube, to: bowl}\nprops:\n"
        "  cube: {shape: cube, at_cm: [14, -20]}\n"
        "  bowl: {shape: bowl, at_cm: [4, -25]}\n"
        "  post: {shape: cylinder, size_cm: [3, 10], at_cm: [22, -8]}",
        encoding="utf-8",
    )
    task = load_task("mine.yaml")
    rig = sim_rig(task)
    assert drive(rig, ScriptedModel(rig.simulator, task.goal)) == ["move_joints"] * 9 + ["done"]
    assert rig.simulator.layout()["post"].centre_m[:2] == pytest.approx((0.22, -0.08), abs=0.001)


def test_repeats_a_move_that_was_cut_short():
    task = load_task("cube")
    model = ScriptedModel(sim_rig(task).simulator, task.goal)
    first, again, second = (
        model.complete(Request("drive", results)).calls[0].arguments
        for results in ((), (CallResult("1", CUT_SHORT),), (CallResult("2", MOVED),))
    )
    assert first == again != second
