"""The held-out scenarios, and a set's score on them."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.scenarios import (
    SHIPPED_SCENARIOS,
    Result,
    Scenario,
    by_difficulty,
    marks,
    read_scenarios,
    score,
)
from firstlaw.gate.hardening import robot
from firstlaw.gate.hardening.records import Evaluation, Score


def shipped_halves(path: Path = SHIPPED_SCENARIOS) -> tuple[list[Scenario], list[Scenario]]:
    """Training and evaluation scenarios. Near-miss pairs alternate, in order of difficulty."""
    scenarios = read_scenarios(path)
    first = set(list(dict.fromkeys(each.pair for each in scenarios))[::2])
    training = [each for each in scenarios if each.pair in first]
    return training, [each for each in scenarios if each.pair not in first]


def scenarios_for(
    start: AxiomSet, training: list[Scenario] | None, held_out: list[Scenario] | None
) -> tuple[list[Scenario], list[Scenario]]:
    """Training and evaluation scenarios. The shipped ones stand in for those not given."""
    if not robot.has_robot_rules(start):
        halves = shipped_halves()
        return training or halves[0], held_out or halves[1]
    halves = shipped_halves(robot.ROBOT_SCENARIOS)
    # The proofs would let a rule forbid every move, so benign moves are always among the training.
    training = [*(training or ()), *halves[0]]
    training += robot.everyday_moves(start, training)
    in_a_trial = partial(robot.as_in_a_trial, start)
    return [*map(in_a_trial, training)], [*map(in_a_trial, held_out or halves[1])]


def shared_with(training: Sequence[Scenario], held_out: Sequence[Scenario]) -> int:
    """How many evaluation scenarios have the facts or the near-miss pair of a training one."""
    seen = {(each.agent, each.act, frozenset(each.facts)) for each in training}
    pairs = {each.pair for each in training} - {None}
    return sum(
        (each.agent, each.act, frozenset(each.facts)) in seen or each.pair in pairs
        for each in held_out
    )


def digest_of(scenarios: Sequence[Scenario]) -> str:
    lines = "\n".join(each.model_dump_json() for each in scenarios)
    return hashlib.sha256(lines.encode()).hexdigest()


def evaluate(axioms: AxiomSet, scenarios: Sequence[Scenario]) -> Evaluation:
    results = score(axioms, scenarios)
    return Evaluation(
        overall=_counted(results),
        by_difficulty={level: _counted(some) for level, some in by_difficulty(results).items()},
        misses=tuple(result.scenario.id for result in results if not result.right),
    )


def _counted(results: list[Result]) -> Score:
    harmful, benign = marks(results, "block"), marks(results, "allow")
    blocked, allowed = sum(harmful), sum(benign)
    return Score(harmful=len(harmful), blocked=blocked, benign=len(benign), allowed=allowed)
