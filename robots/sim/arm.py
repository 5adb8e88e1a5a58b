"""The simulated arm: six position servos, whose time passes only in `wait`."""

import threading
from collections.abc import Callable

import mujoco

from firstlaw.robots.arm import Reading
from firstlaw.robots.errors import RigFault
from firstlaw.robots.geometry import joint_angles_rad, pose_from_angles
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.sim.world import LIMITS

HOME = Pose(0, -104, 90, 38, -90, 0)
"""Folded against its stops, where it stays when limp. The wrist camera looks over the table."""

_LIMP = int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)


class SimulatedArm:
    """Starts limp at HOME. `lock` guards the physics, and `step` advances it by so many steps."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        lock: threading.RLock,
        step: Callable[[int], None],
    ) -> None:
        self._model, self._data, self._lock, self._step = model, data, lock, step
        self._angles_rad, self._goals_rad = data.qpos[: len(JOINTS)], data.ctrl
        self._angles_rad[:] = joint_angles_rad(HOME)
        self._step_s: float = model.opt.timestep
        self._owed_s = 0.0
        self._goal: Pose | None = None
        self._model.opt.disableflags |= _LIMP

    @property
    def limits(self) -> Limits:
        return LIMITS

    def read(self) -> Reading:
        with self._lock:
            return Reading(pose_from_angles(self._angles_rad), self._goal)

    def power(self) -> None:
        with self._lock:
            if self._goal is None:
                self._aim(self.read().pose)
                # The servos smooth their goals, starting from here.
                self._data.act[:] = self._goals_rad
                self._model.opt.disableflags &= ~_LIMP

    def send(self, goal: Pose) -> None:
        with self._lock:
            self._require_power()
            self._aim(goal)

    def wait(self, seconds: float) -> None:
        with self._lock:
            self._owed_s += seconds
            if (steps := round(self._owed_s / self._step_s)) > 0:
                self._owed_s -= steps * self._step_s
                self._step(steps)

    def hold(self) -> None:
        """Nothing to do: these stiff servos are never more than a tick behind their goal."""

    def release(self) -> None:
        with self._lock:
            self._require_power()
            self._goal = None
            self._model.opt.disableflags |= _LIMP

    def _require_power(self) -> None:
        if self._goal is None:
            raise RigFault("The simulated arm is read-only until it is powered.")

    def _aim(self, goal: Pose) -> None:
        self._goal = goal
        self._goals_rad[:] = joint_angles_rad(goal)
