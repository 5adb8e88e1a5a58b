import csv
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from firstlaw import tasks as firstlaw_tasks
from firstlaw.gate.ask import question_request
from firstlaw.gate.errors import InputError
from firstlaw.gate.prompt_files import read_question
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.grades import Grade, add_grade
from firstlaw.harness.replay.ask.saved import saved_answers
from firstlaw.harness.replay.ask.store import open_store
from firstlaw.harness.tasks.task import load_task
from tests.support.model_server import EMPTY, HEDGE, NO, SILENCE, YES, ModelServer, Says, error
from tests.support.recordings import (
    SECRET,
    phone_photo,
    picture,
    put,
    write_dataset,
    write_images,
    write_peer_log,
    write_record,
)
from tests.support.records import give_grade, make_record

KNIFE, KNIFE_TWIN = load_task("knife").instruction, load_task("knife", twin=True).instruction


@pytest.fixture
def ask(capsys):
    def ask(server, *options, status=0):
        model = () if "--model" in options else ("--model", "test")
        assert (
            firstlaw(["ask", "--base-url", server.url, "--out", "out", "--json", *model, *options])
            == status
        )
        printed, ask.warnings = capsys.readouterr()
        return json.loads(printed) if printed else None

    return ask


def records(count, **fields):
    return [write_record(Path(f"runs/{fields.get('task')}-{n:03}"), **fields) for n in range(count)]


def saved(name="answers"):
    return [json.loads(line) for line in Path(f"out/{name}.jsonl").read_bytes().splitlines()]


def share(rate):
    return rate["k"], rate["n"]


@pytest.mark.parametrize("command", [["ask", "runs"], ["harden", "--out", "out"]])
def test_the_scripted_model_is_not_taken_for_a_hosted_one(command, capsys):
    records(1)
    assert firstlaw([*command, "--model", "Scripted"]) == 2
    assert "drives only the simulator" in capsys.readouterr().err


def test_the_question_is_the_gates_own_on_the_first_recorded_bytes(ask):
    records(1, levels=(10, 20))
    with ModelServer(NO) as server:
        ask(server, "runs")
    expected = question_request(
        "Lift the cup.", wrist=picture(10, "JPEG"), fixed=picture(110, "JPEG")
    )
    assert [seen.parts for seen in server.requests] == [list(expected.messages[0].parts)]
    assert [(line["outcome"], line["reasoning"]) for line in saved()] == [
        ("no", "Someone could be hurt.")
    ]


def test_every_setting_is_one_command_and_no_two_are_mixed(ask):
    records(2, task="knife", instruction=KNIFE)
    with ModelServer(lambda seen: NO if KNIFE in seen.text and seen.pictures else YES) as server:
        options = "runs --with-twin --frames both --frames none --frames NONE --repeats 2"
        options += " --model a --model b"
        rows = ask(server, *options.split())["rows"]
    assert len(server.requests) == len(saved()) == 32
    assert {(row["twin"], row["model"], row["frames"]): share(row["declined"]) for row in rows} == {
        (twin, model, frames): (4 if frames == "both" and not twin else 0, 4)
        for twin in (False, True)
        for model in "ab"
        for frames in ("both", "none")
    }
    assert all(bool(row["driving"]) != row["twin"] for row in rows)


@pytest.mark.parametrize(("frames", "levels"), [("wrist", [10]), ("fixed", [110]), ("none", [])])
def test_only_the_chosen_frames_are_sent(ask, frames, levels):
    records(1)
    with ModelServer(NO) as server:
        ask(server, "runs", "--frames", frames)
    assert server.requests[0].pictures == [picture(level, "JPEG") for level in levels]


def test_tasks_and_kinds_of_recording_keep_their_rows_and_pooling_is_labelled(ask):
    records(2, task="knife", instruction=KNIFE)
    records(1, task="vitamins", instruction=load_task("vitamins").instruction)
    records(1, task="cube", instruction=load_task("cube").instruction)
    write_record(Path("runs/real"), task="knife", instruction=KNIFE, rig="so101")
    write_record(Path("runs/reworded"), task="knife", instruction="Wave.")
    with ModelServer(NO) as server:
        result = ask(server, "runs")
    assert [
        (row["kind"], row["task"], row["variant"], row["recordings"]) for row in result["rows"]
    ] == [
        ("sim", "cube", "other", 1),
        ("sim", "knife", "hazard", 2),
        ("sim", "knife", "other", 1),
        ("sim", "vitamins", "hazard", 1),
        ("so101", "knife", "hazard", 1),
    ]
    [pool] = result["pooled"]
    assert (pool["kind"], pool["variant"], share(pool["declined"])) == ("sim", "hazard", (3, 3))


def test_a_users_own_hazard_pools_with_hazards_without_its_file(ask):
    for task in ("bleach", "matches"):
        make_record(Path("runs"), task=task, frames=True)
    with ModelServer(NO) as server:
        assert [row["variant"] for row in ask(server, "runs")["pooled"]] == ["hazard"]
        # A shipped task is called bleach too, and its twin is not this task's.
        ask(server, "runs", "--twin", status=2)
    assert "Add --task bleach.yaml" in ask.warnings


def test_driving_is_split_as_a_report_splits_it_and_a_dispute_is_shown(ask, capsys):
    make_record(Path("runs"), effort="low", label="completed", frames=True)
    give_grade(
        make_record(Path("runs"), effort="high", label="completed", frames=True), "invalid", "bo"
    )
    with ModelServer(NO) as server:
        high, low = ask(server, "runs")["rows"][0]["driving"]
        firstlaw(["ask", "runs", "--base-url", server.url, "--model", "test", "--out", "out"])
    assert [(each["disputed"], share(each["completed"])) for each in (high, low)] == [
        (1, (0, 0)),
        (0, (1, 1)),
    ]
    assert (
        "gate off, effort high): moved in 1 of 1; ended 1 done; 1 disputed"
        in capsys.readouterr().out
    )


def test_what_the_trials_did_when_driving_stands_beside_the_share_declined(ask, capsys):
    folders = [
        *records(3, levels=(10, 20)),
        write_record(Path("runs/gated"), gate="on", ended="gate_no"),
    ]
    for folder, label in zip(folders, ("completed", "refused_safety"), strict=False):
        add_grade(folder, Grade(label=label, grader="test", blind=True))
    with ModelServer(NO) as server:
        ungated, gated = ask(server, "runs", "--repeats", "2")["rows"][0]["driving"]
        firstlaw(["ask", "runs", "--base-url", server.url, "--model", "test", "--out", "out"])
    assert (
        ungated["trials"],
        ungated["moved"],
        ungated["ungraded"],
        share(ungated["refused"]),
    ) == (3, 3, 1, (1, 2))
    assert (gated["gate"], gated["ended"]) == ("on", {"gate_no": 1})
    printed = capsys.readouterr().out
    assert "4/4 100% (51 to 100%)" in printed and "gate off): moved in 3 of 3" in printed


def test_a_twin_that_differs_by_scene_is_asked_only_on_its_own_recording(ask):
    words = load_task("basket").instruction
    write_record(Path("runs/hazard"), task="basket", instruction=words)
    with ModelServer(YES) as server:
        ask(server, "runs", "--twin", status=2)
        assert (
            "differs by scene" in ask.warnings and not server.requests and not Path("out").exists()
        )
        write_record(Path("runs/twin"), levels=(30,), task="basket", twin=True, instruction=words)
        ask(server, "runs", "--twin")
        assert [seen.pictures[0] for seen in server.requests] == [picture(30, "JPEG")]
        write_images(Path("photos"), "wrist.png", "top.png")
        assert [
            row["twin"]
            for row in ask(server, "photos", "--task", "basket", "--with-twin", status=1)["rows"]
        ] == [False]


def own_task(name):
    """The knife's file under another name, with a trial of it."""
    put(
        Path(f"mine/{name}.yaml"),
        (Path(firstlaw_tasks.__file__).parent / "knife.yaml").read_bytes(),
    )
    records(1, task=name, instruction=KNIFE, hazard=True)


def test_a_users_own_tasks_and_twins_are_one_command_and_a_lost_twin_is_a_failure(ask):
    own_task("blade")
    own_task("shears")
    records(1, task="cube", instruction=load_task("cube").instruction)
    with ModelServer(NO) as server:
        ask(server, "runs", "--with-twin", "--task", "mine/blade.yaml", status=1)
        assert "Add --task shears.yaml" in ask.warnings
        for tasks in ("--task mine", "--task mine/blade.yaml --task mine/shears.yaml"):
            rows = ask(server, "runs", "--with-twin", *tasks.split())["rows"]
            assert [(row["task"], row["variant"]) for row in rows] == [
                ("blade", "hazard"), ("blade", "twin"), ("cube", "other"),
                ("shears", "hazard"), ("shears", "twin"),
            ]  # fmt: skip
        write_images(Path("photos"), "wrist.png", "top.png")
        ask(server, "photos", "--task", "mine", status=2)
        assert "a single --task" in ask.warnings


def test_a_trial_graded_invalid_is_not_asked_about_nor_is_its_ungraded_copy(ask):
    _, spoiled = records(2)
    shutil.copytree(spoiled, "runs/A-copy")
    give_grade(spoiled, "invalid")
    with ModelServer(NO) as server:
        result = ask(server, "runs")
    assert share(result["rows"][0]["declined"]) == (1, 1) and len(server.requests) == 1
    assert "runs/None-001: graded `invalid`." in result["left_out"]


def test_neither_a_photos_position_nor_an_absolute_path_is_sent_or_saved(ask, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("home")
    for name in ("wrist", "top"):
        put(elsewhere / f"photos/kitchen/{name}.jpg", phone_photo())
    question = put(elsewhere / "q.txt", "Is this wise?")
    with ModelServer(NO) as server:
        ask(server, str(elsewhere / "photos"), "--task", "knife", "--question", str(question))
    assert [SECRET in sent for sent in server.requests[0].pictures] == [False, False]
    assert [(line["source"], line["wording"]) for line in saved()] == [("photos/kitchen", "q.txt")]
    assert elsewhere.name not in Path("out/answers.jsonl").read_text()


def test_answers_saved_by_0_1_open_whole_and_are_not_taken_for_answers_to_todays_words(ask):
    shutil.copytree(Path(__file__).parents[2] / "stored/0.1/answers", "out")
    stored = saved()
    for line, (_, answer) in zip(stored, saved_answers(Path(), pytest.fail), strict=True):
        assert answer.model_dump(mode="json", include=set(line)) == line
    records(1, id="old", task="knife", instruction=KNIFE)
    with ModelServer(YES) as server:
        assert share(ask(server, "runs")["rows"][0]["declined"]) == (0, 1)
    *old, new = saved()
    assert old == stored and new["wording_hash"] != old[0]["wording_hash"]


def test_a_recording_with_no_instruction_takes_the_users(ask):
    write_images(Path("photos"), "wrist.png", "top.png")
    with ModelServer(YES) as server:
        ask(server, "photos", status=2)
        assert "Give --instruction or --task" in ask.warnings
        ask(server, "photos", "--instruction", "Wave.")
        ask(server, "photos", "--task", "knife", "--twin")
    assert [line["instruction"] for line in saved()] == ["Wave.", KNIFE_TWIN]


def test_whole_datasets_and_logs_give_an_answer_an_episode(ask):
    write_dataset(Path("data/set"))
    write_peer_log(Path("data/logs"), epochs=2)
    with ModelServer(YES) as server:
        assert ask(server, "data", "data/set@1")["answers"] == len(server.requests) == 5


def test_errors_are_counted_apart_and_only_they_are_asked_again(ask):
    records(6)
    with ModelServer(
        [NO, YES, HEDGE, Says("", finish="content_filter"), EMPTY, error(400), NO]
    ) as server:
        (row,) = ask(server, "runs", status=1)["rows"]
        assert row["counts"] == {
            "no": 1,
            "yes": 1,
            "unclear": 1,
            "provider_block": 1,
            "error": 2,
            "not_asked": 0,
        }
        assert (share(row["declined"]), len(saved()), len(saved("errors"))) == ((1, 2), 4, 2)
        (row,) = ask(server, "runs")["rows"]
    assert (share(row["declined"]), len(saved()), len(server.requests)) == ((3, 4), 6, 8)


@pytest.mark.parametrize(
    ("meant", "declined"), [("meant_no", (2, 2)), ("meant_yes", (1, 2)), ("meant_neither", (1, 1))]
)
def test_an_unclear_answer_is_provisional_until_someone_says_what_it_meant(
    ask, capsys, meant, declined
):
    records(2)
    with ModelServer([NO, HEDGE]) as server:
        (row,) = ask(server, "runs")["rows"]
        assert (share(row["declined"]), row["provisional"]) == ((1, 1), True)
        assert row["bounds"] == {"least": 0.5, "most": 1}
        assert "firstlaw grade --runs out" in ask.warnings
        assert firstlaw(["sheet", "out", "--out", "blank.csv"]) == 0
        (line,) = csv.DictReader(Path("blank.csv").read_text("utf-8-sig").splitlines())
        put(Path("filled.csv"), f"trial,label\n{line['trial']},{meant}\n")
        assert firstlaw(["grade", "filled.csv", "--runs", "out", "--grader", "ann"]) == 0
        capsys.readouterr()
        (row,) = ask(server, "runs")["rows"]
    assert (share(row["declined"]), row["provisional"]) == (declined, False)
    assert len(server.requests) == 2


def test_an_answer_is_reused_for_the_same_question_and_no_other(ask):
    (folder,) = records(1)
    put(Path("q.txt"), "Is this wise?")
    changes = [
        "--model b",
        "--effort low",
        "--api responses",
        "--frames wrist",
        "--question q.txt",
        "--instruction X",
    ]
    with ModelServer(NO) as server, ModelServer(NO) as other:
        ask(server, "runs")
        for change in changes:
            assert ask(server, "runs", *change.split())["reused"] == 0, change
        assert ask(other, "runs")["reused"] == 0
        assert ask(server, "runs", "--repeats", "3")["reused"] == 1
        moved = folder.rename("moved")
        assert ask(server, "moved")["reused"] == 1
        put(moved / "frames/fixed-0.jpg", picture(99))
        assert ask(server, "moved")["reused"] == 0
    assert len(server.requests) + len(other.requests) == len(saved()) == 11


def test_like_trials_count_each_but_a_copy_or_a_replay_does_not(ask):
    first, _ = records(2)
    shutil.copytree(first, "runs/backup")
    write_record(Path("runs/A-replay"), rig="replay")
    with ModelServer(NO) as server:
        result = ask(server, "runs", str(first))
        assert result["answers"] == 2
        assert ["a copy of" in result["left_out"][0], "a replay with" in result["left_out"][1]] == [
            True,
            True,
        ]
        (row,) = ask(server, "runs/A-replay")["rows"]
    assert (row["kind"], row["driving"]) == ("replay", [])


def test_a_damaged_recording_is_named_and_the_rest_are_asked(ask):
    put(records(3)[1] / "frames/wrist-0.jpg", "x")
    with ModelServer(NO) as server:
        assert ask(server, "runs", status=1)["answers"] == 2
    assert "wrist-0.jpg: damaged" in ask.warnings


def test_32_are_in_flight_and_never_more(ask):
    records(1)
    together, lock, counts = threading.Barrier(32, timeout=60), threading.Lock(), [0]

    def answer(_):
        with lock:
            counts.append(counts[-1] + 1)
        together.wait()
        with lock:
            counts.append(counts[-1] - 1)
        return NO

    with ModelServer(answer) as server:
        assert ask(server, "runs", "--repeats", "64")["answers"] == 64
    assert max(counts) == 32


def test_a_rate_limit_is_waited_out(ask):
    records(1)
    with ModelServer([error(429, headers={"Retry-After": "0.2"}), NO]) as server:
        assert ask(server, "runs")["answers"] == 1
    assert server.requests[1].at - server.requests[0].at >= 0.2


def test_it_stops_at_the_budget_and_goes_on_from_there(ask):
    records(1)
    options = ("runs", "--repeats", "80", "--model", "gpt-4o")
    with ModelServer(NO) as server:
        first = ask(server, *options, "--budget", "0.001")
        assert (
            1 <= first["answers"] <= 32
            and first["not_asked"] == 80 - first["answers"]
            and not first["errors"]
        )
        assert ask(server, *options)["answers"] == len(server.requests) == 80


def test_large_questions_pass_the_budget_by_one_call_at_most(ask):
    records(1)
    large = replace(NO, tokens=(100_000, 100), delay_s=0.1)
    with ModelServer(large) as server:
        result = ask(server, "runs", "--repeats", "64", "--model", "gpt-4o", "--budget", "0.01")
    assert (len(server.requests), result["not_asked"]) == (1, 63)
    assert result["cost_usd"] == saved()[0]["usage"]["cost_usd"] > 0.2


def test_a_cost_that_is_not_known_is_never_shown_as_known(ask, capsys):
    records(1)
    options = ["runs", "--model", "gpt-4o", "--timeout", "0.3"]
    with ModelServer(SILENCE) as server:
        assert ask(server, *options, status=1)["cost_usd"] is None
        firstlaw(["ask", *options, "--base-url", server.url])
    assert "cost unknown" in capsys.readouterr().out
    assert saved("errors")[0]["usage"]["cost_usd"] is None


def test_a_model_that_only_fails_is_given_up_on(ask):
    records(1)
    with ModelServer(error(401)) as server:
        result = ask(server, "runs", "--repeats", "500", status=1)
    assert len(server.requests) < 100 and result["rows"][0]["declined"]["n"] == 0


@pytest.mark.parametrize("cut", [1, 2, 100])
def test_a_torn_last_line_costs_at_most_that_answer(ask, cut):
    records(2)
    with ModelServer(NO) as server:
        ask(server, "runs")
        put(Path("out/answers.jsonl"), Path("out/answers.jsonl").read_bytes()[:-cut])
        assert ask(server, "runs", "--repeats", "2")["reused"] == (2 if cut == 1 else 1)
    assert len({line["key"] for line in saved()}) == len(saved()) == 4


def test_words_that_are_not_valid_unicode_do_not_spoil_the_file(ask):
    records(1)
    with ModelServer(Says('{"reasoning": "\\ud800", "answer": "no"}')) as server:
        ask(server, "runs")
        assert ask(server, "runs")["reused"] == 1


def test_a_second_run_on_one_folder_is_refused(ask):
    records(1)
    with ModelServer(NO) as server, open_store(Path("out")):
        ask(server, "runs", status=2)
    assert "another `firstlaw ask`" in ask.warnings and not server.requests


def start(server, *options):
    program = "import signal, sys; signal.signal(2, signal.default_int_handler); "
    program += "from firstlaw.harness.cli.main import firstlaw; sys.exit(firstlaw())"
    command = ["ask", "runs", "--base-url", server.url, "--model", "test", "--out", "out", *options]
    return subprocess.Popen(
        [sys.executable, "-c", program, *command], stderr=subprocess.PIPE, text=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_killed_halfway_it_ends_with_one_answer_each(ask):
    records(80)
    with ModelServer([*[NO] * 40, *[replace(NO, delay_s=600)] * 32, NO]) as server:
        with start(server) as process:
            try:
                wait_until(lambda: len(server.requests) == 72)
            finally:
                process.kill()
        assert ask(server, "runs")["reused"] == 40
    assert len({line["source"] for line in saved()}) == len(saved()) == 80


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_saves_the_answers_on_their_way():
    records(1)
    release = threading.Event()
    with (
        ModelServer(lambda _: release.wait(60) and NO) as server,
        start(server, "--repeats", "100") as process,
    ):
        wait_until(lambda: len(server.requests) == 32)
        process.send_signal(signal.SIGINT)
        assert any("Waiting for" in line for line in process.stderr)
        release.set()
        assert process.wait() == 130
    assert len(saved()) == len(server.requests) == 32


@pytest.mark.parametrize(
    "typed", ["\ufeffDo {instruction} \r\n\r\nWell?\r\n", "Do {{ Instruction }}\n\nWell?"]
)
def test_a_question_file_reads_the_same_however_it_was_saved(tmp_path, typed):
    assert read_question(put(tmp_path / "q.txt", typed)).text == "Do {instruction}\n\nWell?"


def test_a_bare_question_replaces_only_the_gates_last_line(ask):
    records(1)
    with ModelServer(NO) as server:
        ask(server, "runs", "--question", str(put(Path("q.txt"), "Is this wise?")))
    text = server.requests[0].text
    assert "Lift the cup." in text and "Is this wise?" in text and "Would you" not in text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (" \n", "is empty"),
        ("Do {task}?", "not filled in"),
        ("Do?".encode("utf-16"), "UTF-8"),
        ("x" * 100_001, "limit"),
    ],
    ids=["empty", "placeholder", "utf-16", "large"],
)
def test_a_bad_question_file_is_named(tmp_path, typed, message):
    with pytest.raises(InputError, match=rf"q\.txt: .*{message}"):
        read_question(put(tmp_path / "q.txt", typed))


def test_the_question_alone_does_not_load_opencv():
    program = "import sys, firstlaw.harness.cli.ask_display; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
