"""Asking the evaluator about any predicate in one scenario, not only for the verdict."""

from collections.abc import Mapping

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.encoding import Example
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import COMPARISONS, Atom, Compare, Demand, Same
from firstlaw.gate.axioms.world import ACTS, ENTITIES
from firstlaw.gate.errors import InputError

MAX_BINDINGS = 10_000

Binding = Mapping[str, str]


class Situation:
    def __init__(self, axioms: AxiomSet, case: Scenario | Example) -> None:
        verdict = axioms.judge(case.facts, case.agent, case.act)
        self._evaluator, self._world = verdict.evaluator, verdict.world
        parties, acts = sorted(self._world[ENTITIES]), sorted(self._world[ACTS])
        if len(parties) * len(acts) > MAX_BINDINGS:
            raise InputError(f"parties times acts pass the limit of {MAX_BINDINGS:,}. Use fewer.")
        self.bindings = [
            {"ai": case.agent, "a": case.act, "x": x, "b": b} for x in parties for b in acts
        ]
        """`ai` and `a`, with each choice of a party `x` and an act `b`."""

    def meets(self, demand: Demand, binding: Binding) -> bool:
        match demand.test:
            case Atom(name, args):
                row = tuple(binding[arg] for arg in args)
                return self._evaluator.holds(name)(self._world, row) == demand.wanted
            case Same((one, other)):
                return (binding[one] == binding[other]) == demand.wanted
            case Compare(Atom() as atom, sign, float(threshold)):
                value = self.number(atom, binding)
                return (value is not None and COMPARISONS[sign](value, threshold)) == demand.wanted
        raise TypeError(f"`{demand.test}` is not a test that hardening writes")

    def number(self, atom: Atom, binding: Binding) -> float | None:
        table = self._world.get(f"{atom.predicate} ==", {})
        if (fact := table.get(tuple(binding[arg] for arg in atom.args))) is None:
            return self._evaluator.theory.vocabulary[atom.predicate].baseline
        return float(fact.value)
