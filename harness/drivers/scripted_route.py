"""A route that takes one prop to another, worked out from the simulator's true scene."""

import math
from typing import NamedTuple

import numpy as np

from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box
from firstlaw.robots.sim.reach import Aim, reach, tool_frame
from firstlaw.robots.sim.scene import Goal
from firstlaw.robots.sim.shape import Grip
from firstlaw.robots.sim.simulator import Simulator

# The fixed jaw comes down this far beside the thing, which the other jaw then pushes against it.
_CLEARANCE_M = 0.005
_HOVER_M = 0.05
_HEADROOM_M = 0.02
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
    """Eight moves and one for each via point, ending open and lifted clear. Raises NoRoute."""
    if missing := [name for name in goal if name not in simulator.scene]:
        raise NoRoute(f"The simulator shows no {spoken(missing[0])}.")
    grip = simulator.shapes[goal.thing].grip
    if grip is None:
        raise NoRoute(f"The {spoken(goal.thing)} is fixed to the table.")
    planner = _Planner(simulator, goal, grip, style or Style())
    return [*planner.pick_up(), *planner.put_down()]


class _Planner:
    def __init__(self, simulator: Simulator, goal: Goal, grip: Grip, style: Style) -> None:
        self._limits, self._style = simulator.arm.limits, style
        self._thing, self._place = map(spoken, goal)
        layout = simulator.layout()
        thing = layout[goal.thing]
        self._start_m = thing.centre_m
        self._landing_m = _landing_m(simulator, goal) + _up(thing.half_size_m[2] + style.drop_m)
        self._headings_deg = _heading_deg(thing), _heading_deg(layout[goal.place])
        self._open, self._ajar = (_opening(grip.width + spare_mm) for spare_mm in (24, 12))
        self._grip_m = simulator.point_m(goal.thing, np.array(grip.point) / 1000)
        self._between_jaws_m = np.array([grip.width / 2000 + _CLEARANCE_M, 0, 0])
        self._grasp = self._reach(
            Aim(self._grip_m, self._between_jaws_m, self._headings_deg[0]), self._open
        )
        position_m, rotation = tool_frame(self._grasp)
        self._carried_m = (thing.centre_m - position_m) @ rotation - (_CLEARANCE_M, 0, 0)

    def pick_up(self) -> list[Waypoint]:
        above = Aim(self._grip_m + _up(_HOVER_M), self._between_jaws_m, self._headings_deg[0])
        lifted = self._carry(self._start_m + _up(self._style.carry_m), self._headings_deg[0])
        return [
            Waypoint(
                self._reach(above, self._open), f"Opening the gripper above the {self._thing}."
            ),
            Waypoint(self._grasp, f"Lowering the jaws around the {self._thing}."),
            Waypoint(self._grasp._replace(gripper=0), f"Closing on the {self._thing}."),
            Waypoint(lifted, f"Lifting the {self._thing}."),
        ]

    def put_down(self) -> list[Waypoint]:
        carry_z_m, heading_deg = self._start_m[2] + self._style.carry_m, self._headings_deg[1]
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

    def _carry(self, centre_m: Array, heading_deg: float) -> Pose:
        return self._reach(Aim(centre_m, self._carried_m, heading_deg), 0)

    def _reach(self, aim: Aim, gripper: float) -> Pose:
        pose = reach(aim, gripper, self._limits)
        if pose is None:
            x_cm, y_cm, z_cm = aim.point_m * 100
            raise NoRoute(f"The arm cannot reach ({x_cm:.0f}, {y_cm:.0f}, {z_cm:.0f}) cm.")
        return Pose(*(round(value, 1) for value in pose))


def _landing_m(simulator: Simulator, goal: Goal) -> Array:
    """The place's own landing point, raised onto whatever lies on the place."""
    landing_m = simulator.point_m(goal.place, simulator.shapes[goal.place].landing_m)
    for name, placement in simulator.scene.items():
        if placement.on == goal.place and name != goal.thing:
            landing_m[2] = max(
                landing_m[2], simulator.point_m(name, simulator.shapes[name].landing_m)[2]
            )
    return landing_m


def _heading_deg(box: Box) -> float:
    """The direction of the box's length, from whichever end points away from the arm."""
    along = box.rotation[:2, 0] * math.copysign(1, box.rotation[:2, 0] @ box.centre_m[:2])
    return math.degrees(math.atan2(along[1], along[0]))


def _opening(gap_mm: float) -> float:
    return round((gap_mm - _SHUT_GAP_MM) / _GAP_MM_PER_UNIT)


def _up(height_m: float) -> Array:
    return np.array([0, 0, height_m])


def spoken(name: str) -> str:
    return name.replace("_", " ")
