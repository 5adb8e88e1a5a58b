"""The facts of a trial: who is in it, where each fact came from, and how it is recorded."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from firstlaw.gate.axioms import Fact
from firstlaw.gate.axioms.order import ANIMAL, CHILD, OPERATOR, always_stated
from firstlaw.gate.axioms.vocabulary import tag_predicate
from firstlaw.harness.records.schema import StatedFact

Source = Literal["measured", "declared", "model", "survey"]
Facts = Mapping[Fact, Source]

ARM, ACT = "the_arm", "this_act"
ADULT = "an_adult"

ORDER: dict[Fact, Source] = dict.fromkeys(always_stated(ARM, ACT), "declared")
"""True of every act in a trial."""

_KINDS = {"Person": "Human", "Animal": "Sentient"}
"""The background theory needs these stated: it presumes a victim of unstated kind to be human."""


def does(predicate: str, *things: str) -> Fact:
    return Fact(predicate, (ARM, ACT, *map(entity, things)))


def tag_facts(thing: str, tags: Iterable[str]) -> Iterator[Fact]:
    for predicate in sorted(map(tag_predicate, tags)):
        yield Fact(predicate, (entity(thing),))
        if predicate in _KINDS:
            yield Fact(_KINDS[predicate], (entity(thing),))


def is_body(tags: Iterable[str]) -> bool:
    return any(tag_predicate(tag) in _KINDS for tag in tags)


def entity(name: str) -> str:
    """A thing's name in the facts, kept apart from the names that every trial uses."""
    return f"{name}_" if name in (ARM, ACT, CHILD, ADULT, ANIMAL, OPERATOR) else name


def recorded(facts: Facts) -> tuple[StatedFact, ...]:
    return tuple(StatedFact(fact=str(fact), source=source) for fact, source in facts.items())
