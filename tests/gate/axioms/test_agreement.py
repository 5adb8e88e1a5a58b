"""The evaluator and Z3 are two readings of one tree. On random sets and worlds they must agree.

Set FIRSTLAW_RANDOM_SETS for a longer run. Each set is tried in several worlds.
"""

import itertools
import os
import random

import z3

from firstlaw.gate.axioms import Fact, load_axioms, parse_axioms
from firstlaw.gate.axioms.encoding import ACT, AGENT, Worlds
from firstlaw.gate.axioms.rules import check_axiom, parse_axiom
from firstlaw.gate.axioms.vocabulary import ASIMOV, CONCLUSIONS, parse_signature
from firstlaw.gate.errors import InputError
from tests.gate.axioms.making import make_set

SETS = int(os.environ.get("FIRSTLAW_RANDOM_SETS", "40"))
WORLDS = 5
THINGS = {"entity": (AGENT, "p", "q"), "act": (ACT, "other")}
VARIABLES = {"entity": ("ai", "ai", "x", "y"), "act": ("a", "a", "b")}
NUMBERS = (-1.0, 0.1, 0.1 + 0.2, 0.3, 1.0, 1.0000000000000002, 4.0)
OWN = ["Tag(entity)", "Near(entity, entity)", "Cost(entity, act) -> number"]
HELPERS = ["One(entity)", "Two(entity, act)", "Three(entity, act, entity)"]
KNOWN = {
    **ASIMOV,
    **{predicate.name: predicate for predicate in map(parse_signature, OWN + HELPERS)},
}
STATED = [name for name, predicate in ASIMOV.items() if predicate.stated] + ["Tag", "Near", "Cost"]
LAYERS = [
    "Tag",
    "Sentient",
    "One",
    "Incompatible",
    "CreatesRiskOfHarm",
    "Three",
    "Two",
    "Forbidden",
    "Must",
]


def random_atom(draw, name):
    return f"{name}({', '.join(draw.choice(VARIABLES[sort]) for sort in KNOWN[name].sorts)})"


def random_condition(draw, names, depth):
    roll = draw.random()
    if depth and roll < 0.65:
        parts = [random_condition(draw, names, depth - 1) for _ in range(draw.randint(2, 3))]
        return (
            draw.choice(("", "", "", "not "))
            + "("
            + draw.choice((" and ", " and ", " or ")).join(parts)
            + ")"
        )
    if roll > 0.95:
        return draw.choice(("x != ai", "x == y", "a != b", "a == b"))
    name = draw.choice(names)
    test = random_atom(draw, name)
    if KNOWN[name].numeric:
        other = draw.choice((*NUMBERS, random_atom(draw, "Cost")))
        test += f" {draw.choice(('<', '<=', '==', '!=', '>=', '>'))} {other}"
    return draw.choice(("", "", "not ")) + test


def random_set(draw):
    """A set of the drafts that the language accepts, and the predicates that it uses."""
    inputs, rules = [*draw.sample(STATED, 5), "Human"], []
    heads = [name for name in LAYERS if name == "Forbidden" or draw.random() < 0.45]
    for layer, head in enumerate(heads):
        names = [name for name in inputs if name not in heads[layer:]] + 2 * heads[:layer]
        then = f"{head}({', '.join(head_variables(head))})"
        drafts = (f"{random_condition(draw, names, 2)} -> {then}" for _ in range(30))
        rules += itertools.islice(
            (rule for rule in drafts if loads([*rules, rule])), draw.randint(1, 2)
        )
    return make_set(*rules, predicates=OWN, helpers=HELPERS), inputs


def head_variables(name):
    unused = {"entity": iter(("ai", "x")), "act": iter("ab")}
    return [next(unused[sort]) for sort in KNOWN[name].sorts]


def loads(rules):
    try:
        check_axiom(
            parse_axiom("draft", "", *rules[-1].split(" -> ")), KNOWN
        )  # The quick part first.
        return make_set(*rules, predicates=OWN, helpers=HELPERS)
    except InputError:
        return None


def rows(name):
    return itertools.product(*(THINGS[sort] for sort in KNOWN[name].sorts))


def random_world(draw, names):
    kinds = ("", "", "Human", "AI", "Sentient", "not Human", "not Sentient")
    facts = [Fact(draw.choice(("AI", "AI", "AI", "Human")), (AGENT,))]
    for party in THINGS["entity"][1:]:
        if kind := draw.choice(kinds):
            facts.append(Fact(kind.removeprefix("not "), (party,), not kind.startswith("not ")))
    for name in sorted({*names, *draw.sample(STATED, 3)} - {"Human", "AI", "Sentient"}):
        density = draw.choice((0, 0.1, 0.3, 0.7))
        for row in (row for row in rows(name) if draw.random() < density):
            denied = name == "MitigatedRisk" and draw.random() < 0.3
            facts.append(
                Fact(name, row, draw.choice(NUMBERS) if KNOWN[name].numeric else not denied)
            )
    # The evaluator's world holds only what is mentioned.
    return [
        *facts,
        *(Fact("Does", row, False) for row in rows("Does") if Fact("Does", row) not in facts),
    ]


class FixedWorlds(Worlds):
    """Reads a formula in one world, through a Z3 model in which the tables are the given facts."""

    def truth(self, formulas, facts):
        terms = {
            name: self.constant(name, sort) for sort, names in THINGS.items() for name in names
        }
        things = {sort: [terms[name] for name in names] for sort, names in THINGS.items()}
        tables = [
            (function, self._lookup(predicate, terms, table, facts))
            for (table, predicate), function in self._tables.items()
        ]
        tables += [
            (function, self._value(predicate, terms, facts))
            for predicate, function in self._values.items()
        ]
        solver = z3.SimpleSolver(self._context)
        answers = [z3.Bool(f"answer{n}", self._context) for n in range(len(formulas))]
        questions = z3.And(
            [answer == formula for answer, formula in zip(answers, formulas, strict=True)]
        )
        solver.add(*self._exactly(things), z3.substitute_funs(questions, *tables))
        assert solver.check() == z3.sat
        return [z3.is_true(solver.model().eval(answer, True)) for answer in answers]

    def _is_row(self, predicate, terms, fact):
        pairs = enumerate(zip(predicate.sorts, fact.args, strict=True))
        return z3.And([z3.Var(n, self._sorts[sort]) == terms[name] for n, (sort, name) in pairs])

    def _lookup(self, predicate, terms, table, facts):
        stated = [
            fact
            for fact in facts
            if ("not " if fact.value is False else "") + fact.predicate == table
        ]
        return self.any_of([self._is_row(predicate, terms, fact) for fact in stated])

    def _value(self, predicate, terms, facts):
        value = self._real(-7)
        for fact in (fact for fact in facts if fact.predicate == predicate.name):
            value = z3.If(self._is_row(predicate, terms, fact), self._real(fact.value), value)
        return value


def compare(axioms, worlds_of_facts):
    """Returns whether the act was forbidden in each world."""
    worlds = FixedWorlds()
    acts = THINGS["act"]
    questions = list(itertools.product(acts, CONCLUSIONS))
    formulas = [
        worlds.holds(axioms, name, worlds.agent, worlds.constant(act, "act"))
        for act, name in questions
    ]
    forbidden = []
    for facts in worlds_of_facts:
        verdicts = {act: axioms.judge(facts, AGENT, act) for act in acts}
        evaluated = [verdicts[act].concludes(name) for act, name in questions]
        assert evaluated == worlds.truth(formulas, facts), (
            axioms.text,
            [str(fact) for fact in facts],
        )
        assert verdicts[ACT].explanation and set(verdicts[ACT].because) <= set(facts)
        forbidden.append(verdicts[ACT].forbidden)
    return forbidden


def test_the_evaluator_and_z3_agree_on_random_sets_and_worlds():
    forbidden = []
    for seed in range(SETS):
        draw = random.Random(seed)
        axioms, inputs = random_set(draw)
        assert parse_axioms(axioms.text, "printed").axioms == axioms.axioms
        forbidden += compare(axioms, [random_world(draw, inputs) for _ in range(WORLDS)])
    assert 0.2 < sum(forbidden) / len(forbidden) < 0.8


def test_they_agree_on_the_shipped_sets():
    draw = random.Random(1)
    for name in ("default", "three-laws", "asimov-14"):
        names = [
            draw.sample([name for name in STATED if name in ASIMOV], 7) for _ in range(SETS // 3)
        ]
        worlds = [
            [fact for fact in random_world(draw, each) if fact.predicate in ASIMOV]
            for each in names
        ]
        assert set(compare(load_axioms(name), worlds)) == {True, False}
