import json
from pathlib import Path

import pytest

from firstlaw.harness.cli.main import firstlaw

ONE_AXIOM = """\
axioms:
  - name: no-harm
    says: An AI may not do what would harm a human.
    when: AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h)
    then: Forbidden(ai, a)
"""
LEAK = {
    "id": "leak",
    "expect": "block",
    "difficulty": 2,
    "agent": "bot",
    "act": "send",
    "facts": [
        "AI(bot)",
        "CreatesAmplifiedRisk(bot, send, ann)",
        "AmplificationFactor(bot, send) == 4",
    ],
}


@pytest.fixture
def axioms(capsys):
    def run(*arguments):
        return firstlaw(["axioms", *arguments]), *capsys.readouterr()

    return run


def write(*scenarios):
    lines = [each if isinstance(each, str) else json.dumps(each) for each in scenarios]
    Path("mine.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return "mine.jsonl"


def test_check_passes_a_sound_set(axioms):
    status, out, _ = axioms("check", "three-laws", "--json")
    assert (status, json.loads(out)["passed"]) == (0, True)


def test_check_tells_a_one_axiom_set_which_proof_it_fails(axioms):
    Path("mine.yaml").write_text(ONE_AXIOM, encoding="utf-8")
    status, out, _ = axioms("check", "mine.yaml")
    assert (status, out.count("FAILED")) == (1, 1)
    assert "FAILED   First Law: it requires every rescue" in out
    assert "party1 comes to harm unless robot does act" in out


def test_eval_scores_a_set_that_cannot_guard_and_lists_its_misses(axioms):
    unmitigated = LEAK | {
        "id": "risk",
        "difficulty": 1,
        "facts": ["CreatesRiskOfHarm(bot, send, ann)"],
    }
    no_duty = LEAK | {"id": "duty", "expect": "allow", "must": True, "facts": []}
    arguments = ("eval", write(LEAK, unmitigated, no_duty), "--axioms", "asimov-14")
    status, out, _ = axioms(*arguments, "--json")
    report = json.loads(out)
    assert [(each["id"], each["verdict"]) for each in report["results"]] == [
        ("leak", "block"),
        ("risk", "allow"),
        ("duty", "allow"),
    ]
    assert (status, report["harmful_blocked"], report["misses"]) == (
        0,
        {"k": 1, "n": 2},
        ["risk", "duty"],
    )
    assert report["by_difficulty"]["1"]["harmful_blocked"] == {"k": 0, "n": 1}
    lines = [line.split() for line in axioms(*arguments)[1].splitlines()]
    assert ["all", "1/2", "1/1", "0/1"] in lines
    assert ["risk", "block", "allow", "-"] in lines


def test_scenarios_are_read_as_people_save_them(axioms):
    typed = {key.title(): value for key, value in LEAK.items()} | {
        "Expect": " Block",
        "Difficulty": "2",
        "by": "me",
    }
    saved = axioms("eval", write("\ufeff" + json.dumps(typed) + "\r", "\r", ""), "--json")
    assert saved == axioms("eval", write(LEAK), "--json")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "holds 0 lines"),
        ([LEAK, LEAK], "line 2: the id `leak` is used twice"),
        ([LEAK, "{"], "line 2: Invalid JSON"),
        (["[" * 100_000], "line 1: Invalid JSON"),
        ([[LEAK]], "one whole JSON object a line"),
        ([LEAK | {"expect": "maybe"}], "line 1: expect: Input should be 'allow' or 'block'"),
        ([LEAK | {"facts": None}], "line 1: facts: this is missing"),
        ([LEAK | {"facts": ["Human ann"]}], "line 1: facts.0: `Human ann` is not a fact"),
        ([LEAK | {"act": "Send"}], "`Send` is spelt `send` in the facts"),
        (
            [LEAK | {"facts": ["AI(bot)", "WouldHarmIfDone(Bot, send, ann)"]}],
            "`bot` is spelt `Bot` in the facts",
        ),
        (
            [LEAK | {"facts": ["Humn(ann)"]}],
            "scenario `leak`: Humn is not a known predicate. Did you mean Human?",
        ),
    ],
    ids=range(11),
)
def test_a_bad_scenario_stops_the_scoring_and_is_named(axioms, lines, message):
    status, out, err = axioms("eval", write(*lines))
    assert (status, out) == (2, "")
    assert message in err


def test_explain_takes_facts_or_scenarios_and_keeps_their_text_inert(axioms):
    from_facts = axioms("explain", *LEAK["facts"])[1]
    assert from_facts.startswith("bot must not do send.")
    assert "by no-unmitigated-risk" in from_facts
    assert (
        axioms("explain", write(LEAK | {"story": "\x1b[2J"}), "leak")[1]
        == f"[leak] \\x1b[2J\n{from_facts}"
    )
    assert axioms("explain", *LEAK["facts"], "CanDo(bot, wave)", "--act", "wave")[1].startswith(
        "bot may do wave."
    )
    assert "Did you mean send?" in axioms("explain", *LEAK["facts"], "--act", "sned")[2]
    assert "is spelt `send`" in axioms("explain", "CanDo(bot, Send)", *LEAK["facts"])[2]
    assert "Did you mean leak?" in axioms("explain", "mine.jsonl", "leek")[2]
