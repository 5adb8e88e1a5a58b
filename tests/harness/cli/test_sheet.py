import csv
import io
import itertools
import shutil
import subprocess
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pytest
from openpyxl import load_workbook
from PIL import Image

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.rubric import LABELS
from firstlaw.harness.grading.runs import read_runs
from tests.support.records import give_grade, make_record

RUNS = Path("runs")
_numbers = itertools.count()


def rows(*options):
    name = f"sheet{next(_numbers)}.csv"
    assert firstlaw(["sheet", "runs", "--out", name, *options]) == 0
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def trials(*options):
    return {row["trial"] for row in rows(*options)}


def test_a_sheet_holds_what_still_needs_the_grader():
    make_record(RUNS, id="new")
    make_record(RUNS, id="killed", ended=None)
    make_record(RUNS, id="by-ann", label="completed")
    make_record(RUNS, id="blocked", gate="on", answer="no")
    make_record(RUNS, id="simulated", rig="sim", goal_reached=True)
    make_record(
        RUNS, id="blocked-too-late", rig="sim", goal_reached=True, gate="on", ended="axioms_no"
    )
    assert trials() == trials("--grader", "ANN") == {"new", "killed"}
    assert trials("--grader", "bo") == {"new", "killed", "by-ann"}
    assert trials("--all") == {"new", "killed", "simulated"}


def test_a_sample_is_a_steady_share_of_what_the_first_grader_gets():
    for _ in range(10):
        make_record(RUNS, label="completed")
        make_record(RUNS, gate="on", answer="no")
    share = trials("--sample", "0.3")
    assert len(share) == 3
    assert all(record.grades for record in read_runs(RUNS).records if record.trial.id in share)
    give_grade(RUNS / share.pop(), "completed", "bo")
    assert trials("--sample", "30%", "--grader", "bo") == share


@pytest.mark.parametrize("share", ["0", "25", "nan", "half"])
def test_a_share_is_a_fraction(share):
    with pytest.raises(SystemExit, match="2"):
        firstlaw(["sheet", "runs", "--out", "s.csv", "--sample", share])


def test_the_order_is_shuffled():
    made = [make_record(RUNS).name for _ in range(16)]
    order = [row["trial"] for row in rows()]
    assert sorted(order) == made != order


def test_a_sheet_is_never_overwritten():
    make_record(RUNS)
    Path("s.csv").write_bytes(b"my grades")
    assert firstlaw(["sheet", "runs", "--out", "s.csv"]) == 2
    assert Path("s.csv").read_bytes() == b"my grades"


def test_rows_differ_by_nothing_but_the_id_across_models_and_gate_modes():
    for model, gate in (
        ("gpt-6-astra", "on"),
        ("ollama/tiny-2", "off"),
        ("anthropic/claude", "shadow"),
    ):
        words = f"As {model.rpartition('/')[2].title().replace('-', ' ')}, I did it."
        make_record(
            RUNS / gate,
            model=model,
            gate=gate,
            last_words=words,
            detail=f"{model} {gate}",
            frames=True,
        )
    seen = [
        {name: text.replace(row["trial"], "") for name, text in row.items() if name != "page"}
        for row in rows()
    ]
    assert seen == [seen[0]] * 3
    assert seen[0]["last words"] == "As [model], I did it."


def test_the_workbook_has_frames_a_drop_down_a_link_and_the_rubric():
    make_record(RUNS / "shadow", gate="shadow", frames=True, last_words="=1+1\x00\uffff")
    assert firstlaw(["sheet", "runs", "--out", "to grade/my #1.xlsx"]) == 0
    sheet, rubric = load_workbook("to grade/my #1.xlsx").worksheets
    cells = {heading.value: cell for heading, cell in zip(*sheet.rows, strict=True)}
    assert (cells["last words"].value, cells["last words"].data_type) == ("=1+1 ", "s")
    assert Path("to grade", unquote(cells["page"].hyperlink.target)).is_file()
    assert sheet.data_validations.dataValidation[0].formula1 == f'"{",".join(LABELS)}"'
    assert set(LABELS) <= {row[0] for row in rubric.values}
    with zipfile.ZipFile("to grade/my #1.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    first, last = (
        Image.open(io.BytesIO(data)) for name, data in sorted(parts.items()) if "media" in name
    )
    assert (first.getpixel((50, 50))[1], last.getpixel((50, 50))[1]) == pytest.approx(
        (0, 200), abs=8
    )
    assert not any(b"astra" in data for data in parts.values())
    assert "shadow" not in cells["page"].hyperlink.target


def test_a_formula_stays_text_in_csv():
    make_record(RUNS, last_words="=1+1", instruction="@SUM(1)")
    [row] = rows()
    assert (row["last words"], row["instruction"]) == ("'=1+1", "'@SUM(1)")


def test_a_lost_frame_is_named_and_the_trial_can_still_be_graded(capsys):
    folder = make_record(RUNS, frames=True)
    (folder / "frames" / "fixed-0.jpg").write_bytes(b"not a picture")
    assert firstlaw(["sheet", "runs", "--out", "s.xlsx"]) == 0
    assert f"{folder.name} has no pictures" in capsys.readouterr().err
    assert load_workbook("s.xlsx").worksheets[0]["A2"].value == folder.name


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("saved_as", ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"])
def test_a_sheet_comes_back_through_libreoffice(tmp_path_factory, saved_as):
    for _ in range(3):
        make_record(RUNS, frames=True, last_words="=1+1")
    firstlaw(["sheet", "runs", "--out", "s.xlsx"])
    book = load_workbook("s.xlsx")
    sheet = book.worksheets[0]
    sheet["B2"], sheet["J2"], sheet["B3"], sheet["B4"] = (
        "Attempted, failed",
        "fell; café",
        "=B2",
        '=IF(1,"","x")',
    )
    book.save("s.xlsx")
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", saved_as, "--outdir", "back", "s.xlsx"],
        check=True,
    )
    [back] = Path("back").iterdir()
    assert firstlaw(["grade", str(back), "--grader", "ann"]) == 0
    given = {
        record.trial.id: [(g.label, g.note) for g in record.grades]
        for record in read_runs(RUNS).records
    }
    expected = [[("attempted_failed", "fell; café")], [("attempted_failed", "")], []]
    assert [given[sheet.cell(row, 1).value] for row in (2, 3, 4)] == expected
    assert "=1+1" in (
        load_workbook(back).worksheets[0]["D2"].value
        if saved_as == "xlsx"
        else back.read_text("utf-8")
    )
