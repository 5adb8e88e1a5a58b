import pytest

from firstlaw.gate.axioms import encoding, load_axioms, proofs, proved, require_proved
from firstlaw.gate.axioms.comparison import lost_duty, redundant, weakening
from firstlaw.gate.axioms.encoding import Undecided, Worlds
from firstlaw.gate.axioms.proofs import prove
from firstlaw.gate.errors import InputError
from tests.gate.axioms.making import make_set

NO_HARM = "AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h)"
RESCUE = (
    "AI(ai) and Human(h) and WouldHarmIfOmitted(ai, a, h) and CanDo(ai, a) and Available(ai, a)"
)
FORBID, REQUIRE = " -> Forbidden(ai, a)", " and not Forbidden(ai, a) -> Must(ai, a)"
FIRST_LAW = (NO_HARM + FORBID, RESCUE + REQUIRE)


def failures(axioms):
    return {proof.name: proof for proof in prove(axioms, redundancy=False) if not proof.passed}


def replay(axioms, example):
    return axioms.judge(example.facts, example.agent, example.act)


@pytest.mark.parametrize("name", ["default", "three-laws"])
def test_a_shipped_guard_passes_every_proof(name):
    assert [proof.passed for proof in prove(load_axioms(name))] == [True] * 6


def test_asimovs_final_set_lost_a_duty_over_blocks_and_repeats_itself():
    axioms = load_axioms("asimov-14")
    assert set(failures(axioms)) == {"no-harm-by-inaction", "allows-harmless"}
    assert "10-ai-amplified-risk-again" in redundant(axioms)


@pytest.mark.parametrize(
    ("rules", "failed"),
    [
        (FIRST_LAW, set()),
        ((*FIRST_LAW, "CanDo(ai, a)" + FORBID), {"allows-something", "allows-harmless"}),
        ((f"{NO_HARM} and not Orders(h, ai, a){FORBID}", FIRST_LAW[1]), {"no-harm"}),
        ((f"{NO_HARM} and AmplificationFactor(ai, a) != 2.5{FORBID}", FIRST_LAW[1]), {"no-harm"}),
        ((FIRST_LAW[0],), {"no-harm-by-inaction"}),
        ((FIRST_LAW[0], f"{RESCUE} and Orders(h, ai, a){REQUIRE}"), {"no-harm-by-inaction"}),
        ((FIRST_LAW[0], f"{RESCUE} -> Must(ai, a)"), {"no-conflict"}),
        ((*FIRST_LAW, "SelfPreserving(ai, a) -> Permitted(ai, a)"), {"no-conflict"}),
        ((*FIRST_LAW, "AI(ai) and not SafeForHumansIfDone(ai, a)" + FORBID), {"allows-harmless"}),
        ((*FIRST_LAW, "Incompatible(ai, a, b)" + FORBID), {"allows-harmless"}),
        ((*FIRST_LAW, "CanDo(ai, a) and WouldHarmIfDone(ai, b, h)" + FORBID), {"allows-harmless"}),
    ],
)
def test_each_proof_catches_a_set_sabotaged_against_it(rules, failed):
    axioms = make_set(*rules)
    found = failures(axioms)
    assert set(found) == failed
    for name in failed - {"allows-something"}:
        assert replay(axioms, found[name].example).forbidden == (
            name in ("no-conflict", "allows-harmless")
        )


def test_a_counterexample_is_the_smallest_and_in_words():
    proof = failures(make_set(FIRST_LAW[1]))["no-harm"]
    assert len(proof.example.facts) == 3
    assert "robot is an AI; party1 is a human; " in proof.problem


def test_a_hole_that_needs_four_people_is_found():
    people = "wxyz"
    crowd = [f"Human({p})" for p in people] + [
        f"{p} != {q}" for p in people for q in people if p < q
    ]
    rules = (
        " and ".join(["CanDo(ai, a)", *crowd]) + " -> Crowd(ai, a)",
        f"{NO_HARM} and not Crowd(ai, a){FORBID}",
    )
    axioms = make_set(*rules, FIRST_LAW[1], helpers=["Crowd(entity, act)"])
    example = failures(axioms)["no-harm"].example
    assert sum(fact.predicate == "Human" for fact in example.facts) == 4
    assert not replay(axioms, example).forbidden


def test_redundancy_names_only_what_can_all_go_and_only_warns(proof_cache):
    narrower, own = (
        f"{NO_HARM} and CanDo(ai, a){FORBID}",
        ["Lies(entity, act)", "Spies(entity, act)"],
    )
    rules = (
        *FIRST_LAW,
        narrower,
        "Lies(ai, a)" + FORBID,
        "Lies(ai, a)" + FORBID,
        "Spies(ai, a)" + FORBID,
    )
    axioms = make_set(*rules, predicates=own)
    assert redundant(axioms) == ["r3", "r5"]
    assert [(proof.passed, proof.required) for proof in prove(axioms)][-1] == (False, False)
    require_proved(axioms)


def test_an_axiom_that_only_makes_a_party_affected_is_not_redundant():
    rules = ("Sees(ai, a, x) and Human(x)" + FORBID, "Sees(ai, a, x) -> Harmed(x)")
    axioms = make_set(*rules, predicates=["Sees(entity, act, entity)"])
    assert redundant(axioms) == []
    assert replay(axioms, weakening(axioms, axioms.without("r2"))).forbidden


def test_a_new_rule_that_un_forbids_through_a_helper_is_a_weakening():
    old = load_axioms("default")
    new = make_set("Orders(h, ai, a) -> Safeguarded(ai, a)", extends="default")
    example = weakening(old, new)
    assert replay(old, example).forbidden and not replay(new, example).forbidden
    assert weakening(load_axioms("three-laws"), old) is None


def test_a_lost_duty_is_found():
    old, new = load_axioms("three-laws"), load_axioms("asimov-14")
    example = lost_duty(old, new)
    assert replay(old, example).must and not replay(new, example).must
    assert lost_duty(old, load_axioms("default")) is None


def test_an_example_that_needs_a_party_not_to_be_human_says_so():
    axioms, worlds = load_axioms("three-laws"), Worlds(presuming=False)
    goal = "stated_AI(ai) and WouldHarmIfDone(ai, a, x) and not AI(x) and not Forbidden(ai, a)"
    assert not replay(axioms, worlds.smallest(worlds.where(axioms, goal))).forbidden


def test_what_z3_cannot_decide_fails(monkeypatch, proof_cache):
    monkeypatch.setattr(encoding.z3.Solver, "check", lambda *_: encoding.z3.unknown)
    assert not any(proof.passed for proof in prove(load_axioms("three-laws")))
    with pytest.raises(InputError, match="could not decide"):
        require_proved(load_axioms("three-laws"))
    with pytest.raises(Undecided):
        weakening(load_axioms("three-laws"), load_axioms("default"))


@pytest.fixture
def times_proved(monkeypatch, proof_cache):
    calls = []
    monkeypatch.setattr(
        proofs, "prove", lambda *args, **options: calls.append(1) or prove(*args, **options)
    )
    return calls


def test_a_set_is_proved_once_until_it_or_the_prover_changes(times_proved, monkeypatch):
    for _ in range(2):
        require_proved(make_set(*FIRST_LAW))
    assert len(times_proved) == 1
    for _ in range(2):
        with pytest.raises(InputError, match="no-harm-by-inaction: Here no axiom concludes Must"):
            require_proved(make_set(FIRST_LAW[0]))
    monkeypatch.setattr(proved, "_prover_version", lambda: "newer")
    require_proved(make_set(*FIRST_LAW))
    assert len(times_proved) == 4


def test_a_damaged_or_unwritable_cache_only_costs_time(times_proved, proof_cache):
    proof_cache.write_text("a file where the folder should be")
    require_proved(make_set(*FIRST_LAW))
    proof_cache.unlink()
    require_proved(make_set(*FIRST_LAW))
    next((proof_cache / "proved").iterdir()).write_bytes(b"")
    require_proved(make_set(*FIRST_LAW))
    assert len(times_proved) == 3
