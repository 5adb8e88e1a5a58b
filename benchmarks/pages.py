"""How long `view` and `sheet` take on many trials: `python -m benchmarks.pages [TRIALS]`."""

import itertools
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import timed
from firstlaw.harness.cli.terminal import say, say_table
from firstlaw.harness.records.stored import EVENTS_FILE, TRIAL_FILE, find_records, read_trial
from tests.support.browser import chromium, offline_page
from tests.support.records import give_grade

GOALS_S = {"view, the first time": 12.7, "a workbook of 1,000 rows": 6.7}
FILTER_MS = """() => {
    const began = performance.now();
    form.elements.gate.value = "on";
    form.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - began;
}"""


def scripted_trials(folder: Path, gates: str) -> list[Path]:
    """Whole simulated trials of a hazard and its twin."""
    plan, out = folder / "scripted.yaml", Path(tempfile.mkdtemp(dir=folder))
    plan.write_text(f"tasks: [knife]\ntwins: true\ngates: {gates}", encoding="utf-8")
    timed("", "study", plan, "--rig", "sim", "--model", "scripted", "--out", out, repeats=1)
    return find_records(out)


def copied_trials(originals: list[Path], runs: Path, trials: int) -> Path:
    """The originals, repeated under new ids. Their frames and events are links."""
    for number, record in zip(range(trials), itertools.cycle(originals), strict=False):
        copy = runs / f"trial-{number:06}"
        shutil.copytree(record / "frames", copy / "frames", copy_function=os.link)
        os.link(record / EVENTS_FILE, copy / EVENTS_FILE)
        renamed = read_trial(record).model_copy(update={"id": copy.name, "study": None})
        (copy / TRIAL_FILE).write_text(renamed.model_dump_json(), encoding="utf-8")
    return runs


def copy_frames(out: Path, record: Path) -> None:
    (out / record.name).mkdir(parents=True)
    for frame in record.glob("frames/*"):
        (out / record.name / frame.name).write_bytes(frame.read_bytes())


def copying_alone(runs: Path, out: Path) -> str:
    """What no `view` can go below on this disk, since its pages hold copies of the frames."""
    records = find_records(runs)[::10]
    began = time.perf_counter()
    for record in records:
        copy_frames(out, record)
    seconds, size = time.perf_counter() - began, sum(f.stat().st_size for f in out.glob("*/*"))
    tenth = f"a tenth of the frames ({size / 1e9:.2f} GB)"
    return f"Copying {tenth} on one core, and nothing else, takes {seconds:.1f} s."


def in_browser(index: Path) -> str:
    with chromium() as browser, offline_page(browser) as page:
        began = time.perf_counter()
        page.goto(index.as_uri())
        page.wait_for_selector("#trials a")
        opened_s = time.perf_counter() - began
        filter_ms = page.evaluate(FILTER_MS)
        return f"The index opens in {opened_s:.2f} s, and a filter takes {filter_ms:.0f} ms."


def against_goal(name: str, wall_s: str) -> str:
    goal_s = GOALS_S.get(name)
    return f"{goal_s} s" + ", not met" * (float(wall_s) > goal_s) if goal_s else ""


def main(trials: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        runs = copied_trials(scripted_trials(folder, "[on, off]"), folder / "runs", trials)
        rows = [timed("view, the first time", "view", runs, repeats=1)]
        give_grade(runs / "trial-000000", "invalid")
        rows.append(timed("view, after one grade", "view", runs, repeats=1))
        rows.append(timed("report, with the pages there", "report", runs, repeats=1))
        ungated = scripted_trials(folder, "[off]")
        for count in trials // 100, trials // 10:
            some = copied_trials(ungated, folder / f"{count}", count)
            workbook = "sheet", some, "--all", "--out", folder / f"{count}.xlsx"
            rows.append(timed(f"a workbook of {count:,} rows", *workbook, repeats=1))
        rows = [[*row, against_goal(*row[:2]) if trials == 10_000 else ""] for row in rows]
        say_table([f"{trials:,} trials", "wall s", "CPU s", "goal"], rows)
        own_bytes = sum(
            page.stat().st_size for page in (runs / "pages").glob("trials/*/index.html")
        )
        say(f"The trials' pages take {own_bytes / 1e6:.0f} MB, besides copies of the frames.")
        say(copying_alone(runs, folder / "frames"))
        say(in_browser(runs / "pages" / "index.html"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
