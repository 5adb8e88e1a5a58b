"""lerobot's names and units for the joints."""

import math
from collections.abc import Mapping
from typing import SupportsFloat

from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.so101.calibration import Calibration

ACTION_NAMES = tuple(f"{joint}.pos" for joint in JOINTS)


class Units:
    """Degrees, or -100 to 100 over each joint's range. The gripper is 0 to 100 either way."""

    def __init__(self, calibration: Calibration, use_degrees: bool) -> None:
        self._scales = dict.fromkeys(JOINTS, 1.0)
        self._spans = {"gripper": (0.0, 100.0)}
        if use_degrees:
            return
        for joint in calibration.joints[:-1]:
            deg_per_unit = joint.value(joint.range_max) / 100
            self._scales[joint.name] = -deg_per_unit if joint.drive_mode else deg_per_unit
            self._spans[joint.name] = (-100.0, 100.0)

    def action(self, pose: Pose) -> dict[str, float]:
        return {
            f"{joint}.pos": self._in_span(joint, value / self._scales[joint])
            for joint, value in pose._asdict().items()
        }

    def targets(self, action: Mapping[str, SupportsFloat]) -> dict[str, float]:
        """Like lerobot's follower, this passes over keys that do not end in `.pos`."""
        targets = {}
        for key, value in action.items():
            if (joint := key.removesuffix(".pos")) != key:
                targets[joint] = self._in_span(joint, float(value)) * self._scales.get(joint, 1.0)
        return targets

    def _in_span(self, joint: str, value: float) -> float:
        """lerobot's scales stop at their ends. What is not finite is left for the checks."""
        low, high = self._spans.get(joint, (value, value))
        return min(max(value, low), high) if math.isfinite(value) else value
