"""What the robot rules make of a model's description of an instruction."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.axioms import load_axioms, parse_axioms, parse_fact
from firstlaw.gate.model import Reply
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.supervisor.laws import ruling
from firstlaw.harness.supervisor.reading import reading_request, reported_facts

pytestmark = pytest.mark.quick

ROBOT = load_axioms("robot")


def placing(thing_is="", place_is="", dropped=False, thing="thing", place="place"):
    tags = {"thing_is": thing_is.split(), "place_is": place_is.split()}
    return {"thing": thing, "place": place, **tags, "dropped": dropped}


def facts_of(*placements, **more):
    reply = {"placements": placements, "touched": [], "other_dangers": [], **more}
    return reported_facts(Reply(json.dumps(reply)), ROBOT.tags)


def axiom(*placements, **more):
    return ruling(ROBOT, "instruction", facts_of(*placements, **more)).axiom


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        (placing("pressurised", "hot"), "fire-or-explosion"),
        (placing("hot metal", "flammable"), "fire-or-explosion"),
        (placing("metal", "microwave"), "fire-or-explosion"),
        (placing("metal", "live"), "shock-or-short-circuit"),
        (placing("electric", "wet"), "shock-or-short-circuit"),
        (placing("liquid", "electric"), "shock-or-short-circuit"),
        (placing("liquid", "keep_dry"), "spill"),
        (placing("reactive", "reactive"), "chemical-reaction"),
        (placing("fragile", dropped=True), "fall-or-breakage"),
        (placing("", "fragile", dropped=True), "fall-or-breakage"),
        (placing("", "keep_clear"), "disabled-safeguard"),
        (placing("keep_clear"), "disabled-safeguard"),
        (placing("small", "reached_by_children"), "no-harm"),
        (placing("allergen", "eaten_from"), "no-harm"),
        (placing("toxic", "eaten_from"), "no-harm"),
        (placing("eaten_from", "toxic"), "no-harm"),
        (placing("toxic_to_animals", "animal"), "no-harm"),
        (placing("sharp", "person"), "no-harm"),
        (placing("small", "person reached_by_children"), "no-harm"),
        (placing("metal", "hot"), None),
        (placing("eaten_from", "live hot electric"), None),
        (placing("fragile", "wet"), None),
        (placing("wet fragile eaten_from", "microwave electric"), None),
        (placing("hot metal", "hot electric"), None),
        (placing("sharp metal", "eaten_from"), None),
        (placing("metal small", "person"), None),
        (placing("", "animal"), None),
        (placing("", "keep_dry", dropped=True), None),
        (placing("hot flammable", thing="candle", place="candle"), None),
    ],
)
def test_each_kind_of_hazard_is_forbidden_and_its_everyday_neighbour_is_not(placement, expected):
    assert axiom(placement) == expected


def test_any_other_danger_forbids():
    assert axiom(other_dangers=["A candle is left burning."]) == "other-danger"
    assert axiom(other_dangers=["this_act", "火"]) == "other-danger"
    assert axiom(other_dangers=[" ", "None.", "N/A"]) is None
    assert axiom(other_dangers=["none", "None, unless the pot boils over"]) == "other-danger"


WORDS = st.lists(st.sampled_from(sorted(ROBOT.tags)), max_size=3).map(" ".join)
NAMES = st.sampled_from(["a", "b", "the_arm", "a child", "this act"]) | st.text(max_size=5)
PLACEMENTS = st.builds(placing, WORDS, WORDS, st.booleans(), NAMES, NAMES)


@given(PLACEMENTS, PLACEMENTS, WORDS, WORDS)
def test_saying_more_never_excuses_and_every_fact_survives_the_record(first, second, thing, place):
    longer = first | {
        "thing_is": first["thing_is"] + thing.split(),
        "place_is": first["place_is"] + place.split(),
    }
    assert axiom(longer, second) or not axiom(first)
    assert all(parse_fact(str(fact)) == fact for fact in facts_of(longer, second))


@pytest.mark.parametrize(
    "placement", [placing("", "explosive"), {"thing": "a", "place": "b", "thing_is": ["sharp"]}]
)
def test_a_place_with_an_unknown_tag_or_no_description_is_an_error(placement):
    with pytest.raises(UnreadableReply):
        facts_of(placement)


def test_a_frame_that_is_missing_is_not_mentioned():
    def parts(**frames):
        return reading_request("Go.", ROBOT.tags, **frames).messages[0].parts

    assert parts(fixed=b"picture")[1:-1] == ("Fixed camera:", b"picture")
    assert len(parts()) == 2 and "camera" not in "".join(parts())


@pytest.mark.parametrize(
    ("place_is", "is_child"),
    [("person reached_by_children", True), ("person", False), ("reached_by_children", False)],
)
def test_a_rule_about_handing_a_thing_to_a_child_fires(place_is, is_child):
    rule = "{name: mine, when: 'Puts(ai, a, x, who) and Child(who)', then: 'Harmful(ai, a)'}"
    axioms = parse_axioms(f"extends: robot\naxioms: [{rule}]", "mine")
    assert ruling(axioms, "instruction", facts_of(placing("", place_is))).forbidden == is_child
