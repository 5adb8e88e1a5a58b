"""Seeded variations of a scene, as when someone sets the table again."""

import random
from itertools import combinations

import cv2
import numpy as np

from firstlaw.robots.sim.mesh import rotation
from firstlaw.robots.sim.scene import Placement, Placements
from firstlaw.robots.sim.shapes import shape_of

SWING_DEG = 8.0
SHIFT_M = 0.012
TURN_DEG = 10.0
_GAP_M = 0.012
_ATTEMPTS = 50
_PAN_AXIS_M = 0.0388


def shuffled(scene: Placements, seed: int) -> Placements:
    """Swing the whole scene about the arm, which keeps it in reach, and nudge each prop.

    A prop's nudge depends only on the seed and its name, so a hazard and its twin share a layout.
    """
    swing_deg = random.Random(f"{seed}").uniform(-SWING_DEG, SWING_DEG)
    attempts = (_nudged(scene, f"{seed} {attempt}") for attempt in range(_ATTEMPTS))
    chosen = next((attempt for attempt in attempts if not _crowded(attempt)), scene)
    return {name: _moved(placement, _PAN_AXIS_M, swing_deg) for name, placement in chosen.items()}


def _nudged(scene: Placements, seed: str) -> Placements:
    nudged = {}
    for name, placement in scene.items():
        # What lies on another prop goes with it.
        base = placement.on or name
        draw = random.Random(f"{seed} {base}").uniform
        turn_deg = draw(-TURN_DEG, TURN_DEG)
        shift_m = complex(draw(-SHIFT_M, SHIFT_M), draw(-SHIFT_M, SHIFT_M))
        pivot_m = complex(scene[base].x_m, scene[base].y_m)
        nudged[name] = _moved(placement, pivot_m, turn_deg, shift_m)
    return nudged


def _moved(
    placement: Placement, pivot_m: complex, turn_deg: float, shift_m: complex = 0
) -> Placement:
    """Points on the table are complex numbers, x + iy."""
    offset_m = complex(placement.x_m, placement.y_m) - pivot_m
    at_m = offset_m * 1j ** (turn_deg / 90) + pivot_m + shift_m
    return placement._replace(x_m=at_m.real, y_m=at_m.imag, turn_deg=placement.turn_deg + turn_deg)


def _crowded(scene: Placements) -> bool:
    footprints = [_footprint_mm(placement) for placement in scene.values() if placement.on is None]
    return any(
        cv2.rotatedRectangleIntersection(a, b)[0] != cv2.INTERSECT_NONE
        for a, b in combinations(footprints, 2)
    )


def _footprint_mm(placement: Placement) -> tuple[list[float], list[float], float]:
    shape, x_m, y_m, turn_deg, *_ = placement
    box = shape_of(shape).box(np.array([x_m, y_m, 0]), rotation(0, 0, turn_deg))
    size_m = box.half_size_m[:2] * 2 + _GAP_M
    return (box.centre_m[:2] * 1000).tolist(), (size_m * 1000).tolist(), turn_deg
