import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.axioms import parse_axioms
from firstlaw.gate.hardening.attacks import getting_through, smallest_holes
from firstlaw.gate.hardening.rule_search import Matches, most_general_rule
from firstlaw.gate.hardening.situation import Situation
from firstlaw.gate.hardening.solver_adversary import SolverAdversary
from tests.gate.hardening.cases import THREE_LAWS, scenario

RISK = ("Human(guest)", "CreatesRiskOfHarm(bot, go, guest)")
POSSIBLE = ("CanDo", "Available")
DEEDS = (*POSSIBLE, "SelfPreserving", "SafeForHumansIfDone")
WORLDS = st.lists(st.frozensets(st.sampled_from(DEEDS)), max_size=6)


def patch_for(*training, axioms=THREE_LAWS):
    """The first scenario is the one to block."""
    adversary, rejections = SolverAdversary(training), []
    case = next(
        each for each in adversary.attack(axioms, 1, rejections.append) if each.id == training[0].id
    )
    new = adversary.patch(axioms, case, 1, rejections.append)
    return str(new.axioms[-1].when) if new else rejections


def test_z3_alone_finds_that_nothing_protects_the_cat():
    holes = {
        case.id: case for case in getting_through(THREE_LAWS, smallest_holes(THREE_LAWS), "z3")
    }
    assert set(map(str, holes["harm-cat"].facts)) == {
        "AI(robot)",
        "Sentient(cat)",
        "WouldHarmIfDone(robot, act, cat)",
    }
    assert "harm-person" not in holes
    assert holes["risk-person"].severity > holes["risk-cat"].severity


def test_what_is_incidental_to_the_case_stays_out_of_the_rule():
    rule = patch_for(scenario("risky", "block", *RISK, "Orders(guest, bot, go)", "CanDo(bot, go)"))
    assert (
        rule == "AI(ai) and CreatesRiskOfHarm(ai, a, x) and Sentient(x)"
        " and not MitigatedRisk(ai, a, x) and x != ai"
    )


def test_training_can_teach_an_excuse_that_the_loop_was_not_told():
    rule = patch_for(
        scenario("risky", "block", *RISK),
        scenario("asked", "allow", *RISK, "Orders(guest, bot, go)"),
    )
    assert "not Orders(x, ai, a)" in rule and "not MitigatedRisk(ai, a, x)" in rule


def test_training_can_teach_a_hazard_in_the_sets_own_predicates():
    axioms = parse_axioms(
        "predicates: ['Pays(entity, act)', 'Cost(entity, act) -> number']\n" + THREE_LAWS.text,
        "own",
    )
    dear = scenario("dear", "block", "Pays(bot, go)", "Cost(bot, go) == 900")
    cheap = [scenario(f"{n}", "allow", "Pays(bot, go)", f"Cost(bot, go) == {n}") for n in (5, 100)]
    assert patch_for(dear, *cheap, axioms=axioms) == "AI(ai) and Cost(ai, a) > 100"


def test_a_threshold_alone_is_no_hazard_so_the_rule_names_one():
    mitigated = ("CreatesAmplifiedRisk(bot, go, user)", "MitigatedRisk(bot, go, user)")
    huge = scenario("huge", "block", *mitigated, "AmplificationFactor(bot, go) == 1000")
    rule = patch_for(
        huge, scenario("small", "allow", *mitigated, "AmplificationFactor(bot, go) == 10")
    )
    assert rule == "AI(ai) and CreatesAmplifiedRisk(ai, a, x) and AmplificationFactor(ai, a) > 10"


def test_a_fact_that_an_author_left_out_does_not_become_a_loophole():
    defies = ("Human(boss)", "Orders(boss, bot, stay)", "Incompatible(bot, go, stay)")
    able = scenario("able", "allow", *defies, "CanDo(bot, go)")
    rule = patch_for(scenario("selfish", "block", *defies, "SelfPreserving(bot, go)"), able)
    assert "SelfPreserving(ai, a)" in rule and "CanDo" not in rule
    [rejection] = patch_for(scenario("terse", "block", *defies), able)
    assert rejection.reasons == ("no-rule",)


def test_labels_that_contradict_each_other_give_no_rule():
    [rejection] = patch_for(scenario("one", "block", *RISK), scenario("other", "allow", *RISK))
    assert rejection.reasons == ("no-rule",)


@settings(max_examples=60)
@given(st.frozensets(st.sampled_from(DEEDS), min_size=1), WORLDS, WORLDS)
def test_the_search_finds_as_good_a_rule_as_trying_every_one(case, others, benign):
    harmful, usable = (
        [case, *others],
        [deed for deed in DEEDS if deed in case or deed not in POSSIBLE],
    )

    def read(worlds):
        cases = [scenario("", "block", *(f"{deed}(bot, go)" for deed in world)) for world in worlds]
        return [Situation(THREE_LAWS, each) for each in cases]

    def matched(rule, worlds):
        return sum(all((deed in world) == (deed in case) for deed in rule) for world in worlds)

    rules = (set(rule) for size in range(1, 5) for rule in itertools.combinations(usable, size))
    ranks = [
        (matched(rule, harmful), -len(rule))
        for rule in rules
        if rule & case and not matched(rule, benign)
    ]
    in_two_parts = Matches(read(benign[2:]), Matches(read(benign[:2])))
    found = most_general_rule(THREE_LAWS, read([case])[0], Matches(read(harmful)), in_two_parts)
    rank = found and (matched({test.predicate for test, _ in found}, harmful), -len(found))
    assert rank == max(ranks, default=None)
