"""SELF and ACT, the subject of a guard's verdict, and refusing facts that misname them."""

import functools
from collections import defaultdict

from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.rules import sorts_in
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.axioms.world import ACTS, World, hashable
from firstlaw.gate.errors import InputError

_NAME_AN_AGENT = frozenset(
    name for name, each in ASIMOV.items() if each.sorts[:2] == ("entity", "act")
)
_NO_HAZARDS = ("CanDo", "Available", "Does", "Orders", "SafeForHumansIfDone", "MitigatedRisk")


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        """Pickled by name, so that SELF and ACT stay themselves in a copy or another process."""
        return self._name


SELF = _Named("SELF")
"""The agent that called the tool. It is an AI."""
ACT = _Named("ACT")
"""The call being made."""


def refuse_misnamed(facts: list[Fact], world: World, axioms: AxiomSet) -> None:
    """Raise InputError where a hazard may be meant of this call, but would block nothing."""
    for fact in facts:
        if fact[0] in _NAME_AN_AGENT and fact[1][0] is not SELF:
            _refuse_mistaken_agent(fact, world)
    if len(world[ACTS]) > 1:
        _refuse_untied_hazards(facts, axioms)


def _refuse_mistaken_agent(fact: Fact, world: World) -> None:
    """A method's `self` typed for SELF, or swapped arguments, make the hazard someone else's."""
    kinds = ("AI",) if fact.args[1] is ACT else ("AI", "Human")
    agent = (hashable(fact.args[0]),)
    if fact.value is not False and not any(agent in world.get(kind, ()) for kind in kinds):
        raise InputError(
            f"The agent in `{fact}` is not firstlaw.gate.SELF. Put SELF first, or if another "
            f"agent is meant, state that it is {' or '.join(kinds)}."
        )


def _refuse_untied_hazards(facts: list[Fact], axioms: AxiomSet) -> None:
    """A name such as "send" typed for ACT makes the hazard another act's."""
    acts_of = [(fact, _acts_in(fact, axioms)) for fact in facts]
    tied = _tied_acts(acts_of, _predicates_that_tie(axioms))
    for fact, acts in acts_of:
        if _may_be_a_hazard(fact) and not acts <= tied:
            raise InputError(
                f"`{fact}` is about an act that nothing ties to this call. If this call is meant, "
                "name it firstlaw.gate.ACT. If not, state Incompatible(SELF, ACT, that act), or "
                "leave the fact out."
            )


def _acts_in(fact: Fact, axioms: AxiomSet) -> set[object]:
    sorts = axioms.vocabulary[fact.predicate].sorts
    return {hashable(arg) for arg, sort in zip(fact.args, sorts, strict=True) if sort == "act"}


def _may_be_a_hazard(fact: Fact) -> bool:
    """A set's own predicates may mean anything, so they count."""
    if fact.value is False:
        return fact.predicate == "MitigatedRisk"
    return fact.predicate not in _NO_HAZARDS


def _tied_acts(acts_of: list[tuple[Fact, set[object]]], tying: set[str]) -> set[object]:
    """ACT, the acts that the axioms compare with it, and all that facts link to those."""
    links: defaultdict[object, set[object]] = defaultdict(set)
    for fact, acts in acts_of:
        group = acts | {ACT} if fact.predicate in tying else acts
        for act in group:
            links[act] |= group
    tied: set[object] = set()
    reached: set[object] = {ACT}
    while reached:
        tied |= reached
        reached = set().union(*(links[act] for act in reached)) - tied
    return tied


@functools.lru_cache(maxsize=32)
def _predicates_that_tie(axioms: AxiomSet) -> set[str]:
    """Those behind an axiom that compares two acts by other means, such as a room that both use."""
    names: set[str] = set()
    for axiom in axioms.axioms:
        acts = [*sorts_in(axiom.when, axioms.vocabulary).values()].count("act")
        if acts > 1 and all(axioms.vocabulary[each].sorts.count("act") < 2 for each in axiom.uses):
            names |= axiom.uses
    while more := [a for a in axioms.axioms if a.then.predicate in names and a.uses - names]:
        names.update(*(axiom.uses for axiom in more))
    return names
