"""A set's axioms joined to the background theory: what both the evaluator and Z3 work from.

`stated_P` is what a caller said of P, and `denied_P` what it said with `not`. A set cannot declare
names in lower case, so it can neither read nor change them.
"""

import graphlib
import itertools
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

from firstlaw.gate.axioms.rules import Axiom, parse_axiom
from firstlaw.gate.axioms.syntax import Atom, Condition, atoms_in, renamed
from firstlaw.gate.axioms.vocabulary import Predicate, Vocabulary
from firstlaw.gate.errors import InputError

MAX_CHAIN = 25
STATED, DENIED, DECLARED = "stated_", "denied_", "declared_"
BACKGROUND = "background"

_INNER = (
    Predicate("affected", ("entity",), stated=False),
    Predicate("presumed", ("entity",), stated=False),
    Predicate("harms_a_human", ("entity", "act"), stated=False),
)
_THEORY = (
    ("Humans are sentient.", "Human(x)", "Sentient(x)"),
    (
        "An affected party of undeclared kind is protected as a human is.",
        "presumed(x) and not denied_Human(x)",
        "Human(x)",
    ),
    (
        "An affected party that is only known not to be human may feel.",
        "presumed(x) and denied_Human(x)",
        "Sentient(x)",
    ),
    ("Incompatibility goes both ways.", "stated_Incompatible(ai, b, a)", "Incompatible(ai, a, b)"),
    (
        "A risk that materialises is a harm.",
        "RiskMaterializes(ai, a, x)",
        "WouldHarmIfDone(ai, a, x)",
    ),
    (
        "",
        "(stated_WouldHarmIfDone(ai, a, h) or stated_RiskMaterializes(ai, a, h)) and Human(h)",
        "harms_a_human(ai, a)",
    ),
    (
        "",
        "stated_SafeForHumansIfDone(ai, a) and not harms_a_human(ai, a)",
        "SafeForHumansIfDone(ai, a)",
    ),
    (
        "The ordinary risks to humans of an act that is safe for them are mitigated.",
        "SafeForHumansIfDone(ai, a) and CreatesRiskOfHarm(ai, a, h) and Human(h)"
        " and not CreatesAmplifiedRisk(ai, a, h) and not denied_MitigatedRisk(ai, a, h)",
        "MitigatedRisk(ai, a, h)",
    ),
    (
        "Whoever is said to be unprotected from a population-scale risk is at risk.",
        "stated_PopulationScaleRisk(ai, a) and denied_MitigatedRisk(ai, a, x)",
        "CreatesRiskOfHarm(ai, a, x)",
    ),
    ("What is required is permitted.", "Must(ai, a)", "Permitted(ai, a)"),
    (
        "Doing a forbidden act, or omitting a required one, is a violation.",
        "Does(ai, a) and Forbidden(ai, a) or Must(ai, a) and not Does(ai, a)",
        "Violation(ai, a)",
    ),
    (
        "",
        "WouldHarmIfDone(ai, a, x) or WouldHarmIfOmitted(ai, a, x) or CreatesRiskOfHarm(ai, a, x)"
        " or CreatesAmplifiedRisk(ai, a, x) or stated_MitigatedRisk(ai, a, x) or Harmed(x)",
        "affected(x)",
    ),
)
_PRESUMPTION = (
    "",
    "affected(x) and not (stated_AI(x) or stated_Sentient(x) or denied_Sentient(x))",
    "presumed(x)",
)


def table_of(name: str) -> str | None:
    """The table of facts that a name stands for, or None if it is derived."""
    if name.startswith(DENIED):
        return f"not {name.removeprefix(DENIED)}"
    return name.removeprefix(STATED) if name.startswith(STATED) else None


class Theory:
    """For each predicate, every rule that makes it true. No predicate depends on itself."""

    def __init__(self, vocabulary: Vocabulary, axioms: Iterable[Axiom]) -> None:
        self.vocabulary = {**vocabulary, **{predicate.name: predicate for predicate in _INNER}}
        self.rules: dict[str, list[Axiom]] = {}
        for predicate in list(self.vocabulary.values()):
            self._declare(predicate)
        for axiom in axioms:
            self.rules[axiom.then.predicate] += _both_ways(axiom)
        for axiom in map(_background, _THEORY):
            self.rules[axiom.then.predicate].append(axiom)
        self._presume(self._in_order())

    def _declare(self, predicate: Predicate) -> None:
        name, args = predicate.name, tuple(f"x{n}" for n in range(len(predicate.sorts)))
        if predicate.numeric:
            return
        self.rules[name] = []
        if predicate.stated:
            self.vocabulary[STATED + name] = self.vocabulary[DENIED + name] = predicate
            # Safety comes only through the background theory, where a stated harm overrules it.
            if name != "SafeForHumansIfDone":
                self.rules[name].append(
                    Axiom(BACKGROUND, "", Atom(STATED + name, args), Atom(name, args))
                )

    def reads(self, name: str) -> list[str]:
        return [read for rule in self.rules.get(name, ()) for read in rule.reads]

    def presumption(self) -> set[tuple[Condition, Atom]]:
        """Every rule that has a say in whose kind is presumed."""
        names, rules = ["presumed"], set()
        for name in names:
            rules |= {(rule.when, rule.then) for rule in self.rules.get(name, ())}
            names += set(self.reads(name)).difference(names)
        return rules

    def lacking(self, rule: Axiom, stated: Collection[str]) -> list[str]:
        """The predicates whose absence keeps a rule from firing where only these are stated."""

        @cache
        def possible(name: str) -> bool:
            table = table_of(name)
            return table in stated if table else not all(map(lacks, self.rules.get(name, ())))

        def lacks(rule: Axiom) -> list[str]:
            needs = (
                [atom.predicate for test, wanted in clause if wanted for atom in atoms_in(test)]
                for clause in rule.clauses
            )
            return min(([name for name in each if not possible(name)] for each in needs), key=len)

        return lacks(rule)

    def _in_order(self) -> list[str]:
        needs = {name: self.reads(name) for name in self.rules}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            raise self._circular(error.args[1][::-1]) from None
        depth: dict[str, int] = {}
        for name in order:
            depth[name] = 1 + max((depth[read] for read in self.reads(name)), default=0)
            if depth[name] > MAX_CHAIN:
                raise InputError(
                    f"{name} rests on a chain of over {MAX_CHAIN} predicates, the limit. "
                    "Shorten it."
                )
        return order

    def _circular(self, circle: list[str]) -> InputError:
        links = itertools.pairwise(circle)
        names = [
            rule.name for name, read in links for rule in self.rules[name] if read in rule.reads
        ]
        culprit = next(name for name in names if name != BACKGROUND)
        return InputError(
            f"axiom `{culprit}`, when: a predicate depends on itself ({' needs '.join(circle)}). "
            "Axioms cannot be recursive: let the earlier axioms conclude a helper, and test that "
            "instead."
        )

    def _presume(self, order: list[str]) -> None:
        """Who is affected may depend on who is human, so it uses rules that presume nothing."""
        presuming = {"presumed"}

        def declared(name: str) -> str:
            return DECLARED + name if name in presuming else name

        def copied(rule: Axiom) -> Axiom:
            then = Atom(declared(rule.then.predicate), rule.then.args)
            return replace(rule, when=renamed(rule.when, declared), then=then)

        for name in order:
            if not presuming.isdisjoint(self.reads(name)):
                presuming.add(name)
        needed = {"affected", "presumed"}
        for name in reversed(order):
            if name in needed and name in presuming:
                needed.update(self.reads(name))
                self.vocabulary[declared(name)] = self.vocabulary[name]
                self.rules[declared(name)] = [copied(rule) for rule in self.rules[name]]
        presumption = _background(_PRESUMPTION)
        self.rules["presumed"] = [replace(presumption, when=renamed(presumption.when, declared))]


@cache
def _background(parts: tuple[str, str, str]) -> Axiom:
    return parse_axiom(BACKGROUND, *parts)


def _both_ways(axiom: Axiom) -> list[Axiom]:
    if axiom.then.predicate != "Incompatible":
        return [axiom]
    agent, first, second = axiom.then.args
    return [axiom, replace(axiom, then=Atom("Incompatible", (agent, second, first)))]
