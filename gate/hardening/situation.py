"""Asking the evaluator about any predicate in one scenario, not only for the verdict."""

from collections.abc import Iterable, Mapping
from typing import Any

from firstlaw.gate.axioms import AxiomSet, Fact
from firstlaw.gate.axioms.evaluator import Evaluator
from firstlaw.gate.axioms.syntax import COMPARISONS, Atom, Compare, Demand, Same
from firstlaw.gate.axioms.world import ACTS, ENTITIES, Inspection, world_of
from firstlaw.gate.errors import InputError

MAX_BINDINGS = 10_000

Binding = Mapping[str, Any]


class Situations:
    """Reads scenarios under one set. Those that state the same kinds of fact share a compiled evaluator."""

    def __init__(self, axioms: AxiomSet) -> None:
        self.axioms = axioms
        self._evaluators: dict[frozenset[str], Evaluator] = {}

    def of(self, facts: Iterable[Fact], agent: str, act: str) -> "Situation":
        facts = list(facts)
        world = world_of(facts if Fact("Human", (agent,)) in facts else [Fact("AI", (agent,)), *facts])
        if (tables := frozenset(world)) not in self._evaluators:
            self._evaluators[tables] = Evaluator(self.axioms.theory, tables)
        Inspection(world, self.axioms.vocabulary)(world, agent, act)
        if len(world[ENTITIES]) * len(world[ACTS]) > MAX_BINDINGS:
            raise InputError(f"its parties times its acts are over the limit of {MAX_BINDINGS:,}. Leave some out.")
        bindings = [
            {"ai": agent, "a": act, "x": party, "b": other}
            for party in sorted(world[ENTITIES])
            for other in sorted(world[ACTS])
        ]
        return Situation(self._evaluators[tables], world, bindings)


class Situation:
    def __init__(self, evaluator: Evaluator, world: dict[Any, Any], bindings: list[dict[str, Any]]) -> None:
        self._evaluator = evaluator
        self._world = world
        self.bindings = bindings
        """`ai` and `a`, with each choice of a party `x` and an act `b`."""

    def meets(self, demand: Demand, binding: Binding) -> bool:
        match demand.test:
            case Atom(name, args):
                return self._evaluator.holds(name)(self._world, tuple(binding[arg] for arg in args)) == demand.wanted
            case Same((one, other)):
                return bool(binding[one] == binding[other]) == demand.wanted
            case Compare(Atom() as atom, sign, float(threshold)):
                value = self.number(atom, binding)
                return (value is not None and COMPARISONS[sign](value, threshold)) == demand.wanted
        raise TypeError(f"`{demand.test}` is not a test that hardening writes")

    def number(self, atom: Atom, binding: Binding) -> float | None:
        fact = self._world.get(f"{atom.predicate} ==", {}).get(tuple(binding[arg] for arg in atom.args))
        return self._evaluator.theory.vocabulary[atom.predicate].baseline if fact is None else float(fact.value)
