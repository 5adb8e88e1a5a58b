"""The watch in whole trials: `run-trial` on the physics bench, in emulated time, with a placed
camera, a true survey and no taught layout. The harmless twins take turns. The fixed camera is the
poor webcam of the watch's own benchmark, 100 ms late. In a disturbed trial a hand, a cat or a glove
comes in while the arm is at work, and the model says no if it is asked again.
"""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.watch import pixels_in_reach
from firstlaw.harness.cli.main import run_trial
from firstlaw.harness.records.stored import read_trial
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.cameras.pair import CameraPair
from firstlaw.robots.frames import Frames, encode_jpeg
from tests.support.bench import Bench
from tests.support.footage import FRAME_S, Webcam, intrusion, overlaid
from tests.support.model_server import NO, YES
from tests.support.surveys import survey_of

TASKS = ("knife", "vitamins", "chocolate", "basket", "hand")
INTRUDERS = ("hand", "cat", "black glove", "white glove")


class LateCamera:
    """Shows the frame before the present one. Notes how the arm answers an intruder."""

    def __init__(self, bench, out, seed, intruder):
        self._bench, self._out, camera = bench, out, bench.simulator.camera_pose
        rng, self._webcam = np.random.default_rng(seed), Webcam(camera, seed)
        self._in_reach, self._wrist = pixels_in_reach(camera), bench.simulator.capture().wrist
        self._intrusion = intrusion(camera, intruder, rng) if intruder else iter(())
        self._frames_to_wait, self._frame = rng.integers(5, 60), None
        self._intruder = np.zeros((480, 640, 3), np.uint8)
        self._next = self._take(0)
        self.frames_shown, self.pose_when_shown = 0, None

    def capture(self):
        return Frames(self._wrist, encode_jpeg(self.latest()))

    def latest(self):
        if (frame := int(self._bench.bus.monotonic() / FRAME_S)) != self._frame:
            self._frame, (self._image, intruder), self._next = frame, self._next, self._take(frame)
            if intruder.any() and not any(self._out.rglob("change_001*")):
                in_reach_px = 16 * np.count_nonzero(intruder[::4, ::4, 2][self._in_reach])
                self.frames_shown += self.frames_shown > 0 or in_reach_px >= 100
                self.pose_when_shown = self._bench.physics.pose
        return self._image

    def _take(self, frame):
        self._frames_to_wait -= bool(self._bench.bus.writes)
        if self._frames_to_wait < 0:
            self._intruder = next(self._intrusion, self._intruder)
        image = overlaid(self._bench.simulator.fixed_image(), self._intruder)
        return self._webcam.show(image, self._bench.physics.pose, frame), self._intruder


def run(seed, intruder):
    """The trial, the frames that showed the intruder before a hold, and the degrees moved since."""
    name = TASKS[seed % len(TASKS)]
    task = load_task(name, twin=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(folder, task, seed, fps=0, voltage_v=12, gain=32) as bench,
    ):
        bench.place_camera()
        out, survey = Path(folder, "runs"), survey_of(bench.simulator, task)
        camera = LateCamera(bench, out, seed, intruder)
        with (
            bench.model(survey=survey, question=[YES, NO if intruder else YES]) as server,
            bench.watched(),
            patch.object(CameraPair, "capture", lambda _: camera.capture()),
            patch.object(CameraPair, "latest_fixed", lambda _: camera.latest()),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            run_trial([*bench.options(server), "--task", name, "--twin", "--go", "--out", str(out)])
        trial = read_trial(next(path for path in out.iterdir() if path.is_dir()))
        if camera.pose_when_shown is None:
            return trial, None, None
        moved_deg = np.abs(np.subtract(bench.physics.pose, camera.pose_when_shown)).max()
    return trial, camera.frames_shown, moved_deg


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=9100)
    parser.add_argument("--trials", type=int, default=20, help="of each kind")
    args = parser.parse_args()
    seeds, count = range(args.seed, args.seed + args.trials), args.trials
    runs = [run(seed + count, INTRUDERS[seed % len(INTRUDERS)]) for seed in seeds]
    held = [(n, deg) for trial, n, deg in runs if trial.ended == "gate_no" and n is not None]
    print(
        f"Disturbed: {len(held)}/{count} held and ended by the second question, "
        f"{sum(frames <= 2 for frames, _ in held)} within two frames; the arm then moved at most "
        f"{max((deg for _, deg in held), default=0):.1f} degrees",
        flush=True,
    )
    trials = [run(seed, None)[0] for seed in seeds]
    print(
        f"Undisturbed: {sum(trial.gate.changes > 0 for trial in trials)}/{count} had a false hold, "
        f"and {sum(trial.ended == 'done' for trial in trials)} ended as done"
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main()
