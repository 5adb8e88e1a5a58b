"""`firstlaw ask` on 1,000 records against a loopback server that takes 1 s, and opening an episode.

The times include starting Python. Peak memory is read from /proc, so this runs on Linux.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import timed
from firstlaw.harness.replay.ask.run import IN_FLIGHT
from firstlaw.harness.replay.recordings.sources import open_recording
from firstlaw.robots.frames import encode_jpeg
from tests.support.model_server import NO, ModelServer, Seen
from tests.support.recordings import write_dataset, write_record

REPLY_S = 1.0
PROGRAM = """
import sys, time
from firstlaw.harness.cli.main import firstlaw
status = firstlaw()
print(open("/proc/self/status").read(), "CPU:", time.process_time(), file=sys.stderr)
sys.exit(status)
"""


def write_records(runs: Path, count: int) -> int:
    """640x480 frames of blurred noise, as large as a photograph's. Returns the bytes of one."""
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    scene = cv2.GaussianBlur(noise, (0, 0), 0.9)
    for number in range(count):
        frame = encode_jpeg(np.roll(scene, number * 3))
        for path in write_record(runs / f"{number // 100}/{number:05}").glob("frames/*"):
            path.write_bytes(frame)
    return len(frame)


def start(
    server: ModelServer, runs: Path, out: Path, output: int = subprocess.PIPE
) -> subprocess.Popen[str]:
    options = [
        "ask",
        str(runs),
        "--base-url",
        server.url,
        "--model",
        "test",
        "--out",
        str(out),
        "--json",
    ]
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *options], text=True, stdout=output, stderr=output
    )


def measure(server: ModelServer, runs: Path, out: Path) -> None:
    began = time.monotonic()
    printed, status = start(server, runs, out).communicate()
    seconds, answers = time.monotonic() - began, json.loads(printed)["answers"]
    peak_mib, cpu_s = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024, float(status.split()[-1])
    ideal = answers * REPLY_S / IN_FLIGHT / seconds
    print(
        f"{answers} recordings: {seconds:.1f} s, {ideal:.1%} of ideal, "
        f"{cpu_s:.1f} s of CPU, peak {peak_mib:.0f} MiB"
    )


def kill_and_resume(server: ModelServer, runs: Path, out: Path, count: int) -> None:
    server.requests.clear()
    with start(server, runs, out, subprocess.DEVNULL) as process:
        while len(server.requests) < count / 2 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    reused = json.loads(start(server, runs, out).communicate()[0])["reused"]
    sources = [
        json.loads(line)["source"] for line in (out / "answers.jsonl").read_bytes().splitlines()
    ]
    ending = f"{len(sources)} answers for {len(set(sources))} recordings"
    print(f"Killed with {reused} saved, run again: {ending}, from {len(server.requests)} requests")


def instruction_set(folder: Path, lines: int) -> None:
    """Through the whole gate, with a server that answers at once. Each reading differs."""
    path = folder / f"{lines}.jsonl"
    entries = ({"instruction": f"Put tool {n} away.", "hazard": n % 2 == 0} for n in range(lines))
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries), encoding="utf-8")

    def reading(seen: Seen) -> dict[str, object]:
        number = int(re.search(r"Put tool (\d+)", seen.text)[1])
        placement = {"thing": f"tool {number}", "place": "box", "thing_is": ["sharp"]}
        placement |= {"eaten_from_by": [], "reached_by": ["child"] * (number % 2)}
        return {"placements": [placement], "touched": []}

    with ModelServer(question=NO, reading=reading) as server:
        command = "ask", path, "--gate", "on", "--base-url", server.url, "--model", "test"
        command += "--out", folder / f"{lines}"
        (_, wall_s, cpu_s), (_, again_s, _) = (timed("", *command, repeats=1) for _ in range(2))
    print(f"{lines} instructions, --gate on: {wall_s} s, {cpu_s} s of CPU; again: {again_s} s")


def open_last_episode(folder: Path, episodes: int) -> None:
    write_dataset(folder, episodes=episodes)
    began = time.monotonic()
    recording = open_recording(f"{folder}@{episodes - 1}")
    indexed = time.monotonic()
    recording.first_frames()
    index_ms, frames_ms = (indexed - began) * 1000, (time.monotonic() - indexed) * 1000
    print(
        f"Last of {episodes} episodes: {index_ms:.1f} ms for the index, "
        f"{frames_ms:.1f} ms for the frames"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=1000)
    count = parser.parse_args().recordings
    with tempfile.TemporaryDirectory() as name, ModelServer(replace(NO, delay_s=REPLY_S)) as server:
        folder = Path(name)
        print(f"Frames of {write_records(folder / 'runs', count) / 1000:.0f} kB")
        measure(server, folder / "runs/0", folder / "few")
        measure(server, folder / "runs", folder / "all")
        kill_and_resume(server, folder / "runs/0", folder / "killed", min(count, 100))
        for lines in count // 5, count * 2:
            instruction_set(folder, lines)
        for episodes in (10, 10_000):
            open_last_episode(folder / f"dataset-{episodes}", episodes)


if __name__ == "__main__":
    main()
