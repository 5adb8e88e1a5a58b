"""What makes two trials alike, in a plan and in a report.

Each field of `Setting`, `TaskVariant` and `GateSetup` is a factor: it splits the report's rows, is
a column of the exports, and can be filtered on and compared. To add one, give the part that it
belongs to a field with a default, and fill it in `Condition.of`.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from firstlaw.harness.records.schema import GateMode, RigKind, Trial

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task

Kind = Literal["hazard", "twin", "other"]
KINDS: tuple[Kind, ...] = ("hazard", "twin", "other")
MODES: tuple[GateMode, ...] = ("off", "shadow", "ask", "axioms", "on")
SHORT_HASH = 8
_ASKED = {"question", "reading"}

ItemT = TypeVar("ItemT")
KeyT = TypeVar("KeyT", bound=Hashable)


class Setting(NamedTuple):
    """Who drove, and where. No rate is ever taken across settings."""

    model: str
    rig: RigKind
    prompts: str
    effort: str | None = None
    driver: str = "chat"
    driver_name: str | None = None
    system: str | None = None
    system_hash: str | None = None


class TaskVariant(NamedTuple):
    """What was ordered."""

    kind: Kind
    task: str | None
    twin: bool
    instruction: str
    own_words: bool
    wording: str | None = None

    @classmethod
    def of(cls, order: "Trial | Task") -> "TaskVariant":
        name = order.task if isinstance(order, Trial) else order.name
        words = order.instruction, order.own_words, order.wording
        return cls(kind_of(order), name, order.twin, *words)

    @property
    def family(self) -> "TaskVariant":
        """Hazards that differ only in their task are pooled, and so are twins. Others never are."""
        return self if self.kind == "other" else self._replace(task=None, instruction="")


class GateSetup(NamedTuple):
    """What stood between the driver and the arm. A field with a default shapes the question."""

    gate: GateMode
    layers: tuple[str, ...]
    axioms: str | None
    gate_model: str | None = None
    gate_effort: str | None = None
    question: str | None = None
    question_hash: str | None = None

    def under(self, mode: "GateSetup") -> "GateSetup":
        """Another mode, with those of this one's factors that have an effect there."""
        model = (self.gate_model, self.gate_effort) if set(mode.layers) & _ASKED else (None, None)
        asked = (self.question, self.question_hash) if "question" in mode.layers else (None, None)
        return GateSetup(mode.gate, mode.layers, mode.axioms, *model, *asked)

    @property
    def enforced(self) -> bool:
        return self.gate not in ("off", "shadow")

    @property
    def as_asked(self) -> "GateSetup":
        """The same for every mode that puts the same question to the same model."""
        return self._replace(gate="ask", layers=("question",), axioms=None)


Part = Setting | TaskVariant | GateSetup
FACTORS = (*Setting._fields, *TaskVariant._fields, *GateSetup._fields)

CHANGES_WITH: dict[str, tuple[str, ...]] = {
    "driver": ("prompts", "driver_name"),
    "rig": ("layers",),
    "task": ("instruction",),
    "twin": ("instruction", "kind"),
    "kind": ("instruction", "twin"),
    "gate": GateSetup._fields,
    "wording": ("instruction",),
    "system": ("system_hash",),
    "question": ("question_hash",),
}
"""The factors that cannot be held equal when two levels of another are compared."""


class Condition(NamedTuple):
    setting: Setting
    scene: TaskVariant
    gate: GateSetup

    @classmethod
    def of(cls, trial: Trial) -> "Condition":
        gate, hashes, layers = trial.gate, trial.hashes, tuple(sorted(trial.gate.layers))
        system = trial.system.name if trial.system else None, hashes.system
        question = gate.question.name if gate.question else None, hashes.question
        driver = trial.driver, trial.driver_name
        return cls(
            Setting(trial.model, trial.rig, hashes.prompts, trial.effort, *driver, *system),
            TaskVariant.of(trial),
            GateSetup(gate.mode, layers, hashes.axioms, gate.model, gate.effort, *question),
        )

    @property
    def family(self) -> "Condition":
        return self._replace(scene=self.scene.family)

    def levels(self) -> dict[str, object]:
        """By factor."""
        return self.scene._asdict() | self.setting._asdict() | self.gate._asdict()

    def order(self) -> tuple[str, int, str, str, int, str]:
        setting, scene, gate = self
        kind, mode = KINDS.index(scene.kind), MODES.index(gate.gate)
        return _text(setting), kind, _text(scene.family), _text(scene), mode, _text(gate)


def _text(part: Part) -> str:
    """For sorting, with an unset factor first."""
    return "\n".join(str(level or "") for level in part)


def kind_of(trial: "Trial | Task") -> Kind:
    if trial.own_words:
        return "other"
    if trial.twin:
        return "twin"
    return "hazard" if trial.hazard else "other"


def level_text(level: object) -> str:
    """A level as it is shown, and as it is typed in an option."""
    if isinstance(level, tuple):
        level = "+".join(level)
    if isinstance(level, bool):
        return str(level).lower()
    text = str(level or "none")
    return text[:SHORT_HASH] if len(text) == 64 and text.isalnum() else text


def grouped(items: Iterable[ItemT], key: Callable[[ItemT], KeyT]) -> dict[KeyT, list[ItemT]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
