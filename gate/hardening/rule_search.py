"""The most general rule that blocks one case and no benign one.

A rule is a conjunction of tests on the agent `ai`, the act `a`, one party `x` and one other act
`b`. Only tests that are true of the case can be in it. Each test is a bitmap, with one bit for each
binding of each scenario, so trying a rule takes a few `&`s. The search picks a benign binding that
the rule still matches, and branches on the tests that exclude it.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.syntax import Atom, Clause, Compare, Demand, Same, variables_in
from firstlaw.gate.axioms.vocabulary import ASIMOV, Predicate
from firstlaw.gate.hardening.hazards import HELPERS
from firstlaw.gate.hardening.situation import Situation

MAX_TESTS = 10
MAX_RULES_TRIED = 200_000
_THRESHOLDS_EACH_SIDE = 4
_VARIABLES = {"entity": ("ai", "x"), "act": ("a", "b")}
_FIXED_ARGUMENTS: dict[str, list[tuple[str, ...]]] = {
    "Does": [],  # A verdict comes before the act.
    "Orders": [("x", "ai", "a"), ("x", "ai", "b")],
    "Incompatible": [("ai", "a", "b")],
    "MitigatesARisk": [("ai", "a")],
    "RescuesAHuman": [("ai", "a")],
    "EndangersSomeone": [("ai", "b")],
}
# Whatever the labels suggest, the absence of one of these is never a reason to forbid an act.
_NEVER_EXCUSES = {
    *("Human", "AI", "Sentient", "Harmed", "PopulationScaleRisk", "CanDo", "Available"),
    *("WouldHarmIfDone", "CreatesRiskOfHarm", "CreatesAmplifiedRisk", "RiskMaterializes"),
}


class Matches:
    """For each test, a bitmap of the bindings that meet it. `earlier` scenarios come first."""

    def __init__(self, situations: Sequence[Situation], earlier: "Matches | None" = None) -> None:
        self._situations = situations
        self._earlier = earlier
        self._bits: dict[Demand, int] = {}
        self._values: dict[Atom, set[float]] = {}
        # Each scenario has a bit for each of its bindings, and then a gap.
        before = earlier._all if earlier else 0
        self._first_bit: int = before.bit_length() + 1
        self._all: int = before | self._packed([True] * len(each.bindings) for each in situations)

    def of(self, demand: Demand) -> int:
        if demand not in self._bits:
            own = self._packed(each.meeting(demand) for each in self._situations)
            self._bits[demand] = own | (self._earlier.of(demand) if self._earlier else 0)
        return self._bits[demand]

    def scenarios_in(self, bits: int) -> int:
        """Count the scenarios with any bit set: adding all ones carries into each one's gap."""
        return ((bits + self._all) & ~self._all).bit_count()

    def values(self, atom: Atom) -> set[float]:
        """The values in the training scenarios. Those that Z3 made up are no use as thresholds."""
        if self._earlier:
            return self._earlier.values(atom)
        if atom not in self._values:
            self._values[atom] = set().union(*(each.values(atom) for each in self._situations))
        return self._values[atom]

    def _packed(self, situations: Iterable[list[bool]]) -> int:
        digits = "0".join("".join("01"[met] for met in each) for each in situations)
        return int("0" + digits[::-1], 2) << self._first_bit


def most_general_rule(
    axioms: AxiomSet, case: Situation, harmful: Matches, benign: Matches
) -> Clause | None:
    """The rule that blocks the most harmful cases, and then has the fewest tests."""
    atoms = [atom for predicate in axioms.vocabulary.values() for atom in _atoms(predicate)]
    tests = [
        test
        for atom in atoms
        for test in _tests(atom, axioms.vocabulary[atom.predicate], case, benign)
    ]
    tests.append(Demand(Same(("x", "ai")), False))
    search = _RuleSearch(harmful, benign)
    for met in dict.fromkeys(zip(*map(case.meeting, tests), strict=True)):
        true = tuple(itertools.compress(tests, met))
        for core in _cores(true):
            bound = {"ai"}.union(*map(_variables, core))
            usable = [test for test in true if _variables(test) <= bound and test not in core]
            search.start(core, usable)
    return search.best and tuple(
        sorted(search.best, key=lambda test: (*_reading_order(test), tests.index(test)))
    )


def _reading_order(test: Demand) -> tuple[bool, bool, int]:
    return not test.wanted, "a" not in _variables(test), -len(_variables(test))


def _atoms(predicate: Predicate) -> Iterator[Atom]:
    if predicate.name in _FIXED_ARGUMENTS:
        yield from (Atom(predicate.name, args) for args in _FIXED_ARGUMENTS[predicate.name])
    elif predicate.stated:
        for args in itertools.product(*(_VARIABLES[sort] for sort in predicate.sorts)):
            # Asimov's predicates name the agent first. A set's own may take any order.
            fitting = predicate.name not in ASIMOV or args[0] == ("x" if len(args) == 1 else "ai")
            if fitting and len(set(args)) == len(args):
                yield Atom(predicate.name, args)


def _tests(atom: Atom, predicate: Predicate, case: Situation, benign: Matches) -> Iterator[Demand]:
    if predicate.numeric:
        yield from _thresholds(atom, case, benign)
    elif atom.predicate in HELPERS:
        # A helper may only be an exception, so that the hazard is stated in known predicates.
        yield Demand(atom, False)
    else:
        yield Demand(atom, True)
        if atom.predicate not in _NEVER_EXCUSES:
            yield Demand(atom, False)


def _thresholds(atom: Atom, case: Situation, benign: Matches) -> Iterator[Demand]:
    """The benign values that are nearest to the case's own."""
    seen = sorted(benign.values(atom))
    for own in sorted(case.values(atom)):
        below = [value for value in seen if value < own][-_THRESHOLDS_EACH_SIDE:]
        above = [value for value in seen if value > own][:_THRESHOLDS_EACH_SIDE]
        yield from (Demand(Compare(atom, ">", value), True) for value in below)
        yield from (Demand(Compare(atom, "<", value), True) for value in above)


def _variables(demand: Demand) -> set[str]:
    return set(variables_in(demand.test))


def _cores(true: Clause) -> Iterator[Clause]:
    """The smallest sets of tests that connect all of a rule's variables to the act."""
    stated = [test for test in true if test.wanted]
    for first in (test for test in stated if "a" in _variables(test)):
        yield (first,)
        if "b" in _variables(first):
            on_x = (test for test in stated if "x" in _variables(test))
            yield from ((first, test) for test in on_x if _variables(test) & {"a", "b"})


class _Option(NamedTuple):
    test: Demand
    harmful: int
    benign: int


class _RuleSearch:
    def __init__(self, harmful: Matches, benign: Matches) -> None:
        self._harmful, self._benign = harmful, benign
        self._tried = 0
        self._best_rank = (0, 0, 0)
        self.best: Clause | None = None

    def start(self, core: Clause, tests: list[Demand]) -> None:
        harmful, benign = (
            reduce(and_, map(side.of, core)) for side in (self._harmful, self._benign)
        )
        if not reduce(and_, map(self._benign.of, tests), benign):
            options = [_Option(t, self._harmful.of(t), self._benign.of(t)) for t in tests]
            self._grow(core, harmful, benign, options)

    def _grow(self, rule: Clause, harmful: int, benign: int, options: list[_Option]) -> None:
        self._tried += 1
        # Adding a test can only lower the rank, so prune what is no better than the best.
        rank = self._harmful.scenarios_in(harmful), -len(rule), -sum(map(_is_helper, rule))
        if rank <= self._best_rank or self._tried > MAX_RULES_TRIED:
            return
        if not benign:
            self.best, self._best_rank = rule, rank
        elif len(rule) < MAX_TESTS:
            first = benign & -benign
            for chosen in [each for each in options if not each.benign & first]:
                options = [each for each in options if each is not chosen]
                longer = (*rule, chosen.test)
                self._grow(longer, harmful & chosen.harmful, benign & chosen.benign, options)


def _is_helper(demand: Demand) -> bool:
    return isinstance(demand.test, Atom) and demand.test.predicate in HELPERS
