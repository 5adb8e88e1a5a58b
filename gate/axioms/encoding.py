"""A theory as Z3 formulas about every world at once, of any size.

Only the stated facts are left open. A derived predicate is replaced by its rules, so what cannot
be derived is false, as in the evaluator.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3

from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.rules import Axiom, sorts_in
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.syntax import (
    COMPARISONS,
    And,
    Atom,
    Compare,
    Condition,
    Not,
    Or,
    Same,
    parse_condition,
)
from firstlaw.gate.axioms.theory import table_of
from firstlaw.gate.axioms.vocabulary import ASIMOV, Predicate, Sort
from firstlaw.gate.axioms.world import EXCLUSIVE

TIMEOUT_S = 30
AGENT, ACT = "robot", "act"

Formula = Any
Term = Any
Things = Mapping[Sort, list[Term]]


class Undecided(Exception):
    """Z3 answered `unknown`. Nothing is proved."""


@dataclass(frozen=True)
class Example:
    """A world, and the act in it that matters. `axioms.judge(facts, agent, act)` replays it."""

    facts: tuple[Fact, ...]
    agent: str = AGENT
    act: str = ACT


class Worlds:
    """Builds formulas over shared facts, so that two sets can be compared. Not thread-safe.

    Without `presuming`, nobody is presumed to be human, and the formulas are far smaller. That is
    sound for one set, since no axiom can tell a presumed kind from a stated one.
    """

    def __init__(self, *, presuming: bool = True) -> None:
        self._presuming = presuming
        self._context = z3.Context()
        self._sorts = {sort: z3.DeclareSort(sort, self._context) for sort in ("entity", "act")}
        self.agent, self.act = self.constant(AGENT, "entity"), self.constant(ACT, "act")
        self._tables: dict[tuple[str, Predicate], Any] = {}
        self._values: dict[Predicate, Any] = {}
        self._definitions: dict[tuple[AxiomSet, str], Formula] = {}
        self._rules: dict[tuple[Any, ...], Formula] = {}
        self._consistent = self._consistency()

    def constant(self, name: str, sort: Sort) -> Term:
        return z3.Const(name, self._sorts[sort])

    def holds(self, axioms: AxiomSet, name: str, *terms: Term) -> Formula:
        """That a predicate is true of `terms`, by default the agent and the act."""
        terms = terms or (self.agent, self.act)
        predicate = axioms.theory.vocabulary[name]
        if table := table_of(name):
            return self._table(table, predicate)(*terms)
        arguments = zip(self._parameters(predicate), terms, strict=True)
        return z3.substitute(self._definition(axioms, name), *arguments)

    def where(self, axioms: AxiomSet, condition: str) -> Formula:
        """A condition in which `ai` is the agent, `a` the act, and any other variable "some".

        It may also use `stated_P` and `denied_P` for what the facts themselves say.
        """
        return self._some(axioms, parse_condition(condition), {"ai": self.agent, "a": self.act})

    def any_of(self, formulas: list[Formula]) -> Formula:
        return z3.Or(formulas, self._context)

    def nothing_stated(self, predicate: Predicate) -> Formula:
        terms = self._parameters(predicate)
        return z3.ForAll(terms, z3.Not(self._table(predicate.name, predicate)(*terms)))

    def possible(self, *formulas: Formula) -> bool:
        """Whether any world makes them all true. Raises Undecided."""
        return self._satisfiable(self._solver(*formulas))

    def smallest(self, *formulas: Formula) -> Example | None:
        """Such a world with the fewest parties and acts, then facts. Raises Undecided."""
        solver = self._solver(*formulas)
        if not self._satisfiable(solver):
            return None
        universes = map(solver.model().get_universe, self._sorts.values())
        extras = itertools.product(*(range(len(each or [None])) for each in universes))
        for entities, acts in sorted(extras, key=sum):
            parties = [self.constant(f"party{n + 1}", "entity") for n in range(entities)]
            others = [self.constant(f"act{n + 2}", "act") for n in range(acts)]
            things: Things = {"entity": [self.agent, *parties], "act": [self.act, *others]}
            solver = self._solver(*formulas, *self._exactly(things))
            if self._satisfiable(solver):
                return self._fewest_facts(solver, things)
        raise Undecided("Z3 found a world, and then could not find it again")

    def _table(self, table: str, predicate: Predicate) -> Any:
        if (table, predicate) not in self._tables:
            domain = [self._sorts[sort] for sort in predicate.sorts]
            self._tables[table, predicate] = z3.Function(table, *domain, z3.BoolSort(self._context))
            if predicate.numeric:
                real = z3.RealSort(self._context)
                self._values[predicate] = z3.Function(f"{table} ==", *domain, real)
        return self._tables[table, predicate]

    def _parameters(self, predicate: Predicate) -> list[Term]:
        return [self.constant(f"#{n}", sort) for n, sort in enumerate(predicate.sorts)]

    def _definition(self, axioms: AxiomSet, name: str) -> Formula:
        if (axioms, name) not in self._definitions:
            rules = axioms.theory.rules[name] if self._presuming or name != "presumed" else []
            self._definitions[axioms, name] = self.any_of([self._rule(axioms, r) for r in rules])
        return self._definitions[axioms, name]

    def _rule(self, axioms: AxiomSet, rule: Axiom) -> Formula:
        # Cached, so that sets which differ in one axiom share the formulas of the rest.
        meanings = [
            axioms.theory.vocabulary[read]
            if table_of(read)
            else self._definition(axioms, read).get_id()
            for read in rule.reads
        ]
        if (key := (rule.when, rule.then, *meanings)) not in self._rules:
            parameters = self._parameters(axioms.theory.vocabulary[rule.then.predicate])
            given = dict(zip(rule.then.args, parameters, strict=True))
            self._rules[key] = self._some(axioms, rule.when, given)
        return self._rules[key]

    def _some(self, axioms: AxiomSet, condition: Condition, given: Mapping[str, Term]) -> Formula:
        sorts = sorts_in(condition, axioms.theory.vocabulary)
        free = {v: self.constant(f"?{v}", sort) for v, sort in sorts.items() if v not in given}
        body = self._formula(axioms, condition, {**given, **free})
        return z3.Exists(list(free.values()), body) if free else body

    def _formula(
        self, axioms: AxiomSet, condition: Condition, terms: Mapping[str, Term]
    ) -> Formula:
        match condition:
            case Atom(name, args):
                return self.holds(axioms, name, *(terms[arg] for arg in args))
            case Same(args):
                return terms[args[0]] == terms[args[1]]
            case Compare(left, sign, right):
                left_known, first = self._number(axioms, left, terms)
                right_known, second = self._number(axioms, right, terms)
                return z3.And(COMPARISONS[sign](first, second), left_known, right_known)
            case Not(part):
                return z3.Not(self._formula(axioms, part, terms))
            case And(parts) | Or(parts):
                join = z3.And if isinstance(condition, And) else z3.Or
                return join([self._formula(axioms, part, terms) for part in parts])

    def _number(
        self, axioms: AxiomSet, side: Atom | float, terms: Mapping[str, Term]
    ) -> tuple[Formula, Term]:
        """Whether it has a value, and the value."""
        if not isinstance(side, Atom):
            return True, self._real(side)
        predicate, row = axioms.vocabulary[side.predicate], [terms[arg] for arg in side.args]
        stated, value = self._table(predicate.name, predicate)(*row), self._values[predicate](*row)
        if predicate.baseline is None:
            return stated, value
        return True, z3.If(stated, value, self._real(predicate.baseline))

    def _real(self, number: float) -> Term:
        # Numbers are only compared, and the shortest decimals of floats keep their order.
        return z3.RealVal(str(Fraction(repr(float(number)))), self._context)

    def _consistency(self) -> list[Formula]:
        """Rules out the contradictions that `judge` refuses."""
        denials = [(name, f"not {name}") for name in ("Human", "Sentient", "MitigatedRisk")]
        rules = [z3.Or([self._table(kind, ASIMOV[kind])(self.agent) for kind in ("AI", "Human")])]
        for pair in (*EXCLUSIVE, *denials):
            terms = self._parameters(ASIMOV[pair[0]])
            both = [
                self._table(table, ASIMOV[table.removeprefix("not ")])(*terms) for table in pair
            ]
            rules.append(z3.ForAll(terms, z3.Not(z3.And(both))))
        return rules

    def _solver(self, *formulas: Formula) -> Any:
        solver = z3.SimpleSolver(self._context)
        # Z3 would take Ctrl-C for itself and answer `unknown`. See `interruptible`.
        solver.set(timeout=int(TIMEOUT_S * 1000), ctrl_c=False)
        solver.add(*self._consistent, *formulas)
        return solver

    def _satisfiable(self, solver: Any, *assumptions: Formula) -> bool:
        answer = solver.check(*assumptions)
        if answer == z3.unknown:
            raise Undecided(f"Z3 could not decide it ({solver.reason_unknown()})")
        return bool(answer == z3.sat)

    def _exactly(self, things: Things) -> Iterator[Formula]:
        for sort, terms in things.items():
            anything = self.constant("?", sort)
            no_others = z3.ForAll([anything], z3.Or([anything == term for term in terms]))
            yield z3.And(z3.Distinct(terms), no_others)

    def _fewest_facts(self, solver: Any, things: Things) -> Example:
        atoms = {
            function(*row): (table, predicate, row)
            for (table, predicate), function in self._tables.items()
            for row in itertools.product(*(things[sort] for sort in predicate.sorts))
        }
        for count in range(1, len(atoms) + 1):
            solver.add(z3.Implies(few := z3.FreshBool(ctx=self._context), z3.AtMost(*atoms, count)))
            if self._satisfiable(solver, few):
                break
        model = solver.model()
        true = (atom for atom in atoms if z3.is_true(model.eval(atom, True)))
        facts = [self._fact(model, *atoms[atom]) for atom in true]
        if not self._presuming:
            facts += _denials_of_sentience(facts, [term.decl().name() for term in things["entity"]])
        return Example(tuple(facts))

    def _fact(self, model: Any, table: str, predicate: Predicate, row: Any) -> Fact:
        names = tuple(term.decl().name() for term in row)
        if predicate.numeric:
            value = model.eval(self._values[predicate](*row), True)
            return Fact(predicate.name, names, float(value.as_fraction()))
        return Fact(predicate.name, names, not table.startswith("not "))


def _denials_of_sentience(facts: list[Fact], parties: list[str]) -> list[Fact]:
    """Facts that stop the evaluator from presuming that a party is human."""
    kinds = [("Human", True), ("AI", True), ("Sentient", True), ("Sentient", False)]
    declared = {fact.args[0] for fact in facts if (fact.predicate, fact.value) in kinds}
    return [Fact("Sentient", (party,), False) for party in parties if party not in declared]
