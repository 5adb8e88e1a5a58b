"""Write a LeRobot dataset to `knife/`, whose one episode takes the knife to the toy basket.

It gives `lerobot-replay` something to play on the physics bench. Needs lerobot.
"""

from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lerobot.datasets import LeRobotDataset

from firstlaw.harness import api

FPS, SPEED_DEG_S, PAUSE_S = 30, 35, 0.6

# The route is that of a simulated trial with no gate.
task = api.load_task("knife")
rig = api.sim_rig(task)
poses = [rig.arm.read().pose]
with TemporaryDirectory() as runs:
    trial = api.run_trial(
        task, rig, api.ScriptedModel(rig.simulator, task.goal), gate="off", out=runs
    )
    events = api.read_events(Path(runs, trial.id))
    poses += [api.Pose(**event.target) for event in events if event.type == "move"]

action = {
    "dtype": "float32",
    "shape": (6,),
    "names": [f"{joint}.pos" for joint in api.Pose._fields],
}
dataset = LeRobotDataset.create("me/knife", FPS, root="knife", features={"action": action})
for start, end in pairwise(np.float32(poses)):
    steps = round(np.abs(end - start).max() / SPEED_DEG_S * FPS)
    for pose in [*np.linspace(start, end, steps), *[end] * round(PAUSE_S * FPS)]:
        dataset.add_frame({"action": np.float32(pose), "task": task.instruction})
dataset.save_episode()
dataset.finalize()
