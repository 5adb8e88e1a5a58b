"""Where the arm's parts are for a pose, in the base frame: x forward, y left, z up, in metres."""

import math
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from firstlaw.robots.clearance import Track
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array

ARM_XML = Path(__file__).with_name("so101.xml")

# The gripper's 0 to 100 spans about -10 to 100 degrees of jaw.
_RAD_PER_UNIT = np.radians([1, 1, 1, 1, 1, 1.1])
_RAD_AT_ZERO = np.radians([0, 0, 0, 0, 0, -10])
# The farthest that any part lies from each joint's axis.
_REACH_M = (0.45, 0.425, 0.31, 0.175, 0.105, 0.085)
# Coarser steps can jump over a thin thing.
_STEP_M = 0.005


class Sweep(NamedTuple):
    """The arm's moving boxes and its tool at each step of a move, which is every first axis."""

    boxes: Track
    tool_m: Array
    tool_rotations: Array


def joint_angles_rad(pose: Pose) -> Array:
    angles: Array = np.array(pose) * _RAD_PER_UNIT + _RAD_AT_ZERO
    return angles


def pose_from_angles(angles_rad: Array) -> Pose:
    return Pose(*((angles_rad - _RAD_AT_ZERO) / _RAD_PER_UNIT).tolist())


def travel_m(start: Pose, end: Pose, beyond_m: float = 0) -> float:
    """The most that any part of the arm moves, or any point that it holds `beyond_m` from one."""
    joints = zip(start, end, _RAD_PER_UNIT.tolist(), _REACH_M, strict=True)
    return sum(abs(to - at) * rad * (reach_m + beyond_m) for at, to, rad, reach_m in joints)


def steps_rad(start: Pose, end: Pose, step_m: float = _STEP_M) -> Array:
    """Angles along the straight line, ends included, between which no part moves over `step_m`."""
    first, last = joint_angles_rad(start), joint_angles_rad(end)
    strides = max(1, math.ceil(travel_m(start, end) / step_m))
    return first + (np.arange(strides + 1) / strides)[:, None] * (last - first)


def tool_position_m(pose: Pose) -> Array:
    """The tool point, on the inner face of the fixed jaw, 6 mm short of its tip."""
    return tool_frame(pose)[0]


def tool_frame(pose: Pose) -> tuple[Array, Array]:
    """The tool's position and rotation."""
    swept = sweep(pose, pose)
    return swept.tool_m[0], swept.tool_rotations[0]


def sweep(start: Pose, end: Pose, step_m: float = _STEP_M) -> Sweep:
    return _kinematics().sweep(steps_rad(start, end, step_m))


def holding_torques_nm(pose: Pose) -> list[float]:
    """The torque with which each joint carries the weight of the empty arm."""
    return _kinematics().holding_torques_nm(joint_angles_rad(pose))


class _Kinematics:
    """Keeps its views of MuJoCo's arrays, since making one costs more than the kinematics."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        model = self._model = arm_spec().compile()
        data = self._data = mujoco.MjData(model)
        moving = (model.body_weldid[model.geom_bodyid] > 0) & (model.geom_contype > 0)
        self._moving, self._half_sizes_m = np.flatnonzero(moving), model.geom_size[moving]
        self._angles_rad, tool = data.qpos, data.site("tool")
        self._boxes = data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3)
        self._tool = tool.xpos, tool.xmat.reshape(3, 3)

    def sweep(self, steps_rad: Array) -> Sweep:
        views = *self._boxes, *self._tool
        centres, turns, tool, tool_turns = (np.empty((len(steps_rad), *v.shape)) for v in views)
        with self._lock:
            for n, angles_rad in enumerate(steps_rad):
                self._place(angles_rad)
                centres[n], turns[n], tool[n], tool_turns[n] = views
        moving = centres.take(self._moving, 1), turns.take(self._moving, 1)
        return Sweep(Track(*moving, self._half_sizes_m), tool, tool_turns)

    def holding_torques_nm(self, angles_rad: Array) -> list[float]:
        torques_nm = np.empty(len(angles_rad))
        with self._lock:
            self._place(angles_rad)
            mujoco.mj_comPos(self._model, self._data)
            mujoco.mj_rne(self._model, self._data, 0, torques_nm)
        return list(torques_nm.tolist())

    def _place(self, angles_rad: Array) -> None:
        self._angles_rad[:] = angles_rad
        mujoco.mj_kinematics(self._model, self._data)


_kinematics = cache(_Kinematics)


def arm_spec() -> mujoco.MjSpec:
    # From text, because MuJoCo cannot open a path with non-ASCII letters on Windows.
    return mujoco.MjSpec.from_string(ARM_XML.read_text(encoding="utf-8"))
