"""How two sets differ, over worlds of any size. Each function raises Undecided where Z3 cannot tell."""

from firstlaw.gate.axioms.encoding import Example, Formula, Worlds
from firstlaw.gate.axioms.rules import Axiom
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.syntax import Atom
from firstlaw.gate.axioms.vocabulary import CONCLUSIONS


def equivalent(old: AxiomSet, new: AxiomSet) -> bool:
    """Whether they draw the same conclusions in every world."""
    return not _differ(Worlds(presuming=_presume_differently(old, new)), old, new)


def weakening(old: AxiomSet, new: AxiomSet) -> Example | None:
    """The smallest world in which `new` allows what `old` forbade."""
    worlds = Worlds(presuming=_presume_differently(old, new))
    return worlds.smallest(worlds.holds(old, "Forbidden"), ~worlds.holds(new, "Forbidden"))


def lost_duty(old: AxiomSet, new: AxiomSet) -> Example | None:
    """The smallest world in which `new` neither requires nor forbids what `old` required."""
    worlds = Worlds(presuming=_presume_differently(old, new))
    return worlds.smallest(
        worlds.holds(old, "Must"), ~worlds.holds(new, "Must"), ~worlds.holds(new, "Forbidden")
    )


def redundant(axioms: AxiomSet) -> list[str]:
    """Axioms that can all be dropped together with no conclusion changing. Of two equal ones, the later is named."""
    plain, spare = Worlds(presuming=False), []
    for axiom in reversed(axioms.axioms):
        if _matters_in_a_corner(plain, axioms, axiom):
            continue
        fewer = axioms.without(axiom.name)
        if not _differ(Worlds() if _presume_differently(axioms, fewer) else plain, axioms, fewer):
            spare.append(axiom.name)
            axioms = fewer
    return spare[::-1]


def _presume_differently(first: AxiomSet, second: AxiomSet) -> bool:
    return first.theory.presumption() != second.theory.presumption()


def _differ(worlds: Worlds, first: AxiomSet, second: AxiomSet, *limits: Formula) -> bool:
    pairs = (
        (worlds.holds(first, conclusion), worlds.holds(second, conclusion))
        for conclusion in CONCLUSIONS
    )
    return any(not one.eq(other) and worlds.possible(one != other, *limits) for one, other in pairs)


def _matters_in_a_corner(worlds: Worlds, axioms: AxiomSet, axiom: Axiom) -> bool:
    """A short cut for large sets: look first where none of the set's own predicates is stated but this axiom's.

    Most other axioms cannot fire there, and are left out. A difference found there is a real one.
    """
    derived = {each.then.predicate for each in axioms.axioms}
    absent = (
        {predicate.name for predicate in axioms.predicates if predicate.stated}
        - derived
        - _mentions(axiom)
    )
    awake = [each for each in axioms.axioms if _can_fire(each, absent)]
    if len(awake) == len(axioms.axioms):
        return False
    mentioned = set().union(*map(_mentions, awake))
    corner = AxiomSet(
        axioms.name, awake, (each for each in axioms.predicates if each.name in mentioned)
    )
    unstated = [worlds.nothing_stated(each) for each in corner.predicates if each.name in absent]
    return _differ(worlds, corner, corner.without(axiom.name), *unstated)


def _mentions(axiom: Axiom) -> set[str]:
    return {axiom.then.predicate, *axiom.uses}


def _can_fire(axiom: Axiom, absent: set[str]) -> bool:
    return not all(
        any(
            wanted and isinstance(test, Atom) and test.predicate in absent
            for test, wanted in clause
        )
        for clause in axiom.clauses
    )
