"""An arm, its cameras and what is known of the table before it."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.schema import RigKind
from firstlaw.harness.rigs.plausible import require_plausible
from firstlaw.robots.arm import Arm
from firstlaw.robots.frames import Cameras, Frames
from firstlaw.robots.joints import DEFAULT_SPEED_DEG_S, HOME_MARGIN_DEG, JOINTS, Limits, Pose
from firstlaw.robots.layout import Layout, Obstacles, Table
from firstlaw.robots.motion import MAX_SPEED_DEG_S
from firstlaw.robots.seeing.camera_pose import CameraPose

if TYPE_CHECKING:
    from firstlaw.robots.sim.simulator import Simulator


@dataclass(frozen=True)
class Rig:
    """Raises InputError for settings that the arm cannot keep to, or that cannot be true."""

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
    camera_pose: CameraPose | None = None
    """Where the fixed camera stands."""
    check_camera: Callable[[Frames, Pose], None] | None = None
    """Given frames and the arm's pose in them, raises RigFault if `camera_pose` is out of date."""
    simulator: "Simulator | None" = None
    """Knows the true places of the props, and whether the goal is reached."""
    calibration_hash: str | None = None
    seed: int | None = None
    """Of a simulated layout."""
    source: str | None = None
    """The recording that a replay shows."""
    film: Callable[[Path], AbstractContextManager[object]] | None = None
    """Writes wrist.mp4 and fixed.mp4 into a folder for as long as the context is open."""

    remember: Callable[[Obstacles], None] | None = None
    """Keeps what a trial knows of the table, for resting an arm that it leaves holding."""
    clock: Callable[[], float] | None = None
    """The seconds that have passed, where time is simulated and passes only in `arm.wait`."""

    def __post_init__(self) -> None:
        if not 0 < self.speed_deg_s <= MAX_SPEED_DEG_S:
            raise InputError(
                f"Rig: speed_deg_s is {self.speed_deg_s}. "
                f"Make it above 0 and at most {MAX_SPEED_DEG_S:g}."
            )
        if self.limits:
            for end in self.limits:
                self._require_reachable("limits", end, 0)
            if any(low > high for low, high in zip(*self.limits, strict=True)):
                raise InputError("Rig: limits has a low end above its high end. Swap them.")
        if self.home:
            self._require_reachable("home", self.home, HOME_MARGIN_DEG)
        require_plausible(self.table, self.layout or {}, self.camera_pose)

    def _require_reachable(self, setting: str, pose: object, margin: float) -> None:
        if not isinstance(pose, Pose):
            raise InputError(
                f"Rig: {setting} is not made of poses. Give `home=Pose(...)`, and "
                "`limits=Limits(low, high)` of two poses."
            )
        for joint, value, low, high in zip(JOINTS, pose, *self.arm.limits, strict=True):
            if not low - margin <= value <= high + margin:
                raise InputError(
                    f"Rig: {setting} puts {joint} at {value:g}, beyond the arm's own range of "
                    f"{low:g} to {high:g}. Keep it inside."
                )

    def now_s(self) -> float:
        return self.clock() if self.clock else time.monotonic()

    @property
    def is_recording(self) -> bool:
        """Moves change nothing here, so there is no table to check and no way home."""
        return self.kind == "replay"
