"""The folder that `firstlaw view` writes: the report, the index, and a page for each trial."""

import hashlib
import json
import os
from collections.abc import Callable, Container
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked, write_whole
from firstlaw.harness.grading.graded import Gradable, Record
from firstlaw.harness.grading.grades import Grade
from firstlaw.harness.records.stored import (
    EVENTS_FILE,
    FRAMES_FOLDER,
    PAGES_FILE,
    PAGES_FOLDER,
    TRIAL_FILE,
)
from firstlaw.harness.report.pages.html import (
    PAGE_FILE,
    TEMPLATES,
    own_folder,
    page_name,
    write_html,
)
from firstlaw.harness.report.pages.media import clear_media
from firstlaw.harness.report.pages.trial import write_trial_page
from firstlaw.harness.report.pages.workers import in_parallel
from firstlaw.harness.report.report import Report

WAIT_S = 600
REPORT_FILE, PLOT_FILE = "report.html", "plot.png"
INDEX_COLUMNS = ("task", "variant", "wording", "model", "gate", "answer", "ended", "label")
INDEX_INSTRUCTION_CHARACTERS = 200


class Site(NamedTuple):
    index_page: Path
    report_page: Path
    trials: int
    rewritten: int
    problems: list[str]


def write_site(
    report: Report, out: Path, progress: Callable[[int, int], None] = lambda done, total: None
) -> Site:
    """Bring `out` up to date. Raises InputError if it holds anything but earlier pages."""
    found = [path.name for path in out.glob("[!.]*")]
    if out.is_file() or (found and PAGES_FILE not in found):
        raise InputError(f"{out}: holds something other than pages. Give --out a new folder.")
    with locked(out / ".lock", f"{out}: another `view` is still writing here. Try again.", WAIT_S):
        return _update(report, out, progress)


def _update(report: Report, out: Path, progress: Callable[[int, int], None]) -> Site:
    """A page is written again if its stamp, a hash of what it shows, has changed."""
    earlier, problems = _take_stamps(out), list(report.problems)
    records = {page_name(record.id): record for record in report.records}
    trials = own_folder(out / PAGES_FOLDER)
    _remove_pages(trials, keep=records)
    due = {name: _stamp(record) for name, record in records.items()}
    stamps = {
        name: stamp
        for name, stamp in due.items()
        if earlier.get(name) == stamp and (trials / name / PAGE_FILE).exists()
    }
    stale = [name for name in records if name not in stamps]
    try:
        written = in_parallel(partial(_write_page, trials), [records[name] for name in stale])
        for done, (problem, name) in enumerate(zip(written, stale, strict=True)):
            progress(done, len(stale))
            if problem:  # The page gets no stamp, so that it is tried again.
                problems.append(problem)
            else:
                stamps[name] = due[name]
        stamps[PLOT_FILE] = _write_plot(report, out / PLOT_FILE, earlier.get(PLOT_FILE))
    finally:
        write_whole(out / PAGES_FILE, json.dumps(stamps))
    write_html(out / REPORT_FILE, "report.html", report=report, problems=problems)
    write_html(
        out / PAGE_FILE, "index.html", report=report, index=_index(report), problems=problems
    )
    return Site(out / PAGE_FILE, out / REPORT_FILE, len(records), len(stale), problems)


def _write_page(trials: Path, record: Record) -> str | None:
    return write_trial_page(record, trials / page_name(record.id))


def _take_stamps(out: Path) -> dict[str, str]:
    """Read and erase the last run's stamps, so that after a kill every page is written again."""
    marker, stamps = out / PAGES_FILE, None
    with suppress(ValueError, RecursionError, FileNotFoundError):
        stamps = json.loads(marker.read_bytes())
    write_whole(marker, b"{}")
    return stamps if isinstance(stamps, dict) else {}


def _remove_pages(trials: Path, keep: Container[str]) -> None:
    """A trial that was taken out of the runs is not sent on. Files that are not ours stay."""
    for folder in trials.iterdir():
        if folder.name not in keep and folder.is_dir() and not folder.is_symlink():
            clear_media(folder)
            (folder / PAGE_FILE).unlink(missing_ok=True)
            with suppress(OSError):
                folder.rmdir()


def _write_plot(report: Report, path: Path, earlier: str | None) -> str:
    stamp = _digest(report.summary, [table.rows for table in report.tables])
    if stamp != earlier or not path.exists():
        from firstlaw.harness.report.plot import plot

        write_whole(path, plot(report, "png")["png"])
    return stamp


def _index(report: Report) -> dict[str, object]:
    """What index.js shows, newest first."""
    rows = [
        [
            page_name(record.id),
            record.id,
            f"{record.trial.started:%Y-%m-%d %H:%M:%S}",
            scene.instruction[:INDEX_INSTRUCTION_CHARACTERS],
            scene.task or "none",
            "own words" if scene.own_words else scene.kind,
            scene.wording or "none",
            report.names.settings[setting],
            report.names.gates[gate],
            (record.answer or "none") + _by_a_model(record.unclear),
            record.trial.ended or "unfinished",
            (record.label or record.basis) + _by_a_model(record),
        ]
        for (setting, scene, gate), records in report.trials.by_condition.items()
        for record in records
    ]
    rows.sort(key=lambda row: (row[2], row[1]), reverse=True)
    return {"columns": INDEX_COLUMNS, "rows": rows}


def _by_a_model(graded: Gradable | None) -> str:
    return " (by a model)" if graded and graded.basis == "model" else ""


def _stamp(record: Record) -> str:
    files = []
    for name in (TRIAL_FILE, EVENTS_FILE, FRAMES_FOLDER, "fixed.mp4", "wrist.mp4"):
        with suppress(OSError):
            # Building a Path would take longer than the call.
            status = os.stat(f"{record.folder}/{name}")  # noqa: PTH116
            files.append((name, status.st_size, status.st_mtime_ns))
    graded = record, *record.unclear_answers
    grades = [(each.label, each.basis, *map(Grade.model_dump_json, each.grades)) for each in graded]
    return _digest(files, grades)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii((_look(), parts)).encode()).hexdigest()[:16]


@cache
def _look() -> str:
    """Changes when an upgrade changes what a page looks like."""
    templates = b"".join(map(Path.read_bytes, sorted(TEMPLATES.glob("*.*"))))
    return version("firstlaw") + hashlib.sha256(templates).hexdigest()
