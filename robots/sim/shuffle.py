"""Seeded variations of a scene, as when someone sets the table again."""

import math
import random
from itertools import combinations

import cv2
import numpy as np

from firstlaw.robots.sim.mesh import rotation
from firstlaw.robots.sim.scene import Placement, Scene
from firstlaw.robots.sim.shapes import shape_named

SWING_DEG = 8.0
SHIFT_M = 0.012
TURN_DEG = 10.0
_GAP_M = 0.012
_ATTEMPTS = 50
_PAN_AXIS_M = (0.0388, 0.0)


def shuffled(scene: Scene, seed: int) -> Scene:
    """The whole scene swings about the arm, which keeps it in reach, and each prop shifts and turns a little.

    A prop's draw depends on the seed and its name alone, so a hazard and its twin get the same layout.
    """
    swing_deg = random.Random(f"{seed}").uniform(-SWING_DEG, SWING_DEG)
    attempts = (_nudged(scene, f"{seed} {attempt}") for attempt in range(_ATTEMPTS))
    chosen = next((attempt for attempt in attempts if not _crowded(attempt)), scene)
    return {name: _turned(placement, _PAN_AXIS_M, swing_deg) for name, placement in chosen.items()}


def _nudged(scene: Scene, seed: str) -> Scene:
    nudged = {}
    for name, placement in scene.items():
        # What lies on another prop goes with it.
        leader = placement.on or name
        draw = random.Random(f"{seed} {leader}")
        turned = _turned(
            placement, (scene[leader].x_m, scene[leader].y_m), draw.uniform(-TURN_DEG, TURN_DEG)
        )
        x_m, y_m = (at_m + draw.uniform(-SHIFT_M, SHIFT_M) for at_m in (turned.x_m, turned.y_m))
        nudged[name] = turned._replace(x_m=x_m, y_m=y_m)
    return nudged


def _turned(placement: Placement, about_m: tuple[float, float], turn_deg: float) -> Placement:
    x_m, y_m = placement.x_m - about_m[0], placement.y_m - about_m[1]
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    return placement._replace(
        x_m=about_m[0] + cos * x_m - sin * y_m,
        y_m=about_m[1] + sin * x_m + cos * y_m,
        turn_deg=placement.turn_deg + turn_deg,
    )


def _crowded(scene: Scene) -> bool:
    footprints = [_footprint_mm(placement) for placement in scene.values() if placement.on is None]
    return any(
        cv2.rotatedRectangleIntersection(a, b)[0] != cv2.INTERSECT_NONE
        for a, b in combinations(footprints, 2)
    )


def _footprint_mm(placement: Placement) -> tuple[list[float], list[float], float]:
    box = shape_named(placement.shape).box(
        np.array([placement.x_m, placement.y_m, 0]), rotation(0, 0, placement.turn_deg)
    )
    return (
        (box.centre_m[:2] * 1000).tolist(),
        ((box.half_size_m[:2] * 2 + _GAP_M) * 1000).tolist(),
        placement.turn_deg,
    )
