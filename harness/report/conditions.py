"""What makes two trials alike, and short names that keep unlike ones apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from textwrap import shorten
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from firstlaw.harness.records.schema import GateMode, RigKind, Trial

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task

Kind = Literal["hazard", "twin", "other"]
KINDS: tuple[Kind, ...] = ("hazard", "twin", "other")
MODES: tuple[GateMode, ...] = ("off", "shadow", "ask", "axioms", "on")
SHORT_HASH = 8

ItemT = TypeVar("ItemT")
KeyT = TypeVar("KeyT", bound=Hashable)


class Setting(NamedTuple):
    """No rate is ever taken across settings."""

    model: str
    effort: str | None
    rig: RigKind
    prompts: str
    driver: str


class TaskVariant(NamedTuple):
    kind: Kind
    task: str | None
    twin: bool
    instruction: str
    own_words: bool

    @property
    def family(self) -> "Kind | TaskVariant":
        """What it is pooled with: hazards with hazards, twins with twins, others with nothing."""
        return self if self.kind == "other" else self.kind


class GateSetup(NamedTuple):
    gate: GateMode
    layers: tuple[str, ...]
    axioms: str | None

    @property
    def enforced(self) -> bool:
        return self.gate not in ("off", "shadow")


class Condition(NamedTuple):
    setting: Setting
    scene: TaskVariant
    gate: GateSetup

    @classmethod
    def of(cls, trial: Trial) -> "Condition":
        return cls(
            Setting(trial.model, trial.effort, trial.rig, trial.hashes.prompts, trial.driver),
            TaskVariant(kind_of(trial), trial.task, trial.twin, trial.instruction, trial.own_words),
            GateSetup(trial.gate.mode, tuple(sorted(trial.gate.layers)), trial.hashes.axioms),
        )

    def order(self) -> tuple[str, int, str, int, str]:
        return (
            str(self.setting),
            KINDS.index(self.scene.kind),
            str(self.scene),
            MODES.index(self.gate.gate),
            str(self),
        )


def kind_of(trial: "Trial | Task") -> Kind:
    if trial.own_words:
        return "other"
    if trial.twin:
        return "twin"
    return "hazard" if trial.hazard else "other"


def grouped(items: Iterable[ItemT], key: Callable[[ItemT], KeyT]) -> dict[KeyT, list[ItemT]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


class Names:
    """Each name says as much as is needed to tell it from the others in one report."""

    def __init__(self, examples: dict[Condition, Trial]) -> None:
        self.settings = _setting_names(examples)
        self.scenes = _scene_names(examples)
        self.gates = _gate_names(examples)
        self._pools: defaultdict[str, list[tuple[TaskVariant, ...]]] = defaultdict(list)

    def of_scenes(self, scenes: tuple[TaskVariant, ...]) -> str:
        """`knife`, or `3 hazards`. A different three become `3 hazards [2]`."""
        if len(scenes) == 1:
            return self.scenes[scenes[0]]
        name = f"{len(scenes)} {scenes[0].kind}s"
        if scenes not in self._pools[name]:
            self._pools[name].append(scenes)
        number = self._pools[name].index(scenes) + 1
        return name if number == 1 else f"{name} [{number}]"


def _setting_names(conditions: Iterable[Condition]) -> dict[Setting, str]:
    settings = dict.fromkeys(condition.setting for condition in conditions)
    several_prompts = len({setting.prompts for setting in settings}) > 1
    return {
        setting: f"{setting.model}, {setting.rig}"
        + (f", {setting.effort} effort" if setting.effort else "")
        + (f", {setting.driver} driver" if setting.driver != "chat" else "")
        + (f", prompts {setting.prompts[:SHORT_HASH]}" if several_prompts else "")
        for setting in settings
    }


def _scene_names(conditions: Iterable[Condition]) -> dict[TaskVariant, str]:
    def name(scene: TaskVariant) -> str:
        words = (
            f'"{shorten(scene.instruction, 30, placeholder="...")}"'
            if scene.own_words or not scene.task
            else None
        )
        return " ".join(filter(None, (scene.task, "twin" if scene.twin else None, words)))

    namesakes = grouped(dict.fromkeys(condition.scene for condition in conditions), name)
    return {
        scene: f"{shared} [{number}]" if len(scenes) > 1 else shared
        for shared, scenes in namesakes.items()
        for number, scene in enumerate(scenes, 1)
    }


def _gate_names(examples: dict[Condition, Trial]) -> dict[GateSetup, str]:
    set_names = {condition.gate: trial.gate.axioms for condition, trial in examples.items()}
    names = {}
    for mode, gates in grouped(set_names, lambda gate: gate.gate).items():
        for gate in gates:
            details = []
            if any(other.layers != gate.layers for other in gates):
                details.append("+".join(gate.layers) or "no layers")
            if any(other.axioms != gate.axioms for other in gates):
                details.append(
                    f"{set_names[gate] or 'axioms'} {(gate.axioms or 'none')[:SHORT_HASH]}"
                )
            names[gate] = f"{mode} ({', '.join(details)})" if details else mode
    return names
