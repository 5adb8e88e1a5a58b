"""The rig file: a real rig's port, calibration and cameras. Reading it opens no device."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form, choices_hint, plain_name
from firstlaw.gate.yaml_files import read_form
from firstlaw.harness.rigs.calibration_file import find_calibration, load_calibration
from firstlaw.robots.cameras.setup import MAX_LONG_SIDE, MAX_SHORT_SIDE, CameraSetup
from firstlaw.robots.joints import (
    DEFAULT_SPEED_DEG_S,
    FOLDED,
    HOME_MARGIN_DEG,
    JOINTS,
    Limits,
    Pose,
)
from firstlaw.robots.motion import MAX_SPEED_DEG_S
from firstlaw.robots.so101.calibration import Calibration

MIN_SPEED_DEG_S = 5.0
"""A servo cannot creep much slower than 50 ticks a second."""
WEIGHT_BEARING = ("shoulder_lift", "elbow_flex", "wrist_flex")
FOLD_MARGIN_DEG = 15.0
FOLDED_ROLL_DEG = 100.0
"""Rolled further, a folded arm has its moving jaw underneath, and an open one is in the table."""


def _joint_keys(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    joints = {}
    for key, value in typed.items():
        joint = plain_name(key).removesuffix("_pos")  # lerobot prints `gripper.pos`.
        if joint not in JOINTS:
            raise ValueError(f"`{key}` is not a joint. {choices_hint(joint, JOINTS)}")
        if joint in joints:
            raise ValueError(f"{joint} is given twice. Keep one")
        joints[joint] = value
    return joints


def _two_values(typed: Any) -> Any:
    if not isinstance(typed, list) or len(typed) != 2:
        raise ValueError(
            "expected the lowest and the highest target in brackets, such as [40, 100]"
        )
    return typed


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"the lowest target comes first: [{span[1]:g}, {span[0]:g}]")
    return span


def _printable(typed: str) -> str:
    if not typed.isprintable():
        raise ValueError("holds a control character. Put text with a backslash in single quotes")
    return typed


def _fold(joints: Mapping[str, float]) -> bool:
    """Whether the shoulder and the elbow, as far as they are given, lie on their stops."""
    given = joints.keys() & WEIGHT_BEARING[:2]
    return all(abs(joints[j] - getattr(FOLDED, j)) <= FOLD_MARGIN_DEG for j in given)


_Printable = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_printable)]
_Span = Annotated[tuple[float, float], BeforeValidator(_two_values), AfterValidator(_rising)]


class _CameraForm(Form):
    source: _Printable
    width: int | None = Field(None, ge=16)
    height: int | None = Field(None, ge=16)
    rotate: int = 0

    @field_validator("rotate")
    @classmethod
    def _quarter_turns(cls, degrees: int) -> int:
        if degrees % 90:
            raise ValueError(f"expected 0, 90, 180 or 270 degrees clockwise, not {degrees}")
        return degrees % 360

    @model_validator(mode="after")
    def _whole_size(self) -> Self:
        sides = sorted(side for side in (self.width, self.height) if side)
        if len(sides) == 1:
            raise ValueError("give both `width` and `height`, or neither")
        if sides and (sides[0] > MAX_SHORT_SIDE or sides[1] > MAX_LONG_SIDE):
            raise ValueError(
                f"{self.width}x{self.height} is over the limit of {MAX_LONG_SIDE}x{MAX_SHORT_SIDE}"
            )
        return self


_CameraOrSource = Annotated[
    _CameraForm, BeforeValidator(lambda t: {"source": t} if isinstance(t, str) else t)
]


class _CamerasForm(Form):
    wrist: _CameraOrSource
    fixed: _CameraOrSource


class _RigForm(Form):
    port: _Printable
    calibration: _Printable
    cameras: _CamerasForm
    home: Annotated[dict[str, float], BeforeValidator(_joint_keys)] = Field(default_factory=dict)
    limits: Annotated[dict[str, _Span], BeforeValidator(_joint_keys)] = Field(default_factory=dict)
    speed_deg_s: float = Field(DEFAULT_SPEED_DEG_S, ge=MIN_SPEED_DEG_S, le=MAX_SPEED_DEG_S)

    @field_validator("home")
    @classmethod
    def _completes_to_rest(cls, home: dict[str, float]) -> dict[str, float]:
        if not _fold(home) and not home.keys() >= set(WEIGHT_BEARING):
            raise ValueError(
                "torque is cut here, and this is not the folded pose "
                "(shoulder_lift near -103, elbow_flex near 96). "
                f"To rest the arm elsewhere, give all of {', '.join(WEIGHT_BEARING)}"
            )
        return home


@dataclass(frozen=True)
class RigFile:
    path: Path
    port: str
    calibration: str
    """As typed: a path or a lerobot id."""
    wrist: CameraSetup
    fixed: CameraSetup
    home: Mapping[str, float]
    limits: Mapping[str, tuple[float, float]]
    speed_deg_s: float

    @property
    def folder(self) -> Path:
        """Where this rig's calibrations and taught layouts are filed."""
        return self.path.parent / "calibration"

    @property
    def home_is_folded(self) -> bool:
        return _fold(self.home)

    def calibration_path(self) -> Path:
        return locate_calibration(self.calibration, self.path.parent)

    def load_calibration(self) -> Calibration:
        """Raises CalibrationError, or InputError if `home` or `limits` reach beyond it."""
        calibration = load_calibration(self.calibration_path())
        for joint, low, high in zip(JOINTS, *calibration.limits, strict=True):
            cure = f"the calibrated range, {low:.1f} to {high:.1f}. Keep it inside."
            home, span = self.home.get(joint, low), list(self.limits.get(joint, ()))
            if not low - HOME_MARGIN_DEG <= home <= high + HOME_MARGIN_DEG:
                raise InputError(f"{self.path}: home.{joint}: {home:g} is outside {cure}")
            # The message rounds to a tenth, and what it shows must be accepted.
            if any(not low - 0.05 <= end <= high + 0.05 for end in span):
                raise InputError(f"{self.path}: limits.{joint}: {span} goes beyond {cure}")
        return calibration

    def narrowed(self, calibrated: Limits) -> Limits:
        low = calibrated.low._replace(**{joint: span[0] for joint, span in self.limits.items()})
        high = calibrated.high._replace(**{joint: span[1] for joint, span in self.limits.items()})
        return Limits(calibrated.clip(low), calibrated.clip(high))

    def rest_pose(self, found: Pose, limp: bool, calibrated: Limits) -> Pose:
        """`home`, completed so that the arm cannot fall from it.

        Gears can keep a limp arm raised, so the weight-bearing joints stay as found only if it lay
        folded. `limits` never apply to them, since that would lift the arm off its stops.
        """
        roll_deg = min(max(found.wrist_roll, -FOLDED_ROLL_DEG), FOLDED_ROLL_DEG)
        folded = FOLDED._replace(
            shoulder_pan=found.shoulder_pan, wrist_roll=roll_deg, gripper=found.gripper
        )
        rest = found if limp and _fold(found._asdict()) else folded
        bearing = {joint: getattr(rest, joint) for joint in WEIGHT_BEARING}
        pose = self.narrowed(calibrated).clip(rest)._replace(**bearing)
        return calibrated.clip(pose._replace(**self.home))


def read_rig_file(path: str | Path) -> RigFile:
    """Raises InputError. The calibration is not read, since a new rig has none yet."""
    path = Path(path)
    if not os.path.lexists(path):
        raise InputError(
            f"{path}: no such rig file. Write one with `firstlaw rig init`, or name it with --rig."
        )
    typed = read_form(path, _RigForm)
    wrist, fixed = (_setup(name, getattr(typed.cameras, name), path) for name in ("wrist", "fixed"))
    require_distinct(wrist, fixed, path)
    port = port_name(typed.port, path.parent)
    return RigFile(
        path, port, typed.calibration, wrist, fixed, typed.home, typed.limits, typed.speed_deg_s
    )


def require_distinct(wrist: CameraSetup, fixed: CameraSetup, rig_path: Path) -> None:
    if wrist.live and fixed.live and wrist.device == fixed.device:
        raise InputError(
            f"{rig_path}: cameras: wrist and fixed are the same camera, {wrist.source}. Name two."
        )


def port_name(typed: str, folder: Path) -> str:
    return typed if re.fullmatch(r"(\\\\\.\\)?COM\d+", typed, re.I) else str(_beside(folder, typed))


def own_calibration(rig_path: Path) -> str:
    """Where a new calibration is filed, as the rig file names it."""
    return f"calibration/{rig_path.stem}-arm.json"


def locate_calibration(typed: str, folder: Path) -> Path:
    """A path from `folder`, or a lerobot id."""
    path = _beside(folder, typed)
    is_path = re.search(r"[/\\]|\.json$", typed, re.I) or os.path.isfile(path)  # noqa: PTH113
    return path if is_path else find_calibration(typed)


def camera_source(typed: str, folder: Path) -> int | Path:
    return int(typed) if re.fullmatch(r"[0-9]{1,3}", typed) else _beside(folder, typed)


def _setup(name: str, typed: _CameraForm, rig_path: Path) -> CameraSetup:
    source = camera_source(typed.source, rig_path.parent)
    size = (typed.width, typed.height) if typed.width and typed.height else None
    return CameraSetup(name, source, size, typed.rotate)


def require_camera_files(rig: RigFile) -> None:
    """A file that is not there is a typing error, unlike a device that is unplugged."""
    for setup in (rig.wrist, rig.fixed):
        if not setup.live and not os.path.isfile(setup.source):  # noqa: PTH113
            cure = "Give a camera's index or device, or an image or video file."
            raise InputError(
                f"{rig.path}: cameras.{setup.name}: there is no file {setup.source}. {cure}"
            )


def _beside(folder: Path, typed: str) -> Path:
    # Backslashes, so that a file written on Windows reads the same elsewhere.
    return folder.absolute() / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111
