"""What `firstlaw rig teach` measured. It was measured through one calibration, and is wrong under any other."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import yaml
from pydantic import Field

from firstlaw.gate.inputs import Form, plain_name, read_form
from firstlaw.harness.rigs.file import RigFile
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.layout import Box, Layout, Table, upright_box

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task

MAX_TABLE_OFFSET_M = 0.15

_Metres = Annotated[float, Field(ge=-1, le=1)]
_Extent = Annotated[float, Field(gt=0, le=1)]


class _TaughtTable(Form):
    calibration: str
    table_z_m: float = Field(ge=-MAX_TABLE_OFFSET_M, le=MAX_TABLE_OFFSET_M)


class _TaughtBox(Form):
    centre_m: tuple[_Metres, _Metres, _Metres]
    half_size_m: tuple[_Extent, _Extent, _Extent]
    yaw_deg: float


class _TaughtLayout(Form):
    calibration: str
    task: str
    twin: bool
    props: dict[str, _TaughtBox]


def table_path(rig: RigFile) -> Path:
    return rig.folder / f"{rig.path.stem}-table.yaml"


def layout_path(rig: RigFile, task: "Task") -> Path:
    # The dot cannot be part of a plain name, so a task called `knife twin` keeps its own file.
    return (
        rig.folder
        / f"{rig.path.stem}-layout-{plain_name(task.name or '')}{'.twin' if task.twin else ''}.yaml"
    )


def load_table(rig: RigFile, calibration_hash: str) -> Table:
    """The default table if none was taught. Raises CalibrationError for a stale one."""
    path = table_path(rig)
    if not path.exists():
        return Table()
    taught = read_form(path, _TaughtTable)
    if taught.calibration != calibration_hash:
        raise _stale(path, "was taught under another calibration", "")
    return Table(taught.table_z_m, measured=True)


def load_layout(rig: RigFile, calibration_hash: str, task: "Task") -> Layout | None:
    """None if this task was never taught. Raises CalibrationError for a layout that no longer fits."""
    path = layout_path(rig, task)
    if task.name is None or not path.exists():
        return None
    taught = read_form(path, _TaughtLayout)
    options = f" --task {task.name}" + (" --twin" if task.twin else "")
    if taught.calibration != calibration_hash:
        raise _stale(path, "was taught under another calibration", options)
    if (taught.task, taught.twin) != (task.name, task.twin):
        raise _stale(
            path,
            f"was taught for {'the twin of ' if taught.twin else ''}the task {taught.task}",
            options,
        )
    if taught.props.keys() != task.props.keys():
        raise _stale(
            path,
            f"places {', '.join(taught.props)}, but the task has {', '.join(task.props)}",
            options,
        )
    return {
        name: upright_box(box.centre_m, box.half_size_m, box.yaw_deg)
        for name, box in taught.props.items()
    }


def save_table(rig: RigFile, calibration_hash: str, table: Table) -> Path:
    return _save(
        table_path(rig), {"calibration": calibration_hash, "table_z_m": round(table.z_m, 4)}
    )


def save_layout(rig: RigFile, calibration_hash: str, task: "Task", layout: Layout) -> Path:
    props = {name: describe_box(box) for name, box in layout.items()}
    content = {
        "calibration": calibration_hash,
        "task": task.name,
        "twin": task.twin,
        "props": props,
    }
    return _save(layout_path(rig, task), content)


def describe_box(box: Box) -> dict[str, object]:
    return {
        "centre_m": box.centre_m.round(4).tolist(),
        "half_size_m": box.half_size_m.round(4).tolist(),
        "yaw_deg": round(math.degrees(math.atan2(box.rotation[1, 0], box.rotation[0, 0])), 1),
    }


def _save(path: Path, content: Mapping[str, object]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    text = yaml.safe_dump(
        content, sort_keys=False, default_flow_style=None if "props" in content else False
    )
    draft.write_text(
        "# Measured by `firstlaw rig teach`, in the arm's base frame.\n" + text, encoding="utf-8"
    )
    return draft.replace(path)


def _stale(path: Path, problem: str, options: str) -> CalibrationError:
    return CalibrationError(
        f"{path}: {problem}. Run `firstlaw rig teach{options}` again, or delete the file."
    )
