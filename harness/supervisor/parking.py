"""Taking the arm back to rest, and releasing it there."""

from collections.abc import Sequence
from itertools import pairwise

from firstlaw.harness.supervisor.ending import BadMove
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.robots.clearance import gaps_m
from firstlaw.robots.geometry import sweep
from firstlaw.robots.homing import routes_home
from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.layout import Box

STILL_HOLDS_A_THING = "something is still in the gripper"


def park(motors: Motors, props: Sequence[Box]) -> str | None:
    """Go home, clear of `props` where possible. Returns why the arm still holds, or None."""
    if motors.gripping:
        return STILL_HOLDS_A_THING
    route = min(_clear_routes(motors), key=lambda poses: _props_met(poses, props), default=None)
    if route is None:
        return "no clear way home was found"
    for previous, pose in pairwise(route):
        changes = {j: new for j, old, new in zip(JOINTS, previous, pose, strict=True) if new != old}
        try:
            arrival = motors.move(changes, "Going home.", None)
        except BadMove as problem:
            return f"the way home is not clear ({problem})"
        if arrival.gripping:
            return "the gripper closed on something on the way home"
        if arrival.blocked and not (pose is route[-1] and motors.at_rest()):
            return f"{' and '.join(arrival.blocked)} met an obstacle on the way home"
    return motors.release()


def _clear_routes(motors: Motors) -> list[list[Pose]]:
    """Those within the bounds, each from the present goal to the rest pose."""
    start, bounds = motors.goal, motors.bounds
    routes = ([start, *route] for route in routes_home(start, bounds.rest, bounds.limits))
    return [
        route
        for route in routes
        if not any(bounds.problem(*leg, homeward=True) for leg in pairwise(route))
    ]


def _props_met(route: list[Pose], props: Sequence[Box]) -> int:
    legs = [sweep(*leg, step_m=0.01).boxes for leg in pairwise(route)] if props else []
    return sum(any((gaps_m(leg, prop, 0) < 0).any() for leg in legs) for prop in props)
