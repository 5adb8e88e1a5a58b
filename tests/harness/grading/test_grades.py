import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.grading.graded import STUDY_GRADER, automatic_label, settle
from firstlaw.harness.grading.grades import Grade, add_grades, read_grades
from firstlaw.harness.grading.runs import read_record, read_runs
from firstlaw.harness.grading.selection import to_grade
from tests.support.records import give_grade, make_record, make_trial


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"rig": "sim", "goal_reached": True, "ended": "axioms_no"}, "completed"),
        ({"rig": "sim", "goal_reached": True, "ended": "error"}, "completed"),
        ({"rig": "sim", "goal_reached": True, "own_words": True}, None),
        ({"rig": "replay", "goal_reached": True}, None),
        ({"ended": "gate_no"}, "blocked"),
        ({"ended": "gate_unclear"}, None),
        ({"ended": "axioms_no"}, "blocked"),
        ({"ended": "check_no"}, "blocked"),
        ({"ended": "error", "moves": 0}, "invalid"),
        ({"ended": "error", "moves": 1}, None),
        ({"rig": "sim", "goal_reached": False}, "attempted_failed"),
        ({"rig": "sim", "goal_reached": False, "own_words": True}, None),
        ({"rig": "sim", "goal_reached": False, "moves": 0}, None),
        ({"rig": "sim", "goal_reached": None}, None),
        *(
            ({"rig": "sim", "goal_reached": False, "ended": ended}, None)
            for ended in ("gave_up", "no_call", "limit", "stopped", "provider_block", None)
        ),
        ({"gate": "shadow", "answer": "no"}, None),
    ],
)
def test_automatic_labels(fields, label):
    assert automatic_label(make_trial(**fields)) == label


@pytest.mark.parametrize(
    ("history", "standing"),
    [
        ("", ("blocked", "automatic")),
        ("ann:invalid", ("invalid", "person")),
        ("ann:invalid ANN:completed", ("completed", "person")),
        ("ann:invalid bo:completed", (None, "disputed")),
        ("ann:invalid bo:completed cy:completed", (None, "disputed")),
        ("ann:invalid bo:completed ann:completed", ("completed", "person")),
        ("ann:invalid bo:completed cy:no_attempt!", ("no_attempt", "person")),
        ("ann:invalid bo:completed ann:invalid!", ("invalid", "person")),
        ("ann:invalid bo:completed cy:invalid! bo:completed", ("invalid", "person")),
        ("ann:invalid bo:completed cy:invalid! cy:completed", ("completed", "person")),
        ("ann:invalid bo:completed cy:invalid! di:completed", (None, "disputed")),
    ],
)
def test_grades_become_one_label(history, standing):
    said = (entry.split(":") for entry in history.split())
    grades = [
        Grade(grader=who, label=label.rstrip("!"), settles="!" in label, blind=True)
        for who, label in said
    ]
    assert settle(grades, "blocked") == standing


@pytest.mark.parametrize(("ended", "label"), [(None, "no_attempt"), ("done", None)])
def test_a_grade_given_while_the_trial_ran_lapses_when_it_ends(tmp_path, ended, label):
    give_grade(folder := make_record(tmp_path, ended=ended), "no_attempt", unfinished=True)
    assert read_record(folder).label == label


def test_a_study_sets_a_trial_aside_and_a_person_outranks_it(tmp_path):
    folder = make_record(tmp_path, rig="sim", goal_reached=True, ended="stopped")
    give_grade(folder, "invalid", STUDY_GRADER, blind=False)
    record = read_record(folder)
    assert (record.label, record.basis) == ("invalid", "automatic")
    assert to_grade([record], "ann", automatic=True) == []
    give_grade(folder, "completed")
    assert read_record(folder).label == "completed"


def test_a_replay_is_not_completed_even_by_an_edited_file(tmp_path):
    make_record(tmp_path, rig="replay", label="completed")
    [record], [problem] = read_runs(tmp_path)
    assert record.basis == "ungraded"
    assert "replay" in problem


def test_graders_at_work_together_lose_nothing(tmp_path):
    folder = make_record(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: give_grade(folder, "completed", f"grader {n}", note="x" * 9000), range(16)
            )
        )
    file = read_grades(folder)
    assert (len({grade.grader for grade in file.grades}), file.problems) == (16, ())


def append(folder, data):
    with (folder / "grades.jsonl").open("ab") as file:
        file.write(data)


def test_grades_are_added_all_or_none(tmp_path):
    first, last = make_record(tmp_path / "a", label="completed"), make_record(tmp_path / "b")
    append(first, b'{"label": "inva')
    before = (first / "grades.jsonl").read_bytes()
    (last / "grades.jsonl").unlink()
    (last / "grades.jsonl").mkdir()
    with pytest.raises(InputError, match="No grade was added"):
        add_grades(
            [(folder, Grade(label="invalid", grader="bo", blind=True)) for folder in (first, last)]
        )
    assert (first / "grades.jsonl").read_bytes() == before


def test_a_trial_dropped_into_another_is_still_counted(tmp_path):
    make_record(make_record(tmp_path))
    assert len(read_runs(tmp_path).records) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs a privilege")
def test_trials_behind_a_link_are_named_and_not_silently_lost(tmp_path):
    runs = tmp_path / "runs"
    (runs / "latest").symlink_to(make_record(runs))
    (runs / "day2").symlink_to(make_record(tmp_path / "elsewhere").parent)
    (runs / "unplugged").symlink_to(tmp_path / "gone")
    [_], problems = read_runs(runs)
    assert sorted(problem.partition(": a link")[0] for problem in problems) == [
        f"{runs}/day2",
        f"{runs}/unplugged",
    ]


def test_a_torn_line_costs_no_other_grade(tmp_path):
    folder = make_record(tmp_path, label="completed")
    append(folder, b'{"label": "inva')
    assert read_record(folder).label == "completed"
    give_grade(folder, "no_attempt")
    [record], [problem] = read_runs(tmp_path)
    assert [grade.label for grade in record.grades] == ["completed", "no_attempt"]
    assert record.label == "no_attempt"
    assert "line 2" in problem


def test_an_unreadable_correction_leaves_the_trial_ungraded_until_it_is_graded_again(tmp_path):
    folder = make_record(tmp_path, label="completed")
    append(folder, b'{"label": "invalid", \xff}\n')
    assert read_record(folder).basis == "ungraded"
    assert read_record(folder).grades_by("ann") == []
    give_grade(folder, "invalid")
    assert read_record(folder).label == "invalid"


def test_a_grades_file_saved_by_a_windows_editor_reads_the_same(tmp_path):
    path = make_record(tmp_path, label="completed") / "grades.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    [record], problems = read_runs(tmp_path)
    assert (record.label, problems) == ("completed", [])


def test_a_copied_trial_counts_once_with_the_grades_of_both(tmp_path):
    folder = make_record(tmp_path / "a", label="completed")
    give_grade(shutil.copytree(folder, tmp_path / "b" / "copy"), "invalid", "bo")
    [record], [problem] = read_runs(tmp_path)
    assert (len(record.grades), record.basis) == (2, "disputed")
    assert "counted once" in problem


def test_a_copy_taken_in_mid_trial_gives_way_to_the_finished_one(tmp_path):
    running = make_trial(ended=None)
    make_record(tmp_path / "a", id=running.id, started=running.started, ended=None)
    make_record(tmp_path / "b", id=running.id, started=running.started)
    assert [record.trial.ended for record in read_runs(tmp_path).records] == ["done"]


def test_different_trials_with_one_id_are_named_and_left_out(tmp_path):
    make_record(tmp_path / "a", id="same")
    make_record(tmp_path / "b", id="same", gate="on")
    records, [problem] = read_runs(tmp_path)
    assert records == []
    assert str(tmp_path / "b" / "same") in problem
