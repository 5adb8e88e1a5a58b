"""One trial of Inspect Robots, through its own command line. Runs in the peer's environment.

Its real SO-101 embodiment drives a stand-in that reaches each command at once, and its 30 Hz
sleeps are skipped. Usage: peer_trial.py FRAMES.npy STATS.json [arguments of `inspect-robots
run`]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

MOTORS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
CAMERAS = ("wrist", "fixed")


class StandIn:
    """Shaped like lerobot's follower. Each read gives fresh arrays, as a camera does."""

    def __init__(self, frames):
        self.frames = frames
        self.joints = {f"{motor}.pos": 0.0 for motor in MOTORS}
        self.sent_at, self.camera_cpu_s, self.reads = [], 0.0, 0

    def get_observation(self):
        began = time.process_time()
        self.reads += 1
        images = dict(zip(CAMERAS, self.frames.copy(), strict=True))
        for image in images.values():
            image[0, :4, 0] = list(
                self.reads.to_bytes(4, "little")
            )  # Or its store would keep one copy of them all.
        self.camera_cpu_s += time.process_time() - began
        return {**self.joints, **images}

    def send_action(self, action):
        self.sent_at.append(time.monotonic())
        self.joints.update(action)
        return action

    def disconnect(self):
        pass


def main(frames_path, stats_path, *arguments):
    from inspect_robots import cli, registry
    from inspect_robots_so101.config import SOArmConfig
    from inspect_robots_so101.embodiment import SOArmEmbodiment
    from inspect_robots_so101.operator import OperatorIO

    driver = StandIn(np.load(frames_path))
    registry.embodiment("stand_in")(
        lambda: SOArmEmbodiment(
            SOArmConfig(cameras=CAMERAS),
            driver_factory=lambda _: driver,
            sleep_fn=lambda _: None,
            operator=OperatorIO(input_fn=lambda _: ""),
            poll_end=lambda: False,
        )
    )
    try:
        return cli.main(
            ["run", "--policy", "agent", "--embodiment", "stand_in", "--no-prompt", *arguments]
        )
    finally:
        Path(stats_path).write_text(
            json.dumps({"sent_at": driver.sent_at, "camera_cpu_s": driver.camera_cpu_s})
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
