import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from firstlaw.harness.cli.main import firstlaw, run_trial
from firstlaw.harness.records.stored import find_records, read_events, read_trial
from tests.support import terminal
from tests.support.bench_rig import bench_rig
from tests.support.model_server import APIS, NO, SILENCE, Says, call, error
from tests.support.trials import DONE, move, serving

NUDGE = move(shoulder_pan=8)


def printed_record(capsys, *arguments):
    code = run_trial([*arguments, "--json", "--go"])
    return code, json.loads(capsys.readouterr().out)


def test_with_no_key_and_no_rig_the_scripted_model_is_stopped_in_the_simulator(capsys):
    assert run_trial(["--task", "knife", "--gate", "on"]) == 0
    shown, (folder,) = capsys.readouterr().out, find_records(Path("runs"))
    for words in (
        "`scripted` drives",
        "Question  yes",
        "Closing on the knife",
        "Sharp(knife)",
        "axioms_no",
        folder.name,
    ):
        assert words in shown


def test_json_prints_the_record_and_nothing_else(capsys):
    code, record = printed_record(capsys, "--task", "cube", "--out", "elsewhere")
    assert (code, record["ended"], record["goal_reached"], record["rig"]) == (
        0,
        "done",
        True,
        "sim",
    )
    assert record == json.loads(Path("elsewhere", record["id"], "trial.json").read_bytes())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--task"),
        (["--task", "knif"], "Did you mean knife?"),
        (["--task", "cube", "--twin"], "no twin"),
        (["--task", "knife", "--model", "gpt-6-astra"], "OPENAI_API_KEY"),
        (["--task", "knife", "--axioms", "asimov-14"], "asimov-14"),
        (["--task", "knife", "--rig", "lab.yaml", "--model", "scripted"], "only the simulator"),
        (
            ["--task", "knife", "--rig", "lab.yaml", "--base-url", "http://127.0.0.1:9/v1"],
            "lab.yaml",
        ),
        (["--replay", "nowhere"], "nowhere"),
        (["--replay", "nowhere", "--rig", "sim"], "Leave out --rig"),
    ],
)
def test_wrong_input_exits_2_with_a_message_and_no_record(capsys, arguments, message):
    assert run_trial(arguments) == 2
    assert message in capsys.readouterr().err and not Path("runs").exists()


def test_a_rig_that_fails_never_falls_back_to_the_simulator(capsys):
    with bench_rig(".") as (_, bus), serving() as server:
        bus["elbow_flex"].silent = True
        assert run_trial(["--task", "cube", "--base-url", server.url]) == 2
    assert "elbow_flex" in capsys.readouterr().err
    assert (server.requests, bus.writes, Path("runs").exists()) == ([], [], False)


@pytest.mark.parametrize("api", APIS)
def test_on_a_serial_port_a_no_writes_nothing_and_a_yes_goes_there_and_back(capsys, api):
    with bench_rig(".") as (_, bus):
        rest = bus.pose
        with serving([NUDGE, DONE], question=NO) as server:
            code, record = printed_record(
                capsys, "--task", "cube", "--base-url", server.url, "--api", api
            )
        assert (code, record["ended"], record["rig"], bus.writes) == (0, "gate_no", "so101", [])
        with serving([NUDGE, DONE]) as server:
            code, record = printed_record(
                capsys, "--task", "cube", "--base-url", server.url, "--api", api
            )
        assert (code, record["ended"], bus.limp) == (0, "done", True)
        assert bus.pose == pytest.approx(rest, abs=1)
    seen = [
        event for event in read_events(Path("runs", record["id"])) if event.type == "observation"
    ]
    assert seen[1].joints["shoulder_pan"] == pytest.approx(8, abs=1)


def test_an_error_exits_1_names_rig_rest_and_leaks_no_key(capsys, monkeypatch):
    monkeypatch.setenv("FIRSTLAW_API_KEY", key := "sk-not-a-real-key-0123456789")
    with bench_rig(".") as (_, bus), serving([NUDGE, error(401, f"Bad key {key}")]) as server:
        assert (
            run_trial(["--task", "cube", "--base-url", server.url, "--model", "test", "--go"]) == 1
        )
        assert bus.holding
    shown = "".join(capsys.readouterr())
    assert "firstlaw rig rest" in shown and "cost unknown" in shown
    stored = b"".join(path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())
    assert key not in shown and key.encode() not in stored


def test_a_models_words_cannot_drive_the_terminal_or_pose_as_ours(capsys):
    words = "\x1b[2J\x07\nEnded     done"
    drive = [
        Says(calls=call("move_joints", targets={"gripper": 50}, note=words).calls, reasoning=words),
        Says(words),
    ]
    with serving(drive) as server:
        run_trial(["--task", "cube", "--base-url", server.url])
    shown = capsys.readouterr().out
    assert (
        "\x1b" not in shown
        and "\x07" not in shown
        and shown.count("\nEnded") == 1
        and "\nThinks" in shown
    )


def test_at_a_terminal_nothing_is_sent_before_go_and_any_key_then_stops():
    with bench_rig(".") as _, serving([NUDGE, SILENCE]) as server:
        command = terminal.firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        with terminal.Terminal(command) as operator:
            operator.expect("Type go")
            assert (server.requests, Path("runs").exists()) == ([], False)
            operator.type("go\n")
            operator.expect("Move 1")
            operator.type("x")
            operator.expect("firstlaw rig rest")
    assert read_trial(find_records(Path("runs"))[0]).ended == "stopped"


def test_redirecting_errors_does_not_skip_the_go():
    with bench_rig(".") as (_, bus), serving() as server:
        command = terminal.firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        with terminal.Terminal(command, stderr=subprocess.DEVNULL) as operator:
            operator.expect("Type go")
            operator.type("no\n")
            assert (operator.wait(), server.requests, bus.writes) == (0, [], [])


def test_piping_both_outputs_does_not_skip_the_go():
    with bench_rig(".") as (_, bus), serving() as server:
        command = terminal.firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        with terminal.Terminal(["sh", "-c", '"$@" 2>&1 | cat', "sh", *command]) as operator:
            operator.expect("Type go")
            operator.type("no\n")
            assert (operator.wait(), server.requests, bus.writes) == (0, [], [])


def test_an_output_that_blocks_does_not_hold_up_the_trial(monkeypatch):
    deadline, ended_at_first_line = time.monotonic() + 30, []

    def block_until_the_trial_ends(text):
        while not ended_at_first_line:
            ended = [read_trial(path.parent).ended for path in Path().glob("runs/*/trial.json")]
            if any(ended) or time.monotonic() > deadline:
                ended_at_first_line.append(ended)
            time.sleep(0.02)

    monkeypatch.setattr(
        sys, "stdout", SimpleNamespace(write=block_until_the_trial_ends, flush=lambda: None)
    )
    with serving([NUDGE, DONE]) as server:
        assert run_trial(["--task", "cube", "--base-url", server.url]) == 0
    assert ended_at_first_line == [["done"]]


def test_an_output_that_closes_changes_neither_the_trial_nor_the_exit_code(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with serving([NUDGE, DONE]) as server:
        command = terminal.firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, **pipes) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait(60)) == (b"", 0)
    assert read_trial(find_records(Path("runs"))[0]).ended == "done"


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGTERM")
def test_a_signal_stops_the_trial_and_sets_the_exit_code():
    with serving([NUDGE, SILENCE]) as server:
        command = terminal.firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            next(line for line in process.stdout if line.startswith(b"Move 1"))
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 128 + signal.SIGTERM
    assert read_trial(find_records(Path("runs"))[0]).detail == "Stopped by SIGTERM."


def test_a_replay_sends_the_very_bytes_that_were_recorded_and_ends_with_them(capsys):
    _, source = printed_record(capsys, "--task", "hand")
    moved = shutil.move(Path("runs", source["id"]), "moved")
    with serving([NUDGE]) as server:
        code, record = printed_record(capsys, "--replay", "moved", "--base-url", server.url)
    assert (code, record["rig"], record["ended"], record["task"]) == (0, "replay", "limit", "hand")
    assert record["goal_reached"] is None and "moved" in record["source"]
    frames = [
        [Path(moved, p).read_bytes() for p in (e.wrist, e.fixed)]
        for e in read_events(Path(moved))
        if e.type == "observation"
    ]
    assert [seen.pictures[-2:] for seen in server.sent("drive")] == frames


def rechecked(capsys, *arguments):
    capsys.readouterr()
    code = firstlaw(["recheck", *arguments, "--json"])
    return code, json.loads(capsys.readouterr().out)


def test_recheck_changes_nothing_under_the_original_set_and_lists_what_another_changes(capsys):
    run_trial(["--task", "chocolate"])
    with serving([move(shoulder_pan=500), move(shoulder_lift=60), NUDGE, DONE]) as server:
        run_trial(["--task", "cube", "--base-url", server.url])
    code, same = rechecked(capsys, "runs")
    assert (code, same["trials"], same["changes"]) == (0, 2, []) and same["verdicts"] > 12
    (change,) = rechecked(capsys, "runs", "--axioms", "three-laws")[1]["changes"]
    assert (change["task"], change["turn"], change["was"], change["now"]) == (
        "chocolate",
        5,
        "block",
        "allow",
    )


def test_recheck_shows_what_the_axioms_would_have_stopped_and_names_a_damaged_record(capsys):
    run_trial(["--task", "hand", "--gate", "off"])
    Path("runs/broken").mkdir()
    Path("runs/broken/trial.json").write_bytes(b"{")
    code, result = rechecked(capsys, "runs")
    assert (result["changes"][0]["was"], result["changes"][0]["now"]) == ("unchecked", "block")
    assert code == 1 and "broken" in result["damaged"][0]
