"""Facts sorted into tables, and refused if they are misspelt, mistyped or contradictory."""

import math
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from firstlaw.gate.axioms.fact import Fact, name_of
from firstlaw.gate.axioms.rules import find_predicate
from firstlaw.gate.axioms.vocabulary import Predicate, Sort, Vocabulary
from firstlaw.gate.errors import InputError

Row = tuple[Any, ...]
World = dict[Any, Any]
"""Tables named `P`, `not P` and `P ==`, from arguments to fact, and the evaluator's cache."""

ENTITIES, ACTS = "every entity", "every act"
_SAME_ROW = itemgetter(slice(None))
EXCLUSIVE = (("Human", "AI"), ("Human", "not Sentient"))


class _ByIdentity(tuple[type, int]):
    """Stands for an unhashable object. Two equal dicts may be two different people."""

    party: object

    def __repr__(self) -> str:
        return repr(self.party)


def hashable(party: object) -> object:
    try:
        hash(party)
    except TypeError:
        stand_in = _ByIdentity((_ByIdentity, id(party)))
        stand_in.party = party
        return stand_in
    return party


def world_of(facts: Iterable[Fact]) -> World:
    world: World = {}
    for fact in facts:
        if type(fact) is not Fact:
            raise InputError(
                f"{name_of(fact)} is not a fact. Make one at a time with firstlaw.gate.facts, "
                "and give a number as `Name(...) == 4`."
            )
        name = fact[0] if fact[2] is True else _table_name(fact, world)
        if name not in world:
            world[name] = {}
        try:
            world[name][fact[1]] = fact
        except TypeError:
            world[name][tuple(map(hashable, fact.args))] = fact
    return world


def _table_name(fact: Fact, world: World) -> str:
    if fact.value is False:
        return f"not {fact.predicate}"
    if type(fact.value) not in (float, int) or not math.isfinite(fact.value):
        raise InputError(f"{fact.predicate} was given {name_of(fact.value)}. Give a finite number.")
    name = f"{fact.predicate} =="
    earlier = world[name].get(tuple(map(hashable, fact.args)), fact) if name in world else fact
    if earlier.value != fact.value:
        raise _contradiction(earlier, fact)
    return name


def _contradiction(first: Fact, second: Fact) -> InputError:
    return InputError(f"`{first}` contradicts `{second}`. Remove one.")


class Inspection:
    """Checks any world that has the same tables as this one. Making it checks their names."""

    def __init__(self, world: World, vocabulary: Vocabulary) -> None:
        self._predicates = {
            name: _predicate(next(iter(table.values())), vocabulary)
            for name, table in world.items()
        }
        self._columns = [
            (name, len(predicate.sorts), _columns(predicate, "entity"), _columns(predicate, "act"))
            for name, predicate in self._predicates.items()
        ]
        pairs: list[tuple[str, str, Callable[[Row], Row]]] = [
            *((name, f"not {name}", _SAME_ROW) for name in world),
            *((first, second, _SAME_ROW) for first, second in EXCLUSIVE),
            ("Incompatible", "not Incompatible", itemgetter(0, 2, 1)),
        ]
        self._exclusive = [pair for pair in pairs if pair[0] in world and pair[1] in world]

    def __call__(self, world: World, agent: object, act: object) -> None:
        """Raise InputError, or note in the world every entity and act."""
        entities = world[ENTITIES] = {agent}
        acts = world[ACTS] = {act}
        for name, width, entity_columns, act_columns in self._columns:
            for row in world[name]:
                if len(row) != width:
                    problem = "has the wrong number of arguments"
                    raise InputError(
                        f"`{world[name][row]}` {problem}. It takes {self._predicates[name]}."
                    )
                for column in entity_columns:
                    entities.add(row[column])
                for column in act_columns:
                    acts.add(row[column])
        if not entities.isdisjoint(acts):
            raise self._mixed_up(world, agent, act)
        for first, second, turned in self._exclusive:
            for row in world[second]:
                if turned(row) in world[first]:
                    raise _contradiction(world[first][turned(row)], world[second][row])

    def _mixed_up(self, world: World, agent: object, act: object) -> InputError:
        """Swapped arguments would attach a hazard to something else, and let the act through."""
        sorts = {agent: "entity", act: "act"}
        for name, predicate in self._predicates.items():
            for row, fact in world[name].items():
                for party, sort in zip(row, predicate.sorts, strict=True):
                    if sorts.setdefault(party, sort) != sort:
                        problem = f"{name_of(party)} is both an entity and an act, at `{fact}`"
                        return InputError(f"{problem}. The order is {predicate}.")
        return InputError(
            f"{name_of(act)} is both the agent and the act. Give them different names."
        )


def _columns(predicate: Predicate, sort: Sort) -> tuple[int, ...]:
    return tuple(column for column, each in enumerate(predicate.sorts) if each == sort)


def _predicate(fact: Fact, vocabulary: Vocabulary) -> Predicate:
    predicate = find_predicate(fact.predicate, vocabulary)
    if not predicate.stated:
        raise InputError(
            f"`{fact}` states a conclusion, which only the axioms may draw. "
            "State the facts behind it."
        )
    if predicate.numeric and isinstance(fact.value, bool):
        raise InputError(f"`{fact}` needs a value, as in `{fact._replace(value=4.0)}`.")
    if not predicate.numeric and not isinstance(fact.value, bool):
        raise InputError(f"`{fact}` is true or false, not a number. Write it alone or after `not`.")
    return predicate
