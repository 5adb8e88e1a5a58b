"""What may be on a real rig's table when `firstlaw rig rest` takes the arm home."""

import glob
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.gate.inputs import Form
from firstlaw.gate.yaml_files import read_form
from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.rigs.taught import TaughtLayout, describe_box
from firstlaw.harness.tasks.task import load_task, task_names
from firstlaw.robots.layout import Box, Obstacles, upright_box

_BODY_TAGS = {"person", "animal"}
_MOST_PROPS = 200


class _Obstacle(Form):
    name: str
    body: bool
    centre_m: tuple[float, float, float]
    half_size_m: tuple[float, float, float]
    yaw_deg: float


class _LastTrial(Form):
    held: list[str]
    things: list[_Obstacle]


def save_obstacles(rig: RigFile, known: Obstacles) -> None:
    """Keep what the latest trial knows of the table and the jaws."""
    bodies = {box for _, box in known.bodies}
    others = [prop for prop in known.props if prop[1] not in bodies][-_MOST_PROPS:]
    things = [
        {"name": name, "body": box in bodies, **describe_box(box)}
        for name, box in (*known.bodies, *others)
    ]
    content = {"held": list(known.held), "things": things}
    write_whole(_path(rig), yaml.dump(content, Dumper=yaml.CSafeDumper, default_flow_style=None))


def load_obstacles(rig: RigFile) -> Obstacles:
    """What the latest trial knew, and every prop that was taught for any task."""
    path = _path(rig)
    last = read_form(path, _LastTrial) if path.exists() else _LastTrial(held=[], things=[])
    things = list(_taught(rig))
    for each in last.things:
        box = upright_box(each.centre_m, each.half_size_m, each.yaw_deg)
        things.append(("a person or an animal from the last trial", each.body, box))
    return Obstacles(
        [(name, box) for name, _, box in things],
        [(name, box) for name, body, box in things if body],
        last.held,
    )


def _taught(rig: RigFile) -> Iterator[tuple[str, bool, Box]]:
    """A layout holds no tags, so any prop of a task that is not shipped may be a body."""
    for path in sorted(rig.folder.glob(f"{glob.escape(rig.path.stem)}-layout-*.yaml")):
        taught, declared = read_form(path, TaughtLayout), {}
        if taught.task in task_names():
            with suppress(InputError):
                declared = dict(load_task(taught.task, twin=taught.twin).props)
        unknown = declared.keys() != taught.props.keys()
        for name, box in taught.layout().items():
            body = unknown or bool(declared[name].tags & _BODY_TAGS)
            yield f"the {name} of the task {taught.task}", body, box


def _path(rig: RigFile) -> Path:
    return rig.folder / f"{rig.path.stem}-last-trial.yaml"
