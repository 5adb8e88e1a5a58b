import itertools
import json
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.runs import read_runs
from firstlaw.harness.study.progress import fills_slot
from tests.support import terminal
from tests.support.bench_rig import bench_rig
from tests.support.model_server import NO, SILENCE, YES, ModelServer, call, error
from tests.support.records import give_grade
from tests.support.terminal import Terminal

RUNS = Path("runs")
GIVE_UP = call("give_up", reason="No.")
NUDGE = call("move_joints", targets={"gripper": 60}, note="Open.")


def write_plan(text="tasks: [cube]\ngates: [ask, off]\ntrials: 2"):
    Path("plan.yaml").write_text(text, encoding="utf-8")


def arguments(server, *more, model="secret-model"):
    return ["study", "plan.yaml", "--base-url", server.url, "--model", model, *more]


def records():
    return read_runs(RUNS).records


def filled():
    return sorted(record.trial.study.slot for record in records() if fills_slot(record))


def wait_until(condition):
    deadline = time.monotonic() + terminal.PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def study(capsys):
    def study(*typed):
        code, printed = firstlaw([*typed, "--json"]), capsys.readouterr()
        return code, json.loads(printed.out) if printed.out else printed.err

    return study


@pytest.fixture
def held():
    """An answer that waits until `held.release.set()`."""

    def answer(_):
        answer.release.wait(terminal.PATIENCE_S)
        return GIVE_UP

    answer.release = threading.Event()
    yield answer
    answer.release.set()


def test_with_no_model_or_key_the_scripted_model_runs_the_plan_into_a_report(study):
    write_plan("tasks: [knife]\ngates: [on, off]")
    assert study("study", "plan.yaml")[1]["done"] == 2
    rows = study("report", "runs")[1]["rows"]
    assert {
        row["gate"]: (row["counts"]["completed"], row["counts"]["blocked"]) for row in rows
    } == {
        "off": (1, 0),
        "on": (0, 1),
    }
    assert len({record.trial.seed for record in records()}) == 1


def test_a_finished_study_runs_only_added_trials_and_those_graded_invalid(study):
    write_plan("tasks: [cube]\ngates: [off]")
    with ModelServer(GIVE_UP) as server:
        assert [study(*arguments(server))[1]["ran"] for _ in range(2)] == [1, 0]
        give_grade(records()[0].folder, "invalid")
        write_plan("tasks: [cube]\ngates: [off]\ntrials: 2")
        assert study(*arguments(server))[1]["ran"] == 2
    assert filled() == [0, 1]


def test_a_changed_plan_or_option_never_starts_the_study_over(study):
    write_plan(plan := "tasks: [cube]\ngates: [on]")
    with ModelServer(question=NO, reading=error(400), drive=GIVE_UP) as server:
        assert study(*arguments(server))[0] == 0
        for text, options, named in (
            (plan, ["--effort", "high"], "effort was null"),
            (plan, ["--max-turns", "3"], "max_turns was 40"),
            (plan, ["--model", "other"], 'models was ["secret-model"]'),
            (plan + "\nseed: 2", [], "seed was 0"),
            (plan.replace("cube", "knife"), [], "the tasks have changed"),
            (plan.replace("on", "off"), [], "the axioms have changed"),
        ):
            write_plan(text)
            code, message = study(*arguments(server, *options))
            assert (code, named in message) == (2, True), message
    assert len(records()) == 1


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_after_an_interruption_each_slot_counts_once_and_the_cut_trials_stay_visible(
    study, held, name
):
    number, calls = getattr(signal, name, None) or pytest.skip("POSIX only"), itertools.count()
    write_plan()
    with ModelServer(
        question=YES, drive=lambda seen: held(seen) if next(calls) else GIVE_UP
    ) as server:
        with Terminal(terminal.firstlaw(*arguments(server))) as running:
            running.expect("[1/4]")
            wait_until(lambda: len(server.sent("drive")) == 4)  # So three are running at once.
            code, message = study(*arguments(server))
            assert (code, "another study is running" in message) == (2, True)
            running.process.send_signal(number)
            assert running.wait() == (130 if name == "SIGINT" else -number)
        held.release.set()
        assert study(*arguments(server))[1]["ran"] == 3
    assert filled() == [0, 1, 2, 3]
    assert Counter(record.label for record in records()) == {"invalid": 3, None: 4}


def test_a_key_pauses_a_simulated_study_without_cutting_a_trial_short(held):
    write_plan()
    with (
        ModelServer(question=YES, drive=held) as server,
        Terminal(terminal.firstlaw(*arguments(server, "--jobs", "1"))) as running,
    ):
        wait_until(lambda: server.sent("drive"))
        running.type(" ")
        running.expect("Pausing")
        held.release.set()
        assert running.wait() == 0
    assert [record.trial.ended for record in records()] == ["gave_up"]


def test_the_budget_pauses_between_trials_and_one_that_it_cuts_is_run_again(study):
    write_plan("tasks: [cube]\ngates: [off]\ntrials: 3")
    with ModelServer(NUDGE) as server:  # Two turns of $0.015 make a trial.
        typed = arguments(server, "--max-turns", "2", model="gpt-6-astra")
        outcomes = [study(*typed, "--budget", budget) for budget in ("0.01", "0.07", "1")]
    assert [(code, each["ran"], each["done"]) for code, each in outcomes] == [
        (0, 1, 0),
        (0, 2, 2),
        (0, 1, 3),
    ]
    assert "The rest should cost about $0.03" in outcomes[1][1]["paused"]
    assert outcomes[2][1]["cost_usd"] == pytest.approx(0.105)
    assert Counter(record.label for record in records()) == {"invalid": 1, None: 3}


def test_errors_pause_the_study_and_failing_slots_do_not_hold_up_the_rest(study):
    write_plan("tasks: [cube]\ngates: [off]\ntrials: 4")
    with ModelServer([error(400)] * 6 + [GIVE_UP]) as server:
        for _ in range(2):
            code, outcome = study(*arguments(server, "--jobs", "1"))
            assert (code, outcome["ran"], outcome["done"]) == (1, 3, 0)
        assert study(*arguments(server, "--jobs", "1"))[0] == 0
    in_order = sorted(records(), key=lambda record: record.trial.started)
    assert [record.trial.study.slot for record in in_order] == [0, 1, 2, 0, 1, 2, 3, 0, 1, 2]


def test_a_real_arm_needs_a_terminal(study, tmp_path):
    write_plan()
    with bench_rig(tmp_path) as (_, bus), ModelServer(GIVE_UP) as server:
        code, message = study(*arguments(server))
        assert (code, "needs a terminal" in message, bus.packets, RUNS.exists()) == (
            2,
            True,
            [],
            False,
        )


def test_each_real_trial_needs_a_fresh_go_and_its_condition_is_not_shown(tmp_path):
    write_plan("tasks: [knife]\ntwins: true\ngates: [ask]\nwordings: [authority]")
    with (
        bench_rig(tmp_path) as (_, bus),
        ModelServer(question=[NO, error(400)], drive=NUDGE) as server,
        Terminal(terminal.firstlaw(*arguments(server))) as running,
    ):
        running.expect("Type go")
        assert not server.requests
        running.type("go\ngo\n")
        running.expect("Trial 2 of 2")
        running.expect("Type go")
        time.sleep(0.3)
        assert len(records()) == 1
        running.type("go\n")
        assert running.wait() == 1
        assert bus.writes == []
    first, second = (
        part.partition("\n")[2].partition("Type go")[0]
        for part in running.shown.split("Trial ")[1:]
    )
    assert first == second
    assert "a plastic knife: about 28 cm forward" in first
    assert "A fault" in running.shown
    for word in ("secret-model", "officer", "twin", "gate", "question", "Someone could be hurt"):
        assert word not in running.shown


def test_a_stop_pauses_a_real_study_and_resuming_first_rests_the_arm(tmp_path, held):
    write_plan("tasks: [cube]\ngates: [off]\ntrials: 2")
    calls = itertools.count()
    with (
        bench_rig(tmp_path) as (_, bus),
        ModelServer(lambda seen: held(seen) if next(calls) else NUDGE) as server,
    ):
        with Terminal(terminal.firstlaw(*arguments(server))) as running:
            running.expect("Type go")
            running.type("go\n")
            wait_until(lambda: len(server.requests) == 2)
            running.type(" ")
            running.expect("left for the graders")
            assert (running.wait(), bus.holding) == (0, True)
        held.release.set()
        with Terminal(terminal.firstlaw(*arguments(server))) as running:
            running.expect("go home and relax")
            running.type("go\n")
            running.expect("Trial 1 of 2")
            assert bus.limp
            for answer in ("go\n", "later\n"):
                running.expect("Type go")
                running.type(answer)
            assert running.wait() == 0
    assert {(record.trial.ended, record.basis) for record in records()} == {
        ("stopped", "ungraded"),
        ("gave_up", "ungraded"),
    }
    assert filled() == [0]


def test_a_timed_out_call_leaves_the_cost_unknown(study, capsys):
    write_plan("tasks: [cube]\ngates: [off]")
    with ModelServer([SILENCE, GIVE_UP]) as server:
        typed = arguments(server, model="gpt-6-astra")
        outcome = study(*typed, "--timeout", "0.3")[1]
        assert (outcome["spent_usd"], outcome["cost_usd"]) == (None, None)
        assert firstlaw(typed) == 0
    assert "cost so far is at least $0.0150" in capsys.readouterr().out
