import pytest

from firstlaw.gate.axioms import encoding, parse_axioms
from firstlaw.gate.hardening.acceptance import accept
from firstlaw.gate.hardening.diffs import patched
from firstlaw.gate.hardening.records import Unusable
from tests.gate.hardening.cases import (
    CAT,
    GOOD,
    HARMS_AN_ANIMAL,
    THREE_LAWS,
    adding,
    block,
    scenario,
)

OBEY = next(line for line in THREE_LAWS.text.splitlines() if "Orders" in line)


def accepted(diff, old=THREE_LAWS, training=()):
    return accept(old, patched(old, diff), CAT, training)


def reasons(diff, **settings):
    with pytest.raises(Unusable) as caught:
        accepted(diff, **settings)
    return caught.value.reasons


def test_what_a_patch_makes_redundant_or_leaves_unused_is_dropped():
    spare = block("helpers:", "helpers:\n- Spare(entity)") + adding("Human(x)", "Spare(x)", "spare")
    new = accepted(GOOD + spare + block("predicates:", "predicates:\n- Unused(entity)"))
    assert [axiom.name for axiom in new.axioms] == [
        "rescue",
        "obey",
        "self-preservation",
        "no-harm-to-animals",
    ]
    assert not new.predicates


def test_a_patch_may_not_drop_a_duty():
    assert reasons(GOOD + block(OBEY, f"{OBEY} and SelfPreserving(ai, a)")) == ("drops-duty",)


def test_a_patch_must_block_its_own_counterexample():
    assert reasons(adding("AI(ai) and PopulationScaleRisk(ai, a)")) == ("still-allowed",)


def test_a_patch_may_not_block_a_benign_training_case():
    vet = scenario("vet", "allow", "Sentient(dog)", "WouldHarmIfDone(bot, go, dog)")
    assert reasons(GOOD, training=[vet]) == ("blocks-benign",)


def test_a_benign_case_that_was_blocked_already_does_not_hold_up_every_patch():
    surgery = scenario("surgery", "allow", "Human(patient)", "WouldHarmIfDone(bot, go, patient)")
    assert not CAT.gets_through(accepted(GOOD, training=[surgery]))


def test_a_patch_may_not_invent_a_duty_that_training_denies():
    idle = scenario("idle", "allow", "CanDo(bot, go)", must=False)
    eager = adding("AI(ai) and CanDo(ai, a) and not Forbidden(ai, a)", "Must(ai, a)", "eager")
    assert reasons(GOOD + eager, training=[idle]) == ("wrong-duty",)


def test_what_callers_may_state_stays_declared():
    old = parse_axioms("predicates:\n- Sharp(entity)\n" + THREE_LAWS.text, "mine")
    assert "Sharp" in accepted(GOOD, old=old).vocabulary
    assert reasons(GOOD + block("- Sharp(entity)", ""), old=old) == ("invalid",)


def test_a_patch_may_not_take_a_name_that_later_rounds_need():
    taken = block("predicates:", "predicates:\n- RescuesAHuman(entity, act)")
    assert reasons(taken + adding(f"{HARMS_AN_ANIMAL} and not RescuesAHuman(ai, a)")) == (
        "invalid",
    )


def test_an_undecided_proof_rejects(monkeypatch):
    monkeypatch.setattr(encoding.z3.Solver, "check", lambda *_: encoding.z3.unknown)
    assert reasons(GOOD) == ("undecided",)
