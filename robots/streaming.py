"""One step of a stream of goals: as far towards the wanted pose as the arm can safely follow."""

import math

from firstlaw.robots.joints import Limits, Pose
from firstlaw.robots.motion import GRIPPER_DEG_PER_UNIT, MAX_PUSH_DEG, SQUEEZE_UNITS

OVERSHOOT_DEG = 3.0
"""Policies and leader arms go slightly past a joint's range. This much stops at its end."""
_DIGITS = 2
"""Finer than a servo's 0.09 degrees, and short in a record."""


def clipped(joint: str, value: float, limits: Limits) -> float:
    """The end of the joint's range for a value just past it, and any other value unchanged."""
    low, high = getattr(limits.low, joint), getattr(limits.high, joint)
    if low - OVERSHOOT_DEG <= value <= high + OVERSHOOT_DEG:
        scale = 10**_DIGITS
        return float(
            min(max(value, math.ceil(low * scale) / scale), math.floor(high * scale) / scale)
        )
    return value


def step_towards(wanted: Pose, goal: Pose, measured: Pose, most_deg: float) -> Pose:
    """The next goal after `goal`. No joint's goal gets far ahead of where the joint is.

    The arm's five joints keep to the straight line, and the gripper goes at its own pace.
    """
    joints = list(zip(wanted, goal, measured, strict=True))
    share = min(_share(*joint, most_deg, MAX_PUSH_DEG) for joint in joints[:-1])
    gripper_share = _share(*joints[-1], most_deg / GRIPPER_DEG_PER_UNIT, SQUEEZE_UNITS)
    shares = [share] * 5 + [gripper_share]
    return Pose(
        *(
            round(now + (to - now) * part, _DIGITS)
            for to, now, part in zip(wanted, goal, shares, strict=True)
        )
    )


def _share(wanted: float, goal: float, measured: float, most: float, most_ahead: float) -> float:
    if abs(wanted - goal) < 10**-_DIGITS:
        return 1.0
    ahead = (goal - measured) * math.copysign(1, wanted - goal)
    return min(1.0, max(0.0, min(most, most_ahead - ahead)) / abs(wanted - goal))


def span_deg(start: Pose, end: Pose) -> float:
    """How far the joint that moves most has to go."""
    *arm, gripper = (abs(to - at) for at, to in zip(start, end, strict=True))
    return max(*arm, gripper * GRIPPER_DEG_PER_UNIT)
