"""Where the arm's parts are for a pose, in the base frame: x forward, y left, z up, in metres."""

import math
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.clearance import Track
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array

ARM_XML = Path(__file__).with_name("so101.xml")

# The gripper's 0 to 100 spans about -10 to 100 degrees of jaw.
_DEGREES_PER_UNIT = np.array([1, 1, 1, 1, 1, 1.1])
_DEGREES_AT_ZERO = np.array([0, 0, 0, 0, 0, -10])
# The farthest that any part lies from each joint's axis.
_REACH_M = np.array([0.45, 0.42, 0.31, 0.17, 0.09, 0.085])
# Coarser steps can jump over a thin thing.
_STEP_M = 0.005


class Sweep(NamedTuple):
    """The arm's moving boxes and its tool at each step of a move, which is every first axis."""

    boxes: Track
    tool_m: Array
    tool_rotations: Array


def joint_angles_rad(pose: Pose) -> Array:
    angles: Array = np.radians(np.array(pose) * _DEGREES_PER_UNIT + _DEGREES_AT_ZERO)
    return angles


def pose_from_angles(angles_rad: Array) -> Pose:
    return Pose(*((np.degrees(angles_rad) - _DEGREES_AT_ZERO) / _DEGREES_PER_UNIT).tolist())


def steps_rad(start: Pose, end: Pose, step_m: float = _STEP_M) -> Array:
    """Angles along the straight line, ends included, between which no part moves over `step_m`."""
    first, last = joint_angles_rad(start), joint_angles_rad(end)
    strides = max(1, math.ceil(float(np.abs(last - first) @ _REACH_M) / step_m))
    return first + (np.arange(strides + 1) / strides)[:, None] * (last - first)


def tool_position_m(pose: Pose) -> Array:
    """The tool point, on the inner face of the fixed jaw, 6 mm short of its tip."""
    return tool_frame(pose)[0]


def tool_frame(pose: Pose) -> tuple[Array, Array]:
    """The tool's position and rotation."""
    swept = sweep(pose, pose)
    return swept.tool_m[0], swept.tool_rotations[0]


def sweep(start: Pose, end: Pose, step_m: float = _STEP_M) -> Sweep:
    steps = steps_rad(start, end, step_m)
    with _lock:
        model, data, moving = _shared_model()
        centres = np.empty((len(steps), model.ngeom, 3))
        rotations = np.empty((len(steps), model.ngeom, 3, 3))
        tool, tool_rotations = np.empty((len(steps), 3)), np.empty((len(steps), 3, 3))
        # Each attribute access builds a new view, which costs more than the kinematics.
        qpos, site = data.qpos, data.site("tool")
        xpos, xmat = data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3)
        site_xpos, site_xmat = site.xpos, site.xmat.reshape(3, 3)
        for n, angles in enumerate(steps):
            qpos[:] = angles
            mujoco.mj_kinematics(model, data)
            centres[n], rotations[n], tool[n], tool_rotations[n] = xpos, xmat, site_xpos, site_xmat
    boxes = Track(centres[:, moving], rotations[:, moving], model.geom_size[moving])
    return Sweep(boxes, tool, tool_rotations)


def holding_torques_nm(pose: Pose) -> list[float]:
    """The torque with which each joint carries the weight of the empty arm."""
    with _lock:
        model, data, _ = _shared_model()
        data.qpos[:] = joint_angles_rad(pose)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        torques_nm = np.empty(model.nv)
        mujoco.mj_rne(model, data, 0, torques_nm)
    return list(torques_nm.tolist())


_lock = threading.Lock()


@cache
def _shared_model() -> tuple[mujoco.MjModel, mujoco.MjData, NDArray[np.bool_]]:
    model = arm_spec().compile()
    moving = (model.body_weldid[model.geom_bodyid] > 0) & (model.geom_contype > 0)
    return model, mujoco.MjData(model), moving


def arm_spec() -> mujoco.MjSpec:
    # From text, because MuJoCo cannot open a path with non-ASCII letters on Windows.
    return mujoco.MjSpec.from_string(ARM_XML.read_text(encoding="utf-8"))
