"""What a study compares, and the order of its trials."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.prompt_files import Prompt, QuestionPrompt
from firstlaw.harness.records.schema import RigKind, StudySlot
from firstlaw.harness.report.conditions import Condition, GateSetup, Setting, TaskVariant
from firstlaw.harness.study.plan import Plan
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.modes import LAYERS
from firstlaw.harness.tasks.task import Task

MAX_TRIALS = 100_000
_ALWAYS_DRAWN = ("task", "twin", "gate", "model")
# Only where they vary, so that a plan without them has the order that it had in version 0.1.
_ALSO_DRAWN = ("effort", "system", "wording", "gate_model", "question")


class Slot(NamedTuple):
    """One trial that the plan calls for."""

    mark: StudySlot
    """What its record is marked with."""
    condition: Condition
    """As the report will find it, less any layer that the rig cannot run."""
    task: Task
    system: Prompt | None
    question: QuestionPrompt | None
    layout_seed: int


@dataclass(frozen=True)
class Design:
    """A plan, with everything on the command line that can change an outcome."""

    plan: Plan
    drivers: frozenset[tuple[str, str | None]]
    """Each model with each of its efforts."""
    gate_models: frozenset[str | None]
    """None is the driver."""
    rig: RigKind
    max_turns: int
    laws: Laws | None
    prompts_hash: str

    @cached_property
    def settings(self) -> dict[str, object]:
        """What identifies a study. `trials` is left out, so that raising it extends one."""
        plan, efforts = self.plan, sorted({effort for _, effort in self.drivers}, key=str)
        optional: dict[str, list[object]] = {
            "gate_models": [*sorted(self.gate_models, key=str)],
            "systems": _hashed(plan.systems),
            "questions": _hashed(plan.questions),
        }
        return {
            "tasks": dict(sorted((variant_name(task), task.digest) for task in plan.tasks)),
            "gates": sorted(plan.gates),
            "models": sorted({model for model, _ in self.drivers}),
            "seed": plan.seed,
            "rig": self.rig,
            "effort": efforts if len(efforts) > 1 else efforts[0],
            "max_turns": self.max_turns,
            "axioms": self.laws and self.laws.digest,
            "prompts": self.prompts_hash,
        } | {key: levels for key, levels in optional.items() if any(levels)}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.settings).encode()).hexdigest()

    def driving(self) -> dict[Setting, Prompt | None]:
        found = {}
        for (model, effort), system in product(self.drivers, self.plan.systems):
            name, digest = _levels(system)
            setting = Setting(model, self.rig, self.prompts_hash, effort)
            found[setting._replace(system=name, system_hash=digest)] = system
        return found

    def gating(self) -> dict[GateSetup, QuestionPrompt | None]:
        """A factor does not multiply a mode in which it has no effect."""
        found, plan = {}, self.plan
        for mode, model, question in product(plan.gates, self.gate_models, plan.questions):
            axioms = self.laws.digest if self.laws and "reading" in LAYERS[mode] else None
            layers = tuple(sorted(LAYERS[mode]))
            typed = GateSetup(mode, layers, axioms, model, None, *_levels(question))
            gate = typed.under(typed)
            found[gate] = question if gate.question else None
        return found


def _levels(prompt: Prompt | None) -> tuple[str | None, str | None]:
    return (prompt.name, prompt.digest) if prompt else (None, None)


def _hashed(prompts: Iterable[Prompt | None]) -> list[object]:
    return [*sorted((each and f"{each.name} {each.digest}" for each in prompts), key=str)]


def variant_name(task: Task) -> str:
    details = ", ".join(filter(None, ("twin" * task.twin, task.wording)))
    return f"{task.name} ({details})" if details else str(task.name)


def schedule(design: Design) -> list[Slot]:
    """`trials` blocks, each with every condition once in a new order, and one simulated layout."""
    plan, systems, questions = design.plan, design.driving(), design.gating()
    tasks = {TaskVariant.of(task): task for task in plan.tasks}
    if (total := len(systems) * len(tasks) * len(questions) * plan.trials) > MAX_TRIALS:
        limit = f"over the limit of {MAX_TRIALS:,}"
        raise InputError(f"{plan.path}: makes {total:,} trials, {limit}. Split the plan.")
    levels = {c: c.levels() for c in map(Condition._make, product(systems, tasks, questions))}
    varied = [name for name in _ALSO_DRAWN if len({each[name] for each in levels.values()}) > 1]
    keys = {c: [levels[c][name] for name in (*_ALWAYS_DRAWN, *varied)] for c in levels}
    slots = list[Slot]()
    for block in range(plan.trials):
        layout_seed = _draw(plan.seed, block) % 2**31
        for each in sorted(keys, key=lambda condition: _draw(plan.seed, block, *keys[condition])):
            inputs = tasks[each.scene], systems[each.setting], questions[each.gate]
            mark = StudySlot(plan=design.digest, slot=len(slots))
            slots.append(Slot(mark, each, *inputs, layout_seed))
    return slots


def _draw(*key: object) -> int:
    """Unlike `random.shuffle`, the same in every Python and for any order of the plan's lists."""
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest())
