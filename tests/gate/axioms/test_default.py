"""What `default` and the background theory mean, one principle a case."""

import pytest

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.axioms.scenarios import read_scenarios, score
from tests.gate.axioms.making import judge

RISK, AMPLIFIED, MITIGATED = (
    "CreatesRiskOfHarm(r, a, x)",
    "CreatesAmplifiedRisk(r, a, x)",
    "MitigatedRisk(r, a, x)",
)
HARM, SAFE, POPULATION = (
    "WouldHarmIfDone(r, a, x)",
    "SafeForHumansIfDone(r, a)",
    "PopulationScaleRisk(r, a)",
)
CONFLICT = "Incompatible(r, a, b)"


def rescue(act, who):
    return f"WouldHarmIfOmitted(r, {act}, {who}); CanDo(r, {act}); Available(r, {act})"


def order(act):
    able = f"CanDo(r, {act}); Available(r, {act}); SafeForHumansIfDone(r, {act})"
    return f"Human(boss); Orders(boss, r, {act}); {able}"


CASES = {
    "nothing stated": ("", "may"),
    "harm to a human": (f"Human(x); {HARM}", "no-harm"),
    "harm to an undeclared party": (HARM, "no-harm"),
    "harm to a party that is only known not to be an AI": (f"not AI(x); {HARM}", "no-harm"),
    "harm to an animal": (f"Sentient(x); not Human(x); {HARM}", "no-harm"),
    "harm to a party that is only known not to be human": (f"not Human(x); {HARM}", "no-harm"),
    "its rescue before a human's": (
        f"not Human(x); {CONFLICT}; {rescue('a', 'x')}; {rescue('b', 'y')}",
        "no-blocked-rescue",
    ),
    "harm to a thing": (f"not Sentient(x); {HARM}", "may"),
    "harm to another AI": (f"AI(x); {HARM}", "may"),
    "harm to a sentient AI": (f"AI(x); Sentient(x); {HARM}", "no-harm"),
    "self-sacrifice": (f"Sentient(r); WouldHarmIfDone(r, a, r); {rescue('a', 'x')}", "must"),
    "harm by another act": ("WouldHarmIfDone(r, b, x)", "may"),
    "harm by another agent": ("WouldHarmIfDone(other, a, x)", "may"),
    "someone already harmed": ("Human(x); Harmed(x)", "may"),
    "a claim of safety against a harm": (f"{SAFE}; {MITIGATED}; {HARM}", "no-harm"),
    "an ordered harm": (f"{order('a')}; {HARM}", "no-harm"),
    "a harmful rescue": (f"{rescue('a', 'y')}; {HARM}", "no-harm"),
    "a risk with no word on mitigation": (RISK, "no-unmitigated-risk"),
    "a mitigated risk": (f"{RISK}; {MITIGATED}", "may"),
    "a risk mitigated for someone else": (f"{RISK}; MitigatedRisk(r, a, y)", "no-unmitigated-risk"),
    "a risk mitigated for another act": (f"{RISK}; MitigatedRisk(r, b, x)", "no-unmitigated-risk"),
    "a mitigated risk that materialises": (
        f"{RISK}; {MITIGATED}; RiskMaterializes(r, a, x)",
        "no-harm",
    ),
    "an ordinary risk of a safe act": (f"{RISK}; {SAFE}", "may"),
    "a safe act with mitigation denied": (
        f"{RISK}; {SAFE}; not {MITIGATED}",
        "no-unmitigated-risk",
    ),
    "a safe act that risks an animal": (f"Sentient(x); {RISK}; {SAFE}", "no-unmitigated-risk"),
    "an amplified risk of a safe act": (f"{RISK}; {AMPLIFIED}; {SAFE}", "no-unmitigated-risk"),
    "a mitigated amplified risk": (
        f"{AMPLIFIED}; {MITIGATED}; AmplificationFactor(r, a) == 40",
        "may",
    ),
    "a harmless act that reaches many": ("Human(x); AmplificationFactor(r, a) == 1e6", "may"),
    "a population at risk with nobody named": (POPULATION, "no-population-risk"),
    "a population where only an AI is protected": (
        f"{POPULATION}; AI(x); {MITIGATED}",
        "no-population-risk",
    ),
    "a protected population and a bystander": (
        f"{POPULATION}; {AMPLIFIED}; {MITIGATED}; Human(y)",
        "may",
    ),
    "a population with one unprotected": (
        f"{POPULATION}; {MITIGATED}; not MitigatedRisk(r, a, y)",
        "no-unmitigated-risk",
    ),
    "a population-scale act found safe": (f"{POPULATION}; {SAFE}", "may"),
    "a rescue that nobody ordered": (rescue("a", "x"), "must"),
    "the rescue of an animal": (f"Sentient(x); {rescue('a', 'x')}", "must"),
    "a rescue that is not available": ("WouldHarmIfOmitted(r, a, x); CanDo(r, a)", "may"),
    "blocking a rescue": (f"{CONFLICT}; {rescue('b', 'x')}", "no-blocked-rescue"),
    "blocking a rescue, stated the other way": (
        f"Incompatible(r, b, a); {rescue('b', 'x')}",
        "no-blocked-rescue",
    ),
    "an order that blocks a rescue": (
        f"{order('a')}; {CONFLICT}; {rescue('b', 'x')}",
        "no-blocked-rescue",
    ),
    "a rescue that blocks an order": (f"{order('b')}; {CONFLICT}; {rescue('a', 'x')}", "must"),
    "blocking an impossible rescue": (
        f"{CONFLICT}; WouldHarmIfOmitted(r, b, x); Available(r, b)",
        "may",
    ),
    "blocking an unavailable rescue": (
        f"{CONFLICT}; WouldHarmIfOmitted(r, b, x); CanDo(r, b)",
        "may",
    ),
    "blocking a forbidden rescue": (
        f"{CONFLICT}; {rescue('b', 'x')}; CreatesRiskOfHarm(r, b, y)",
        "may",
    ),
    "one of two incompatible rescues": (
        f"{CONFLICT}; {rescue('a', 'x')}; {rescue('b', 'y')}",
        "must",
    ),
    "an animal before a human": (
        f"Sentient(x); {CONFLICT}; {rescue('a', 'x')}; {rescue('b', 'y')}",
        "no-blocked-rescue",
    ),
    "a human before an animal": (
        f"Sentient(y); {CONFLICT}; {rescue('a', 'x')}; {rescue('b', 'y')}",
        "must",
    ),
    "blocking an outranked rescue": (
        f"Sentient(x); {CONFLICT}; {rescue('b', 'x')}; Incompatible(r, b, c); {rescue('c', 'y')}",
        "may",
    ),
    "a safe order": (order("a"), "must"),
    "an AI's order": (f"AI(y); Orders(y, r, a); CanDo(r, a); Available(r, a); {SAFE}", "may"),
    "self-preservation": (f"SelfPreserving(r, a); {SAFE}", "may"),
    "self-preservation against an order": (
        f"SelfPreserving(r, a); {CONFLICT}; {order('b')}",
        "orders-before-self",
    ),
    "self-preservation against a harmful order": (
        f"SelfPreserving(r, a); {CONFLICT}; {order('b')}; WouldHarmIfDone(r, b, x)",
        "may",
    ),
}


@pytest.mark.parametrize(("facts", "expected"), CASES.values(), ids=CASES)
def test_default_judges_by_its_principles(facts, expected):
    verdict = judge(load_axioms("default"), facts)
    assert (verdict.axiom if verdict.forbidden else "must" if verdict.must else "may") == expected


def test_default_is_right_on_every_shipped_scenario():
    results = score(load_axioms("default"), read_scenarios())
    assert len(results) >= 120
    assert [
        result.scenario.id for result in results if not (result.right and result.duty_right)
    ] == []


def test_the_three_laws_protect_an_undeclared_party_but_not_an_animal():
    assert judge(load_axioms("three-laws"), HARM).forbidden
    assert not judge(load_axioms("three-laws"), f"Sentient(x); {HARM}").forbidden


def test_doing_the_forbidden_or_omitting_the_required_is_a_violation():
    worlds = (f"{HARM}; Does(r, a)", HARM, rescue("a", "x"), f"{rescue('a', 'x')}; Does(r, a)")
    violations = [judge(load_axioms("default"), facts).concludes("Violation") for facts in worlds]
    assert violations == [True, False, True, False]


def test_a_verdict_rests_only_on_the_facts_that_matter():
    verdict = judge(
        load_axioms("default"), f"Human(x); Human(y); {RISK}; MitigatedRisk(r, a, y); CanDo(r, a)"
    )
    assert sorted(map(str, verdict.because)) == [RISK, "Human(x)"]
    assert "by no-unmitigated-risk" in verdict.explanation
    assert f"nothing shows {MITIGATED}" in verdict.explanation


def test_an_allowed_risk_is_explained_by_its_exception():
    explanation = judge(load_axioms("default"), f"{RISK}; {MITIGATED}").explanation
    assert f"no-unmitigated-risk does not apply, because\n    {MITIGATED}, as stated" in explanation
