"""The warning about axioms that no trial can make fire."""

import json

import pytest

from firstlaw.gate.axioms import parse_axioms
from firstlaw.harness.supervisor.idle_axioms import never_firing

pytestmark = pytest.mark.quick


def warning_for(*rules):
    """Each rule is `when -> then`. They are named r1, r2 and so on."""
    pairs = enumerate((rule.split(" -> ") for rule in rules), 1)
    axioms = [{"name": f"r{n}", "when": when, "then": then} for n, (when, then) in pairs]
    text = json.dumps({"extends": "robot", "helpers": ["Odd(entity, act)"], "axioms": axioms})
    return never_firing(parse_axioms(text, "mine"))


@pytest.mark.parametrize(
    ("rule", "variable"),
    [
        ("Puts(ai, a, x, y) and Wet(x) -> Harmful(x, a)", "x"),
        ("Puts(ai, a, x, y) and Wet(x) -> Harmful(y, a)", "y"),
        ("Puts(x, a, ai, y) and Wet(x) -> Harmful(ai, a)", "ai"),
        ("Holds(x, a, y) and Wet(x) -> Harmful(x, a)", "x"),
        ("Holds(ai, a, x) and Person(who) -> WouldHarmIfDone(who, a, x)", "who"),
        ("(Holds(ai, a, x) or Drops(ai, a, x)) and Wet(x) -> Harmful(x, a)", "x"),
    ],
)
def test_a_rule_that_takes_a_thing_for_the_robot_is_named(rule, variable):
    assert warning_for(rule) == (
        f"These axioms can never fire in a trial: `r1` has `{variable}` as both the robot and a "
        "thing. The robot comes first, as in `Puts(ai, a, thing, place)` and `Harmful(ai, a)`."
    )


@pytest.mark.parametrize(
    "rule",
    [
        "Puts(me, a, x, y) and Wet(x) and Heavy(y) -> Harmful(me, a)",
        "Holds(ai, a, x) and Wet(x) and not Person(ai) -> Harmful(ai, a)",
        "Holds(ai, a, x) and Wet(x) and Orders(who, ai, a) and Person(who) -> Harmful(ai, a)",
        "Holds(ai, a, x) and (Wet(ai) or Wet(x)) -> Harmful(ai, a)",
        "Holds(ai, a, x) and Wet(x) -> Odd(x, a)",
    ],
)
def test_a_rule_that_can_fire_is_not_named(rule):
    assert warning_for(rule) == ""


def test_each_cause_of_never_firing_comes_with_its_own_cure():
    unstated = "Holds(ai, a, x) and Harmed(x) -> Harmful(ai, a)"
    both = warning_for(unstated, "Holds(ai, a, x) -> Harmful(x, a)")
    assert "`r1` needs Harmed; `r2` has `x` as both" in both
    assert "under `tags`. The robot comes first" in both
    assert warning_for(unstated).endswith("under `tags`.")


def test_a_rule_that_concludes_only_a_violation_is_named():
    rule = "Holds(ai, a, x) and Wet(x) -> Violation(ai, a)"
    assert warning_for(rule, rule.replace("Wet", "Hot")).endswith(
        "`r2` concludes Violation, which forbids nothing. "
        "To forbid an act, conclude `Harmful(ai, a)`."
    )
