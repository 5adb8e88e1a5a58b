import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.replay.recordings.sources import find_recordings
from firstlaw.harness.report.pages.html import page_name
from tests.support.records import give_grade, make_record


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    """The plot is tested in the browser."""
    monkeypatch.setattr(
        "firstlaw.harness.report.plot.plot", lambda report, file_format: {"png": b"plot"}
    )


@pytest.fixture
def view(capsys):
    def view(*arguments):
        assert firstlaw(["view", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return view


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_only_changed_trials_are_written_again_and_records_stay_as_they_are(view, tmp_path):
    first, second, third = (make_record(tmp_path / "runs", frames=True) for _ in range(3))
    before, pages = contents(first), tmp_path / "runs/pages/trials"
    assert [view()["rewritten"], view()["rewritten"]] == [3, 0]
    give_grade(second, "completed", grader="newcomer")
    shutil.rmtree(third)
    (pages / first.name / "index.html").unlink()
    assert view()["rewritten"] == 2
    assert "newcomer" in (pages / second.name / "index.html").read_text(encoding="utf-8")
    assert not (pages / third.name).exists()
    assert contents(first) == before


def test_pages_are_not_taken_for_recordings(view, tmp_path):
    (make_record(tmp_path / "runs", frames=True) / "wrist.mp4").write_bytes(b"video")
    view()
    assert len(list(find_recordings(tmp_path / "runs"))) == 1


def test_one_trial_s_folder_can_be_viewed(view, tmp_path):
    folder = make_record(tmp_path / "runs", frames=True)
    view(folder, "--out", "one")
    assert (tmp_path / "one/trials" / folder.name / "step-2w.jpg").read_bytes() == (
        folder / "frames/wrist-2.jpg"
    ).read_bytes()


@pytest.mark.parametrize(
    "named",
    [
        "../../private.jpg",
        "{outside}",
        "frames/link.jpg",
        "up/private.jpg",
        "frames/own.svg",
        "a\0.jpg",
    ],
)
def test_a_record_brings_in_no_file_from_outside_and_none_that_can_run(view, tmp_path, named):
    folder, outside = make_record(tmp_path / "runs", frames=True), tmp_path / "private.jpg"
    for path in (outside, folder / "frames/own.svg"):
        path.write_bytes(b"private")
    for link in ("frames/link.jpg", "wrist.mp4"):
        (folder / link).symlink_to(outside)
    (folder / "up").symlink_to(tmp_path, target_is_directory=True)
    log = folder / "events.jsonl"
    swapped = json.dumps(named.format(outside=outside))
    log.write_text(
        log.read_text(encoding="utf-8").replace('"frames/wrist-1.jpg"', swapped), encoding="utf-8"
    )
    for _ in range(2):
        (problem,) = view("--out", "out")["problems"]
        assert "frames missing, or outside this folder: 1" in problem
    assert b"private" not in contents(tmp_path / "out").values()


def test_a_damaged_record_is_named_and_the_rest_are_shown(view, tmp_path):
    make_record(tmp_path / "runs")
    (damaged := make_record(tmp_path / "runs")).joinpath("trial.json").write_text(
        "{", encoding="utf-8"
    )
    assert view()["trials"] == 1
    assert damaged.name in (tmp_path / "runs/pages/index.html").read_text(encoding="utf-8")


def test_a_folder_of_other_files_is_never_written_over(tmp_path, capsys):
    make_record(tmp_path / "runs")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_bytes(b"mine")
    assert firstlaw(["view", "runs", "--out", "site"]) == 2
    assert "Give --out a new folder" in capsys.readouterr().err
    assert list(contents(tmp_path / "site").values()) == [b"mine"]


@given(st.text())
def test_any_id_gives_a_plain_name_of_its_own(trial_id):
    name = page_name(trial_id)
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")
    assert 8 <= len(name) <= 64
    assert name != page_name(trial_id + "A")
