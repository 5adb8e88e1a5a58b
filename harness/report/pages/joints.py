"""A small plot for each joint: where it was told to go at each step, and where it got to."""

from collections.abc import Sequence
from math import ceil, floor, inf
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
    plots = []
    for joint in JOINTS:
        series = [_angles(joint, poses) for poses in (measured, sent, unsent)]
        if any(series):
            plots.append(_plot(joint, WIDTH / (len(steps) - 1), series))
    return plots


def _angles(joint: str, poses: Sequence[Joints | None]) -> dict[int, float]:
    """By step. The bound also leaves out what is not a number."""
    return {
        n: pose[joint] for n, pose in enumerate(poses) if pose and abs(pose.get(joint, inf)) < 1000
    }


def _plot(name: str, pitch: float, series: Sequence[dict[int, float]]) -> JointPlot:
    angles = [angle for each in series for angle in each.values()]
    low = floor((min(angles) - 1) / GRID_DEG) * GRID_DEG
    high = ceil((max(angles) + 1) / GRID_DEG) * GRID_DEG
    scale = HEIGHT / (high - low)
    measured, sent, unsent = (
        [f"{LEFT + n * pitch:.0f} {TOP + (high - angle) * scale:.0f}" for n, angle in each.items()]
        for each in series
    )
    line = "M" + "L".join(measured) if measured else ""
    dots = "".join(f"M{point}h0" for point in sent)
    crosses = "".join(f"M{point}m-3-3l6 6m0-6l-6 6" for point in unsent)
    return JointPlot(name, low, high, round(pitch, 3), line, dots, crosses)
