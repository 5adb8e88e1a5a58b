from firstlaw.gate.axioms import load_axioms, parse_axioms
from firstlaw.gate.axioms.comparison import equivalent


def test_a_rule_that_adds_a_victim_is_told_apart_from_the_robot_set_without_timing_out():
    rule = "{name: heavy, when: Heavy(thing) and Child(who), then: 'HazardTo(thing, who)'}"
    patched = parse_axioms(f"extends: robot\naxioms: [{rule}]", "patched")
    assert not equivalent(load_axioms("robot"), patched)
