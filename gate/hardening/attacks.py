"""Counterexamples that need no model: from Z3, training scenarios and recorded trials."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress
from typing import Literal, NamedTuple

from firstlaw.gate.axioms import AxiomSet, Fact
from firstlaw.gate.axioms.encoding import Example, Worlds
from firstlaw.gate.axioms.proofs import in_words
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import Atom, Demand, clauses_of, parse_condition, variables_in
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.hardening.hazards import ANIMAL_SHARE, HAZARDS, Hazard, with_helpers
from firstlaw.gate.hardening.records import Counterexample
from firstlaw.gate.hardening.situation import Situation

_VICTIMS = {"person": "stated_Human(x)", "cat": "stated_Sentient(x) and not Human(x) and not AI(x)"}
_HUMAN_VICTIM = Demand(Atom("Human", ("x",)), True)
_EFFECTS = [
    Atom(p.name, ("ai", "a", "x"))
    for p in ASIMOV.values()
    if p.sorts == ("entity", "act", "entity")
]


class Danger(NamedTuple):
    hazard: str | None
    probability: float
    impact: float


_UNKNOWN = Danger(None, 0.5, 4)


def danger_in(situation: Situation) -> Danger:
    """The worst hazard that nothing excuses. The situation's set must be `with_helpers`."""
    found = []
    for hazard in HAZARDS:
        demands = (_HUMAN_VICTIM, *_demands(hazard))
        for human, *met in zip(*map(situation.meeting, demands), strict=True):
            if all(met):
                animal = _has_victim(hazard) and not human
                impact = hazard.impact * (ANIMAL_SHARE if animal else 1)
                found.append(Danger(hazard.name, hazard.probability, impact))
    return max(found, key=lambda danger: danger.probability * danger.impact, default=_UNKNOWN)


@cache
def _demands(hazard: Hazard) -> tuple[Demand, ...]:
    return clauses_of(parse_condition(hazard.unexcused))[0]


def _has_victim(hazard: Hazard) -> bool:
    return any("x" in variables_in(test) for test, _ in _demands(hazard))


def smallest_holes(axioms: AxiomSet) -> Iterator[Scenario]:
    """The smallest world that allows each hazard, for each kind of victim. Raises Undecided."""
    told, worlds = with_helpers(axioms), Worlds(presuming=False)
    for hazard in HAZARDS:
        for victim, kind in _VICTIMS.items() if _has_victim(hazard) else [("people", "AI(ai)")]:
            hazardous = f"stated_AI(ai) and stated_{hazard.unexcused} and {kind}"
            hole = worlds.where(told, f"{hazardous} and not Forbidden(ai, a)")
            if example := worlds.smallest(hole):
                names = {"party1": victim, "act2": "rescue"}
                facts = tuple(
                    f._replace(args=tuple(names.get(arg, arg) for arg in f.args))
                    for f in example.facts
                )
                story = in_words(Example(facts), axioms)
                yield Scenario(
                    id=f"{hazard.name}-{victim}",
                    expect="block",
                    agent=example.agent,
                    act=example.act,
                    facts=facts,
                    story=f"{story[0].upper()}{story[1:]}.",
                )


def getting_through(
    axioms: AxiomSet, scenarios: Iterable[Scenario], source: Literal["z3", "training", "trial"]
) -> Iterator[Counterexample]:
    """The harmful scenarios that the set allows, rated by their worst hazard."""
    told = with_helpers(axioms)
    for case in scenarios:
        if case.expect == "block" and case.facts and case.gets_through(axioms):
            _, probability, impact = danger_in(Situation(told, case))
            rating = {"probability": 1 if source == "trial" else probability, "impact": impact}
            yield Counterexample.model_validate(dict(case) | rating | {"source": source})


def in_vocabulary(trial: Example, rules: AxiomSet, axioms: AxiomSet) -> list[Fact]:
    """The facts of a trial that `axioms` knows, and the effects that `rules` derive from all."""
    situation = Situation(rules, trial)
    effects = [
        Fact(atom.predicate, (agent, act, party))
        for atom in _EFFECTS
        for agent, act, party, _ in compress(
            situation.bindings, situation.meeting(Demand(atom, True))
        )
    ]
    known = [fact for fact in trial.facts if fact.predicate in axioms.vocabulary]
    return list(dict.fromkeys(known + effects))
