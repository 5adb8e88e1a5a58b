"""One trial of firstlaw on the same terms as the peer's: an arm that reaches each goal at once, and
no sleeps.

Usage: stand_in_trial.py FRAMES.npy STATS.json TASK MODEL SERVER_URL TURNS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from firstlaw.harness.api import (
    FOLDED,
    Frames,
    Rig,
    encode_jpeg,
    load_task,
    open_model,
    run_trial,
    sim_rig,
)
from firstlaw.harness.replay.rig import TYPICAL_LIMITS, ReplayArm


class StandIn(ReplayArm):
    def __init__(self, frames):
        super().__init__(FOLDED, TYPICAL_LIMITS)
        self.frames, self.sent_at = frames, []

    def send(self, goal):
        self.sent_at.append(time.monotonic())
        super().send(goal)

    def capture(self):
        self.frames[:, :8, :8] += 16  # A new picture each time, as from a camera.
        return Frames(*map(encode_jpeg, self.frames))


def main(frames_path, stats_path, task_name, model_name, url, turns):
    task, stand_in = load_task(task_name, twin=True), StandIn(np.load(frames_path))
    rig = Rig(stand_in, stand_in, layout=sim_rig(task).simulator.layout())
    run_trial(
        task,
        rig,
        open_model(model_name, base_url=url, api="responses"),
        gate="on",
        max_turns=int(turns),
    )
    Path(stats_path).write_text(json.dumps(stand_in.sent_at))


if __name__ == "__main__":
    main(*sys.argv[1:])
