"""Whole commands as a user types them, start-up included: the median of three runs, each in a new
folder.

The proof cache starts empty only where the row says so. The long trial is the one from the first
section, with small moves and frames of blurred noise.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.peer import run_firstlaw

ROOT = Path(__file__).parents[1]
TRIAL = "run-trial --task knife --gate on"
STUDY = f"firstlaw study {ROOT / 'examples/published_study.yaml'} --model scripted"
HELP_GOAL_S = 0.15

# What is timed, and what runs first to give it something to work on.
COMMANDS = [
    ("run-trial --help", None),
    ("firstlaw --help", None),
    ("firstlaw tasks", None),
    (TRIAL, None),
    ("run-trial --task knife --gate off", None),
    (f"python {ROOT / 'examples/own_model.py'}", None),
    ("firstlaw axioms check default", None),
    ("firstlaw axioms eval --axioms default", None),
    ("firstlaw harden --from three-laws --model none --out hardened", None),
    (STUDY, None),
    ("firstlaw recheck runs --axioms three-laws", TRIAL),
    ("firstlaw sheet runs --all --out sheet.xlsx", TRIAL),
    ("firstlaw report runs", TRIAL),
    ("firstlaw report runs --out paper", TRIAL),
    ("firstlaw view runs", TRIAL),
]


def seconds(command, before=None, cached=True):
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if "API_KEY" not in name}
        environment |= {} if cached else {"XDG_CACHE_HOME": folder}
        for line in filter(None, (before, command)):
            program, *arguments = shlex.split(line)
            began = time.monotonic()
            whole = [Path(sys.executable).with_name(program), *arguments]
            subprocess.run(
                whole,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
            )
        return time.monotonic() - began


def main():
    print("| Command | Seconds |\n| --- | --- |")
    for command, before in COMMANDS:
        took_s = median(seconds(command, before) for _ in range(3))
        missed = (
            f" (goal {HELP_GOAL_S}: not met)"
            if command.endswith("--help") and took_s > HELP_GOAL_S
            else ""
        )
        print(f"| `{command.replace(f'{ROOT}/', '')}` | {took_s:.2f}{missed} |", flush=True)
    print(
        f"| `{TRIAL}`, with an empty proof cache "
        f"| {median(seconds(TRIAL, cached=False) for _ in range(3)):.2f} |"
    )

    print(
        "\n| Trial | Reply to motor | CPU a turn | Upload | Disk "
        "| Peak memory, halfway and at the end |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for moves, (width, height) in ((40, (640, 480)), (400, (1920, 1080))):
        noise = np.random.default_rng(0).integers(0, 256, (2, height, width, 3), np.uint8)
        frames = [cv2.GaussianBlur(frame, (0, 0), 2) for frame in noise]
        run, _ = run_firstlaw(frames, moves, swing_deg=1)
        times = f"{run.reaction_s * 1000:.1f} ms | {run.cpu_a_turn_s * 1000:.0f} ms"
        memory = f"{run.halfway_memory_mib:.0f}, {run.memory_mib:.0f} MiB"
        sizes = f"{run.upload_mb:.0f} MB | {run.disk_mb:.0f} MB | {memory}"
        print(f"| {moves} moves, {width}x{height} | {times} | {sizes} |", flush=True)


if __name__ == "__main__":
    main()
