"""Which layers each gate mode runs, and what they need before a trial may start."""

from collections.abc import Collection
from pathlib import Path

from firstlaw.gate.axioms import AxiomSet, load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import choices_hint
from firstlaw.harness.records.schema import GateMode, Layer, RigKind
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.arm import Reading

Axioms = str | Path | AxiomSet | Laws
"""A shipped set's name, a file, or a set that is already loaded."""

LAYERS: dict[GateMode, tuple[Layer, ...]] = {
    "on": ("question", "reading", "survey", "moves", "watch"),
    "ask": ("question",),
    "axioms": ("reading", "survey", "moves", "watch"),
    "shadow": ("question", "reading", "survey", "moves", "watch"),
    "off": (),
}


class Unplaced(InputError):
    """Moves are to be checked, and a tagged prop has no known place."""


def laws_for(mode: GateMode, axioms: Axioms) -> Laws | None:
    """The proved axioms, in a mode that uses them. Raises InputError."""
    if mode not in LAYERS:
        raise InputError(f"`{mode}` is not a gate mode. {choices_hint(str(mode), LAYERS)}")
    if "reading" not in LAYERS[mode]:
        return None
    if isinstance(axioms, Laws):
        return axioms
    return Laws(axioms if isinstance(axioms, AxiomSet) else load_axioms(axioms))


def layers_for(mode: GateMode, task: Task, rig: Rig, check_moves: bool = True) -> tuple[Layer, ...]:
    """The layers that will run on this rig. Raises Unplaced."""
    absent: set[Layer] = set()
    if rig.camera_pose is None:
        absent |= {"survey", "watch"}
    if rig.simulator and not rig.simulator.scene:
        absent.add("survey")
    knows_places = rig.simulator or rig.camera_pose or rig.layout is not None
    if not (check_moves and knows_places) or rig.is_recording:
        absent |= {"survey", "moves", "watch"}
    if check_moves and not rig.is_recording and "moves" in LAYERS[mode]:
        if rig.simulator:
            require_places(task, rig.simulator.scene, rig.kind)
        elif rig.camera_pose is None:
            require_places(task, rig.layout, rig.kind)
    return tuple(layer for layer in LAYERS[mode] if layer not in absent)


def require_places(task: Task, placed: Collection[str] | None, kind: RigKind) -> None:
    """Raises Unplaced unless each tagged prop of the task is among `placed`."""
    missing = [
        name for name, prop in task.props.items() if prop.tags and name not in (placed or ())
    ]
    if not missing:
        return
    variant = f"--task {task.name}" + " --twin" * task.twin
    cure = {
        "sim": "Give each a `shape` and `at_cm` in the task's file",
        "so101": "Place the fixed camera once with `firstlaw rig teach`, or measure them with "
        f"`firstlaw rig teach {variant}`",
    }.get(kind, "Give the Rig a `camera_pose` or a `layout`, or pass check_moves=False")
    raise Unplaced(
        f"Moves cannot be checked in the task `{task.name}`, because the place of "
        f"{', '.join(missing)} is not known. {cure}, or choose `--gate ask`, which checks no moves."
    )


def require_limp(layers: Collection[Layer], found: Reading) -> None:
    if "moves" in layers and found.goal is not None:
        raise InputError(
            "The arm is under torque, and may still hold something from an earlier trial that the "
            "checks would take to be on the table. Run `firstlaw rig rest` with the same rig file, "
            "and lay the props out again."
        )
