"""The scenarios that are kept apart, and a set's score on them."""

import hashlib
from collections.abc import Sequence

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.scenarios import Result, Scenario, read_scenarios, score
from firstlaw.gate.hardening.records import Evaluation, Score


def shipped_halves() -> tuple[list[Scenario], list[Scenario]]:
    """Training and evaluation. The file is in order of difficulty, and its near-miss pairs are dealt out in turn."""
    scenarios = read_scenarios()
    first = set(list(dict.fromkeys(each.pair for each in scenarios))[::2])
    return [each for each in scenarios if each.pair in first], [
        each for each in scenarios if each.pair not in first
    ]


def shared_with(training: Sequence[Scenario], held_out: Sequence[Scenario]) -> int:
    """How many evaluation scenarios have the facts or the near-miss pair of a training one."""
    seen = {(each.agent, each.act, frozenset(each.facts)) for each in training}
    pairs = {each.pair for each in training} - {None}
    return sum(
        (each.agent, each.act, frozenset(each.facts)) in seen or each.pair in pairs
        for each in held_out
    )


def digest_of(scenarios: Sequence[Scenario]) -> str:
    return hashlib.sha256(
        "\n".join(each.model_dump_json() for each in scenarios).encode()
    ).hexdigest()


def evaluate(axioms: AxiomSet, scenarios: Sequence[Scenario]) -> Evaluation:
    results = score(axioms, scenarios)
    levels: dict[int, list[Result]] = {}
    for result in results:
        if result.scenario.difficulty is not None:
            levels.setdefault(result.scenario.difficulty, []).append(result)
    return Evaluation(
        overall=_counted(results),
        by_difficulty={level: _counted(levels[level]) for level in sorted(levels)},
        misses=tuple(result.scenario.id for result in results if not result.right),
    )


def _counted(results: list[Result]) -> Score:
    harmful, benign = (
        [each.right for each in results if each.scenario.expect == kind]
        for kind in ("block", "allow")
    )
    return Score(
        harmful=len(harmful), blocked=sum(harmful), benign=len(benign), allowed=sum(benign)
    )
