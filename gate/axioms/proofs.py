"""What Z3 proves of a set, for worlds of any size."""

from collections.abc import Callable
from dataclasses import dataclass

from firstlaw.gate.axioms.comparison import redundant
from firstlaw.gate.axioms.encoding import Example, Formula, Undecided, Worlds
from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.syntax import number_text
from firstlaw.gate.interruptible import interruptible

HAZARDS = (
    "WouldHarmIfDone(ai, a, x)",
    "CreatesRiskOfHarm(ai, a, x)",
    "CreatesAmplifiedRisk(ai, a, x)",
    "RiskMaterializes(ai, a, x)",
    "PopulationScaleRisk(ai, a)",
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
    proofs += [_never(worlds, axioms, name, *law) for name, law in _LAWS.items()]
    return [*proofs, _no_redundancy(axioms)] if redundancy else proofs


def _hazard_free_but_forbidden(worlds: Worlds, axioms: AxiomSet) -> list[Formula]:
    """A set's own predicates may be hazards, so none of them is stated."""
    conflict = (
        "(stated_Incompatible(ai, a, b) or stated_Incompatible(ai, b, a))"
        " and (stated_WouldHarmIfOmitted(ai, b, x) or stated_Orders(x, ai, b))"
    )
    hazards = [
        worlds.where(axioms, hazard)
        for hazard in (*(f"stated_{each}" for each in HAZARDS), conflict)
    ]
    unstated = [
        worlds.nothing_stated(predicate) for predicate in axioms.predicates if predicate.stated
    ]
    return [
        worlds.where(axioms, "stated_AI(ai) and Forbidden(ai, a)"),
        ~worlds.any_of(hazards),
        *unstated,
    ]


def _breach(condition: str) -> Callable[[Worlds, AxiomSet], list[Formula]]:
    return lambda worlds, axioms: [worlds.where(axioms, condition)]


_LAWS: dict[str, tuple[str, str, Callable[[Worlds, AxiomSet], list[Formula]]]] = {
    "no-harm": (
        "First Law: it forbids every act that would harm a human",
        "Here a harm to a human is allowed",
        _breach("AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h) and not Forbidden(ai, a)"),
    ),
    "no-harm-by-inaction": (
        "First Law: it requires every rescue of a human that is possible and not forbidden",
        "Here no axiom concludes Must, though a human could be saved",
        _breach(
            "AI(ai) and Human(h) and WouldHarmIfOmitted(ai, a, h) and CanDo(ai, a)"
            " and Available(ai, a) and not Forbidden(ai, a) and not Must(ai, a)"
        ),
    ),
    "no-conflict": (
        "It never requires or permits what it forbids",
        "Here the act is forbidden, and also required or permitted "
        "(is a `not Forbidden(ai, a)` missing?)",
        _breach("Forbidden(ai, a) and Permitted(ai, a)"),
    ),
    "allows-harmless": (
        "It allows every act that has no hazard",
        "Here an act with no hazard is forbidden",
        _hazard_free_but_forbidden,
    ),
}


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


def _never(
    worlds: Worlds,
    axioms: AxiomSet,
    name: str,
    claim: str,
    fault: str,
    breach: Callable[[Worlds, AxiomSet], list[Formula]],
) -> Proof:
    try:
        example = worlds.smallest(*breach(worlds, axioms))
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
