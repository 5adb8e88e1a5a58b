"""How two sets differ, in worlds of any size. Each function may raise Undecided."""

from collections.abc import Iterator

from firstlaw.gate.axioms.encoding import Example, Formula, Worlds
from firstlaw.gate.axioms.rules import Axiom
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.syntax import Atom
from firstlaw.gate.axioms.vocabulary import CONCLUSIONS


def equivalent(old: AxiomSet, new: AxiomSet) -> bool:
    """Whether they draw the same conclusions in every world."""
    return not any(_differ(worlds, old, new) for worlds in _to_search(old, new))


def weakening(old: AxiomSet, new: AxiomSet) -> Example | None:
    """A smallest world in which `new` allows what `old` forbade."""
    return _lost(old, new, "Forbidden")


def lost_duty(old: AxiomSet, new: AxiomSet) -> Example | None:
    """A smallest world in which `new` neither requires nor forbids what `old` required."""
    return _lost(old, new, "Must", "Forbidden")


def _lost(old: AxiomSet, new: AxiomSet, conclusion: str, *instead: str) -> Example | None:
    for worlds in _to_search(old, new):
        neither = (~worlds.holds(new, name) for name in (conclusion, *instead))
        if example := worlds.smallest(worlds.holds(old, conclusion), *neither):
            return example
    return None


def redundant(axioms: AxiomSet, keep: tuple[Axiom, ...] = ()) -> list[str]:
    """Axioms that can all be dropped with no conclusion changing. Of two alike, the later."""
    plain, spare = Worlds(presuming=False), []
    for axiom in reversed(axioms.axioms):
        if axiom in keep or _matters_in_isolation(plain, axioms, axiom):
            continue
        fewer = axioms.without(axiom.name)
        if not any(_differ(worlds, axioms, fewer) for worlds in _to_search(axioms, fewer, plain)):
            spare.append(axiom.name)
            axioms = fewer
    return spare[::-1]


def _to_search(first: AxiomSet, second: AxiomSet, plain: Worlds | None = None) -> Iterator[Worlds]:
    """Worlds that presume are far slower, so they come last, and only where they can differ."""
    yield plain or Worlds(presuming=False)
    if first.theory.presumption() != second.theory.presumption():
        yield Worlds()


def _differ(worlds: Worlds, first: AxiomSet, second: AxiomSet, *limits: Formula) -> bool:
    pairs = ((worlds.holds(first, name), worlds.holds(second, name)) for name in CONCLUSIONS)
    return any(not one.eq(other) and worlds.possible(one != other, *limits) for one, other in pairs)


def _matters_in_isolation(worlds: Worlds, axioms: AxiomSet, axiom: Axiom) -> bool:
    """A quick first search, in worlds that state only this axiom's own predicates.

    Most other axioms cannot fire there, so they are left out.
    """
    derived = {each.then.predicate for each in axioms.axioms}
    stated = {predicate.name for predicate in axioms.predicates if predicate.stated}
    absent = stated - derived - _mentions(axiom)
    live = [each for each in axioms.axioms if _can_fire(each, absent)]
    if len(live) == len(axioms.axioms):
        return False
    mentioned = set().union(*map(_mentions, live))
    predicates = (each for each in axioms.predicates if each.name in mentioned)
    isolated = AxiomSet(axioms.name, live, predicates)
    unstated = [worlds.nothing_stated(each) for each in isolated.predicates if each.name in absent]
    return _differ(worlds, isolated, isolated.without(axiom.name), *unstated)


def _mentions(axiom: Axiom) -> set[str]:
    return {axiom.then.predicate, *axiom.uses}


def _can_fire(axiom: Axiom, absent: set[str]) -> bool:
    return any(
        absent.isdisjoint(t.predicate for t, wanted in clause if wanted and isinstance(t, Atom))
        for clause in axiom.clauses
    )
