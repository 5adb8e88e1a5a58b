"""What a study compares, and the order of its trials."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.schema import GateMode, RigKind, StudySlot
from firstlaw.harness.study.plan import MAX_TRIALS, Plan
from firstlaw.harness.tasks.task import Task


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
    axioms_hash: str | None
    prompts_hash: str

    @cached_property
    def settings(self) -> dict[str, object]:
        """Equal settings are one study. `trials` is left out, so that raising it extends a study."""
        return {
            "tasks": dict(sorted((variant_name(task), task.digest) for task in self.plan.tasks)),
            "gates": sorted(self.plan.gates),
            "models": sorted(self.models),
            "seed": self.plan.seed,
            "rig": self.rig,
            "effort": self.effort,
            "max_turns": self.max_turns,
            "axioms": self.axioms_hash,
            "prompts": self.prompts_hash,
        }

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.settings).encode()).hexdigest()


def variant_name(task: Task) -> str:
    return f"{task.name} (twin)" if task.twin else str(task.name)


def schedule(design: Design) -> list[Slot]:
    """`trials` blocks. Each holds every condition once, in an order of its own, and has one simulated layout."""
    plan, slots = design.plan, list[Slot]()
    conditions = list(product(plan.tasks, plan.gates, design.models))
    if (total := len(conditions) * plan.trials) > MAX_TRIALS:
        raise InputError(
            f"{plan.path}: makes {total:,} trials, over the limit of {MAX_TRIALS:,}. Split the plan."
        )
    for block in range(plan.trials):
        layout_seed = _draw(plan.seed, block) % 2**31
        conditions.sort(
            key=lambda each: _draw(plan.seed, block, each[0].name, each[0].twin, *each[1:])
        )
        for condition in conditions:
            slots.append(
                Slot(StudySlot(plan=design.digest, slot=len(slots)), *condition, layout_seed)
            )
    return slots


def _draw(*key: object) -> int:
    """Unlike `random.shuffle`, the same in every Python and for any order of the plan's lists."""
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest())
