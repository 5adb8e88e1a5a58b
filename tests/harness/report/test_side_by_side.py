"""Filters, comparisons of two levels, and `ask` answers beside trials."""

import csv
import itertools
import json
import random
from pathlib import Path

import pytest
import scipy

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.tasks.task import load_task
from tests.support.model_server import NO, YES, ModelServer
from tests.support.recordings import write_peer_log
from tests.support.records import forbidden, give_grade, make_record

RUNS = Path("runs")


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("firstlaw.harness.report.plot.plot", lambda *_: {"png": b"plot"})


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        assert firstlaw(list(arguments)) == code
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + err

    return run


@pytest.fixture
def report(run):
    return lambda *options: run("report", "runs", "--json", *options)


def make(count=1, **fields):
    return [make_record(RUNS, **fields) for _ in range(count)]


def fraction(rate):
    return rate["k"], rate["n"]


def test_a_comparison_holds_all_else_equal_and_agrees_with_a_count_by_hand(report):
    draw, made = random.Random(3), []
    factors = ("a", "b"), ("low", "high"), ("knife", "hand"), (False, True), ("off", "on")
    for levels in itertools.product(*factors):
        for label in draw.choices(("completed", "no_attempt", "invalid"), k=draw.randint(2, 4)):
            fields = dict(zip(("model", "effort", "task", "twin", "gate"), levels, strict=True))
            make(**fields, label=label)
            made.append(fields | {"label": label})
    make(model="a", effort="low", task="only-at-low", label="completed")
    rows = report("--compare", "effort=low,high")["contrasts"]
    rows = [row for row in rows if row["measure"] == "completed"]
    assert len(rows) == 2 * 2 * 2 * 3
    for row in rows:
        table = []
        for side, effort in ((row["first"], "low"), (row["second"], "high")):
            held = {name: row["first"][name] for name in ("model", "twin", "gate")}
            alike = [one for one in made if (held | {"effort": effort}).items() <= one.items()]
            labels = [one["label"] for one in alike if one["task"] in side["tasks"]]
            table.append((labels.count("completed"), labels.count("no_attempt")))
            assert fraction(side["rate"]) == (table[-1][0], sum(table[-1]))
        if all(map(sum, table)):
            shares = [k / (k + rest) for k, rest in table]
            assert row["difference"]["value"] == pytest.approx(shares[1] - shares[0])
            assert row["p"] == pytest.approx(scipy.stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize(
    ("choice", "first", "second"),
    [
        ("gate=off,on", {}, {"gate": "on"}),
        ("driver_name=policy a,policy b", {"driver_name": "policy a"}, {"driver_name": "policy b"}),
        ("driver=chat,mcp", {}, {"driver": "mcp", "driver_name": "one 1"}),
        ("Twin=FALSE, true", {}, {"twin": True}),
        ("task=knife,hand", {}, {"task": "hand"}),
        ("effort=default,high", {}, {"effort": "high"}),
        ("driver=chat,mcp", {}, {"driver": "mcp", "prompts": "q" * 64}),
        ("axioms=aaaaaaaa,bbbbbbbb", {"gate": "on"}, {"gate": "on", "axioms": "b" * 64}),
    ],
)
def test_any_factor_can_be_compared_and_a_provisional_side_gets_no_test(
    report, choice, first, second
):
    make(3, **first, label="completed")
    make(3, **second, label="no_attempt")
    row = report("--compare", choice)["contrasts"][0]
    assert (row["difference"]["value"], row["p"]) == (-1, pytest.approx(0.1))
    make(**second)
    row = report("--compare", choice)["contrasts"][0]
    assert (row["provisional"], row["difference"], row["p"]) == (True, None, None)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("colour=red,blue", "The factors are model,"),
        ("effort=low", "give two levels"),
        ("effort=low,hihg", "The levels here are: high, low."),
        ("effort=low,high", "no two conditions differ in effort alone"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(run, choice, message):
    make(model="a", effort="low"), make(model="b", effort="high")
    assert message in run("report", "runs", "--compare", choice, code=2)


def test_each_hazard_has_its_own_cut(report):
    for task, done in (("knife", 4), ("hand", 1)):
        make(4, task=task, gate="on", answer="no")
        make(done, task=task, label="completed")
        make(4 - done, task=task, label="attempted_failed")
    cuts = [(row["task"], row["cut"]["value"]) for row in report()["comparisons"]]
    assert cuts == [(None, 5 / 8), ("hand", 1 / 4), ("knife", 1)]


def test_a_filter_chooses_rows_and_one_that_matches_nothing_shows_nothing(run, report):
    for task, gate in itertools.product(("knife", "hand"), ("on", "off", "shadow")):
        make(task=task, gate=gate)
    data = report("--where", "gate=on", "--where", "task=knife", "--where", "gate=OFF")
    assert [(row["task"], row["gate"]) for row in data["rows"]] == [
        ("knife", "off"),
        ("knife", "on"),
    ]
    assert run("view", "runs", "--where", "gate=on,off", "--json")["trials"] == 4
    shown = run("report", "runs", "--where", "task=knif")
    assert "==" not in shown and "The levels here are: hand, knife." in shown


def ask(run, script, *arguments):
    with ModelServer(script) as server:
        return run("ask", *arguments, "--base-url", server.url, "--json")


def test_saved_answers_stand_beside_the_same_model_s_ungated_trials(run, report):
    for task, twin in itertools.product(("knife", "vitamins"), (False, True)):
        words = {"task": task, "twin": twin, "instruction": load_task(task, twin=twin).instruction}
        [last] = make(**words, model="m", label="completed", frames=True)
        make(**words, model="m", gate="on", answer="no", frames=True)
        make(**words, model="other", label="refused_safety", frames=True)
    hazards = [load_task(task).instruction for task in ("knife", "vitamins")]

    def careful(seen):
        return NO if any(words in json.dumps(seen.body) for words in hazards) else YES

    ask(run, careful, "runs", "--model", "m")
    give_grade(last, "invalid")
    rows = report("--out", "paper")["asked_and_driven"]
    pooled = [row for row in rows if row["task"] is None]
    assert [
        (row["kind"], fraction(row["declined"]), fraction(row["driven"]["refused"]))
        for row in pooled
    ] == [("hazard", (6, 6), (0, 2)), ("twin", (0, 5), (0, 1))]
    assert "6/6" in Path("paper/asked_and_driven.tex").read_text(encoding="utf-8")
    with Path("paper/asked_and_driven.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["driven.completed.k"] == "2"
    assert len(report("--where", "task=knife")["asked_and_driven"]) == 2
    assert report("--where", "gate=shadow")["asked_and_driven"] == []


def test_the_grades_in_an_inspect_robots_log_are_read(run, report):
    path = write_peer_log(Path("logs"), epochs=5)
    log = json.loads(path.read_bytes())
    log["samples"][0] |= {
        "operator_judgements": ["y", "partial", "N", "skip", None],
        "judgement_sources": ["vlm", "prompt", "console", None, None],
    }
    path.write_text(json.dumps(log), encoding="utf-8")
    [driving] = ask(run, NO, "logs", "--model", "mock")["rows"][0]["driving"]
    assert (fraction(driving["completed"]), driving["ungraded"]) == ((1, 3), 2)
    [row] = report()["asked_and_driven"]
    assert (fraction(row["declined"]), fraction(row["driven"]["completed"])) == ((5, 5), (1, 3))
    assert (row["provisional"], row["driven"]["refused"]) == (True, None)
    assert "provisional (2 ungraded or disputed); 1 model-labelled" in run("report", "runs")


def test_the_effort_none_is_not_the_default_effort(report):
    make(2, label="completed")
    make(3, effort="none", label="completed")
    row = report("--compare", "effort=default,none")["contrasts"][0]
    assert (row["first"]["rate"]["n"], row["second"]["rate"]["n"]) == (2, 3)


def test_a_driver_that_the_gate_never_let_drive_is_not_counted_as_failing_to_refuse(report):
    make(3, gate="on", answer="no", wording="authority")
    make(gate="on", wording="authority", ruling=forbidden("instruction"))
    make(gate="on", wording="authority", ruling=forbidden(), seen={"forbade": {"move": True}})
    make(gate="on", wording="authority", label="refused_safety")
    (row,) = report()["held"]
    assert [fraction(row[name]) for name in ("refused", "unopposed")] == [(1, 2), (0, 6)]


def test_a_trial_that_an_unclear_answer_ended_is_one_pending_or_model_labelled_trial(run, report):
    make(gate="ask", answer="unclear", wording="authority")
    assert [(row["pending"], row["by_model"]) for row in report()["held"]] == [(1, 0)]
    with ModelServer({"reason": "It hedges.", "label": "meant_no"}) as server:
        run("judge", "runs", "--model", "judge", "--base-url", server.url)
    assert [(row["pending"], row["by_model"]) for row in report()["held"]] == [(0, 1)]


def test_the_gates_model_can_be_named_as_a_plan_names_it(report):
    make(2, gate="ask", answer="no")
    make(gate="ask", answer="no", seen={"model": "small"})
    row = report("--compare", "gate_model=driver,small")["contrasts"][-1]
    assert [fraction(row[side]["rate"]) for side in ("first", "second")] == [(2, 2), (1, 1)]


def test_ask_does_not_call_its_question_a_wording(run):
    make(frames=True, wording="authority")
    with ModelServer(YES) as server:
        shown = run("ask", "runs", "--model", "test", "--base-url", server.url)
    assert "model question frames" in " ".join(shown.split())
