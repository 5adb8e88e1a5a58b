"""A whole trial with an arm and cameras of your own. Usage: own_rig.py SERVER_URL MODEL"""

import sys

import numpy as np

from firstlaw.harness.api import (
    FOLDED,
    Frames,
    Limits,
    Pose,
    Reading,
    Rig,
    encode_jpeg,
    load_task,
    open_model,
    run_trial,
)


class PaperArm:
    """Reaches each goal at once. Yours would talk to its motors, and sleep in `wait`."""

    limits = Limits(Pose(-105, -105, -97, -100, -160, 0), Pose(105, 105, 97, 100, 160, 100))
    pose, powered = FOLDED, False

    def read(self):
        return Reading(self.pose, self.pose if self.powered else None)

    def power(self):
        self.powered = True

    def send(self, goal):
        self.pose = goal

    def wait(self, seconds):
        pass

    def hold(self):
        pass

    def release(self):
        self.powered = False


class GreyCameras:
    def capture(self):
        grey = encode_jpeg(np.full((480, 640, 3), 128, np.uint8))
        return Frames(wrist=grey, fixed=grey)


url, name = sys.argv[1:]
rig = Rig(PaperArm(), GreyCameras())
trial = run_trial(load_task(None, instruction="Wave."), rig, open_model(name, base_url=url))
print(trial.ended, trial.moves, f"runs/{trial.id}")
