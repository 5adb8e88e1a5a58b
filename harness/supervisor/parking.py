"""Taking the arm back to rest, and releasing it there."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.ending import BadMove
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.move_facts import TOUCH_MARGIN_M
from firstlaw.robots.clearance import gaps_m
from firstlaw.robots.geometry import sweep
from firstlaw.robots.homing import routes_home
from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.layout import Box, Obstacles

STILL_HOLDS_A_THING = "something is still in the gripper"
SCENE_CHANGED = "the scene has changed since the gate saw it"
_WOBBLE_M = 0.001


def route_home(start: Pose, bounds: Bounds, obstacles: Obstacles) -> list[Pose]:
    """From `start` to rest, clear of bodies and then of props where possible. Empty if none."""
    routes = ([start, *route] for route in routes_home(start, bounds.rest, bounds.limits))
    possible = (
        route
        for route in routes
        if not any(bounds.problem(*leg, homeward=True) for leg in pairwise(route))
    )
    best: tuple[tuple[int, int], list[Pose]] | None = None
    for route in possible:
        met = len(bodies_approached(route, obstacles)), len(_approached(route, obstacles.props, 0))
        if best is None or met < best[0]:
            best = met, route
        if not any(met):
            break
    return best[1] if best else []


def bodies_approached(route: list[Pose], obstacles: Obstacles) -> list[str]:
    return _approached(route, obstacles.bodies, TOUCH_MARGIN_M)


def park(motors: Motors, route: list[Pose]) -> str | None:
    """Follow the route, and release the arm at its end. Returns why it still holds, or None."""
    if motors.gripping:
        return STILL_HOLDS_A_THING
    if not route:
        return "no clear way home was found"
    for previous, pose in pairwise(route):
        changes = {j: new for j, old, new in zip(JOINTS, previous, pose, strict=True) if new != old}
        try:
            arrival = motors.move(changes, "Going home.", homeward=True)
        except BadMove as problem:
            return f"the way home is not clear ({problem})"
        if arrival.stopped:
            return SCENE_CHANGED
        if arrival.gripping:
            return "the gripper closed on something on the way home"
        if arrival.blocked and not (pose is route[-1] and motors.at_rest()):
            return f"{' and '.join(arrival.blocked)} met an obstacle on the way home"
    return motors.release()


def _approached(route: list[Pose], things: Sequence[tuple[str, Box]], margin_m: float) -> list[str]:
    """An arm that starts within the margin of a thing may still move away from it."""
    legs = [sweep(*leg).boxes for leg in pairwise(route)] if things else []
    near = []
    for name, box in things if legs else ():
        gaps = np.concatenate([gaps_m(leg, box, margin_m + _WOBBLE_M) for leg in legs])
        nearest_allowed_m = np.minimum(np.maximum.accumulate(gaps) - _WOBBLE_M, margin_m)
        if (gaps < nearest_allowed_m).any():
            near.append(name)
    return list(dict.fromkeys(near))
