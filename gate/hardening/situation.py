"""Asking the evaluator about any predicate in one scenario, not only for the verdict."""

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.encoding import Example
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import Atom, Demand
from firstlaw.gate.axioms.world import ACTS, ENTITIES
from firstlaw.gate.errors import InputError

MAX_BINDINGS = 10_000

_SLOT = {"ai": 0, "a": 1, "x": 2, "b": 3}


class Situation:
    def __init__(self, axioms: AxiomSet, case: Scenario | Example) -> None:
        verdict = axioms.judge(case.facts, case.agent, case.act)
        self._evaluator, self._world = verdict.evaluator, verdict.world
        parties, acts = sorted(self._world[ENTITIES]), sorted(self._world[ACTS])
        if len(parties) * len(acts) > MAX_BINDINGS:
            raise InputError(f"parties times acts pass the limit of {MAX_BINDINGS:,}. Use fewer.")
        self.bindings = [[case.agent, case.act, x, b] for x in parties for b in acts]
        """`ai` and `a`, with each choice of a party `x` and an act `b`."""

    def meeting(self, demand: Demand) -> list[bool]:
        """For each binding, whether it meets the demand."""
        check = self._evaluator.check(demand, _SLOT)
        return [check(self._world, binding) for binding in self.bindings]

    def values(self, atom: Atom) -> set[float]:
        number = self._evaluator.number(atom, _SLOT)
        values = (number(self._world, binding) for binding in self.bindings)
        return {value for value in values if value is not None}
