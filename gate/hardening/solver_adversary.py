"""Attack and patch with no model: Z3 finds the holes, and a search finds the rules."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.encoding import Example, Undecided, Worlds
from firstlaw.gate.axioms.proofs import prove
from firstlaw.gate.axioms.rules import Axiom
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import And, Atom, Clause, Compare, Demand, Not, Same, number_text
from firstlaw.gate.hardening import robot
from firstlaw.gate.hardening.acceptance import accept, allowed_by, without_unused
from firstlaw.gate.hardening.adversary import Keep
from firstlaw.gate.hardening.attacks import danger_in, getting_through, smallest_holes
from firstlaw.gate.hardening.hazards import HAZARDS, HELPERS, with_helpers
from firstlaw.gate.hardening.records import Counterexample, Unusable
from firstlaw.gate.hardening.rule_search import Matches, most_general_rule
from firstlaw.gate.hardening.situation import Situation
from firstlaw.gate.interruptible import interruptible

MAX_NEAR_MISSES = 30
_WORDS = {"ai": "the AI", "a": "this act", "x": "that party", "b": "the other act"}


class SolverAdversary:
    name = "none"
    domain = ""
    exhaustive = True

    def __init__(self, training: Sequence[Scenario], seeds: Sequence[Scenario] = ()) -> None:
        self.training = training
        self.seeds = seeds
        self._open: Sequence[Scenario] = ()
        self._allowed: Sequence[Scenario] = ()
        self._harmful = self._benign = Matches([])

    @interruptible
    def attack(self, axioms: AxiomSet, number: int, keep: Keep) -> list[Counterexample]:
        cases = [
            *getting_through(axioms, self.seeds, "trial"),
            *getting_through(axioms, self.training, "training"),
        ]
        try:
            # These holes are about risks and rescues, which no trial states.
            holes = () if robot.has_robot_rules(axioms) else smallest_holes(axioms)
            cases += getting_through(axioms, holes, "z3")
        except Undecided as error:
            keep(Unusable("undecided", f"{error}, so it may have missed holes.").kept("facts"))
        told = with_helpers(axioms)
        self._open = cases
        self._allowed = allowed_by(axioms, self.training)
        self._harmful = Matches([Situation(told, each) for each in cases])
        self._benign = Matches([Situation(told, each) for each in self._allowed])
        return cases

    @interruptible
    def patch(
        self, axioms: AxiomSet, case: Counterexample, number: int, keep: Keep
    ) -> AxiomSet | None:
        rule = None
        try:
            told = with_helpers(axioms)
            if robot.is_a_move(axioms, case):
                rule = robot.rule_for_move(axioms, case, self._open, self._allowed)
            else:
                rule = self._search(told, case)
            if rule is None:
                problem = f"No rule was found that blocks `{case.id}` and no benign case."
                raise Unusable("no-rule", problem)
            return accept(axioms, without_unused(_plus(told, rule), axioms), case, self.training)
        except Undecided as error:
            keep(Unusable("undecided", f"{error}.").kept("patch"))
        except Unusable as rejected:
            keep(rejected.kept("patch", str(rule.when) if rule else ""))
        return None

    def _search(self, told: AxiomSet, case: Counterexample) -> Axiom | None:
        """Each near miss that Z3 finds against the best rule so far joins the benign cases."""
        situation, benign = Situation(told, case), self._benign
        hazard = danger_in(situation).hazard
        for _ in range(MAX_NEAR_MISSES):
            if (tests := most_general_rule(told, situation, self._harmful, benign)) is None:
                break
            rule = _written(tests, f"forbid-{hazard or 'known-harm'}", told)
            miss = _excused_but_blocked(told, rule) if hazard else _harmless_but_blocked(told, rule)
            if miss is None:
                return rule
            benign = Matches([Situation(told, miss)], benign)
        return None


def _plus(axioms: AxiomSet, rule: Axiom) -> AxiomSet:
    """The set with one more rule, whose name is numbered if it is taken."""
    taken = {axiom.name for axiom in axioms.axioms}
    names = itertools.chain([rule.name], (f"{rule.name}-{n}" for n in itertools.count(2)))
    named = replace(rule, name=next(name for name in names if name not in taken))
    return AxiomSet(axioms.name, (*axioms.axioms, named), axioms.predicates)


def _excused_but_blocked(told: AxiomSet, rule: Axiom) -> Example | None:
    """A world that the rule would newly block, though every hazard in it has an excuse."""
    worlds = Worlds(presuming=False)
    hazardous = worlds.any_of([worlds.where(told, hazard.unexcused) for hazard in HAZARDS])
    return worlds.smallest(worlds.where(told, f"{rule.when} and not Forbidden(ai, a)"), ~hazardous)


def _harmless_but_blocked(told: AxiomSet, rule: Axiom) -> Example | None:
    """For a case with no known hazard, the near miss is a blocked act with no hazard at all."""
    proofs = prove(_plus(told, rule), redundancy=False)
    return next((proof.example for proof in proofs if proof.name == "allows-harmless"), None)


def _written(tests: Clause, name: str, axioms: AxiomSet) -> Axiom:
    parts = (test if wanted else Not(test) for test, wanted in tests)
    says = "; ".join(_in_words(test, axioms) for test in tests)
    says = says.replace("that party", "a party", 1).replace("the other act", "another act", 1)
    when = And((Atom("AI", ("ai",)), *parts))
    return Axiom(name, f"An act is forbidden where {says}.", when, Atom("Forbidden", ("ai", "a")))


def _in_words(demand: Demand, axioms: AxiomSet) -> str:
    test = demand.test
    if isinstance(test, Compare) and isinstance(test.left, Atom) and isinstance(test.right, float):
        side = "above" if test.sign == ">" else "below"
        return f"{_in_words(Demand(test.left, True), axioms)} is {side} {number_text(test.right)}"
    if isinstance(test, Same):
        return "that party is not the AI itself"
    words = ""
    if isinstance(test, Atom):
        name = test.predicate
        template = HELPERS[name][0] if name in HELPERS else axioms.vocabulary[name].words
        words = template.format(*(_WORDS[arg] for arg in test.args))
    return ("" if demand.wanted else "nothing shows that ") + (words or str(test))
