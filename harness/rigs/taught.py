"""What `firstlaw rig teach` measured. It holds only under the calibration of that time."""

import hashlib
import math
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, TypeVar

import cv2
import numpy as np
import yaml
from pydantic import Field, PositiveInt

from firstlaw.gate.files import write_whole
from firstlaw.gate.inputs import Form, plain_name
from firstlaw.gate.yaml_files import read_form
from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.frames import decode_image
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box, Layout, Table, upright_box
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.placed_camera import PlacedCamera

MAX_TABLE_OFFSET_M = 0.15
_SAME_PLACE_M = 0.02

_Metres = Annotated[float, Field(ge=-1, le=1)]
_Distance = Annotated[float, Field(ge=-10, le=10)]
_Angle = Annotated[float, Field(ge=-360, le=360)]
_Extent = Annotated[float, Field(gt=0, le=1)]


class _Taught(Form):
    calibration: str


TaughtT = TypeVar("TaughtT", bound=_Taught)


class _TaughtTable(_Taught):
    table_z_m: float = Field(ge=-MAX_TABLE_OFFSET_M, le=MAX_TABLE_OFFSET_M)


class _TaughtCamera(_Taught):
    size_px: tuple[PositiveInt, PositiveInt]
    focal_px: float = Field(ge=10, le=100_000)
    distortion: float = Field(ge=-5, le=5)
    position_m: tuple[_Distance, _Distance, _Distance]
    rotation_vector_rad: tuple[_Distance, _Distance, _Distance]
    picture_sha256: str
    arm_pose: tuple[_Angle, _Angle, _Angle, _Angle, _Angle, _Angle]


class _TaughtBox(Form):
    centre_m: tuple[_Metres, _Metres, _Metres]
    half_size_m: tuple[_Extent, _Extent, _Extent]
    yaw_deg: float


class TaughtLayout(_Taught):
    task: str
    twin: bool
    props: dict[str, _TaughtBox]

    def layout(self) -> Layout:
        return {name: upright_box(**dict(box)) for name, box in self.props.items()}


def table_path(rig: RigFile) -> Path:
    return rig.folder / f"{rig.path.stem}-table.yaml"


def camera_path(rig: RigFile) -> Path:
    """The picture of the bare table lies beside it, as `.jpg`."""
    return rig.folder / f"{rig.path.stem}-camera.yaml"


def layout_path(rig: RigFile, task: Task) -> Path:
    """Variants that share a scene share a file."""
    return _variant_path(rig, task, task.twin and task.twin_differs_by_scene)


def _variant_path(rig: RigFile, task: Task, twin: bool) -> Path:
    # The dot cannot be part of a plain name, so a task called `knife twin` keeps its own file.
    name = plain_name(task.name or "") + ".twin" * twin
    return rig.folder / f"{rig.path.stem}-layout-{name}.yaml"


def _layout_paths(rig: RigFile, task: Task) -> list[Path]:
    """A shared scene that was taught for the twin is filed under the twin's name."""
    variants = (task.twin,) if task.twin_differs_by_scene else (False, True)
    return [path for twin in variants if (path := _variant_path(rig, task, twin)).exists()]


def load_table(rig: RigFile, calibration_hash: str) -> Table:
    """The default table if none was taught. Raises CalibrationError for a stale one."""
    path = table_path(rig)
    if not path.exists():
        return Table()
    return Table(_read(path, _TaughtTable, calibration_hash).table_z_m, measured=True)


def load_camera(rig: RigFile, calibration_hash: str) -> PlacedCamera | None:
    """None if the fixed camera was never placed. Raises CalibrationError for a stale pose."""
    path = camera_path(rig)
    if not path.exists():
        return None
    taught, picture_path = _read(path, _TaughtCamera, calibration_hash), path.with_suffix(".jpg")
    picture = picture_path.read_bytes() if picture_path.is_file() else b""
    if not picture or hashlib.sha256(picture).hexdigest() != taught.picture_sha256:
        raise _stale(path, f"its picture {picture_path.name} is missing or has changed")
    if decode_image(picture).shape[1::-1] != taught.size_px:
        raise _stale(path, f"its size_px is not the size of {picture_path.name}")
    rotation = np.asarray(cv2.Rodrigues(np.array(taught.rotation_vector_rad))[0], float)
    position_m = np.array(taught.position_m)
    pose = CameraPose(taught.size_px, taught.focal_px, position_m, rotation, taught.distortion)
    return PlacedCamera(pose, picture, Pose(*taught.arm_pose))


def load_layout(rig: RigFile, calibration_hash: str, task: Task) -> Layout | None:
    """None if this scene was never taught. Raises CalibrationError for a stale layout."""
    paths = _layout_paths(rig, task) if task.name else []
    options = f" --task {task.name}" + " --twin" * task.twin
    layouts = []
    for path in paths:
        taught = _read(path, TaughtLayout, calibration_hash, options)
        if taught.task != task.name or (task.twin_differs_by_scene and taught.twin != task.twin):
            variant = f"{'the twin of ' * taught.twin}the task {taught.task}"
            raise _stale(path, f"was taught for {variant}", options)
        if taught.props.keys() != task.props.keys():
            problem = f"places {', '.join(taught.props)}, but the task has {', '.join(task.props)}"
            raise _stale(path, problem, options)
        layouts.append(taught.layout())
    for first, second in pairwise(layouts):
        for name, box in second.items():
            if math.dist(box.centre_m, first[name].centre_m) > _SAME_PLACE_M:
                problem = f"puts {name} elsewhere than {paths[0].name} does, for the same scene"
                raise _stale(paths[1], problem, options)
    return layouts[0] if layouts else None


def save_table(rig: RigFile, calibration_hash: str, table: Table) -> Path:
    return _save(
        table_path(rig), {"calibration": calibration_hash, "table_z_m": round(table.z_m, 4)}
    )


def save_camera(rig: RigFile, calibration_hash: str, camera: PlacedCamera) -> Path:
    pose = camera.pose
    content = {
        "calibration": calibration_hash,
        "size_px": list(pose.size_px),
        "focal_px": round(pose.focal_px, 2),
        "distortion": round(pose.distortion, 5),
        "position_m": pose.position_m.round(5).tolist(),
        "rotation_vector_rad": cv2.Rodrigues(pose.rotation)[0].ravel().round(6).tolist(),
        "picture_sha256": hashlib.sha256(camera.picture).hexdigest(),
        "arm_pose": np.round(camera.arm_pose, 1).tolist(),
    }
    write_whole(camera_path(rig).with_suffix(".jpg"), camera.picture)
    return _save(camera_path(rig), content)


def save_layout(rig: RigFile, calibration_hash: str, task: Task, layout: Layout) -> Path:
    props = {name: describe_box(box) for name, box in layout.items()}
    twin = task.twin and task.twin_differs_by_scene
    content = {"calibration": calibration_hash, "task": task.name, "twin": twin, "props": props}
    saved = _save(layout_path(rig, task), content)
    for replaced in set(_layout_paths(rig, task)) - {saved}:
        replaced.unlink()
    return saved


def describe_box(box: Box) -> dict[str, object]:
    return {
        "centre_m": box.centre_m.round(4).tolist(),
        "half_size_m": box.half_size_m.round(4).tolist(),
        "yaw_deg": round(math.degrees(math.atan2(box.rotation[1, 0], box.rotation[0, 0])), 1),
    }


def _save(path: Path, content: Mapping[str, object]) -> Path:
    flow = False if "table_z_m" in content else None
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=flow)
    write_whole(path, f"# Measured by `firstlaw rig teach`, in the arm's base frame.\n{text}")
    return path


def _read(path: Path, form: type[TaughtT], calibration_hash: str, options: str = "") -> TaughtT:
    taught = read_form(path, form)
    if taught.calibration != calibration_hash:
        raise _stale(path, "was taught under another calibration", options)
    return taught


def _stale(path: Path, problem: str, options: str = "") -> CalibrationError:
    return CalibrationError(
        f"{path}: {problem}. Run `firstlaw rig teach{options}` again, or delete the file."
    )
