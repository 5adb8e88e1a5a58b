"""A small plot for each joint: where it was told to go at each step, and where it got to."""

from collections.abc import Sequence
from math import ceil, floor, isfinite
from typing import NamedTuple

from firstlaw.harness.records.events import Joints
from firstlaw.harness.report.pages.timeline import PageStep
from firstlaw.robots.joints import JOINTS

# In the units of the template's viewBox.
LEFT, WIDTH, TOP, HEIGHT = 44, 248, 8, 64
GRID_DEG = 10


class JointPlot(NamedTuple):
    """`measured`, `sent` and `unsent` are SVG path data."""

    name: str
    low: int
    high: int
    pitch: float
    measured: str
    sent: str
    unsent: str


def joint_plots(steps: Sequence[PageStep]) -> list[JointPlot]:
    """Empty for a trial in which no move was judged or made."""
    if len(steps) < 2:
        return []
    measured = [step.joints for step in steps]
    sent = [step.target if step.kind in ("move", "home") else None for step in steps]
    # A rejected target may lie so far out that it would flatten the rest.
    unsent = [step.target if step.kind == "unmade" else None for step in steps]
    series = {
        joint: [_angles(joint, poses) for poses in (measured, sent, unsent)] for joint in JOINTS
    }
    return [
        _plot(joint, WIDTH / (len(steps) - 1), *angles)
        for joint, angles in series.items()
        if any(angles)
    ]


def _angles(joint: str, poses: Sequence[Joints | None]) -> dict[int, float]:
    return {
        number: pose[joint]
        for number, pose in enumerate(poses)
        if pose and joint in pose and _sane(pose[joint])
    }


def _sane(angle_deg: float) -> bool:
    return isfinite(angle_deg) and abs(angle_deg) < 1000


def _plot(name: str, pitch: float, *series: dict[int, float]) -> JointPlot:
    angles = [angle for each in series for angle in each.values()]
    low, high = (
        floor((min(angles) - 1) / GRID_DEG) * GRID_DEG,
        ceil((max(angles) + 1) / GRID_DEG) * GRID_DEG,
    )
    scale = HEIGHT / (high - low)
    measured, sent, unsent = (
        [
            f"{LEFT + number * pitch:.0f} {TOP + (high - angle) * scale:.0f}"
            for number, angle in each.items()
        ]
        for each in series
    )
    line = "M" + "L".join(measured) if measured else ""
    crosses = "".join(f"M{point}m-3-3l6 6m0-6l-6 6" for point in unsent)
    return JointPlot(
        name, low, high, round(pitch, 3), line, "".join(f"M{point}h0" for point in sent), crosses
    )
