"""A route that takes one prop to another, worked out from the simulator's true scene."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firstlaw.robots.clearance import distances_m, gaps_m, half_height_m
from firstlaw.robots.geometry import sweep, tool_frame
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box
from firstlaw.robots.sim.reach import Aim, reach
from firstlaw.robots.sim.scene import Goal
from firstlaw.robots.sim.shape import Grip
from firstlaw.robots.sim.simulator import Simulator

# The fixed jaw comes down this far beside the thing, which the other jaw then pushes against it.
_CLEARANCE_M = 0.005
_HOVER_M = 0.05
_HEADROOM_M = 0.02
_GAP_M = 0.012
_SHUT_GAP_MM, _GAP_MM_PER_UNIT = 3.0, 1.5


class NoRoute(Exception):
    """The message says why, in one sentence."""


class Style(NamedTuple):
    carry_m: float = 0.08
    """How far the thing is lifted."""
    drop_m: float = 0.004
    """How far above its resting place it is let go."""
    via_m: tuple[tuple[float, float], ...] = ()
    """The (x, y) points that it is carried over on the way."""


class Waypoint(NamedTuple):
    pose: Pose
    note: str


def plan_route(simulator: Simulator, goal: Goal, style: Style | None = None) -> list[Waypoint]:
    """The goal's first step, ending open and lifted clear. Raises NoRoute.

    It takes eight moves, one more for each via point, and one more to rise over a tall prop.
    """
    goal = goal.steps[0]
    if missing := [name for name in goal.props if name not in simulator.scene]:
        raise NoRoute(f"The simulator shows no {spoken(missing[0])}.")
    grip = simulator.shapes[goal.thing].grip
    if grip is None:
        raise NoRoute(f"The {spoken(goal.thing)} is fixed to the table, or too wide to grip.")
    planner = _Planner(simulator, goal, grip, style or Style())
    return [*planner.pick_up(), *planner.put_down()]


class _Planner:
    def __init__(self, simulator: Simulator, goal: Goal, grip: Grip, style: Style) -> None:
        self._limits, self._style = simulator.arm.limits, style
        self._thing, self._place = map(spoken, goal.props)
        layout = simulator.layout()
        thing = layout[goal.thing]
        self._start_m = thing.centre_m
        self._landing_m = _landing_m(simulator, goal) + _up(thing.half_size_m[2] + style.drop_m)
        self._headings_deg = [_heading_deg(layout[name], grip.turn_deg) for name in goal.props]
        way_m = np.array([thing.centre_m[:2], *style.via_m, self._landing_m[:2]])
        clear_z_m = _highest_m(simulator, goal.thing, way_m) + _GAP_M + thing.half_size_m[2]
        self._carry_z_m = max(thing.centre_m[2] + style.carry_m, clear_z_m)
        self._loose = [box for name, box in layout.items() if simulator.shapes[name].grip]
        self._from = simulator.arm.read().pose
        # The gap narrows towards the hinge, and opens ever more slowly as the jaw swings out.
        depth_mm = simulator.shapes[goal.thing].bounds_m[1][2] * 1000 - grip.point[2]
        width_mm = grip.width + (10 if depth_mm > 16 or grip.width > 50 else 0)
        self._open, self._ajar = (_opening(width_mm + spare_mm) for spare_mm in (24, 12))
        self._grip_m = simulator.point_m(goal.thing, np.array(grip.point) / 1000)
        self._between_jaws_m = np.array([grip.width / 2000 + _CLEARANCE_M, 0, 0])
        self._grasp = self._reach(
            Aim(self._grip_m, self._between_jaws_m, self._headings_deg[0]), self._open
        )
        position_m, rotation = tool_frame(self._grasp)
        self._carried_m = (thing.centre_m - position_m) @ rotation - (_CLEARANCE_M, 0, 0)

    def pick_up(self) -> list[Waypoint]:
        above = Aim(self._grip_m + _up(_HOVER_M), self._between_jaws_m, self._headings_deg[0])
        hover = self._reach(above, self._open)
        lifted = self._carry(np.array([*self._start_m[:2], self._carry_z_m]), self._headings_deg[0])
        return [
            *(Waypoint(pose, "Rising over what is in the way.") for pose in self._rise(hover)),
            Waypoint(hover, f"Opening the gripper above the {self._thing}."),
            Waypoint(self._grasp, f"Lowering the jaws around the {self._thing}."),
            Waypoint(self._grasp._replace(gripper=0), f"Closing on the {self._thing}."),
            Waypoint(lifted, f"Lifting the {self._thing}."),
        ]

    def put_down(self) -> list[Waypoint]:
        carry_z_m, heading_deg = self._carry_z_m, self._headings_deg[1]
        detour = [
            self._carry(np.array([x_m, y_m, carry_z_m]), math.degrees(math.atan2(y_m, x_m)))
            for x_m, y_m in self._style.via_m
        ]
        rise_m = max(carry_z_m - self._landing_m[2], _HEADROOM_M)
        above, down = (
            self._carry(self._landing_m + _up(height_m), heading_deg) for height_m in (rise_m, 0)
        )
        clear = self._carry(
            self._landing_m + _up(max(rise_m, 0.1 - self._style.drop_m)), heading_deg
        )
        return [
            *(Waypoint(pose, f"Carrying the {self._thing} across the table.") for pose in detour),
            Waypoint(above, f"Carrying the {self._thing} to the {self._place}."),
            Waypoint(down, f"Lowering the {self._thing}."),
            Waypoint(down._replace(gripper=self._ajar), f"Letting go of the {self._thing}."),
            Waypoint(clear._replace(gripper=self._ajar), "Lifting the gripper clear."),
        ]

    def _rise(self, hover: Pose) -> list[Pose]:
        """A higher pose to pass through, if that keeps the arm from knocking a loose prop."""
        raised = (
            hover._replace(shoulder_pan=pan, shoulder_lift=-30, elbow_flex=0, wrist_flex=85)
            for pan in (hover.shoulder_pan, round(self._from.shoulder_pan, 1))
        )
        for via in ([], *([pose] for pose in raised)):
            legs = [sweep(*leg, 0.01).boxes for leg in pairwise([self._from, *via, hover])]
            if all(gaps_m(leg, box, 0).min() > 0 for leg in legs for box in self._loose):
                return via
        return []

    def _carry(self, centre_m: Array, heading_deg: float) -> Pose:
        return self._reach(Aim(centre_m, self._carried_m, heading_deg), 0)

    def _reach(self, aim: Aim, gripper: float) -> Pose:
        pose = reach(aim, gripper, self._limits)
        if pose is None:
            x_cm, y_cm, z_cm = aim.point_m * 100
            raise NoRoute(f"The arm cannot reach ({x_cm:.0f}, {y_cm:.0f}, {z_cm:.0f}) cm.")
        return Pose(*(round(value, 1) for value in pose))


def _landing_m(simulator: Simulator, goal: Goal) -> Array:
    """The place's own landing point, or beside or on top of what lies there already."""
    layout, shapes = simulator.layout(), simulator.shapes
    landing_m = simulator.point_m(goal.place, shapes[goal.place].landing_m)
    thing, place = (layout[name] for name in goal.props)
    others = [name for name in layout if name not in goal.props]
    for name in others:
        if simulator.scene[name].on == goal.place and not shapes[name].grip:
            landing_m[2] = max(landing_m[2], simulator.point_m(name, shapes[name].landing_m)[2])
    radius_m = thing.half_size_m[0]
    room_m = max(0.8 * place.half_size_m[0] - radius_m, 0)
    spots_m = landing_m + np.outer([0, 0.5, -0.5, 1, -1], place.rotation[:, 0]) * room_m
    for box in (layout[name] for name in others if shapes[name].grip):
        taken = _level_distances_m(spots_m[:, :2], box) < radius_m + _CLEARANCE_M
        spots_m[taken, 2] = np.maximum(spots_m[taken, 2], box.centre_m[2] + half_height_m(box))
    lowest_m: Array = spots_m[spots_m[:, 2].round(3).argmin()]
    return lowest_m


def _highest_m(simulator: Simulator, thing: str, way_m: Array) -> float:
    """The height of the tallest prop that the thing passes over, between these (x, y) points."""
    layout = dict(simulator.layout())
    radius_m = layout.pop(thing).half_size_m[:2].max()
    points_m = np.vstack([np.linspace(*leg) for leg in pairwise(way_m)])
    tops_m = [0.0]
    for name, box in layout.items():
        if _level_distances_m(points_m, box).min() < radius_m:
            rim_mm = simulator.shapes[name].rim
            tops_m.append(rim_mm / 1000 if rim_mm else box.centre_m[2] + half_height_m(box))
    return max(tops_m)


def _level_distances_m(points_m: Array, box: Box) -> Array:
    return distances_m(np.insert(points_m, 2, box.centre_m[2], axis=1), box)


def _heading_deg(box: Box, turn_deg: float) -> float:
    """The direction of the box's length, plus `turn_deg`, from the end that suits the wrist."""
    outwards_deg, along_deg = (
        math.degrees(math.atan2(y, x)) for x, y, _ in (box.centre_m, box.rotation[:, 0])
    )
    return outwards_deg + (along_deg + turn_deg - outwards_deg + 65) % 180 - 65


def _opening(gap_mm: float) -> float:
    return round((gap_mm - _SHUT_GAP_MM) / _GAP_MM_PER_UNIT)


def _up(height_m: float) -> Array:
    return np.array([0, 0, height_m])


def spoken(name: str) -> str:
    return name.replace("_", " ")
