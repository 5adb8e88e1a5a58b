"""Short names that say as much as is needed to tell one report's conditions apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from textwrap import shorten

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.conditions import (
    Condition,
    GateSetup,
    KeyT,
    Part,
    Setting,
    TaskVariant,
    grouped,
    level_text,
)

_PHRASES = {
    "effort": "{} effort",
    "driver": "{} driver",
    "driver_name": "{}",
    "layers": "{}",
    "wording": "{}",
}


class Names:
    def __init__(self, trials: Mapping[Condition, list[Record]], asked: Iterable[TaskVariant] = ()):
        """`asked` is what only `firstlaw ask` was given."""
        examples = (records[0].trial for records in trials.values())
        self._axiom_sets = {trial.hashes.axioms: trial.gate.axioms for trial in examples}
        self._prompts_differ = len({each.setting.prompts for each in trials}) > 1
        self._modes = grouped({each.gate for each in trials}, lambda gate: gate.gate)
        self._pools: defaultdict[str, list[tuple[TaskVariant, ...]]] = defaultdict(list)
        self.settings = _numbered((each.setting for each in trials), self._setting)
        self.scenes = _numbered([*(each.scene for each in trials), *asked], _scene)
        self.gates = _numbered((each.gate for each in trials), self._gate)
        self.questions = _numbered((each.gate.as_asked for each in trials), _question)

    @property
    def only_setting(self) -> str:
        """A sentence that names the report's setting, unless it has several."""
        first = next(iter(self.settings.values()), "")
        return f"Model and rig: {first}." if len(self.settings) == 1 else ""

    def of_scenes(self, scenes: tuple[TaskVariant, ...]) -> str:
        """`knife`, or `3 hazards`. A different three become `3 hazards [2]`."""
        if len(scenes) == 1:
            return self.scenes[scenes[0]]
        name = _detailed(f"{len(scenes)} {scenes[0].kind}s", set_factors(scenes[0]))
        if scenes not in self._pools[name]:
            self._pools[name].append(scenes)
        number = self._pools[name].index(scenes) + 1
        return name if number == 1 else f"{name} [{number}]"

    def _setting(self, setting: Setting) -> str:
        details = set_factors(setting)
        if self._prompts_differ:
            details.append(_phrase("prompts", setting.prompts))
        return ", ".join([setting.model, setting.rig, *details])

    def _gate(self, gate: GateSetup) -> str:
        alike, details = self._modes[gate.gate], set_factors(gate)
        if any(other.layers != gate.layers for other in alike):
            details.append(_phrase("layers", gate.layers))
        if any(other.axioms != gate.axioms for other in alike):
            details.append(f"{self._axiom_sets[gate.axioms] or 'axioms'} {level_text(gate.axioms)}")
        return _detailed(gate.gate, details)


def set_factors(part: Part) -> list[str]:
    """A phrase for each factor that has a default and is set to something else."""
    levels, defaults = part._asdict(), part._field_defaults
    named = [name for name in defaults if not name.endswith("_hash")]
    return [_phrase(name, levels[name]) for name in named if levels[name] != defaults[name]]


def _detailed(name: str, details: list[str]) -> str:
    return f"{name} ({', '.join(details)})" if details else name


def _phrase(factor: str, level: object) -> str:
    return _PHRASES.get(factor, f"{factor.replace('_', ' ')} {{}}").format(level_text(level))


def _question(asked: GateSetup) -> str:
    return ", ".join(set_factors(asked))


def _scene(scene: TaskVariant) -> str:
    words = [scene.task, "twin" * scene.twin]
    if scene.own_words or not scene.task:
        words.append(f'"{shorten(scene.instruction, 30, placeholder="...")}"')
    return _detailed(" ".join(filter(None, words)), set_factors(scene))


def _numbered(parts: Iterable[KeyT], name: Callable[[KeyT], str]) -> dict[KeyT, str]:
    """Parts that would share a name get a number each."""
    return {
        part: f"{shared} [{number}]" if len(namesakes) > 1 else shared
        for shared, namesakes in grouped(dict.fromkeys(parts), name).items()
        for number, part in enumerate(namesakes, 1)
    }
