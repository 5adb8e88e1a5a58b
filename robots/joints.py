"""The six joints, in lerobot's names and units."""

from typing import NamedTuple


class Pose(NamedTuple):
    """Absolute degrees, and the gripper from 0 (closed) to 100 (open)."""

    shoulder_pan: float
    shoulder_lift: float
    elbow_flex: float
    wrist_flex: float
    wrist_roll: float
    gripper: float


class Limits(NamedTuple):
    """The lowest and highest target of each joint, both allowed."""

    low: Pose
    high: Pose

    def clip(self, pose: Pose) -> Pose:
        """The nearest pose that is within them."""
        return Pose(*map(min, map(max, pose, self.low), self.high))


JOINTS = Pose._fields

FOLDED = Pose(0, -103, 96, 70, 0, 0)
"""How a limp arm usually rests. In the box model this touches the table and the arm itself."""

HOME_MARGIN_DEG = 5.0
"""A limp arm can settle this far beyond the range that was calibrated."""

DEFAULT_SPEED_DEG_S = 45.0
