"""Short ways to write a set and a world."""

import json

from firstlaw.gate.axioms import parse_axioms, parse_fact


def make_set(*rules, **other_keys):
    """Each rule is `when -> then`. They are named r1, r2 and so on."""
    pairs = [rule.split(" -> ") for rule in rules]
    axioms = [
        {"name": f"r{n}", "when": when, "then": then} for n, (when, then) in enumerate(pairs, 1)
    ]
    return parse_axioms(json.dumps({"axioms": axioms, **other_keys}), "mine.yaml")


def judge(axioms, facts, act="a"):
    """The facts are separated by semicolons, and the agent is `r`."""
    return axioms.judge([parse_fact(fact) for fact in facts.split(";") if fact.strip()], "r", act)
