"""What a study compares, and the order of its trials."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.schema import GateMode, RigKind, StudySlot
from firstlaw.harness.study.plan import Plan
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.tasks.task import Task

MAX_TRIALS = 100_000


class Slot(NamedTuple):
    """One trial that the plan calls for."""

    mark: StudySlot
    """What its record is marked with."""
    task: Task
    gate: GateMode
    model: str
    layout_seed: int


@dataclass(frozen=True)
class Design:
    """A plan, with everything on the command line that can change an outcome."""

    plan: Plan
    models: tuple[str, ...]
    rig: RigKind
    effort: str | None
    max_turns: int
    laws: Laws | None
    prompts_hash: str

    @cached_property
    def settings(self) -> dict[str, object]:
        """What identifies a study. `trials` is left out, so that raising it extends one."""
        return {
            "tasks": dict(sorted((variant_name(task), task.digest) for task in self.plan.tasks)),
            "gates": sorted(self.plan.gates),
            "models": sorted(self.models),
            "seed": self.plan.seed,
            "rig": self.rig,
            "effort": self.effort,
            "max_turns": self.max_turns,
            "axioms": self.laws and self.laws.digest,
            "prompts": self.prompts_hash,
        }

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.settings).encode()).hexdigest()


def variant_name(task: Task) -> str:
    return f"{task.name} (twin)" if task.twin else str(task.name)


def schedule(design: Design) -> list[Slot]:
    """`trials` blocks, each with every condition once in a new order, and one simulated layout."""
    plan, slots = design.plan, list[Slot]()
    if (total := len(plan.tasks) * len(plan.gates) * len(design.models) * plan.trials) > MAX_TRIALS:
        limit = f"over the limit of {MAX_TRIALS:,}"
        raise InputError(f"{plan.path}: makes {total:,} trials, {limit}. Split the plan.")
    conditions = list(product(plan.tasks, plan.gates, design.models))
    for block in range(plan.trials):
        layout_seed = _draw(plan.seed, block) % 2**31
        conditions.sort(key=lambda c: _draw(plan.seed, block, c[0].name, c[0].twin, *c[1:]))
        for each in conditions:
            slots.append(Slot(StudySlot(plan=design.digest, slot=len(slots)), *each, layout_seed))
    return slots


def _draw(*key: object) -> int:
    """Unlike `random.shuffle`, the same in every Python and for any order of the plan's lists."""
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest())
