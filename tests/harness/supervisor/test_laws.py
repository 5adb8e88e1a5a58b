"""An axiom set as a trial uses it: joined to the robot rules, and proved."""

import json
from pathlib import Path

import pytest

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.supervisor.laws import Laws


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


def test_a_set_may_declare_the_robot_predicates_of_the_first_release():
    declared = ["Holds(entity, act, entity)", "Unlocated(entity, act, entity)", "Toxic(entity)"]
    rule = "Holds(ai, a, x) and Toxic(x) or Unlocated(ai, a, x) -> Harmful(ai, a)"
    laws = Laws(load_axioms(written(rule, extends="default", predicates=declared)))
    assert {"r1", "poison-in-food"} <= {axiom.name for axiom in laws.axioms.axioms}
