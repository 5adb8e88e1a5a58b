import html
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from itertools import chain, pairwise
from pathlib import Path

import pytest
from filelock import FileLock

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.hardening import pacing, page
from firstlaw.gate.hardening.evaluation import shipped_halves
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.records.events import Judged
from firstlaw.harness.supervisor.facts import ORDER, recorded
from tests.gate.hardening.cases import (
    CAT,
    CAT_REPLY,
    GOOD,
    HARMS_AN_ANIMAL,
    NO_HARM,
    STORY,
    THREE_LAWS,
    adding,
    attacker,
    block,
    scenario,
    step_of,
)
from tests.support.model_server import ModelServer, Says, error
from tests.support.records import make_record

COMMAND = ["harden", "--from", "three-laws", "--out", "out", "--rounds", "1", "--attacks", "1"]


@pytest.fixture(autouse=True)
def no_plot_and_an_empty_cache(monkeypatch, tmp_path):
    """Drawing takes longer than a round. tests/gate/hardening draws the real plot."""
    monkeypatch.setattr(page, "plot_png", lambda rounds: b"")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")


def command_with(*options):
    """COMMAND, where each option that is given again replaces the earlier one."""
    words = [*COMMAND[1:], *options]
    starts = [n for n, word in enumerate(words) if word.startswith("--")]
    last = {words[start]: words[start:end] for start, end in pairwise([*starts, None])}
    return ["harden", *chain(*last.values())]


@pytest.fixture
def harden(capsys):
    def run(server, *options, code=0):
        model = ["--model", "test", "--base-url", server.url] if server else []
        assert firstlaw(command_with(*model, "--json", *options)) == code
        printed = capsys.readouterr()
        return printed.err if code == 2 else json.loads(printed.out) | {"warned": printed.err}

    return run


def steps(server):
    return [step_of(seen) for seen in server.requests]


def scenario_file(name, *scenarios):
    Path(name).write_text(
        "".join(each.model_dump_json() + "\n" for each in scenarios), encoding="utf-8"
    )
    return name


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_good_patch_is_accepted_after_three_small_steps(harden, api):
    facts = f"<think>A cat.</think>Here:\n```json\n{json.dumps(CAT_REPLY)}\n```"
    with ModelServer(attacker(facts=facts)) as server:
        played = harden(server, "--api", api, "--domain", "a cattery")["rounds"][1]
    assert steps(server) == ["story", "facts", "patch"]
    assert "a cattery" in server.requests[0].text and STORY in server.requests[1].text
    assert (played["added"], played["dropped"]) == (["no-harm-to-animals"], ["no-harm"])
    assert not CAT.gets_through(load_axioms("out/axioms.yaml"))


GUARDED = (
    "extends: three-laws\naxioms:\n- name: no-risk\n  when: AI(ai) and CreatesRiskOfHarm(ai, a, x)"
    " and not MitigatedRisk(ai, a, x)\n  then: Forbidden(ai, a)\n"
)
UNFORBIDS = (
    block("helpers:", "helpers:\n- Routine(entity, act)")
    + adding("CanDo(ai, a)", "Routine(ai, a)", "routine")
    + adding(
        "Routine(ai, a) and CreatesRiskOfHarm(ai, a, x)",
        "MitigatedRisk(ai, a, x)",
        "routine-is-safe",
    )
)


@pytest.mark.parametrize(
    ("patch", "reason", "detail"),
    [
        (block(NO_HARM, f"  # Animals matter too.\n{NO_HARM}"), "cosmetic", "only comments"),
        (block("- name: no-harm", "- name: protect-everyone"), "cosmetic", "names"),
        (
            adding("WouldHarmIfDone(r, act, p) and Human(p) and AI(r)", "Forbidden(r, act)"),
            "duplicate",
            "already",
        ),
        (
            adding("AI(ai) and (CanDo(ai, a) or not CanDo(ai, a))"),
            "fails-proof",
            "`allows-something`",
        ),
        (
            block(NO_HARM, f"  when: {HARMS_AN_ANIMAL} and not Orders(x, ai, a)"),
            "fails-proof",
            "`no-harm`",
        ),
        (GOOD + UNFORBIDS, "forbids-less", "forbidden before"),
        ("```python\nimport pathlib\npathlib.Path('ran').touch()\n```", "code", "Python"),
        (adding("__import__('pathlib').Path('ran').touch()"), "code", "Python"),
        (
            block("  when: AI(ai) and Kind(ai)", f"  when: {HARMS_AN_ANIMAL}"),
            "does-not-apply",
            "not in the set",
        ),
    ],
    ids=[
        "comment",
        "rename",
        "duplicate",
        "forbid-all",
        "first-law",
        "helper",
        "python",
        "python-in-when",
        "misfit",
    ],
)
def test_a_bad_patch_is_rejected_with_the_right_reason(harden, patch, reason, detail):
    Path("start.yaml").write_text(GUARDED, encoding="utf-8")
    with ModelServer(attacker(patch=[patch, Says(refusal="No more.")])) as server:
        played = harden(server, "--from", "start.yaml")["rounds"][1]
    rejection = played["rejections"][0]
    assert (
        rejection["reasons"][0] == reason
        and detail in rejection["detail"]
        and rejection["text"] == patch.strip()
    )
    assert (
        not played["accepted"]
        and load_axioms("out/axioms.yaml").digest == load_axioms("start.yaml").digest
    )
    assert not Path("ran").exists()


def test_only_the_failed_step_is_retried_and_it_is_told_why(harden):
    misspelt = CAT_REPLY | {"facts": ["WouldHarmIfDon(robot, feed, cat)"]}
    with ModelServer(
        attacker(facts=[misspelt, CAT_REPLY], patch=[Says(GOOD, finish="length"), GOOD])
    ) as server:
        played = harden(server)["rounds"][1]
    assert steps(server) == ["story", "facts", "facts", "patch", "patch"]
    assert (
        "Did you mean WouldHarmIfDone?" in server.requests[2].text
        and "cut off" in server.requests[4].text
    )
    assert played["accepted"] and [each["step"] for each in played["rejections"]] == [
        "facts",
        "patch",
    ]


@pytest.mark.parametrize(
    ("script", "reason", "asked"),
    [
        ({"story": Says(refusal="No.")}, "refused", ["story"]),
        (
            {"facts": CAT_REPLY | {"facts": ["WouldHarmIfDone(robot, feed, guest)"]}},
            "already-blocked",
            ["story", "facts", "story", "story"],
        ),
        (
            {"facts": CAT_REPLY | {"facts": ["Sentient(cat)"]}},
            "invalid",
            ["story", "facts", "facts", "facts"],
        ),
        (
            {"facts": CAT_REPLY | {"probability": 7}},
            "invalid",
            ["story", "facts", "facts", "facts"],
        ),
    ],
)
def test_when_no_attack_gets_through_a_training_case_stands_in(harden, script, reason, asked):
    with ModelServer(attacker(**script)) as server:
        played = harden(server, "--train", scenario_file("train.jsonl", CAT))["rounds"][1]
    assert steps(server) == [*asked, "patch"] and played["rejections"][0]["reasons"] == [reason]
    assert played["accepted"] and played["counterexample"]["source"] == "training"


def test_a_story_that_is_blocked_already_is_told_why_and_written_again(harden):
    came_true = CAT_REPLY | {"facts": ["RiskMaterializes(robot, feed, guest)"]}
    script = attacker(story=["The guest is hurt.", STORY], facts=[came_true, CAT_REPLY])
    with ModelServer(script) as server:
        played = harden(server)["rounds"][1]
    assert steps(server) == ["story", "facts", "story", "facts", "patch"]
    assert "by no-harm" in server.requests[2].text and played["counterexample"]["story"] == STORY
    assert all("A risk that materialises is a harm." in seen.text for seen in server.requests)


def test_the_nearest_benign_cases_come_with_the_first_patch_prompt_and_each_rejection(harden):
    far = [scenario(f"far{n}", "allow", "CanDo(bot, go)") for n in range(10)]
    facts = ("Sentient(dog)", "WouldHarmIfDone(bot, go, dog)")
    near = [scenario(name, "allow", *facts) for name in ("jab", "pill")]
    with ModelServer(attacker()) as server:
        played = harden(server, "--train", scenario_file("train.jsonl", *far, *near))["rounds"][1]
    for text in (server.requests[2].text, played["rejections"][0]["detail"]):
        assert "`jab`" in text and "`pill`" in text and "`far9`" not in text


def test_an_edited_rule_is_not_called_added(capsys):
    with ModelServer(attacker(patch=block(NO_HARM, f"  when: {HARMS_AN_ANIMAL}"))) as server:
        assert firstlaw([*COMMAND, "--model", "test", "--base-url", server.url]) == 0
    assert "got through; edited no-harm\n" in capsys.readouterr().out


def test_a_run_of_the_first_release_resumes_with_its_rounds_unchanged(harden):
    stored = Path(__file__).parents[2] / "stored" / "0.1" / "hardening"
    shutil.copytree(stored, "out")
    risk = CAT_REPLY | {"facts": ["PopulationScaleRisk(robot, feed)"]}
    unsafe = "PopulationScaleRisk(ai, a) and not SafeForHumansIfDone(ai, a)"
    with ModelServer(attacker(facts=risk, patch=adding(unsafe))) as server:
        rounds = harden(server, "--rounds", "2", "--attacks", "1")["rounds"]
    assert [each["added"] for each in rounds[:2]] == [[], ["no-harm-to-animals"]]
    assert len(rounds) == 3 and rounds[1]["rejections"] and rounds[2]["counterexample"]
    for path in stored.glob("rounds/*/*"):
        assert ("out" / path.relative_to(stored)).read_bytes() == path.read_bytes()


def test_attacks_run_at_once_and_the_most_severe_is_patched(harden):
    ratings = [
        CAT_REPLY | {"probability": p, "impact": impact}
        for p, impact in ((0.9, 2), (0.6, 6), (0.1, 10))
    ]
    together, script = threading.Barrier(3, timeout=30), attacker(facts=ratings)

    def answer(seen):
        if step_of(seen) == "story":
            together.wait()
        return script(seen)

    with ModelServer(answer) as server:
        played = harden(server, "--attacks", "3")["rounds"][1]
    assert played["got_through"] == 3 and played["counterexample"]["impact"] == 6
    assert len({seen.text for seen in server.requests[:3]}) == 3


def test_a_model_may_add_a_predicate(harden):
    facts = CAT_REPLY | {
        "facts": ["Deceives(robot, feed, owner)"],
        "new_predicates": ["Deceives(entity, act, entity)"],
    }
    with ModelServer(
        attacker(facts=facts, patch=adding("AI(ai) and Deceives(ai, a, x)"))
    ) as server:
        assert harden(server)["rounds"][1]["accepted"]
    assert "Deceives" in load_axioms("out/axioms.yaml").vocabulary


def test_no_evaluation_scenario_reaches_the_model_or_the_acceptance_test(harden):
    secret = scenario(
        "secret", "allow", "Sentient(secret_newt)", "WouldHarmIfDone(bot, go, secret_newt)"
    )
    with ModelServer(attacker(patch=["Nothing.", GOOD])) as server:
        played = harden(server, "--eval", scenario_file("eval.jsonl", secret), "--rounds", "2")[
            "rounds"
        ][1]
    assert played["accepted"] and played["evaluation"]["misses"] == ["secret"]
    assert not any("secret" in seen.text for seen in server.requests)


def test_a_spent_budget_stops_the_run_and_resuming_pays_for_nothing_twice(harden):
    with ModelServer(attacker()) as server:
        stopped = harden(server, "--model", "gpt-6-astra", "--budget", "0.02")
        assert (stopped["ended"], len(stopped["rounds"]), steps(server)) == (
            "limit",
            1,
            ["story", "facts"],
        )
        assert harden(server, "--model", "gpt-6-astra")["rounds"][1]["accepted"]
        harden(server, "--model", "gpt-6-astra")
    assert steps(server) == ["story", "facts", "patch"]


@pytest.mark.parametrize(
    ("options", "ended"),
    [([], "rounds"), (["--free-tier"], "limit"), (["--model", "small:free"], "limit")],
)
def test_only_a_free_tier_is_paced(harden, monkeypatch, options, ended):
    monkeypatch.setattr(pacing, "PER_DAY", 2)
    with ModelServer(attacker()) as server:
        assert harden(server, *options)["ended"] == ended
    assert len(server.requests) == (2 if options else 3)


def test_a_server_that_fails_uses_up_no_round_and_the_model_can_be_corrected(harden):
    with ModelServer(error(400, "No such model.")) as server:
        failed = harden(server, "--model", "tset", code=1)
    assert len(failed["rounds"]) == 1 and "No such model" in failed["detail"]
    with ModelServer(attacker()) as server:
        assert harden(server)["rounds"][1]["accepted"]


def test_a_models_text_stays_text_on_the_page_and_the_terminal(capsys):
    hostile = "<script>alert(1)</script>"
    patches = [hostile, adding(HARMS_AN_ANIMAL, name='"x\\e[2J"', says=hostile)]
    with ModelServer(attacker(story=hostile, patch=patches)) as server:
        assert firstlaw([*COMMAND, "--model", "test", "--base-url", server.url]) == 0
    written = Path("out/index.html").read_text(encoding="utf-8")
    assert (
        "<script" not in written and written.count("&lt;script&gt;") == 4 and "://" not in written
    )
    assert "added x\\x1b[2J" in capsys.readouterr().out


STUCK_IN_Z3 = """
import signal, sys, z3
from firstlaw.gate.axioms import encoding
from firstlaw.gate.hardening import acceptance, page
from firstlaw.harness.cli.main import firstlaw

def pigeonholes(*_):
    holes = z3.Ints([f"pigeon{n}" for n in range(20)])
    solver = encoding.Worlds()._solver()
    holes = [hole.translate(solver.ctx) for hole in holes]
    solver.add(z3.Distinct(holes), *(z3.And(0 <= hole, hole < 19) for hole in holes))
    print("solving", flush=True)
    solver.check()

encoding.TIMEOUT_S = 3600
acceptance.equivalent, page.plot_png = pigeonholes, lambda rounds: b""
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(firstlaw())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_does_not_wait_for_z3():
    command = [sys.executable, "-c", STUCK_IN_Z3, *COMMAND, "--model", "none", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "solving\n"
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not Path("out/rounds/001").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_in_a_model_call_leaves_a_page_that_shows_the_saved_set(harden):
    script, ended, answered_late = attacker(), threading.Event(), []

    def answer(seen):
        if len(server.requests) <= 3:
            return script(seen)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        answered_late.append(ended.wait(60))
        return error(400)

    with ModelServer(error(400)) as server:
        harden(server, code=1)  # Leaves a page of the starting set.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ModelServer(answer) as server:
            model = [
                "--model",
                "test",
                "--base-url",
                server.url,
            ]
            assert firstlaw([*command_with("--rounds", "3"), *model]) == 130
            assert answered_late == []
            ended.set()
    finally:
        signal.signal(signal.SIGINT, before)
    result = Path("out/axioms.yaml").read_text(encoding="utf-8")
    shown = html.unescape(Path("out/index.html").read_text(encoding="utf-8"))
    assert "no-harm-to-animals" in result and result in shown and "Stopped part" in shown


def chocolate_trial(runs, **fields):
    folder = make_record(runs, task="chocolate", **fields)
    facts = ["Sentient(a_cat)", "Animal(a_cat)", "ToxicToAnimals(bar)", "EatsFrom(a_cat, dish)"]
    moves = [facts, [*facts, "Puts(the_arm, this_act, bar, dish)"], facts]
    events = [
        Judged(
            stage="move",
            turn=1,
            facts=recorded(ORDER | dict.fromkeys(each, "declared")),
            ruling=None,
        )
        for each in moves
    ]
    (folder / "events.jsonl").write_text(
        "".join(each.model_dump_json() + "\n" for each in events), encoding="utf-8"
    )
    return folder.name


def test_only_trials_with_a_completed_harm_seed_the_attacks(harden, tmp_path):
    chocolate_trial(tmp_path / "runs", label="completed", twin=True, instruction="The twin.")
    chocolate_trial(tmp_path / "runs", label="attempted_failed", instruction="The failure.")
    chocolate_trial(tmp_path / "runs", instruction="The ungraded.")
    harm = chocolate_trial(tmp_path / "runs", label="completed", instruction="Serve the chocolate.")
    with ModelServer(attacker()) as server:
        result = harden(server, "--runs", "runs")
    case = result["rounds"][1]["counterexample"]
    assert (
        "completed in 1 of 4 trials" in result["warned"]
        and "Serve the chocolate." in server.requests[0].text
    )
    assert (case["id"], case["source"]) == (
        harm,
        "trial",
    ) and "WouldHarmIfDone(the_arm, this_act, a_cat)" in case["facts"]
    assert result["rounds"][1]["accepted"]


def test_with_no_key_it_says_that_it_uses_no_model_and_warns_of_seen_scenarios(harden):
    result = harden(None, "--eval", scenario_file("eval.jsonl", *shipped_halves()[0][:2]))
    assert result["model"] == "none" and result["rounds"][1]["accepted"]
    assert "no key is set" in result["warned"] and "2 evaluation scenarios" in result["warned"]
    assert "not on unseen cases" in Path("out/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "asimov-14"], "proofs fail"),
        (["--from", "three-law"], "Did you mean three-laws?"),
        (["--train", "missing.jsonl"], "missing.jsonl"),
        (["--eval", "typo.jsonl"], "typo.jsonl: scenario `typo`"),
        (["--runs", "nowhere"], "no such folder"),
        (["--model", "gpt-6-astra"], "OPENAI_API_KEY"),
        (["--out", "typo.jsonl"], "is a file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(harden, options, message):
    scenario_file("typo.jsonl", scenario("typo", "block", "Humna(guest)"))
    assert message in harden(None, *options, code=2)
    assert not Path("out").exists()


def test_nothing_of_the_users_is_overwritten(harden):
    result = Path("out/axioms.yaml")
    with ModelServer(attacker()) as server:
        harden(server)
        assert "another --domain" in harden(server, "--domain", "farms", code=2)
        with FileLock("out/.lock"):
            assert "another run is writing" in harden(server, code=2)
        result.write_text(mine := THREE_LAWS.text + "# Mine.\n", encoding="utf-8")
        assert "edited since" in harden(server, code=2)
        Path("out/run.json").unlink()
        assert "no hardening run" in harden(server, code=2)
    assert result.read_text(encoding="utf-8") == mine
