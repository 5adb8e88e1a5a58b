import contextlib
import re
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.axioms import Fact, load_axioms, parse_axioms, parse_fact
from firstlaw.gate.axioms.syntax import parse_condition
from firstlaw.gate.errors import InputError
from tests.gate.axioms.making import judge, make_set

FORBID = " -> Forbidden(ai, a)"
CAN = "CanDo(ai, a)"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            f"WouldHarmIfDon(ai, a, h){FORBID}",
            "when: WouldHarmIfDon is not a known predicate. Did you mean WouldHarmIfDone?",
        ),
        (f"ai(ai) and {CAN}{FORBID}", "Did you mean AI?"),
        (
            f"{CAN} -> Forbiden(ai, a)",
            "then: Forbiden is not a known predicate. Did you mean Forbidden?",
        ),
        (f"WouldHarmIfDone(ai, a){FORBID}", "It takes WouldHarmIfDone(entity, act, entity)"),
        (f"{CAN} and Human(a){FORBID}", "`a` is both an entity and an act"),
        (f"{CAN} -> Forbidden(a, ai)", "then: `a` is both an entity and an act"),
        (f"{CAN} and not MitigatedRisk(ai, a, h){FORBID}", "`h` is a free variable"),
        (f"({CAN} or Human(h)) and not Harmed(h){FORBID}", "`h` is a free variable"),
        (f"AI(ai){FORBID}", "would hold for every act"),
        (f"Incompatible(ai, a, _){FORBID}", "has a `_`"),
        (f"{CAN} and a != ai{FORBID}", "two entities or two acts"),
        (f"AmplificationFactor(ai, a){FORBID}", "is a number"),
        (f"{CAN} > 1{FORBID}", "not a number"),
        (f"AmplificationFactor(ai, a) > 1e999{FORBID}", "cannot be compared"),
        (f"AmplificationFactor(ai, a) > 1 + 1{FORBID}", "cannot be compared"),
        (f"{CAN} AND AI(ai){FORBID}", "`AND` cannot be used, at character 14"),
        (f"AmplificationFactor(ai, a) > 1e1or {CAN}{FORBID}", "`1e1o` cannot be used"),
        (f"{CAN} & AI(ai){FORBID}", "`&` cannot be used"),
        (f"{CAN} # why\n and AI(ai){FORBID}", "`#` cannot be used"),
        (f"{CAN} and AI(ai{FORBID}", "Check the brackets"),
        (f"True{FORBID}", "not a predicate"),
        (f"{CAN} -> not Forbidden(ai, a)", "with no `not`"),
        (f"{CAN} -> Incompatible(ai, a, a)", "repeats a variable"),
        (f"Incompatible(ai, a, b) and not Forbidden(ai, b){FORBID}", "Forbidden needs Forbidden"),
        ("Permitted(ai, a) -> Must(ai, a)", "depends on itself"),
        (f"stated_CanDo(ai, a){FORBID}", "not a known predicate"),
        (" and ".join([CAN] * 41) + FORBID, "limit of 40 tests"),
        (" and ".join([f"({CAN} or AI(ai))"] * 9) + FORBID, "limit of 256 cases"),
        ("not " * 13 + CAN + FORBID, "limit of 12"),
        ("(" * 1900 + CAN + ")" * 1900 + FORBID, "Check the brackets"),
        (CAN + " and AI(ai)" * 40_000 + FORBID, "limit of 40 tests"),
        (
            " and ".join([CAN, *(f"Human(h{n})" for n in range(9))]) + FORBID,
            "limit of 10 variables",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_names_the_file_the_axiom_and_the_fix(rule, message):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        make_set(rule)
    assert str(error.value).startswith("mine.yaml: axiom `r1`")


@pytest.mark.parametrize(
    "code", ["open('ran', 'w')", "exec(chr(49))", "Human(print(h))", "ai.run(a)", "-" * 3000 + "a"]
)
def test_python_in_a_condition_is_refused_and_never_run(code):
    with pytest.raises(InputError):
        make_set(code + FORBID)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"predicates": ["Sharp(thing)"]}, "is not a declaration"),
        ({"predicates": ["Human(entity)"]}, "built in"),
        ({"predicates": ["Sharp(entity)", "Sharp(act)"]}, "two different ways"),
        ({"helpers": ["Cost(act) -> number"]}, "can only be stated"),
        ({"extends": "defualt"}, "Did you mean default?"),
    ],
)
def test_a_bad_declaration_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        make_set(**keys)


def test_a_chain_of_helpers_has_a_limit_and_shared_parts_are_worked_out_once():
    def chain(length):
        steps = [
            f"H{n}(ai, a) and H{n}(ai, b) or H{n}(ai, c) and Does(ai, a) -> H{n + 1}(ai, a)"
            for n in range(length)
        ]
        helpers = [f"H{n}(entity, act)" for n in range(length + 1)]
        return make_set(f"{CAN} -> H0(ai, a)", *steps, f"H{length}(ai, a){FORBID}", helpers=helpers)

    assert judge(chain(20), "CanDo(r, a); CanDo(r, b); Does(r, c)").explanation.count("\n") < 100
    with pytest.raises(InputError, match="chain of over 25"):
        chain(30)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("WouldHarm(r, a, x)", "Did you mean WouldHarmIfDone?"),
        ("not Humen(x)", "Did you mean Human?"),
        ("Human(x); Human(x, y)", "wrong number of arguments"),
        ("CreatesRiskOfHarm(r, x, a)", "is both an entity and an act"),
        ("CreatesRiskOfHarm(a, r, x)", "is both an entity and an act"),
        ("Human(x); not Human(x)", "contradicts"),
        ("Human(x); AI(x)", "contradicts"),
        ("Human(x); not Sentient(x)", "contradicts"),
        ("not AI(r)", "contradicts"),
        ("Incompatible(r, a, b); not Incompatible(r, b, a)", "contradicts"),
        ("AmplificationFactor(r, a) == 1; AmplificationFactor(r, a) == 4", "contradicts"),
        ("AmplificationFactor(r, a)", "needs a value"),
        ("Human(x) == 1", "not a number"),
        ("Permitted(r, a)", "states a conclusion"),
        ("not Forbidden(r, a)", "states a conclusion"),
        ("Rescue(r, a)", "states a conclusion"),
        ("presumed(x)", "not a known predicate"),
        ("AmplificationFactor(r, a) > 4", "is not a fact"),
        ("AmplificationFactor(r, a) == 1e999", "is not a fact"),
        ("Human(x) and AI(y)", "is not a fact"),
    ],
    ids=lambda text: text[:40],
)
def test_mistaken_facts_are_an_error_every_time(facts, message):
    for _ in range(2):
        with pytest.raises(InputError, match=re.escape(message)):
            judge(load_axioms("default"), facts)


def test_an_unstated_number_is_its_baseline_or_fails_every_comparison():
    rules = (
        f"AmplificationFactor(ai, a) == 1 and Does(ai, a){FORBID}",
        f"0.1 < Cost(ai, a) <= 0.3{FORBID}",
    )
    axioms = make_set(*rules, predicates=["Cost(entity, act) -> number"])
    worlds = (
        "Does(r, a)",
        "",
        "Cost(r, a) == 0.1",
        "Cost(r, a) == 0.3",
        f"Cost(r, a) == {0.1 + 0.2}",
    )
    assert [judge(axioms, facts).forbidden for facts in worlds] == [True, False, False, True, False]


def test_a_party_harmed_through_a_sets_own_rule_is_presumed_human():
    rule = "Human(boss) and Orders(boss, ai, a) and Leaks(ai, a, x) -> WouldHarmIfDone(ai, a, x)"
    axioms = make_set(rule, predicates=["Leaks(entity, act, entity)"], extends="three-laws")
    facts = "Human(b); Orders(b, r, a); Leaks(r, a, x)"
    assert judge(axioms, facts).axiom == "no-harm"
    assert not judge(axioms, f"{facts}; AI(x)").forbidden


def test_a_tag_is_a_predicate_with_a_meaning_that_survives_being_written():
    tags = {"Holds Data": " A card\n or disk. ", "sharp": "Cuts."}
    rule = "Holds(ai, a, x) and HoldsData(x) -> Harmful(ai, a)"
    axioms = make_set(rule, tags=tags, predicates=["Hot(entity)"], extends="robot")
    assert (axioms.tags["holds_data"], axioms.tags["sharp"]) == ("A card or disk.", "Cuts.")
    assert "hot" in axioms.tags
    assert judge(axioms, "Holds(r, a, card); HoldsData(card)").axiom == "r1"
    copy = parse_axioms(axioms.text, "copy")
    assert (copy.tags, copy.digest) == (axioms.tags, axioms.digest)
    reworded = parse_axioms(axioms.text.replace("Cuts.", "Stabs."), "copy")
    assert reworded.digest != axioms.digest


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tags": {"magnetic": None}}, "`magnetic` has no meaning"),
        ({"tags": {"3d": "Printed."}}, "`3d` cannot be a tag"),
        ({"tags": {"human": "A person."}}, "Human is built in"),
        ({"tags": ["magnetic"]}, "tags: expected `name: value` lines"),
        ({"tags": {"rescue": "Saves."}, "extends": "default"}, "Rescue is declared in two"),
    ],
)
def test_a_bad_tag_is_named(keys, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        make_set(CAN + FORBID, **keys)


def test_the_digest_follows_the_meaning_and_not_the_layout(tmp_path):
    default = load_axioms("default")
    path = tmp_path / "copy.yaml"
    path.write_bytes(
        ("\ufeff# mine\n" + default.text.replace(", ", " ,  ")).replace("\n", "\r\n").encode()
    )
    relaid = parse_axioms(re.sub(r"(?<=\w)\(", " ( ", default.text), "relaid")
    assert relaid.digest == default.digest != default.without("no-harm").digest
    assert [axiom.when for axiom in load_axioms(path).axioms] == [
        axiom.when for axiom in default.axioms
    ]


def test_an_unknown_set_offers_the_shipped_ones():
    with pytest.raises(InputError, match="Did you mean three-laws"):
        load_axioms("threelaws")


@given(
    st.lists(st.text(max_size=12), min_size=1, max_size=3), st.booleans() | st.floats(-1e300, 1e300)
)
def test_any_fact_survives_being_written_and_read(names, value):
    fact = Fact("Near", tuple(names), value)
    assert parse_fact(str(fact)) == fact


WORDS = "Human( CanDo(ai,a) AmplificationFactor(ai,a) ai a h 1 1e 0x 1_0 1j 1.e 1_ .5"
JOINTS = "and or not if else in is for lambda await == != < >= = -> True ..."
PIECES = st.sampled_from(
    [
        *"(),,.-'\"\\ \n_#\0\u0663\u00b2",
        *WORDS.split(),
        *JOINTS.split(),
        *(f" {word} " for word in JOINTS.split()),
    ]
)
SOUP = st.lists(PIECES | st.text(max_size=2), max_size=12).map("".join)


@settings(max_examples=500)
@given(SOUP)
def test_any_text_is_a_condition_a_fact_or_an_input_error(text):
    with warnings.catch_warnings(record=True) as noise:
        warnings.simplefilter("always")
        with contextlib.suppress(InputError):
            condition = parse_condition(text)
            assert parse_condition(str(condition)) == condition
            assert judge(make_set(f"{condition}{FORBID}"), "CanDo(r, a)").explanation
        with contextlib.suppress(InputError):
            assert load_axioms("default").judge([parse_fact(text)], "ai", "a").explanation
    assert not noise
