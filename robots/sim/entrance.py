"""A prop that is brought to the table in mid-trial."""

import mujoco
import numpy as np

from firstlaw.robots.layout import Array

WAITS_AT_M = 1.0
"""How far from its place it waits. The arm reaches less than half as far."""
TAKES_S = 1.2
_LIFT_M = 0.12


class Entrance:
    """It comes along its own length, from the end further from the arm, and is set down gently."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, body: int, move: int) -> None:
        self.move = move
        self._data, self._began_s, self._over = data, np.inf, False
        if (mocap := model.body_mocapid[body]) >= 0:
            self._position_m, self._turn = data.mocap_pos[mocap], data.mocap_quat[mocap]
            self._velocity = np.zeros(6)
        else:
            joint = data.joint(model.body_jntadr[body])
            self._position_m, self._turn, self._velocity = *np.split(joint.qpos, [3]), joint.qvel
        self._place_m, self._placed_turn = self._position_m.copy(), self._turn.copy()
        along = data.xmat[body].reshape(3, 3)[:, 0]
        self._away_m: Array = along * np.copysign(WAITS_AT_M, along @ self._place_m)
        self._position_m += self._away_m

    @property
    def under_way(self) -> bool:
        return self._began_s < np.inf and not self._over

    def begin(self) -> None:
        self._began_s = min(self._began_s, self._data.time)

    def advance(self) -> None:
        """Put it where it should be by now. From its place on, a loose prop obeys the physics."""
        time_left = max(1 - (self._data.time - self._began_s) / TAKES_S, 0)
        way_left = time_left**2
        lift_m = _LIFT_M * time_left * (1 - time_left)
        self._position_m[:] = self._place_m + self._away_m * way_left + (0, 0, lift_m)
        self._turn[:], self._velocity[:] = self._placed_turn, 0
        self._over = time_left == 0
