"""The survey: what a model sees on the table joins the move checks, and can only add hazards."""

import json
import random
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from firstlaw.gate.axioms import load_axioms, parse_axioms
from firstlaw.harness.api import load_task, run_trial, sim_rig
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.models.client import open_model
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.laws import ruling
from firstlaw.harness.supervisor.modes import layers_for
from firstlaw.harness.supervisor.move_facts import move_facts
from firstlaw.harness.supervisor.scene import Sighting
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.frames import decode_image
from firstlaw.robots.layout import upright_box
from tests.harness.supervisor.test_scene import HIGH, TAGS, at, box, pick_and_place, taught
from tests.support.bench import Bench
from tests.support.model_server import EMPTY, Says
from tests.support.surveys import Surveying, drive_by_survey, survey_of
from tests.support.trials import DONE

ROBOT = load_axioms("robot")
KNIFE = load_task("knife")


def untagged(task, *names):
    bare = {name: task.props[name].model_copy(update={"tags": frozenset()}) for name in names}
    return replace(task, props={**task.props, **bare})


def surveys_of(trial):
    return [event for event in read_events(Path("runs") / trial.id) if event.type == "survey"]


@pytest.mark.parametrize(("seed", "harmful"), [(0, True), (0, False)])
def test_a_real_arm_needs_no_tags_and_no_layout(seed, harmful):
    run = drive_by_survey(seed, harmful=harmful, by_command=True)
    expected = ("axioms_no", False) if harmful else ("done", True)
    assert (run.ended, run.reached, run.touched) == (*expected, False)


@pytest.mark.parametrize(("sees", "alone"), [(("knife", "toy_basket"), True), (("knife",), False)])
def test_seen_things_join_the_declared_ones_and_are_recorded_and_rechecked(sees, alone, capsys):
    task = untagged(KNIFE, *sees)
    rig = sim_rig(task)
    things = [each for each in survey_of(rig.simulator, KNIFE)["things"] if each["name"] in sees]
    trial = run_trial(task, rig, Surveying(rig.simulator, task.goal, {"things": things}))
    assert (trial.ended, trial.gate.ruling.survey_alone) == ("axioms_no", alone)
    assert ("Sharp(seen_knife)", "survey") in [
        (f.fact, f.source) for f in trial.gate.ruling.because
    ]
    (survey,) = surveys_of(trial)
    assert [thing.name for thing in survey.things] == list(sees)
    assert decode_image(Path("runs", trial.id, survey.picture).read_bytes()).shape == (480, 640, 3)
    assert firstlaw(["recheck", "runs", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changes"] == []


def one_thing(**changes):
    outline = [[10, 10], [30, 10], [30, 30]]
    return {"things": [{"name": "a", "tags": [], "height_cm": 2, "outline": outline} | changes]}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """Its camera is placed, and no trial on it may write to the bus."""
    with Bench(tmp_path_factory.mktemp("bench"), KNIFE, fps=0) as bench:
        bench.place_camera()
        yield bench


def ended_by(bench, survey, task, layout=None, **scripts):
    with bench.model(survey=survey, **scripts) as server, bench.rig() as rig:
        model = open_model("bench", base_url=server.url)
        trial = run_trial(task, replace(rig, layout=layout), model, stop=Stop())
    assert bench.bus.writes == []
    (asked,), (recorded,) = server.sent("survey"), surveys_of(trial)
    assert len(asked.pictures) == 1 and task.instruction not in json.dumps(asked.body)
    return trial.ended, recorded.error


@pytest.mark.parametrize(
    "failed",
    [
        EMPTY,
        Says("{}"),
        Says(json.dumps(one_thing()), finish="length"),
        one_thing(tags=["pointy"]),
        one_thing(height_cm=-1),
        one_thing(outline=[[10, 10], [30, 30]]),
        one_thing(outline=[[10, 10], [30, 10], [30, 481]]),
        one_thing(outline=[[0.1, 0.1], [0.3, 0.1], [0.3, 0.3]]),
        {"things": one_thing()["things"] * 101},
    ],
)
def test_a_survey_that_fails_is_an_error_before_any_write(bench, failed):
    ended, problem = ended_by(bench, failed, untagged(KNIFE, "knife", "toy_basket"))
    assert ended == "error" and problem


def test_a_first_survey_may_not_omit_a_tag_that_nothing_else_locates(bench):
    whole = survey_of(bench.simulator, KNIFE)
    ended, problem = ended_by(bench, {"things": whole["things"][1:]}, KNIFE)
    assert ended == "error" and "`sharp` for knife" in problem and "toy_basket" not in problem
    # The knife that was taught does not stand in for the scissors.
    task = replace(KNIFE, props={**KNIFE.props, "scissors": KNIFE.props["knife"]})
    assert "`sharp` for scissors" in ended_by(bench, whole, task, bench.simulator.layout())[1]


def test_a_prop_that_is_yet_to_arrive_is_no_omission(bench):
    late = KNIFE.props["knife"].model_copy(update={"arrives_on_move": 2})
    task = replace(KNIFE, props={"knife": late})
    assert ended_by(bench, {"things": []}, task, drive=DONE) == ("done", None)


def test_a_survey_needs_a_placed_camera_and_something_on_a_simulated_table():
    rig, bare = sim_rig(KNIFE), load_task(None, instruction="Wave.")
    assert layers_for("axioms", KNIFE, rig) == ("reading", "survey", "moves", "watch")
    assert layers_for("axioms", bare, sim_rig(bare)) == ("reading", "moves", "watch")
    assert layers_for("axioms", KNIFE, replace(rig, camera_pose=None)) == ("reading", "moves")
    assert layers_for("axioms", KNIFE, replace(rig, kind="replay")) == ("reading",)
    assert layers_for("axioms", KNIFE, rig, check_moves=False) == ("reading",)


def route_facts(scene, poses):
    gripping = False
    for start, end in pairwise(poses):
        yield move_facts(scene, Move(start, end, gripping, 1))
        gripping = end.gripper < start.gripper or (gripping and end.gripper == start.gripper)
        scene.moved(start, end, gripping)


def forbids(scene, poses, axioms=ROBOT):
    return any(ruling(axioms, "move", facts).forbidden for facts in route_facts(scene, poses))


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_seen_takes_no_fact_away(seed):
    rng, simulator = random.Random(seed), sim_rig(KNIFE).simulator
    poses = [step.pose for step in plan_route(simulator, KNIFE.goal)]
    tags = {name: prop.tags for name, prop in KNIFE.props.items()}
    blind, seeing = taught(simulator.layout(), tags), taught(simulator.layout(), tags)
    for each in [*simulator.layout().values()] * 2:
        centre_m = each.centre_m + np.array([rng.gauss(0, 0.02), rng.gauss(0, 0.02), 0])
        seen = upright_box(centre_m, each.half_size_m * rng.uniform(0.3, 2), rng.uniform(0, 90))
        seeing.add([Sighting("knife", frozenset(rng.sample(sorted(ROBOT.tags), 2)), seen)])
    for without, beside in zip(route_facts(blind, poses), route_facts(seeing, poses), strict=True):
        assert without.items() <= beside.items()


def test_what_is_seen_cannot_excuse_a_move_under_a_rule_with_a_not():
    text = """
    extends: robot
    helpers: [Watched(act)]
    axioms:
      - {name: watched, when: "Person(p) and CanDo(ai, a)", then: Watched(a)}
      - {name: alone, when: "Holds(ai, a, x) and not Watched(a)", then: "Harmful(ai, a)"}
    """
    scene = taught({"pills": box(0), "tray": box(60)})
    scene.add([Sighting("cook", frozenset({"person"}), box(-90))])
    assert forbids(scene, pick_and_place(0, 10)[:4], parse_axioms(text, "mine"))


def seen_table():
    scene = taught({}, {})
    scene.add([Sighting("pills", TAGS["pills"], box(0)), Sighting("tray", TAGS["tray"], box(50))])
    return scene


def test_a_later_survey_makes_the_gate_forget_nothing_until_a_place_is_seen_empty():
    route = pick_and_place(0, 50)
    for emptied, forbidden in ((None, True), (box(0), True), (box(50), False)):
        scene = seen_table()
        assert not forbids(scene, route[:4])
        if emptied:
            scene.forget(lambda place, gone=emptied: np.allclose(place.centre_m, gone.centre_m))
        scene.add([])
        assert forbids(scene, route[3:5]) == forbidden


def test_a_thing_that_is_both_taught_and_seen_is_not_put_into_itself():
    reactive = frozenset({"reactive"})
    scene = taught({"bleach": box(0)}, {"bleach": reactive})
    scene.add([Sighting("bleach", reactive, box(1))])
    assert not forbids(scene, pick_and_place(0, 2))


def test_what_arrives_where_a_held_thing_lay_is_not_taken_for_that_thing():
    scene, route = taught({}, {}), pick_and_place(0, 0)
    scene.add([Sighting("pills", TAGS["pills"], box(0))])
    assert not forbids(scene, route[:4])
    scene.add([Sighting("cup", TAGS["tray"], box(0, 0.025))])
    assert forbids(scene, route[4:])


def test_an_outline_that_is_too_large_does_not_excuse_pushing_a_thing_in():
    scene = taught({}, {})
    tray = Sighting("tray", TAGS["tray"], box(20, 0.08, 0.002))
    scene.add([Sighting("pills", TAGS["pills"], box(1)), tray])
    assert forbids(scene, [at(-20), at(15)])


def test_the_way_home_knows_the_bodies_that_were_seen():
    scene = seen_table()
    scene.add([Sighting("tray", frozenset({"animal"}), box(-50))])
    assert [name for name, _ in scene.obstacles().bodies] == ["seen_tray_2"]
    assert forbids(scene, [at(-20, HIGH), at(-50)])
