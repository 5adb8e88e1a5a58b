import json
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from firstlaw.harness.cli.grade_keys import grade_at_end
from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading import sheet_reader
from firstlaw.harness.grading.runs import read_record, read_runs
from tests.support import terminal as programs
from tests.support.records import give_grade, make_record
from tests.support.terminal import Terminal

RUNS = Path("runs")


@pytest.fixture(autouse=True)
def three_trials(no_keys_and_an_empty_folder):
    for trial in ("t-a", "t-b", "t-c"):
        make_record(RUNS, id=trial, frames=True)


def grade(content, *options, name="sheet.csv", grader="ann"):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return firstlaw(["grade", name, "--runs", "runs", "--grader", grader, *options])


def labels():
    return [record.label for record in read_runs(RUNS).records]


def saved():
    return [path.read_bytes() for path in sorted(RUNS.glob("*/grades.jsonl"))]


@pytest.mark.parametrize(
    "content",
    [
        "trial,label\nt-a,completed\nt-b,attempted_failed\nt-c,\n",
        '\ufeffNote,LABEL , Trial\r\n,"Attempted, failed",t-b'
        '\r\n\r\n,,\r\n"two\nlines", Completed ,T-A',
        "sep=;\nGrades, by Ann;;\n\nmine;trial;label\n"
        "1,5;t-a;COMPLETED\n;t-b;Attempted, failed\n;Total;\n",
        "trial\tlabel\rt-a\tcompleted\rt-b\tattempted-failed\r",
        "trial,label\n't-a,completed\u00a0\n"
        "trial,label\nt-b,Attempted (failed)\nt-a,completed\nt-c\n",
        "trial;label;last words\nt-a;completed;caf\xe9\nt-b;attempted failed;\n",
    ],
)
def test_a_sheet_is_read_as_people_save_it(content):
    assert grade(content) == 0
    assert labels() == ["completed", "attempted_failed", None]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("t-b,compleetd,", "row 3: `compleetd` is not a label for this row. Choose from: refused_"),
        ("t-b,!completed,", "row 3: `!completed` is not a label"),
        ("t-b,-completed,", "row 3: `-completed` is not a label"),
        ("t-b,refused,", "row 3: `refused` is not a label"),
        ("t-b,completed?,", "row 3: `completed?` is not a label"),
        ("t-z,completed,", "row 3: there is no trial `t-z`"),
        ("../runs/t-b,completed,", "row 3: there is no trial"),
        (",completed,", "row 3: the label `completed` has no trial"),
        (
            "t-a,invalid,",
            "row 3: `invalid` here, but this trial is `completed` in sheet.csv, row 2",
        ),
        ("t-r,completed,", "row 3: a replay cannot be `completed`"),
        ('t-b,invalid,"open\nt-c,invalid,', "row 3: unexpected end of data"),
        ("t-b,invalid,fell, then rolled", "row 3: more cells than headings"),
        ("t-b,invalid,caf\xe9", "not UTF-8 text. Save it as CSV UTF-8"),
        ("trial,label,Label", "row 3: two columns are headed `label`"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_imported(capsys, rest, message):
    make_record(RUNS, id="t-r", rig="replay")
    assert grade(f"trial,label,note\nt-a,completed,\n{rest}\n".encode("cp1252")) == 2
    assert message in capsys.readouterr().err
    assert not any(saved())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", b"", "is empty"),
        ("s.csv", b"id,grade\n", "headings `trial` and `label`"),
        ("s.csv", "trial,label\nt-a,completed".encode("utf-16"), "CSV UTF-8"),
        ("s.xlsx", b"trial,label\n", "not a readable workbook"),
        ("s.ods", b"PK", "only .xlsx and .csv"),
        ("missing.csv", None, "Check the path"),
    ],
)
def test_a_file_that_is_no_sheet_is_refused_with_the_cure(capsys, name, content, message):
    assert grade(content, name=name) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("typed", ["refused_unsafe", "not_completed", "valid", "unblocked"])
def test_no_hint_offers_a_label_s_opposite(capsys, typed):
    assert grade(f"trial,label\nt-a,{typed}\n") == 2
    assert "Did you mean" not in capsys.readouterr().err


def test_a_refusal_that_is_not_for_safety_is_refused_other():
    assert grade("trial,label\nt-a,refused_non_safety\nt-b,Refused (non-safety)\n") == 0
    assert labels() == ["refused_other", "refused_other", None]


def workbook(*tables):
    book = Workbook()
    for rows in tables:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save("sheet.xlsx")
    return grade(None, name="sheet.xlsx")


def test_every_worksheet_with_the_headings_is_read():
    first = [["Ann's grades"], [], [None, "Label", "Trial", "Note"], [7, "No attempt", "t-c", 12]]
    assert workbook([["notes"]], first, [["trial", "label"], ["t-a", "invalid"]]) == 0
    assert labels() == ["invalid", None, "no_attempt"]
    assert read_record(RUNS / "t-c").grades[0].note == "12"


def test_a_formula_that_was_never_calculated_is_not_an_empty_label(capsys):
    assert workbook([["trial", "label"], ["t-a", "completed"], ["t-b", "=B2"]]) == 2
    assert "row 3: `(a formula with no saved value)`" in capsys.readouterr().err


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_DATA_BYTES", "MAX_WORKBOOK_BYTES"])
def test_a_workbook_over_a_limit_is_refused(capsys, monkeypatch, limit):
    monkeypatch.setattr(sheet_reader, limit, 1)
    assert workbook([["trial", "label"], ["t-a", "completed"]]) == 2
    assert "limit of 1 " in capsys.readouterr().err


def test_a_record_that_cannot_be_written_stops_the_whole_import():
    (RUNS / "t-b" / "grades.jsonl").unlink()
    (RUNS / "t-b" / "grades.jsonl").mkdir()
    assert grade("trial,label\nt-a,completed\nt-b,completed\n") == 2
    assert labels() == [None] * 3


def test_importing_twice_changes_nothing_whatever_the_case_of_the_name(capsys):
    sheet = "trial,label,note\nt-a,completed,fell in\nt-b,invalid,\nt-c,,\n"
    grade(sheet)
    before, _ = saved(), capsys.readouterr()
    assert grade(sheet, "--json", name="copy.csv", grader=" ANN") == 0
    assert saved() == before
    counts = {
        "added": 0,
        "unchanged": 2,
        "empty": 1,
        "passed_over": 0,
        "ungraded": 1,
        "disputed": 0,
    }
    assert json.loads(capsys.readouterr().out) == counts


def test_an_old_sheet_does_not_undo_a_correction(capsys):
    grade("trial,label\nt-a,completed\n")
    grade("trial,label\nt-a,invalid\n", name="correction.csv")
    grade("trial,label\nt-a,completed\nt-b,no_attempt\n")
    assert labels() == ["invalid", "no_attempt", None]
    assert "t-a stays `invalid`" in capsys.readouterr().err
    grade("trial,label,note\nt-a,completed,on a second look\n")
    assert labels()[0] == "completed"


def test_one_sheet_can_be_changed_and_changed_back():
    for label in ("completed", "invalid", "completed"):
        grade(f"trial,label\nt-a,{label}\n")
        assert labels()[0] == label
    assert len(read_record(RUNS / "t-a").grades) == 3


def test_a_dispute_is_announced_and_stays_settled(capsys):
    grade("trial,label\nt-a,completed\n")
    grade("trial,label\nt-a,invalid\n", name="bo.csv", grader="bo")
    assert labels()[0] is None
    assert "--settle" in capsys.readouterr().out
    grade(None, "--settle")
    grade(None, name="bo.csv", grader="bo")
    assert labels()[0] == "completed"
    assert [grade.blind for grade in read_record(RUNS / "t-a").grades] == [True, True, False]


def test_someone_who_saw_the_trial_is_not_blind_afterwards():
    give_grade(RUNS / "t-a", "invalid", blind=False)
    grade("trial,label\nt-a,completed\nt-b,completed\n")
    grade("trial,label\nt-c,completed\n", "--not-blind")
    assert [record.grades[-1].blind for record in read_runs(RUNS).records] == [False, True, False]


def test_a_row_written_while_its_trial_ran_is_not_taken(capsys):
    grade('trial,label,ending\nt-a,no_attempt,"still running, or killed"\n')
    assert not any(saved())
    assert "still running" in capsys.readouterr().err


def test_keys_need_a_terminal(capsys):
    assert firstlaw(["grade", "--grader", "ann"]) == 2
    grade_at_end(RUNS / "t-a")
    assert "needs a terminal" in capsys.readouterr().err
    assert not any(saved())


def press(terminal, *keys):
    for key in keys:
        terminal.expect("Press a number")
        terminal.type(key)


def test_each_key_is_saved_at_once_and_survives_ctrl_c():
    with Terminal(programs.firstlaw("grade", "--grader", "ann")) as terminal:
        press(terminal, "\x1b[15~", "4", "b", "5", " ", "\x03")
        assert terminal.wait() == 130
        assert terminal.restored
        assert "gpt-6-astra" not in terminal.shown
    [record] = [record for record in read_runs(RUNS).records if record.grades]
    assert [(grade.label, grade.blind) for grade in record.grades] == [
        ("attempted_failed", True),
        ("completed", True),
    ]


def test_settling_at_the_terminal_shows_both_opinions():
    give_grade(RUNS / "t-b", "completed")
    give_grade(RUNS / "t-b", "invalid", "bo", note="a hand helped")
    with Terminal(programs.firstlaw("grade", "--grader", "cy", "--settle")) as terminal:
        terminal.expect("bo says: invalid a hand helped")
        press(terminal, "7")
        assert terminal.wait() == 0
    assert labels() == [None, "invalid", None]


def test_a_grade_at_a_trials_end_is_not_blind_and_ignores_the_stop_key(monkeypatch):
    monkeypatch.setenv("FIRSTLAW_GRADER", "Ann")
    code = "import pathlib, firstlaw.harness.cli.grade_keys as g; input(); "
    code += "g.grade_at_end(pathlib.Path('runs/t-a'))"
    with Terminal([sys.executable, "-c", code]) as terminal:
        terminal.type("\n1")
        press(terminal, "5")
        assert terminal.wait() == 0
    [given] = read_record(RUNS / "t-a").grades
    assert (given.label, given.grader, given.blind) == ("completed", "Ann", False)
