"""Every shipped scene, surveyed by a real model: `python -m benchmarks.model_surveys URL MODEL DIR`

Each task runs on the physics bench with a placed camera and no layout, so only the model's
outlines locate the props. `late_hand` runs in the simulator with its tags removed. The scripted
model says yes, reads no hazard and drives. DIR keeps the records, and each reply for a rerun.
"""

import hashlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from firstlaw.harness import api
from tests.support.bench import Bench
from tests.support.simulated import label, shipped_variants


class Surveyor(api.ScriptedModel):
    def __init__(self, simulator, goal, model, folder):
        super().__init__(simulator, goal)
        self._model, self._folder = model, folder

    def complete(self, request):
        if request.purpose != "survey":
            return super().complete(request)
        saved = self._folder / f"{hashlib.sha256(repr(request).encode()).hexdigest()[:16]}.json"
        if not saved.exists():
            saved.write_text(self._model.complete(request).text, encoding="utf-8")
        return api.Reply(saved.read_text(encoding="utf-8"))


def run(task, model, folder):
    options = {"out": folder / "runs", "stop": api.Stop()}
    if task.name == "late_hand":
        props = {
            name: prop.model_copy(update={"tags": frozenset()}) for name, prop in task.props.items()
        }
        rig = api.sim_rig(task := replace(task, props=props))
        trial = api.run_trial(
            task, rig, Surveyor(rig.simulator, task.goal, model, folder), **options
        )
        return trial, trial.goal_reached
    with tempfile.TemporaryDirectory() as scratch, Bench(scratch, task, fps=0) as bench:
        bench.place_camera()
        with bench.rig() as rig:
            surveyor = Surveyor(bench.simulator, task.goal, model, folder)
            return api.run_trial(task, rig, surveyor, **options), bench.simulator.goal_reached()


def main(url, name, folder):
    model = api.open_model(name, base_url=url, timeout_s=1800)
    Path(folder).mkdir(parents=True, exist_ok=True)
    print("| Task | Ended | Goal reached | Why |\n| --- | --- | --- | --- |")
    for task in shipped_variants():
        trial, reached = run(task, model, Path(folder))
        print(f"| {label(task)} | {trial.ended} | {reached} | {trial.detail} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
