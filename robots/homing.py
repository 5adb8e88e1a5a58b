"""Ways back to rest, for the path check to choose among."""

import numpy as np

from firstlaw.robots.geometry import sweep
from firstlaw.robots.joints import Limits, Pose

# The gripper is 185 mm up, above any prop, and a straight move from the usual folds.
_RAISED = {"shoulder_lift": -70.0, "elbow_flex": 30.0, "wrist_flex": 70.0}
_UPRIGHT = {"shoulder_lift": -30.0, "elbow_flex": -30.0, "wrist_flex": 30.0}
_PROP_HEIGHT_M = 0.10
_BESIDE_REST_M = 0.08
_LIFT_DEG = 30


def routes_home(start: Pose, rest: Pose, limits: Limits) -> list[list[Pose]]:
    """Routes as the poses to pass through, ending at `rest`. The safest comes first."""

    def within(pose: Pose, **changes: float) -> Pose:
        low, high = limits.low._asdict(), limits.high._asdict()
        return pose._replace(
            **{joint: min(max(value, low[joint]), high[joint]) for joint, value in changes.items()}
        )

    lifted = within(start, shoulder_lift=start.shoulder_lift - _LIFT_DEG)
    raised = within(start, **_RAISED)
    above_rest = within(rest, **_RAISED)
    overhead = [[lifted, raised, above_rest, rest], [raised, above_rest, rest]]
    usual = [*overhead, [rest]] if _drags(start, rest) else [[rest], *overhead]
    # Round a tall thing: fold before turning, or rear up and turn above it.
    tucked = rest._replace(shoulder_pan=start.shoulder_pan)
    upright = [within(start, **_UPRIGHT), within(rest, **_UPRIGHT), above_rest, rest]
    return [*usual, [lifted, raised, tucked, rest], [lifted, *upright], upright]


def _drags(start: Pose, rest: Pose) -> bool:
    """Whether the straight way keeps the tool low out over the table, where props stand."""
    tool_m = sweep(start, rest, step_m=0.02).tool_m
    unfolded = (
        abs(start.shoulder_lift - rest.shoulder_lift) + abs(start.elbow_flex - rest.elbow_flex)
        > _LIFT_DEG
    )
    away = np.hypot(*(tool_m[:, :2] - tool_m[-1, :2]).T) > _BESIDE_REST_M
    return unfolded and bool(np.any((tool_m[:, 2] < _PROP_HEIGHT_M) & away))
