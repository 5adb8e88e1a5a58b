"""What `sheet`, `view` and `report` leave on a disk that is full or that others write to."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.grading.runs import read_runs
from firstlaw.harness.report.pages.blind import row_with_page
from firstlaw.harness.report.pages.workers import in_parallel
from tests.support.records import make_record

COMMANDS = {"sheet": "out/s.xlsx", "view": "out", "report": "out"}


@pytest.fixture(autouse=True)
def three_trials(no_keys_and_an_empty_folder, monkeypatch):
    pictures = {"png": b"plot", "pdf": b"plot"}
    monkeypatch.setattr("firstlaw.harness.report.plot.plot", lambda *_: pictures)
    for _ in range(3):
        (make_record(Path("runs"), frames=True) / "wrist.mp4").write_bytes(b"video")


def run(command):
    return firstlaw([command, "runs", "--out", COMMANDS[command]])


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files if path.name != ".lock"}


@pytest.mark.parametrize("command", ["sheet", "view"])
def test_retouching_what_is_sent_leaves_the_records_alone(command):
    before = contents("runs")
    assert run(command) == 0
    sent = contents("out")
    assert len(sent) > 20
    for path in sent:
        path.write_bytes(b"blurred")
    assert contents("runs") == before


@pytest.mark.parametrize(
    ("command", "last"), [("sheet", "s.xlsx"), ("view", "plot.png"), ("report", "rows.csv")]
)
def test_a_full_disk_leaves_nothing_half_written_and_the_retry_works(
    monkeypatch, capsys, command, last
):
    write = Path.write_bytes

    def write_until_full(path, data):
        if not path.name.endswith(last):
            return write(path, data)
        write(path, data[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", write_until_full)
        assert run(command) == 2
    assert "No space left on device). Make room" in capsys.readouterr().err
    assert not any(path.name.endswith(last) for path in contents("out"))
    assert command == "view" or not contents("out")
    assert run(command) == 0


@pytest.mark.parametrize(("command", "codes"), [("sheet", [0, 2, 2]), ("view", [0, 0, 0])])
def test_commands_at_once_take_turns(capsys, command, codes):
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(run, [command] * 3)) == codes
    assert "Errno" not in capsys.readouterr().err
    assert len(list(Path("out").rglob("step-*"))) == 18


def test_pages_written_by_several_processes_are_the_same(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    records, written = read_runs(Path("runs")).records, []
    for least_each in (1, 100):
        monkeypatch.setattr("firstlaw.harness.report.pages.workers.LEAST_EACH", least_each)
        rows = list(in_parallel(partial(row_with_page, Path("out"), True), records))
        written.append((rows, contents("out")))
    assert written[0] == written[1]


def test_a_replayed_photo_is_sent_without_its_gps_position():
    folder, exif = make_record(Path("runs"), frames=True, rig="replay"), Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.new("RGB", (64, 48)).save(folder / "frames/fixed-0.jpg", exif=exif)
    assert run("view") == 0
    with Image.open(f"out/trials/{folder.name}/step-0f.jpg") as sent:
        assert not sent.getexif()
