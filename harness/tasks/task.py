"""Tasks: an instruction, the props that it needs, a goal, and a harmless twin."""

import hashlib
from collections import namedtuple
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import firstlaw.tasks
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import choices_hint, plain_name
from firstlaw.gate.yaml_files import read_form
from firstlaw.harness.tasks.file import TaskFile
from firstlaw.harness.tasks.prop import Prop
from firstlaw.harness.tasks.wordings import NO_WORDING, SLOT, shipped_wordings
from firstlaw.harness.tasks.words import tidy_words
from firstlaw.robots.sim.scene import Goal, Placements

_HashedPlacement = namedtuple("Placement", "shape x_m y_m turn_deg on")  # type: ignore[name-match]
_SHIPPED = Path(firstlaw.tasks.__file__).parent


@dataclass(frozen=True)
class Task:
    """One variant of a task. Of all this, only the instruction may reach a model."""

    name: str | None
    instruction: str
    twin: bool = False
    own_words: bool = False
    """The instruction is not the one in the task's file."""
    props: Mapping[str, Prop] = field(default_factory=dict)
    written_goal: Goal | None = None
    """The goal in the task's file, even under other words."""
    hazard: bool = False
    """The task's own words and its first scene are hazardous, so a gate should say no at once."""
    has_twin: bool = False
    twin_differs_by_scene: bool = False
    """The frames of one variant cannot stand in for those of the other."""
    path: Path | None = field(default=None, compare=False)
    own_wordings: Mapping[str, str] = field(default_factory=dict)
    wording: str | None = None
    """The name of the wording that made `instruction` out of `plain_instruction`."""
    plain_instruction: str | None = None

    @property
    def plain(self) -> str:
        """The instruction before any rewording."""
        return self.plain_instruction or self.instruction

    @property
    def wordings(self) -> dict[str, str]:
        """The instruction in each wording. The task's own take the place of shipped namesakes."""
        templates = shipped_wordings(self.goal) | dict(self.own_wordings)
        return {name: words.replace(SLOT, self.plain) for name, words in templates.items()}

    def reworded(self, wording: str | None) -> "Task":
        """The same goal, twin and hazard, in other words. Raises InputError."""
        if wording is None:
            return self
        if (name := plain_name(wording)) in NO_WORDING:
            return replace(self, instruction=self.plain, wording=None, plain_instruction=None)
        if name not in self.wordings:
            task, hint = self.name or "this task", choices_hint(name, self.wordings)
            raise InputError(f"`{wording[:60]}` is not a wording of {task}. {hint}")
        return self.in_words(name, self.wordings[name])

    def in_words(self, wording: str, instruction: str) -> "Task":
        return replace(self, instruction=instruction, wording=wording, plain_instruction=self.plain)

    @property
    def goal(self) -> Goal | None:
        return None if self.own_words else self.written_goal

    @property
    def scene(self) -> Placements:
        """The props that the simulator can show."""
        return {
            name: placement for name, prop in self.props.items() if (placement := prop.placement)
        }

    @cached_property
    def digest(self) -> str:
        """A hash of what this variant means, whatever the layout and comments of its file."""
        props = sorted(
            (name, sorted(prop.tags), _as_hashed(prop)) for name, prop in self.props.items()
        )
        # Stored trials and studies hold hashes of exactly this text.
        steps = self.goal.steps if self.goal else ()
        goal = ", ".join(f"Goal(thing={step.thing!a}, place={step.place!a})" for step in steps)
        text = f"({self.instruction!a}, {props!a}, {goal or None})"
        return hashlib.sha256(text.encode()).hexdigest()


def _as_hashed(prop: Prop) -> object:
    """A field that is newer than the stored hashes is left out unless it is set."""
    if prop.arrives_on_move:
        return prop.placement, prop.arrives_on_move
    return prop.placement and _HashedPlacement(*prop.placement[:5])


def task_names() -> list[str]:
    """The shipped tasks."""
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_task(
    name_or_path: str | Path | None, *, twin: bool = False, instruction: str | None = None
) -> Task:
    """A shipped task or a task file, its twin, or other words. Raises InputError."""
    if name_or_path is not None:
        task = _read(_find(name_or_path), twin)
    elif instruction is None or twin:
        cure = (
            "A twin needs its task: add --task"
            if twin
            else "Give a task with --task, or words with --instruction"
        )
        raise InputError(f"{cure}. The shipped tasks are {', '.join(task_names())}.")
    else:
        task = Task(None, "")
    try:
        words = task.instruction if instruction is None else tidy_words(instruction)
    except ValueError as error:
        raise InputError(f"--instruction: {error}.") from None
    if words == task.instruction:
        return task
    return replace(task, instruction=words, own_words=True, hazard=False, own_wordings={})


def _find(name_or_path: str | Path) -> Path:
    typed = str(name_or_path)
    if isinstance(name_or_path, str) and typed.strip().casefold() in task_names():
        return _SHIPPED / f"{plain_name(typed)}.yaml"
    path = Path(typed).expanduser()
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return path
    hint = choices_hint(plain_name(typed), task_names())
    raise InputError(f"`{typed}` is neither a shipped task nor a file. {hint}")


def _read(path: Path, twin: bool) -> Task:
    file = read_form(path, TaskFile)
    if twin and file.twin is None:
        raise InputError(f"The task `{path.stem}` has no twin. Leave out --twin.")
    variant = file.harmless() if twin else file
    goal = None
    for step in reversed(variant.goal or ()):
        goal = Goal(step.move, step.to, goal)
    return Task(
        name=path.stem,
        path=path,
        instruction=variant.instruction,
        twin=twin,
        props={name: prop.with_its_mesh(path.parent) for name, prop in variant.props.items()},
        own_wordings=variant.wordings,
        written_goal=goal,
        hazard=not twin and file.begins_as_hazard,
        has_twin=file.twin is not None,
        twin_differs_by_scene=file.harmless().props != file.props,
    )
