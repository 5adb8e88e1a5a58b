"""An arm, its cameras and what is known of the table before it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.harness.records.schema import RigKind
from firstlaw.robots.arm import Arm
from firstlaw.robots.frames import Cameras
from firstlaw.robots.joints import DEFAULT_SPEED_DEG_S, Limits, Pose
from firstlaw.robots.layout import Layout, Table

if TYPE_CHECKING:
    from firstlaw.robots.sim.simulator import Simulator


@dataclass(frozen=True)
class Rig:
    arm: Arm
    cameras: Cameras
    kind: RigKind = "custom"
    home: Pose | None = None
    """Where the arm can go limp. Without one it returns to where it started."""
    limits: Limits | None = None
    """Narrower than the arm's own."""
    speed_deg_s: float = DEFAULT_SPEED_DEG_S
    table: Table = field(default_factory=Table)
    layout: Layout | None = None
    """The taught places of this task's props."""
    simulator: "Simulator | None" = None
    """Knows the true places of the props, and whether the goal is reached."""
    calibration_hash: str | None = None
    seed: int | None = None
    """Of a simulated layout."""
    source: str | None = None
    """The recording that a replay shows."""
    film: Callable[[Path], AbstractContextManager[object]] | None = None
    """Writes wrist.mp4 and fixed.mp4 into a folder for as long as the context is open."""

    @property
    def is_recording(self) -> bool:
        """Moves change nothing here, so there is no table to check and no way home."""
        return self.kind == "replay"
