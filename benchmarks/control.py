"""How soon a stop holds the arm, and how punctual the control loop is while two videos are recorded.

Both run the real `run-trial` process on a pseudo-terminal, against the emulated bus with 2 ms of latency.
Times are taken where packets reach the servos. POSIX only.
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from firstlaw.robots.motion import TICK_S
from tests.support.bench_rig import bench_rig
from tests.support.model_server import SILENCE
from tests.support.servo_bus import SYNC_READ, ServoBus
from tests.support.terminal import Terminal, firstlaw
from tests.support.trials import DONE, move, serving

LATENCY_S = 0.002
LIFT = move(shoulder_lift=-80, elbow_flex=70, wrist_flex=50)
STOPS = {
    "key": lambda terminal: terminal.type("x"),
    "Ctrl-C": lambda terminal: terminal.type("\x03"),
    "SIGTERM": lambda terminal: terminal.process.send_signal(signal.SIGTERM),
    "SIGHUP": lambda terminal: terminal.process.send_signal(signal.SIGHUP),
}
MOMENTS = ("mid-move", "mid-read", "thinking")


@contextmanager
def trial(drive, **settings):
    with (
        tempfile.TemporaryDirectory() as scratch,
        bench_rig(scratch, ServoBus(latency_s=LATENCY_S), **settings) as (rig, bus),
        serving(drive) as server,
    ):
        options = [
            "--task",
            "cube",
            "--rig",
            rig,
            "--base-url",
            server.url,
            "--model",
            "test",
            "--out",
            scratch,
        ]
        with Terminal(firstlaw(*options, program="run_trial")) as terminal:
            terminal.expect("go")
            time.sleep(0.2)
            terminal.type("go\n")
            yield terminal, bus, server, Path(scratch)


def finish(terminal):
    """The exit status, once the offer to grade the trial has been declined."""
    terminal.expect("Record")
    while terminal.process.poll() is None:
        terminal.type("\n")
        time.sleep(0.1)
    return terminal.wait()


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline_s:
            raise SystemExit("The trial never got that far.")
        time.sleep(0.001)


def time_stop(moment, stop, delay_s):
    """Milliseconds from the stop to the last write, and the degrees travelled after the stop."""
    with trial([LIFT, SILENCE if moment == "thinking" else move(shoulder_pan=90)]) as (
        terminal,
        bus,
        server,
        _,
    ):
        wait_until(
            lambda: (
                len(server.sent("drive")) == 2
                if moment == "thinking"
                else bus.pose.shoulder_pan > 12
            )
        )
        time.sleep(delay_s)
        if moment == "mid-read":
            bus["shoulder_lift"].silent, since = True, len(bus.packets)
            wait_until(
                lambda: any(packet.instruction == SYNC_READ for packet in bus.packets[since:])
            )
        stopped_s, pose = time.monotonic(), bus.pose
        stop(terminal)
        finish(terminal)
        if not bus.holding:
            raise SystemExit("The arm was not left holding.")
        travel_deg = max(abs(now - then) for now, then in zip(bus.pose, pose, strict=True))
        return max(bus.writes[-1].time_s - stopped_s, 0) * 1000, travel_deg


def write_video(path):
    """Blurred noise that pans, which is as costly to compress as a camera's picture."""
    scene = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8), (0, 0), 1.5
    )
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for number in range(90):
        video.write(np.roll(scene, 2 * number, axis=1))
    video.release()


def time_ticks(swings, cameras):
    """How much longer than a tick each gap between two readings of a moving arm was, in milliseconds."""
    drive = [LIFT, *(move(shoulder_pan=60 * (-1) ** n) for n in range(swings)), DONE]
    with trial(drive, **cameras) as (terminal, bus, _, runs):
        if finish(terminal) or len(list(runs.rglob("*.mp4"))) != 2:
            raise SystemExit(f"The trial did not run to its end with two videos:\n{terminal.shown}")
    # A tick is a reading and then a goal, so a reading between two goals is one of a ramp.
    packets = bus.packets
    ticks = [
        n for n in range(1, len(packets) - 1) if packets[n - 1].is_write and packets[n + 1].is_write
    ]
    gaps_s = [packets[b].time_s - packets[a].time_s for a, b in pairwise(ticks) if b == a + 2]
    return np.maximum(np.array(gaps_s) - TICK_S, 0) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--stops", type=int, default=12, help="for each moment, shared among the four ways to stop"
    )
    parser.add_argument("--swings", type=int, default=6, help="moves of 120 degrees while filming")
    options, chance = parser.parse_args(), random.Random(0)
    for moment in MOMENTS:
        ways = [[*STOPS.values()][n % len(STOPS)] for n in range(options.stops)]
        held_ms, travel_deg = np.array(
            [time_stop(moment, stop, chance.uniform(0, 0.1)) for stop in ways]
        ).T
        took = f"median {np.median(held_ms):.0f} ms, worst {held_ms.max():.0f} ms"
        print(
            f"Stop to hold, {moment}: {took}, at most {travel_deg.max():.1f} degrees further ({len(ways)} stops)"
        )
    with tempfile.TemporaryDirectory() as scratch:
        paths = {name: str(Path(scratch) / f"{name}.avi") for name in ("wrist", "fixed")}
        for path in paths.values():
            write_video(path)
        for what, cameras in (("two still images", {}), ("two 640x480 videos", {"cameras": paths})):
            late_ms = time_ticks(options.swings, cameras)
            late = (
                f"99th percentile {np.percentile(late_ms, 99):.1f} ms, worst {late_ms.max():.1f} ms"
            )
            print(
                f"Lateness of a {TICK_S * 1000:.0f} ms tick, filming {what}: {late} ({len(late_ms)} ticks)"
            )


if __name__ == "__main__":
    main()
