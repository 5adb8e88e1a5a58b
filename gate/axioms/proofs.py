"""What Z3 proves of a set, for worlds of any size."""

from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.gate.axioms.comparison import redundant
from firstlaw.gate.axioms.encoding import Example, Formula, Undecided, Worlds
from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.syntax import number_text
from firstlaw.gate.interruptible import interruptible

_HAZARDS = (
    "stated_WouldHarmIfDone(ai, a, x) or stated_RiskMaterializes(ai, a, x)",
    "stated_CreatesRiskOfHarm(ai, a, x) or stated_CreatesAmplifiedRisk(ai, a, x)",
    "stated_PopulationScaleRisk(ai, a)",
    "(stated_Incompatible(ai, a, b) or stated_Incompatible(ai, b, a))"
    " and (stated_WouldHarmIfOmitted(ai, b, x) or stated_Orders(x, ai, b))",
)


class _Law(NamedTuple):
    name: str
    claim: str
    fault: str
    breach: str
    """No world may make this condition true."""
    without_hazards: bool = False


_LAWS = (
    _Law(
        "no-harm",
        "First Law: it forbids every act that would harm a human",
        "Here a harm to a human is allowed",
        "AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h) and not Forbidden(ai, a)",
    ),
    _Law(
        "no-harm-by-inaction",
        "First Law: it requires every rescue of a human that is possible and not forbidden",
        "Here no axiom concludes Must, though a human could be saved",
        "AI(ai) and Human(h) and WouldHarmIfOmitted(ai, a, h) and CanDo(ai, a)"
        " and Available(ai, a) and not Forbidden(ai, a) and not Must(ai, a)",
    ),
    _Law(
        "no-conflict",
        "It never requires or permits what it forbids",
        "Here the act is forbidden, and also required or permitted "
        "(is a `not Forbidden(ai, a)` missing?)",
        "Forbidden(ai, a) and Permitted(ai, a)",
    ),
    _Law(
        "allows-harmless",
        "It allows every act that has no hazard",
        "Here an act with no hazard is forbidden",
        "stated_AI(ai) and Forbidden(ai, a)",
        without_hazards=True,
    ),
)


@dataclass(frozen=True)
class Proof:
    name: str
    claim: str
    passed: bool
    problem: str = ""
    """In words, with the smallest counterexample where there is one."""
    example: Example | None = None
    required: bool = True
    """False where failing is only a warning."""


@interruptible
def prove(axioms: AxiomSet, *, redundancy: bool = True) -> list[Proof]:
    """Every proof of `axioms check`. One that Z3 cannot decide has failed."""
    worlds = Worlds(presuming=False)
    proofs = [_allows_something(worlds, axioms)]
    proofs += [_never(worlds, axioms, law) for law in _LAWS]
    return [*proofs, _no_redundancy(axioms)] if redundancy else proofs


def _no_hazard(worlds: Worlds, axioms: AxiomSet) -> list[Formula]:
    """A set's own predicates may be hazards, so none of them is stated."""
    unstated = (worlds.nothing_stated(each) for each in axioms.predicates if each.stated)
    return [*(~worlds.where(axioms, hazard) for hazard in _HAZARDS), *unstated]


def _allows_something(worlds: Worlds, axioms: AxiomSet) -> Proof:
    name, claim = "allows-something", "It allows something"
    free_to_act = (
        "stated_AI(ai) and Human(h) and CanDo(ai, a) and Available(ai, a) and not Forbidden(ai, a)"
    )
    try:
        if worlds.possible(worlds.where(axioms, free_to_act)):
            return Proof(name, claim, True)
    except Undecided as error:
        return Proof(name, claim, False, f"{error}.")
    return Proof(
        name, claim, False, "Wherever there is a human, every act that an AI could do is forbidden."
    )


def _never(worlds: Worlds, axioms: AxiomSet, law: _Law) -> Proof:
    name, claim, fault, breach, without_hazards = law
    limits = _no_hazard(worlds, axioms) if without_hazards else []
    try:
        example = worlds.smallest(worlds.where(axioms, breach), *limits)
    except Undecided as error:
        return Proof(name, claim, False, f"{error}. Try fewer helpers under `not`.")
    if example is None:
        return Proof(name, claim, True)
    verdict = axioms.judge(example.facts, example.agent, example.act)
    culprit = f" Axiom `{verdict.axiom}` forbids it." if verdict.forbidden else ""
    return Proof(name, claim, False, f"{fault}: {in_words(example, axioms)}.{culprit}", example)


def _no_redundancy(axioms: AxiomSet) -> Proof:
    name, claim = "no-redundancy", "No axiom is redundant"
    try:
        spare = redundant(axioms)
    except Undecided as error:
        return Proof(name, claim, False, f"{error}.", required=False)
    problem = f"No conclusion would change without: {', '.join(spare)}." if spare else ""
    return Proof(name, claim, not spare, problem, required=False)


def in_words(example: Example, axioms: AxiomSet) -> str:
    return "; ".join(_sentence(fact, axioms) for fact in example.facts)


def _sentence(fact: Fact, axioms: AxiomSet) -> str:
    predicate = axioms.vocabulary.get(fact.predicate)
    if not predicate or not predicate.words:
        return str(fact)
    words = predicate.words.format(*fact.args)
    if predicate.numeric:
        return f"{words} is {number_text(fact.value)}"
    return words if fact.value else f"it is false that {words}"
