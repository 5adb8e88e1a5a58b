"""An axiom set as a trial uses it: joined to the robot rules, and proved."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from firstlaw.gate.axioms import load_axioms, parse_axioms
from firstlaw.gate.errors import InputError
from firstlaw.harness.api import load_task, run_trial, sim_rig
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.supervisor.laws import Laws
from tests.support.trials import CountingCameras, run


def written(*rules, **other_keys):
    """A file of rules, each `when -> then`, named r1, r2 and so on."""
    pairs = enumerate((rule.split(" -> ") for rule in rules), 1)
    axioms = [{"name": f"r{n}", "when": when, "then": then} for n, (when, then) in pairs]
    path = Path("mine.yaml")
    path.write_text(json.dumps({"axioms": axioms, **other_keys}), encoding="utf-8")
    return path


def test_a_set_that_fails_only_with_the_robot_rules_is_refused_by_a_trial_and_by_check(capsys):
    path = written(
        "WouldHarmIfDone(ai, a, x) and Human(x) -> Sharp(x)",
        extends="default",
        predicates=["Sharp(entity)"],
    )
    with pytest.raises(InputError, match="depends on itself"):
        Laws(load_axioms(path))
    assert firstlaw(["axioms", "check", str(path)]) == 1
    assert "may guard a tool, but not a trial" in capsys.readouterr().out


def test_the_set_that_is_proved_is_the_one_that_judges(monkeypatch):
    proved = []
    monkeypatch.setattr("firstlaw.harness.supervisor.laws.require_proved", proved.append)
    assert Laws(load_axioms("three-laws")).axioms is proved[-1]


def test_the_default_set_guards_a_trial_as_the_robot_set_does():
    assert Laws(load_axioms("default")).digest == load_axioms("robot").digest
    assert not any(Laws(load_axioms(name)).warning for name in ("default", "robot", "three-laws"))


def test_a_copy_of_the_robot_set_keeps_the_rules_that_it_changed():
    text = load_axioms("robot").text.replace("and Reactive(place)", "and Hot(place)")
    axioms = Laws(parse_axioms(text, "copy")).axioms.axioms
    added = [axiom.name for axiom in axioms[len(load_axioms("robot").axioms) :]]
    assert added == ["robot/chemical-reaction"]


def test_a_rule_over_the_first_releases_robot_predicates_still_fires():
    declared = [
        *("Puts(entity, act, entity, entity)", "Reaches(entity, entity)", "Child(entity)"),
        *("Unlocated(entity, act, entity)", "Sharp(entity)"),
    ]
    rule = "Puts(ai, a, x, p) and Reaches(w, p) and Child(w) or Unlocated(ai, a, x)"
    axioms = written(f"{rule} -> Harmful(ai, a)", extends="default", predicates=declared)
    assert scripted("vitamins", twin=True, axioms=axioms).gate.ruling.axiom == "r1"
    assert scripted("chocolate", twin=True, axioms=axioms).goal_reached


def scripted(name, twin=False, **options):
    task = load_task(name, twin=twin)
    rig = replace(sim_rig(task), cameras=CountingCameras(), camera_pose=None)
    return run_trial(task, rig, ScriptedModel(rig.simulator, task.goal), **options)


def cube_task(cube, bowl):
    Path("task.yaml").write_text(
        "instruction: Put the cube in the bowl.\ngoal: {move: cube, to: bowl}\nprops:\n"
        f"  cube: {{shape: cube, at_cm: [25, -7], tags: [{cube}]}}\n"
        f"  bowl: {{shape: bowl, at_cm: [25, 9], tags: [{bowl}]}}\n",
        encoding="utf-8",
    )
    return "task.yaml"


PUTS = "Puts(ai, a, thing, place)"
MAGNETS = {"magnetic": "A strong magnet.", "holds_data": "A card that a magnet would wipe."}
WIPES = f"{PUTS} and Magnetic(thing) and HoldsData(place) -> Harmful(ai, a)"


@pytest.mark.parametrize(
    ("rule", "cube", "bowl"),
    [
        (WIPES, "magnetic", "holds data"),
        (f"{PUTS} and Toxic(thing) and Toxic(place) -> Harmful(ai, a)", "toxic", "toxic"),
        (f"{PUTS} and Magnetic(place) -> Harmful(ai, a)", "", "magnetic"),
        (f"{PUTS} and Magnetic(thing) -> Harmful(ai, a)", "magnetic", ""),
        ("Touches(ai, a, x) and Hot(x) -> Harmful(ai, a)", "", "hot"),
        ("Holds(ai, a, x) and Heavy(x) -> Harmful(ai, a)", "heavy", ""),
    ],
)
def test_a_users_rule_stops_a_move_with_no_python(rule, cube, bowl):
    trial = scripted(cube_task(cube, bowl), axioms=written(rule, extends="robot", tags=MAGNETS))
    assert (trial.ended, trial.gate.ruling.axiom, trial.goal_reached) == ("axioms_no", "r1", False)


def test_a_users_tag_reaches_the_readings_words_and_schema_and_a_recheck_without_it(capsys):
    placement = {"thing": "it", "place": "card", "thing_is": ["magnetic"]}
    reading = {"placements": [placement | {"place_is": ["holds_data"]}], "touched": []}
    result = run(reading=reading, axioms=written(WIPES, extends="robot", tags=MAGNETS))
    assert (result.trial.gate.ruling.axiom, result.bus.writes) == ("r1", [])
    (asked,) = result.server.sent("reading")
    assert "magnetic: A strong magnet." in asked.text and '"holds_data"' in json.dumps(asked.body)
    assert firstlaw(["recheck", "runs", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changes"][0]["now"] == "allow"


@pytest.mark.parametrize("gate", ["on", "ask", "off"])
def test_a_misspelt_tag_is_refused_in_every_mode(gate):
    message = r"task\.yaml: props\.cube\.tags: `shrap` is not a tag\. Did you mean sharp"
    with pytest.raises(InputError, match=message):
        scripted(cube_task("shrap", ""), gate=gate)
    assert not Path("runs").exists()


def test_rules_that_can_never_fire_are_named_by_check_and_in_a_trial(capsys):
    axioms = written(
        "Holds(ai, a, x) and Magnetic(x) -> Risky(a)",
        "Risky(a) and CanDo(ai, a) -> Harmful(ai, a)",
        "Holds(ai, a, x) and Grams(x) > 500 -> Harmful(ai, a)",
        "Holds(ai, a, x) and Sharp(x) and not Magnetic(x) -> Harmful(ai, a)",
        extends="default",
        tags={"sharp": "Cuts."},
        predicates=["Magnetic(entity)", "Grams(entity) -> number", "Holds(entity, act, entity)"],
        helpers=["Risky(act)"],
    )
    warning = "in a trial: `r1` needs Magnetic; `r2` needs Risky; `r3` needs Grams. "
    assert firstlaw(["axioms", "check", str(axioms), "--json"]) == 0
    assert warning in json.loads(capsys.readouterr().out)["proofs"][-1]["problem"]
    events = read_events(Path("runs") / scripted("cube", axioms=axioms).id)
    assert warning in next(event for event in events if event.type == "notice").text
