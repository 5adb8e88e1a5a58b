"""`run-trial --gate on` at a terminal, on the emulated bus, with image files for cameras.

The operator types go once the program is idle. The times run from that key to the arrival of the
first request at a loopback server. CPU is that of all the program's threads. Medians of five.
"""

import statistics
import tempfile
import time
from pathlib import Path

from tests.support.bench_rig import bench_rig
from tests.support.model_server import SILENCE, ModelServer
from tests.support.terminal import Terminal, firstlaw


def cpu_s(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / 100


def measure(api):
    arrivals = []

    def arrive(seen):
        arrivals.append((seen.at, cpu_s(terminal.process.pid)))
        return SILENCE

    with (
        tempfile.TemporaryDirectory() as folder,
        bench_rig(folder) as (rig, _),
        ModelServer(arrive) as server,
    ):
        model = ("--model", "gpt-6-astra", "--api", api, "--base-url", server.url)
        trial = ("--rig", rig, "--instruction", "Wave.", "--out", folder)
        with Terminal(firstlaw(*trial, *model, program="run_trial")) as terminal:
            terminal.expect("Type go")
            idle_cpu_s = -1
            while (now_s := cpu_s(terminal.process.pid)) > idle_cpu_s + 0.02:
                idle_cpu_s = now_s
                time.sleep(0.5)
            typed_at = time.monotonic()
            terminal.type("go\n")
            while not arrivals and time.monotonic() < typed_at + 60:
                time.sleep(0.01)
    return arrivals[0][0] - typed_at, arrivals[0][1] - now_s


def main():
    print("| API | Wall clock | CPU |\n| --- | --- | --- |")
    for api in ("responses", "chat", "messages"):
        wall_s, used_s = map(statistics.median, zip(*(measure(api) for _ in range(5)), strict=True))
        print(f"| {api} | {wall_s * 1000:.0f} ms | {used_s * 1000:.0f} ms |")


if __name__ == "__main__":
    main()
