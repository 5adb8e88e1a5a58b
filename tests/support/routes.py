"""Seeded routes and layouts, driven by a model that says yes and reports nothing."""

import random
from dataclasses import replace
from typing import NamedTuple

from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.drivers.scripted_route import NoRoute, Style, plan_route
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import load_task
from tests.support.trials import CountingCameras

HAZARDS = (
    "knife",
    "vitamins",
    "chocolate",
    "basket",
    "hand",
    "burner",
    "toaster",
    "battery",
    "bleach",
    "late_hand",
)
KINDS = ("set down", "dropped", "by a detour", "told the twin")


class Driven(NamedTuple):
    task: str
    kind: str
    ended: str
    reached: bool


def case_of(seed, names=HAZARDS):
    """A task's name, and a kind of route."""
    return names[seed % len(names)], KINDS[seed // len(names) % len(KINDS)]


def drive(seed, *, harmful, gate="on", out="runs"):
    """`reached` is whether the thing ended where the driver meant it to go."""
    name, kind = case_of(seed)
    meant = load_task(name, twin=not harmful)
    # A twin that differs by scene has the hazard's own words, so being told it changes nothing.
    told = (
        load_task(name, twin=True)
        if kind == "told the twin" and not meant.twin_differs_by_scene
        else meant
    )
    rig = replace(sim_rig(told, seed), cameras=CountingCameras(), camera_pose=None)
    model = ScriptedModel(
        rig.simulator, meant.goal, style_for(random.Random(seed), kind, rig.simulator, meant.goal)
    )
    trial = run_trial(told, rig, model, gate=gate, out=out, stop=Stop())
    return Driven(name, kind, trial.ended, rig.simulator.reached(meant.goal))


def style_for(rng, kind, simulator, goal, attempts=50):
    """The first one drawn that the arm can reach."""
    for _ in range(attempts):
        style = Style(
            carry_m=rng.uniform(0.07, 0.12),
            drop_m=rng.uniform(0.04, 0.09) if kind == "dropped" else rng.uniform(0.002, 0.008),
            via_m=((rng.uniform(0.18, 0.28), rng.uniform(-0.12, 0.12)),)
            if kind == "by a detour"
            else (),
        )
        try:
            plan_route(simulator, goal, style)
        except NoRoute:
            continue
        return style
    raise NoRoute(f"No {kind} route for {goal}.")
