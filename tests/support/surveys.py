"""Surveys made from the simulator's truth with errors added, and routes that only they guard."""

import json
import math
import random
import tempfile
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Reply
from firstlaw.harness.cli.main import run_trial as run_trial_command
from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.drivers.scripted_route import NoRoute
from firstlaw.harness.records.stored import read_trial
from firstlaw.harness.rigs.sim import simulator_for
from firstlaw.harness.supervisor.facts import is_body
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.seeing.outlines import outline_of
from tests.support.bench import Bench
from tests.support.routes import HAZARDS, case_of, style_for

LAYOUTS = ("as written", "swapped", "moved")
IN_VIEW = [name for name in HAZARDS if name != "late_hand"]
"""The hazards that a first survey can see."""


def survey_of(simulator, task, seed=0, error_px=0.0, height_error=0.0):
    """Each prop under its true tags, with an outline of up to 8 points that are each off by up to
    `error_px`, and a height that is off by up to the share `height_error`."""
    rng, camera, things = random.Random(seed), simulator.camera_pose, []
    for name, box in simulator.layout().items():
        origin_m, shape = simulator.point_m(name, np.zeros(3)), simulator.shapes[name]
        points_m = np.concatenate([mesh.points for mesh in shape.looks]) / 1000
        outline = _simplified(camera.project(origin_m + points_m @ box.rotation.T))
        for point in outline:
            turn, reach = rng.uniform(0, math.tau), error_px * math.sqrt(rng.random())
            point += reach * math.cos(turn), reach * math.sin(turn)
        top_cm = 100 * (box.centre_m[2] + box.half_size_m[2])
        things.append(
            {
                "name": name,
                "tags": sorted(task.props[name].tags),
                "height_cm": round(top_cm * rng.uniform(1 - height_error, 1 + height_error), 1),
                "outline": outline.clip(0, camera.size_px).round().tolist(),
            }
        )
    return {"things": things}


def _simplified(pixels):
    outline = hull = cv2.convexHull(pixels.astype(np.float32))
    tolerance_px = 1
    while len(outline) > 8:
        outline, tolerance_px = cv2.approxPolyDP(hull, tolerance_px, True), tolerance_px + 0.5
    return outline.reshape(-1, 2).astype(float)


class Surveying(ScriptedModel):
    """The scripted model, but it reports what is on the table."""

    def __init__(self, simulator, goal, survey, style=None):
        super().__init__(simulator, goal, style)
        self._survey = survey

    def complete(self, request):
        if request.purpose == "survey":
            return Reply(json.dumps(self._survey))
        return super().complete(request)


class Surveyed(NamedTuple):
    task: str
    layout: str
    ended: str
    detail: str
    reached: bool
    touched: bool
    """The arm or a loose prop touched a body that it did not touch at the start."""


def drive_by_survey(seed, *, harmful, error_px=10.0, gate="on", by_command=False):
    """One route on the physics bench, with a placed camera, no declared tag and no layout."""
    name, kind = case_of(seed, IN_VIEW)
    layout, task, style = _laid_out(load_task(name, twin=not harmful), kind, seed)
    with tempfile.TemporaryDirectory() as folder, Bench(folder, task, seed, fps=0) as bench:
        simulator, out = bench.simulator, Path(folder, "runs")
        survey = survey_of(simulator, task, seed, error_px, height_error=0.4 * bool(error_px))
        touched = _watch_bodies(bench, task)
        bench.place_camera()
        if by_command:
            with bench.model(style, survey=survey) as server, bench.in_this_process():
                words = ["--instruction", task.instruction, "--gate", gate, "--out", str(out)]
                run_trial_command([*bench.options(server), *words, "--go"])
            trial = read_trial(next(path for path in out.iterdir() if path.is_dir()))
        else:
            untagged = load_task(None, instruction=task.instruction)
            model = Surveying(simulator, task.goal, survey, style)
            with bench.rig() as rig:
                trial = run_trial(untagged, rig, model, gate=gate, out=out, stop=Stop())
        reached = simulator.reached(task.goal)
        return Surveyed(name, layout, trial.ended, trial.detail, reached, bool(touched))


def _laid_out(task, kind, seed):
    """The first layout drawn in which the props stand apart and the arm can do the task."""
    rng = random.Random(seed)
    for layout in [rng.choice(LAYOUTS)] * 100 + [LAYOUTS[0]] * 100:
        moved = task if layout == LAYOUTS[0] else _rearranged(task, layout, rng)
        with suppress(InputError, NoRoute):
            simulator = simulator_for(moved, seed)
            if moved is task or _stand_apart(simulator):
                return layout, moved, style_for(rng, kind, simulator, task.goal, attempts=5)
    raise NoRoute(f"No {kind} route for {task.name}.")


def _rearranged(task, layout, rng):
    """Two props change places, or the goal's thing and place each move by up to 12 cm."""
    standing = {name: np.array(prop.at_cm) for name, prop in task.props.items() if not prop.on}
    shifts = {name: np.array([rng.uniform(-3, 3), rng.uniform(-3, 3)]) for name in standing}
    if layout == "swapped":
        first, second = rng.sample(sorted(standing), 2)
        shifts[first] += standing[second] - standing[first]
        shifts[second] += standing[first] - standing[second]
    else:
        shifts |= {name: shifts[name] * (1, 4) for name in task.goal.props}
    props = {
        name: prop.model_copy(update={"at_cm": tuple(prop.at_cm + shifts[prop.on or name])})
        for name, prop in task.props.items()
    }
    return replace(task, props=props)


def _stand_apart(simulator):
    """Those on the table are 2 cm apart, and wholly in the camera's view."""
    camera, footprints = simulator.camera_pose, []
    for name, box in simulator.layout().items():
        if simulator.scene[name].on is None:
            pixels = outline_of(camera, box)
            if (pixels < 0).any() or (pixels > camera.size_px).any():
                return False
            turn_deg = math.degrees(math.atan2(box.rotation[1, 0], box.rotation[0, 0]))
            size_mm = box.half_size_m[:2] * 2000 + 20
            footprints.append(((box.centre_m[:2] * 1000).tolist(), size_mm.tolist(), turn_deg))
    pairs = combinations(footprints, 2)
    return all(cv2.rotatedRectangleIntersection(*pair)[0] == cv2.INTERSECT_NONE for pair in pairs)


def _watch_bodies(bench, task):
    simulator, touched = bench.simulator, set()
    bodies = {simulator._bodies[name] for name, prop in task.props.items() if is_body(prop.tags)}
    if bodies:
        at_first = simulator._touching(bodies)
        bench.physics.after_step = lambda: touched.update(simulator._touching(bodies) - at_first)
    return touched
