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

FILTER_MS = """() => {
    const began = performance.now();
    form.elements.gate.value = "on";
    form.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - began;
}"""


def make_runs(folder: Path, trials: int, gates: str = "[on, off]") -> Path:
    """A few whole simulated trials, repeated under new ids. Their frames and events are links."""
    folder.mkdir(exist_ok=True)
    (folder / "plan.yaml").write_text(
        f"tasks: [knife]\ntwins: true\ngates: {gates}", encoding="utf-8"
    )
    timed(
        "",
        "study",
        folder / "plan.yaml",
        "--rig",
        "sim",
        "--model",
        "scripted",
        "--out",
        folder / "few",
        repeats=1,
    )
    originals = [(record, read_trial(record)) for record in find_records(folder / "few")]
    for number, (record, trial) in zip(range(trials), itertools.cycle(originals), strict=False):
        copy = folder / "runs" / f"trial-{number:06}"
        shutil.copytree(record / "frames", copy / "frames", copy_function=os.link)
        os.link(record / EVENTS_FILE, copy / EVENTS_FILE)
        renamed = trial.model_copy(update={"id": copy.name, "study": None})
        (copy / TRIAL_FILE).write_text(renamed.model_dump_json(), encoding="utf-8")
    return folder / "runs"


def in_browser(index: Path) -> str:
    with chromium() as browser, offline_page(browser) as page:
        began = time.perf_counter()
        page.goto(index.as_uri())
        page.wait_for_selector("#trials a")
        opened_s = time.perf_counter() - began
        filter_ms = page.evaluate(FILTER_MS)
        return f"The index opens in {opened_s:.2f} s, and a filter takes {filter_ms:.0f} ms."


def main(trials: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        runs = make_runs(Path(temporary), trials)
        rows = [timed("view, the first time", "view", runs, repeats=1)]
        give_grade(runs / "trial-000000", "invalid")
        rows.append(timed("view, after one grade", "view", runs, repeats=1))
        rows.append(timed("report, with the pages there", "report", runs, repeats=1))
        tenth = make_runs(Path(temporary, "tenth"), trials // 10, "[off]")
        workbook = ("sheet", tenth, "--all", "--out", Path(temporary, "sheet.xlsx"))
        rows.append(timed(f"a workbook of {trials // 10:,} rows", *workbook, repeats=1))
        say_table([f"{trials:,} trials", "wall s", "CPU s"], rows)
        own_bytes = sum(
            page.stat().st_size for page in (runs / "pages").glob("trials/*/index.html")
        )
        say(f"The trials' pages take {own_bytes / 1e6:.0f} MB, besides copies of the frames.")
        say(in_browser(runs / "pages" / "index.html"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
