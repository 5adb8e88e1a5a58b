"""A theory compiled to closures.

The compiler knows which tables of facts exist, and drops every clause that needs another. Each
remaining clause becomes a chain of searches, which bind variables in one list of slots and stop at
the first success. Derived results are cached in the world.
"""

from collections.abc import Callable, Collection, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from firstlaw.gate.axioms.rules import Axiom, sorts_in
from firstlaw.gate.axioms.syntax import (
    COMPARISONS,
    Atom,
    Clause,
    Compare,
    Demand,
    Same,
    Test,
    variables_in,
)
from firstlaw.gate.axioms.theory import Theory, table_of
from firstlaw.gate.axioms.world import ACTS, ENTITIES, Row, World

Slots = list[Any]
Search = Callable[[World, Slots], bool]
Holds = Callable[[World, Row], bool]


class Branch(NamedTuple):
    rule: Axiom
    clause: Clause

    def variables(self) -> list[str]:
        """In the order of their slots, the conclusion's first."""
        used = (variable for test, _ in self.clause for variable in variables_in(test))
        return list(dict.fromkeys((*self.rule.then.args, *used)))


class Evaluator:
    """Answers questions about any world that has exactly these tables. Threads may share one."""

    def __init__(self, theory: Theory, tables: Collection[str]) -> None:
        self.theory = theory
        self._tables = tables
        self._branches: dict[str, list[Branch]] = {}
        self._holds: dict[str, Holds] = {}
        self._rows: dict[str, Callable[[World], Collection[Row]]] = {}

    def holds(self, name: str) -> Holds:
        if name not in self._holds:
            self._holds[name] = self._compile_holds(name)
        return self._holds[name]

    def example(self, branch: Branch, world: World, args: Row) -> dict[str, Any] | None:
        """Values for the variables that make the branch conclude `args`."""
        if not all(self._possible(test) for test, wanted in branch.clause if wanted):
            return None
        variables = branch.variables()
        slots = [*args, *[None] * (len(variables) - len(args))]
        found = self._chain(branch, set(branch.rule.then.args), None)(world, slots)
        return dict(zip(variables, slots, strict=True)) if found else None

    def _live_branches(self, name: str) -> list[Branch]:
        if name not in self._branches:
            self._branches[name] = [
                Branch(rule, tuple(demand for demand in clause if self._possible(demand.test)))
                for rule in self.theory.rules[name]
                for clause in rule.clauses
                if all(self._possible(test) for test, wanted in clause if wanted)
            ]
        return self._branches[name]

    def _possible(self, test: Test) -> bool:
        if not isinstance(test, Atom):
            return True
        table = table_of(test.predicate)
        return table in self._tables if table else bool(self._live_branches(test.predicate))

    def _table(self, name: str) -> str | None:
        """The one table that a predicate comes down to here, if it does."""
        if table := table_of(name):
            return table if table in self._tables else None
        match self._live_branches(name):
            case [Branch(rule, [Demand(Atom(other, args), True)])] if args == rule.then.args:
                return self._table(other)
        return None

    def _compile_holds(self, name: str) -> Holds:
        if table := self._table(name):
            return lambda world, args: args in world[table]
        if table_of(name) or not (branches := self._live_branches(name)):
            return lambda world, args: False
        chains = [self._chain(branch, set(branch.rule.then.args), None) for branch in branches]
        spare = [None] * max(len(branch.variables()) for branch in branches)

        def holds(world: World, args: Row) -> bool:
            known: bool | None = world.get(question := (name, args))
            if known is None:
                slots, known = [*args, *spare], False
                for chain in chains:
                    if known := chain(world, slots):
                        break
                world[question] = known
            return known

        return holds

    def _all_rows(self, name: str) -> Callable[[World], Collection[Row]]:
        if name not in self._rows:
            table = self._table(name)
            self._rows[name] = itemgetter(table) if table else self._compile_rows(name)
        return self._rows[name]

    def _compile_rows(self, name: str) -> Callable[[World], Collection[Row]]:
        key, width = (name, "rows"), len(self.theory.vocabulary[name].sorts)

        def keep(world: World, slots: Slots) -> bool:
            world[key][tuple(slots[:width])] = None
            return False

        chains = [
            (self._chain(branch, set(), keep), len(branch.variables()))
            for branch in self._live_branches(name)
        ]

        def rows(world: World) -> Collection[Row]:
            if key not in world:
                world[key] = {}
                for chain, size in chains:
                    chain(world, [None] * size)
            found: Collection[Row] = world[key]
            return found

        return rows

    def _chain(self, branch: Branch, given: set[str], last: Search | None) -> Search:
        slot = {variable: n for n, variable in enumerate(branch.variables())}

        def steps(todo: list[Demand], known: set[str]) -> Search | None:
            if ready := [demand for demand in todo if known.issuperset(variables_in(demand.test))]:
                demand = min(ready, key=lambda each: self._cost(each.test))
                rest = steps([other for other in todo if other is not demand], known)
                return _both(self.check(demand, slot), rest)
            if sources := [test for test, wanted in todo if wanted and isinstance(test, Atom)]:
                atom = min(sources, key=lambda a: (-len(known & set(a.args)), self._cost(a)))
                left = [other for other in todo if other != (atom, True)]
                rest = steps(left, known.union(atom.args)) or _succeed
                return _each_row(atom, self._all_rows(atom.predicate), known, slot, rest)
            for variable in (variable for variable in slot if variable not in known):
                is_act = sorts_in(branch.rule.when, self.theory.vocabulary)[variable] == "act"
                rest = steps(todo, known | {variable})
                return _each_thing(ACTS if is_act else ENTITIES, slot[variable], rest or _succeed)
            return last

        return steps(list(branch.clause), given) or _succeed

    def _cost(self, test: Test) -> int:
        return int(isinstance(test, Atom) and not self._table(test.predicate))

    def check(self, demand: Demand, slot: dict[str, int]) -> Search:
        """Whether the demand is met. `slot` says where each variable's value will be."""
        test, wanted = demand
        if isinstance(test, Same):
            # Compared by hash, as in the tables, since a party's own `==` may raise.
            first, second = (slot[variable] for variable in test.args)
            return lambda world, slots: (slots[first] in {slots[second]}) is wanted
        if isinstance(test, Compare):
            return self._comparison(test, wanted, slot)
        row = _row_getter([slot[variable] for variable in test.args])
        if table := self._table(test.predicate):
            return lambda world, slots: (row(slots) in world[table]) is wanted
        holds = self.holds(test.predicate)
        return lambda world, slots: holds(world, row(slots)) is wanted

    def _comparison(self, test: Compare, wanted: bool, slot: dict[str, int]) -> Search:
        left, right = self.number(test.left, slot), self.number(test.right, slot)
        compare = COMPARISONS[test.sign]

        def step(world: World, slots: Slots) -> bool:
            first, second = left(world, slots), right(world, slots)
            return (first is not None and second is not None and compare(first, second)) is wanted

        return step

    def number(
        self, side: Atom | float, slot: dict[str, int]
    ) -> Callable[[World, Slots], float | None]:
        if not isinstance(side, Atom):
            return lambda world, slots: side
        table, baseline = f"{side.predicate} ==", self.theory.vocabulary[side.predicate].baseline
        if table not in self._tables:
            return lambda world, slots: baseline
        row = _row_getter([slot[variable] for variable in side.args])
        return lambda world, slots: (
            baseline if (fact := world[table].get(row(slots))) is None else float(fact.value)
        )


def _succeed(world: World, slots: Slots) -> bool:
    return True


def _both(first: Search, rest: Search | None) -> Search:
    return (lambda world, slots: first(world, slots) and rest(world, slots)) if rest else first


def _row_getter(places: Sequence[int]) -> Callable[[Sequence[Any]], Row]:
    if len(places) > 1:
        return itemgetter(*places)
    if not places:
        return lambda values: ()
    place = places[0]
    return lambda values: (values[place],)


def _each_thing(things: object, place: int, rest: Search) -> Search:
    def step(world: World, slots: Slots) -> bool:
        for thing in world[things]:
            slots[place] = thing
            if rest(world, slots):
                return True
        return False

    return step


def _each_row(
    atom: Atom,
    rows: Callable[[World], Collection[Row]],
    known: set[str],
    slot: dict[str, int],
    rest: Search,
) -> Search:
    """Try the rows that match the bound variables. An index keeps joins linear."""
    columns = [n for n, variable in enumerate(atom.args) if variable in known]
    fills = [(slot[variable], n) for n, variable in enumerate(atom.args) if variable not in known]
    key_of_row = _row_getter(columns)
    key_of_slots = _row_getter([slot[atom.args[n]] for n in columns])
    if len(dict(fills)) < len(fills):
        first_uses = _row_getter([atom.args.index(variable) for variable in atom.args])
        rows = _without_mismatches(rows, first_uses)
    index_name = (rows, *columns)

    def step(world: World, slots: Slots) -> bool:
        if (index := world.get(index_name)) is None:
            index = world[index_name] = {}
            for row in rows(world):
                index.setdefault(key_of_row(row), []).append(row)
        for row in index.get(key_of_slots(slots), ()):
            for place, column in fills:
                slots[place] = row[column]
            if rest(world, slots):
                return True
        return False

    return step


def _without_mismatches(
    rows: Callable[[World], Collection[Row]], first_uses: Callable[[Row], Row]
) -> Callable[[World], Collection[Row]]:
    """For an atom that repeats a variable."""
    return lambda world: [row for row in rows(world) if first_uses(row) in {row}]
