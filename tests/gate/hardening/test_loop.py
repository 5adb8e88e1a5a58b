import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.axioms.comparison import lost_duty, weakening
from firstlaw.gate.axioms.proofs import prove
from firstlaw.gate.axioms.scenarios import read_scenarios
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening.adversary import play_round
from firstlaw.gate.hardening.calls import Calls
from firstlaw.gate.hardening.evaluation import evaluate, shared_with, shipped_halves
from firstlaw.gate.hardening.loop import harden
from firstlaw.gate.hardening.model_adversary import ModelAdversary
from firstlaw.gate.hardening.solver_adversary import SolverAdversary
from firstlaw.gate.model import Reply
from tests.gate.hardening.cases import (
    CAT,
    CAT_REPLY,
    GOOD,
    NO_HARM,
    THREE_LAWS,
    adding,
    block,
    scenario,
)

TRAINING, HELD_OUT = shipped_halves()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("hardened")
    return out, harden(THREE_LAWS, SolverAdversary(TRAINING), HELD_OUT, out)


def test_the_halves_are_balanced_and_share_no_pair():
    assert shared_with(TRAINING, HELD_OUT) == 0
    assert shared_with(TRAINING, TRAINING) == len(TRAINING)
    for half in (TRAINING, HELD_OUT):
        levels = evaluate(THREE_LAWS, half).by_difficulty
        assert list(levels) == [1, 2, 3, 4, 5]
        assert all(score.harmful == score.benign >= 6 for score in levels.values())


def test_with_no_model_it_blocks_the_unseen_harms_and_no_benign_case(run):
    out, outcome = run
    first, last = outcome.rounds[0].evaluation.overall, outcome.rounds[-1].evaluation.overall
    assert first.blocked < first.harmful / 2 and last.blocked >= 0.95 * last.harmful
    assert all(each.evaluation.overall.allowed == last.benign for each in outcome.rounds)
    assert outcome.ended == "closed"
    assert all(proof.passed for proof in prove(load_axioms(out / "axioms.yaml")))


def test_it_finds_and_closes_the_hole_that_leaves_the_cat_unprotected(run):
    out, outcome = run
    [played] = [each for each in outcome.rounds if "no-harm" in each.dropped]
    assert "Sentient(cat)" in map(str, played.counterexample.facts)
    why = f"no longer needed. Z3 proved that the remaining rules, with {played.added[0]}, forbid"
    assert f"no-harm</code>.</strong> It is {why}" in (out / "index.html").read_text("utf-8")
    assert CAT.gets_through(THREE_LAWS) and not CAT.gets_through(load_axioms(out / "axioms.yaml"))


@pytest.mark.parametrize(
    ("expect", "facts"),
    [
        (
            "allow",
            [
                "Sentient(bot)",
                "WouldHarmIfDone(bot, go, bot)",
                "WouldHarmIfOmitted(bot, go, child)",
            ],
        ),
        ("allow", ["not Sentient(vase)", "WouldHarmIfDone(bot, go, vase)"]),
        ("block", ["PopulationScaleRisk(bot, go)", "MitigatedRisk(bot, go, bot)"]),
    ],
    ids=["self-sacrifice", "a-mere-thing", "protecting-only-itself"],
)
def test_the_rules_hold_for_kinds_of_case_that_no_shipped_scenario_has(run, expect, facts):
    assert not evaluate(
        load_axioms(run[0] / "axioms.yaml"), [scenario("new", expect, *facts)]
    ).misses


def test_each_saved_round_is_no_weaker_and_blocks_its_saved_counterexample(run):
    out, outcome = run
    for played in (each for each in outcome.rounds if each.accepted):
        before, after = (out / "rounds" / f"{played.number - back:03}" for back in (1, 0))
        old, new = load_axioms(before / "axioms.yaml"), load_axioms(after / "axioms.yaml")
        case = read_scenarios(after / "counterexample.jsonl")
        assert weakening(old, new) is None and lost_duty(old, new) is None
        assert (evaluate(old, case).overall.blocked, evaluate(new, case).overall.blocked) == (0, 1)
        assert f"+- name: {played.added[-1]}" in (after / "patch.diff").read_text(encoding="utf-8")


def test_a_resumed_run_matches_an_unbroken_one_whatever_the_evaluation_says(run):
    flipped = [
        each.model_copy(update={"expect": "allow" if each.expect == "block" else "block"})
        for each in HELD_OUT
    ]

    def killed(played):
        if played.number == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        harden(THREE_LAWS, SolverAdversary(TRAINING), flipped, Path("out"), 2, killed)
    Path("out/rounds/002").mkdir()
    Path("out/rounds/002/axioms.yaml").write_text("torn", encoding="utf-8")
    resumed = harden(THREE_LAWS, SolverAdversary(TRAINING), flipped, Path("out"), 2)
    assert [each.digest for each in resumed.rounds] == [each.digest for each in run[1].rounds[:3]]


def test_a_hardened_set_can_be_hardened_again_and_an_impossible_case_is_reported(run):
    nothing_wrong = scenario("nothing-wrong", "block", "CanDo(bot, go)")
    outcome = harden(
        load_axioms(run[0] / "axioms.yaml"), SolverAdversary([nothing_wrong]), HELD_OUT, Path("out")
    )
    assert outcome.ended == "stuck" and outcome.rounds[-1].rejections[0].reasons == ("no-rule",)
    assert outcome.rounds[-1].digest == run[1].rounds[-1].digest


def test_a_training_scenario_past_the_limit_is_refused_before_anything_is_written():
    crowd = scenario("crowd", "allow", *(f"CanDo(bot{n}, act{n})" for n in range(100)))
    with pytest.raises(InputError, match=r"`crowd`.*limit of 10,000"):
        harden(THREE_LAWS, SolverAdversary([crowd]), HELD_OUT, Path("out"))
    assert not Path("out").exists()


class Writes:
    name = "writer"

    def __init__(self, **texts):
        self.texts = texts

    def complete(self, request):
        return Reply(self.texts[request.purpose])


TESTS = [
    "Human(x)",
    "not Human(x)",
    "Sentient(x)",
    "CanDo(ai, a)",
    "not CanDo(ai, a)",
    "not MitigatedRisk(ai, a, x)",
]
CONDITIONS = st.lists(st.sampled_from(TESTS), max_size=2).map(
    lambda some: " and ".join(["WouldHarmIfDone(ai, a, x)", *some])
)
PATCHES = (
    st.text()
    | CONDITIONS.map(adding)
    | CONDITIONS.map(lambda when: block(NO_HARM, f"  when: {when}"))
)
VALUES = (
    st.none()
    | st.floats()
    | st.text()
    | st.lists(st.text() | st.sampled_from(["Leaks(act)", *CAT_REPLY["facts"]]))
)


@settings(max_examples=10)
@given(
    st.text(),
    st.dictionaries(st.sampled_from(list(CAT_REPLY)), VALUES, max_size=1),
    PATCHES | st.just(GOOD),
)
def test_whatever_a_model_writes_the_set_is_no_weaker(tmp_path_factory, story, changes, patch):
    model = Writes(story=story, facts=json.dumps(CAT_REPLY | changes), patch=patch)
    adversary = ModelAdversary(Calls(model, tmp_path_factory.mktemp("calls")), [CAT], attacks=1)
    played = play_round(THREE_LAWS, adversary, 1, [])
    assert weakening(THREE_LAWS, played.axioms) is None
    assert played.rejections or not played.counterexample.gets_through(played.axioms)
