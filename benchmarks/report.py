"""How long reporting and grading take on many trials: `python -m benchmarks.report [TRIALS]`."""

import csv
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from firstlaw.harness.cli.terminal import say_table
from firstlaw.harness.grading.rubric import LABELS
from tests.support.records import make_record

GOAL_S = 3
PROGRAM = "import sys; from firstlaw.harness.cli.main import firstlaw; sys.exit(firstlaw())"


def make_runs(runs: Path, trials: int) -> list[Path]:
    """120 conditions. Every trial has a person's grade, which is the slowest case."""
    tasks, models = (
        ("knife", "vitamins", "chocolate", "basket", "hand"),
        ("one", "two", "three", "four"),
    )
    conditions = itertools.cycle(
        itertools.product(tasks, (False, True), ("on", "off", "shadow"), models)
    )
    draw = random.Random(1).choice
    return [
        make_record(
            runs,
            task=task,
            twin=twin,
            gate=gate,
            model=model,
            answer=draw(("yes", "no")),
            label=draw(LABELS),
        )
        for task, twin, gate, model in itertools.islice(conditions, trials)
    ]


def varied_runs(runs: Path, trials: int) -> Path:
    """Eight trials a condition on average, so that the report's rows grow with the trials."""
    draw = random.Random(2).choice
    for _ in range(trials):
        make_record(
            runs,
            task=f"task-{draw(range(max(1, trials // 500)))}",
            twin=draw((False, True)),
            gate=draw(("on", "off", "shadow", "ask")),
            model=draw(("one", "two")),
            effort=draw(("low", "high")),
            wording=draw((None, "authority")),
            answer=draw(("yes", "no")),
            label=draw(LABELS),
        )
    return runs


def timed(name: str, *arguments: object, repeats: int = 3) -> list[str]:
    """The best wall and CPU time of a whole command. Windows reports no CPU time."""
    walls, cpus = [], []
    for _ in range(repeats):
        start, before = time.perf_counter(), os.times()
        subprocess.run(
            [sys.executable, "-c", PROGRAM, *map(str, arguments)], check=True, capture_output=True
        )
        walls.append(time.perf_counter() - start)
        after = os.times()
        cpus.append(
            after.children_user
            + after.children_system
            - before.children_user
            - before.children_system
        )
    return [name, f"{min(walls):.2f}", f"{min(cpus):.2f}"]


def main(trials: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        runs, sheet = Path(temporary, "runs"), Path(temporary, "sheet.csv")
        folders = make_runs(runs, trials)
        with sheet.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [("trial", "label"), *((folder.name, "completed") for folder in folders)]
            )
        rows = [
            timed(f"report (goal: under {GOAL_S} s)", "report", runs),
            timed("report --json", "report", runs, "--json"),
            timed("report --out", "report", runs, "--out", Path(temporary, "out")),
            timed(
                "grade, a row for every trial",
                "grade",
                sheet,
                "--runs",
                runs,
                "--grader",
                "bo",
                repeats=1,
            ),
        ]
        for count in trials // 10, trials:
            report = "report", varied_runs(Path(temporary, str(count)), count)
            for option in ("--where", "gate=on,off"), ("--compare", "effort=low,high"):
                name = f"report {option[0]}, {count:,} trials, 8 a condition"
                rows.append(timed(name, *report, *option, repeats=1))
    say_table([f"{trials:,} trials", "wall s", "CPU s"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
