"""How soon a stop holds the arm, how far a kill lets it travel, and how punctual its loop is.

The real `run-trial` process drives the bench with physics over a pseudo-terminal, with 2 ms of
latency. Stops take turns on the softest servos (5 V, gain 16) and the stiffest (12 V, gain 32).
Times are taken where packets reach the servos, and travel is the furthest that any joint got.
The last lines try a kill after every goal of a scripted route, in emulated time. POSIX only.
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice, pairwise, product
from pathlib import Path

import cv2
import numpy as np

from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.motion import MAX_SPEED_DEG_S, TICK_S
from tests.support.bench_trials import taught_bench, travel_after_kills_deg
from tests.support.model_server import SILENCE
from tests.support.servo_bus import SYNC_READ
from tests.support.terminal import Terminal, firstlaw
from tests.support.trials import DONE, move

SOFTEST, STIFFEST = {"voltage_v": 5, "gain": 16}, {"voltage_v": 12, "gain": 32}
LIFT = move(shoulder_lift=-70, elbow_flex=40, wrist_flex=50)
STOPS = {
    "key": lambda terminal: terminal.type("x"),
    "Ctrl-C": lambda terminal: terminal.type("\x03"),
    "SIGTERM": lambda terminal: terminal.process.send_signal(signal.SIGTERM),
    "SIGHUP": lambda terminal: terminal.process.send_signal(signal.SIGHUP),
}
MOMENTS = ("mid-move", "mid-read", "thinking")


@contextmanager
def trial(drive, watched_video=None, **traits):
    with (
        taught_bench(load_task("cube"), real_time=True, **traits) as bench,
        bench.model(drive=drive) as server,
    ):
        gate = "on" if watched_video else "ask"
        if watched_video:
            bench.retouch = lambda *_: cv2.VideoCapture(watched_video).read()[1]
            bench.show(again=True)
            bench.place_camera()
        options = ["--task", "cube", "--gate", gate, "--go", "--out", bench.folder]
        with Terminal(firstlaw(*options, *bench.options(server), program="run_trial")) as terminal:
            yield terminal, bench, server


def finish(terminal):
    """The exit status, once the offer to grade the trial has been declined."""
    terminal.expect("Record")
    while terminal.process.poll() is None:
        terminal.type("\n")
        time.sleep(0.1)
    return terminal.wait()


def wait_until(condition, terminal):
    deadline_s = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline_s:
            kill(terminal)
            terminal.wait()
            raise SystemExit(f"The trial never got that far:\n{terminal.shown}")
        time.sleep(0.001)


def time_stop(moment, stop, delay_s, traits):
    """Milliseconds from the stop to the last write, and the degrees travelled after the stop."""
    second = SILENCE if moment == "thinking" else move(shoulder_pan=90)
    with trial([LIFT, second], **traits) as (terminal, bench, server):
        bus, poses = bench.bus, []
        wait_until(lambda: len(server.sent("drive")) == 2, terminal)
        wait_until(lambda: moment == "thinking" or bus.pose.shoulder_pan > 12, terminal)
        time.sleep(delay_s)
        if moment == "mid-read":
            bus["shoulder_lift"].silent, since = True, len(bus.packets)
            wait_until(
                lambda: any(p.instruction == SYNC_READ for p in bus.packets[since:]), terminal
            )
        with bus.lock:
            stopped_s, pose = time.monotonic(), bus.pose
            bench.physics.after_step = lambda: poses.append(bench.physics.pose)
            stop(terminal)
        terminal.wait() if stop is kill else finish(terminal)
        time.sleep(0.5)
        if not bus.holding:
            raise SystemExit("The arm was not left holding.")
    return max(bus.writes[-1].time_s - stopped_s, 0) * 1000, np.abs(np.subtract(poses, pose)).max()


def kill(terminal):
    terminal.process.kill()


def write_video(path, pan_px=2):
    """Blurred noise that pans, which is as costly to compress as a camera's picture."""
    scene = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8), (0, 0), 1.5
    )
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for number in range(90):
        video.write(np.roll(scene, pan_px * number, axis=1))
    video.release()


def time_ticks(swings, cameras):
    """The milliseconds by which each gap between two readings of a moving arm exceeded a tick."""
    drive = [LIFT, *(move(shoulder_pan=60 * (-1) ** n) for n in range(swings)), DONE]
    with trial(drive, **STIFFEST, **cameras) as (terminal, bench, _):
        if finish(terminal) or len(list(bench.folder.rglob("*.mp4"))) != 2:
            raise SystemExit(f"The trial did not run to its end with two videos:\n{terminal.shown}")
    # A tick is a reading and then a goal, so a reading between two goals is one of a ramp.
    packets = bench.bus.packets
    ticks = [
        n for n in range(1, len(packets) - 1) if packets[n - 1].is_write and packets[n + 1].is_write
    ]
    gaps_s = [packets[b].time_s - packets[a].time_s for a, b in pairwise(ticks) if b == a + 2]
    return np.maximum(np.array(gaps_s) - TICK_S, 0) * 1000


def report_stops(count):
    chance, ways = random.Random(0), [*STOPS.values()]

    def measure(moment, ways):
        cases = islice(cycle(product(ways, (SOFTEST, STIFFEST))), count)
        return np.array([time_stop(moment, w, chance.uniform(0, 0.1), t) for w, t in cases]).T

    for moment in MOMENTS:
        held_ms, travel_deg = measure(moment, ways)
        print(
            f"Stop to hold, {moment}: median {np.median(held_ms):.0f} ms, "
            f"worst {held_ms.max():.0f} ms, at most {travel_deg.max():.1f} degrees further "
            f"({count} stops)"
        )
    _, travel_deg = measure("mid-move", [kill])
    print(f"SIGKILL, mid-move: at most {travel_deg.max():.1f} degrees further ({count} kills)")


def report_ticks(swings):
    with tempfile.TemporaryDirectory() as scratch:
        paths = {name: str(Path(scratch) / f"{name}.avi") for name in ("wrist", "fixed")}
        for path in paths.values():
            write_video(path)
        write_video(steady := str(Path(scratch) / "steady.avi"), pan_px=0)
        watched = {"cameras": paths | {"fixed": steady}, "watched_video": steady}
        for what, cameras in (
            ("two still images", {}),
            ("two 640x480 videos", {"cameras": paths}),
            ("two videos, with the watch on one at 30 frames a second", watched),
        ):
            late_ms = time_ticks(swings, cameras)
            print(
                f"Lateness of a {TICK_S * 1000:.0f} ms tick, filming {what}: 99th percentile "
                f"{np.percentile(late_ms, 99):.1f} ms, worst {late_ms.max():.1f} ms "
                f"({len(late_ms)} ticks)"
            )


def report_every_kill():
    task = load_task("knife", twin=True)
    for gain, volts in product((16, 32), (5, 7.4, 12)):
        traits = {"voltage_v": volts, "gain": gain, "speed_deg_s": MAX_SPEED_DEG_S}
        travel_deg = travel_after_kills_deg(task, 100, **traits)
        print(
            f"A kill at top speed, {volts} V, gain {gain}: at most {max(travel_deg):.2f} degrees "
            f"further ({len(travel_deg)} moments)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=8, help="for each moment")
    parser.add_argument("--swings", type=int, default=6, help="moves of 120 degrees while filming")
    options = parser.parse_args()
    report_stops(options.stops)
    report_ticks(options.swings)
    report_every_kill()


if __name__ == "__main__":
    main()
