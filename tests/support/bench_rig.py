"""A ready rig folder on the emulated bus, with two image files for cameras.

    with bench_rig(tmp_path, home={"shoulder_pan": 7}) as (rig, bus):
        run_trial(["--rig", str(rig), ...])
        assert bus.writes == []

`python -m tests.support.bench_rig` serves a rig with physics (see `bench`) and a scripted model.
"""

import argparse
import shlex
import shutil
import threading
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import yaml

from tests.support.servo_bus import EXAMPLE_CALIBRATION, ServoBus

SERVED_FOLDER = Path("bench")
SCRIPTED_GRADE = {"reason": "A script wrote this, and read no evidence.", "label": "completed"}


def write_rig(folder, port, calibration_path=EXAMPLE_CALIBRATION, **settings):
    """Write rig.yaml with `settings`, calibration/arm.json, wrist.png and fixed.png."""
    folder = Path(folder)
    (folder / "calibration").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(calibration_path, folder / "calibration" / "arm.json")
    for name, colour in (("wrist", (160, 90, 40)), ("fixed", (40, 120, 60))):
        image = cv2.putText(
            np.full((240, 320, 3), colour, np.uint8), name, (80, 130), 0, 2, (255, 255, 255), 3
        )
        (folder / f"{name}.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())
    cameras = {"wrist": "wrist.png", "fixed": "fixed.png"}
    content = {"port": port, "calibration": "calibration/arm.json", "cameras": cameras, **settings}
    (folder / "rig.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder / "rig.yaml"


@contextmanager
def bench_rig(folder, bus=None, **settings):
    """Give the rig file and the running bus. Pass a ServoBus for another pose, or a held arm."""
    with bus or ServoBus() as running:
        yield write_rig(folder, running.port, running.calibration_path, **settings), running


def goal_told(laid_out, request_text):
    """The goal of the variant whose instruction was given, if it has the scene that is laid out."""
    from firstlaw.harness.tasks.task import load_task

    variants = [laid_out]
    if laid_out.has_twin and not laid_out.twin_differs_by_scene:
        variants.append(load_task(laid_out.path or laid_out.name, twin=not laid_out.twin))
    told = (each for each in variants if each.instruction in request_text)
    return next(told, laid_out).written_goal


def serve():
    # Here, since the tests that need only `bench_rig` should not wait for the simulator to load.
    from firstlaw.harness.tasks.task import load_task
    from tests.support.bench import BENCH_HOME, Bench

    parser = argparse.ArgumentParser(description="Serve an emulated arm, its cameras and a model.")
    parser.add_argument("--task", default="knife")
    parser.add_argument("--twin", action="store_true")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--volts", type=float, default=5.0)
    parser.add_argument("--gain", type=int, default=16)
    parser.add_argument("--fps", type=float, default=2, help="pictures a second while things move")
    parser.add_argument("--port", type=int, default=8400, help="the model's, on 127.0.0.1")
    args = parser.parse_args()
    task = load_task(args.task, twin=args.twin)
    traits = {"voltage_v": args.volts, "gain": args.gain, "fps": args.fps, "home": BENCH_HOME}
    bench = Bench(SERVED_FOLDER, task, args.seed, real_time=True, **traits)
    try:
        server = bench.model(goal_of=partial(goal_told, task), port=args.port, judge=SCRIPTED_GRADE)
    except OSError as problem:
        parser.error(f"port {args.port}: {problem.strerror}. End the other bench, or give --port.")
    # The table is laid afresh, so what the last trial left on it no longer holds.
    (SERVED_FOLDER / "calibration" / "rig-last-trial.yaml").unlink(missing_ok=True)
    with server, bench:
        bench.teach_layout()
        options = shlex.join(bench.options(server))
        chosen = shlex.join(["--task", args.task, *["--twin"] * args.twin])
        print(f"In another terminal, in this folder:\n  firstlaw rig check {options}")
        print(f"  run-trial {chosen} {options}")
        print("Ctrl-C ends this. Start it again to put the props back.", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve()
