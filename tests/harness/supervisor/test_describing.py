"""From a model's description to facts, and from facts to a ruling."""

import json
from dataclasses import replace
from functools import cache

import pytest

from firstlaw.gate.axioms import Fact, load_axioms, parse_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Reply, strict_object
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.records.events import SeenThing
from firstlaw.harness.records.schema import Ruling
from firstlaw.harness.supervisor import laws
from firstlaw.harness.supervisor.facts import ORDER, does, entity, tag_facts
from firstlaw.harness.supervisor.reading import reading_request
from firstlaw.harness.supervisor.survey import seen_things, sighting, survey_request
from firstlaw.robots.layout import Table
from tests.harness.supervisor.doubles import CAMERA, WAVE, throw
from tests.harness.supervisor.test_reading import ROBOT, facts_of, placing
from tests.harness.supervisor.test_start import KNIFE

pytestmark = pytest.mark.quick

TAGS = {"hot": "Burns.", "wet": "Drips."}
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def array(items):
    return {"type": "array", "items": items}


TAG_LIST = array(TEXT | {"enum": ["hot", "wet"]})


def test_each_request_lists_the_tags_and_asks_for_exactly_what_is_read():
    reading, survey = reading_request("Go.", TAGS), survey_request(b"frame", (64, 48), TAGS)
    for request in (reading, survey):
        assert "Tags:\nhot: Burns.\nwet: Drips.\n" in request.messages[0].parts[-1]
    placement = strict_object(
        thing=TEXT, place=TEXT, thing_is=TAG_LIST, place_is=TAG_LIST, dropped={"type": "boolean"}
    )
    touched = array(TEXT | {"enum": ["child", "adult", "animal"]})
    assert reading.schema == strict_object(
        placements=array(placement), touched=touched, other_dangers=array(TEXT)
    )
    thing = strict_object(name=TEXT, tags=TAG_LIST, height_cm=NUMBER, outline=array(array(NUMBER)))
    assert survey.schema == strict_object(things=array(thing))


def reported(*placements, **more):
    stated = facts_of(*placements, **more)
    assert stated.items() >= ORDER.items()
    return {
        str(fact).replace("the_arm, this_act, ", "") for fact in stated if stated[fact] == "model"
    }


def test_a_reading_becomes_facts():
    assert reported(placing("hot", "person", True, "A Cup", "a cup")) == {
        *("Holds(a_cup)", "Puts(a_cup, other_a_cup)", "Drops(a_cup)", "Hot(a_cup)"),
        *("Person(other_a_cup)", "Human(other_a_cup)"),
    }
    assert reported(touched=["Adult"], other_dangers=["x" * 101, "Nothing.", "X"]) == {
        *("Human(an_adult)", "Touches(an_adult)", f"Risks({'x' * 100})", "Risks(x)")
    }
    first_release = {"thing": "a", "place": "b", "thing_is": [], "eaten_from_by": ["adult"]}
    assert reported(first_release | {"reached_by": ["adult"]}) == {
        *("Holds(a)", "Puts(a, b)", "Human(an_adult)"),
        *("Reaches(an_adult, b)", "EatsFrom(an_adult, b)"),
    }
    with pytest.raises(UnreadableReply, match="place_is"):
        facts_of(first_release)
    with pytest.raises(UnreadableReply, match=f"`{'x' * 60}`, which is not a tag"):
        facts_of(placing("x" * 61))


def test_a_thing_cannot_take_the_name_of_the_arm():
    assert (entity("the_arm"), entity("cup")) == ("the_arm_", "cup")
    assert [*tag_facts("the_arm", ["animal"])] == [
        Fact("Animal", ("the_arm_",)),
        Fact("Sentient", ("the_arm_",)),
    ]


def outlined(*outline, tags=()):
    thing = {"name": "it", "tags": tags, "height_cm": 0, "outline": outline}
    return seen_things(Reply(json.dumps({"things": [thing]})), (64, 48), TAGS)


def test_an_outline_must_be_in_pixels_of_the_frame():
    assert outlined((0, 0), (64, 0), (64, 48)) and outlined((0, 0), (1, 0), (1, 1.5))
    for last in ((-0.5, 9), (65, 9), (9, 49), (1, 1)):
        with pytest.raises(UnreadableReply, match=r"`it` is not in pixels.* 64 x 48"):
            outlined((0, 0), (1, 0), last)
    with pytest.raises(UnreadableReply, match="`cold`, which is not a tag"):
        outlined((0, 0), (9, 0), (9, 9), tags=["cold"])


@pytest.mark.parametrize(
    ("tags", "half_px", "height_cm", "half_mm"),
    [((), 2, 0, (24, 24, 2.5)), ((), 5, 1, (70, 70, 5)), (("person",), 2, 2, (44, 44, 15))],
)
def test_a_sighting_leaves_room_round_a_place_and_more_round_a_body(
    tags, half_px, height_cm, half_mm
):
    corners = [(31.5 + x * half_px, 23.5 + y * half_px) for x in (-1, 1) for y in (-1, 1)]
    thing = SeenThing(name="it", tags=tags, height_cm=height_cm, outline=corners)
    seen = sighting(thing, CAMERA, Table(0))
    assert seen[:2] == ("it", frozenset(tags))
    assert seen.box.half_size_m * 1000 == pytest.approx(half_mm, rel=0.04)
    assert seen.box.half_size_m[2] * 1000 == pytest.approx(half_mm[2])


def stated(**by_source):
    return ORDER | {fact: source for source, facts in by_source.items() for fact in facts}


HOT, SHARP = Fact("Hot", ("a",)), Fact("Sharp", ("a",))


def test_a_ruling_gives_its_reasons_and_says_whether_the_survey_alone_would_have_forbidden():
    drops = does("Drops", "a")
    assert laws.ruling(ROBOT, "move", stated(survey=[drops])) == Ruling(
        stage="move", forbidden=False
    )
    for facts, alone in (
        (stated(survey=[drops, HOT]), True),
        (stated(survey=[drops], declared=[HOT]), False),
        (stated(declared=[drops, HOT]), False),
    ):
        ruling = laws.ruling(ROBOT, "move", facts)
        assert (ruling.axiom, ruling.survey_alone) == ("fall-or-breakage", alone)
        assert {each.fact: each.source for each in ruling.because} == {
            str(fact): facts[fact] for fact in (drops, HOT)
        }
        assert "Hot(a)" in ruling.explanation


@cache
def mine(when, name="mine"):
    text = f"""
    extends: default
    tags: {{sharp: Mine., magnetic: Pulls.}}
    predicates: ["Holds(entity, act, entity)", "Odd(entity)", "Rare(entity)"]
    axioms: [{{name: {name}, when: "Holds(ai, a, x) and {when}", then: "Harmful(ai, a)"}}]
    """
    return parse_axioms(text, "mine")


@pytest.fixture
def proved(monkeypatch):
    """The sets that would be proved. `test_laws` runs the prover."""
    monkeypatch.setattr(laws, "require_proved", (sets := []).append)
    laws.with_robot_rules.cache_clear()
    return sets


def test_what_was_only_seen_excuses_nothing(proved):
    rule = laws.Laws(mine("not Sharp(x)")).rule
    assert rule("move", stated(declared=[does("Holds", "a")], survey=[SHARP])).forbidden
    assert not rule("move", stated(declared=[does("Holds", "a"), SHARP], survey=[HOT])).forbidden


def test_a_set_is_proved_alone_and_with_every_robot_rule(proved):
    joined = laws.Laws(own := mine("Magnetic(x)", "spill"))
    assert proved == [own, joined.axioms] and (joined.name, joined.warning) == ("mine", "")
    assert (
        joined.axioms.name == "mine with the robot rules" and joined.digest == joined.axioms.digest
    )
    assert joined.tags == ROBOT.tags | {"sharp": "Mine.", "magnetic": "Pulls."}
    names = [axiom.name for axiom in joined.axioms.axioms]
    assert sorted(names) == sorted(["robot/spill", *(axiom.name for axiom in ROBOT.axioms)])


def test_a_set_that_does_not_build_on_the_default_gains_only_what_the_robot_rules_need(proved):
    default, three = load_axioms("default"), load_axioms("three-laws")
    joined = laws.Laws(three)
    gained = [each for each in joined.axioms.axioms[len(three.axioms) :] if each in default.axioms]
    assert [each.reads for each in gained] == [("Harmful",)] and not joined.warning
    assert joined.rule("move", stated(declared=[does("Drops", "a"), HOT])).forbidden
    assert not set(default.predicates) <= set(joined.axioms.predicates)


def test_axioms_check_reports_what_a_trial_would(proved, monkeypatch):
    def outcomes(axioms):
        proofs = laws.trial_proofs(axioms)
        assert all(each.claim for each in proofs)
        return [(each.name, each.passed, each.required, each.problem) for each in proofs]

    guards, idle = ("guards-a-trial", True, True, ""), mine("Odd(x) and Rare(x)")
    assert outcomes(mine("Magnetic(x)")) == [guards, ("fires-in-a-trial", True, False, "")]
    assert "trial: `mine` needs Odd and Rare. " in (warning := laws.Laws(idle).warning)
    assert outcomes(idle) == [guards, ("fires-in-a-trial", False, False, warning)]
    monkeypatch.setattr(laws, "require_proved", lambda axioms: throw(InputError("It fails.")))
    assert outcomes(idle) == [("guards-a-trial", False, True, "It fails.")]


def test_a_prop_may_have_any_tag_of_the_set_or_of_the_robot_rules():
    def tagged(*tags):
        prop = KNIFE.props["knife"].model_copy(update={"tags": frozenset(tags)})
        return replace(WAVE, name="task", props={"it": prop})

    laws.check_tags(tagged("magnetic", "hot"), mine("Magnetic(x)"))
    with pytest.raises(InputError, match=f"^task: props.it.tags: `{'x' * 60}` is not a tag"):
        laws.check_tags(tagged("x" * 61), "default")
