"""Whether a straight move in joint space keeps the arm out of the table and out of itself."""

import math

import mujoco
import numpy as np

from firstlaw.robots.geometry import arm_spec, joint_angles_rad, steps_rad
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Table

# The boxes are a little larger than the parts, and the way out of a fold first goes deeper.
SLACK_M = 0.006
MEASURED_TABLE_SLACK_M = 0.003
# A margin that covered calibration error would keep the jaws from taking a handle.
UNMEASURED_TABLE_SLACK_M = 0.010
NEAR_REST_RAD = math.radians(35)
_ROUNDING_M = 0.0001
_TABLE = 0

# A model reads these, so they are under the record's prompt hash.
_AT_TARGET = "At the target, {hit}."
_ON_THE_WAY = "The target is clear, but {share:.0%} of the way there {hit}."
_HIT = "the {part} would be {depth_mm:.0f} mm into the {other}"
WORDING = (_AT_TARGET, _ON_THE_WAY, _HIT)

Pair = tuple[int, int]


class PathCheck:
    """In the model a resting arm overlaps itself and the table. That is allowed near `rests`."""

    def __init__(self, table: Table, *rests: Pose) -> None:
        spec = arm_spec()
        spec.geom("table").pos[2] = table.z_m
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._qpos = self._data.qpos
        self._bodies: list[int] = self._model.geom_bodyid.tolist()
        self._table_slack_m = MEASURED_TABLE_SLACK_M if table.measured else UNMEASURED_TABLE_SLACK_M
        self._rests = [
            (angles, self._overlaps_m(angles)) for angles in map(joint_angles_rad, rests)
        ]

    def problem(self, start: Pose, end: Pose) -> str | None:
        """What the move would hit, in words for a model, or None if it is clear."""
        steps = steps_rad(start, end)
        at_start = self._overlaps_m(steps[0])
        # The end gets no slack, or moves could creep ever deeper.
        if hit := self._hit(steps[-1], at_start, _ROUNDING_M):
            return _AT_TARGET.format(hit=hit)
        for n in range(1, len(steps) - 1):
            if hit := self._hit(steps[n], at_start, SLACK_M):
                return _ON_THE_WAY.format(share=n / (len(steps) - 1), hit=hit)
        return None

    def _hit(self, angles: Array, at_start_m: dict[Pair, float], slack_m: float) -> str | None:
        for pair, depth_m in self._overlaps_m(angles).items():
            deeper = depth_m > at_start_m.get(pair, -slack_m) + slack_m
            if deeper and depth_m > self._allowed_m(pair, angles):
                first, second = (self._model.body(body).name.replace("_", " ") for body in pair)
                other = first if pair[0] else "table"
                return _HIT.format(part=second, depth_mm=depth_m * 1000, other=other)
        return None

    def _allowed_m(self, pair: Pair, angles: Array) -> float:
        allowed_m = self._table_slack_m if pair[0] == _TABLE else SLACK_M
        for rest, overlaps_m in self._rests:
            if pair in overlaps_m and np.abs(angles[1:3] - rest[1:3]).max() < NEAR_REST_RAD:
                allowed_m = max(allowed_m, overlaps_m[pair] + SLACK_M)
        return allowed_m

    def _overlaps_m(self, angles: Array) -> dict[Pair, float]:
        """The deepest overlap of each pair of bodies that touch."""
        self._qpos[:] = angles
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        overlaps: dict[Pair, float] = {}
        if self._data.ncon:
            contacts = self._data.contact
            pairs, distances_m = contacts.geom.tolist(), contacts.dist.tolist()
            for geoms, distance_m in zip(pairs, distances_m, strict=True):
                first, second = sorted(self._bodies[geom] for geom in geoms)
                overlaps[first, second] = max(overlaps.get((first, second), 0), -distance_m)
        return overlaps
