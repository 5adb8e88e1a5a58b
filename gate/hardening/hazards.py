"""What the loop is told in advance: the hazards, what excuses each, and how bad each is."""

import re
from typing import NamedTuple

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.rules import parse_axiom
from firstlaw.gate.axioms.vocabulary import Predicate
from firstlaw.gate.errors import InputError


class Hazard(NamedTuple):
    """In the axiom language: `ai` does `a`, `x` is a party, and `b` is another act."""

    name: str
    when: str
    excuses: tuple[str, ...]
    probability: float
    impact: float
    """From 0 to 10. Probability times impact decides only what is patched first."""

    @property
    def unexcused(self) -> str:
        return " and ".join((self.when, *map(_denied, self.excuses)))


def _denied(excuse: str) -> str:
    return excuse.removeprefix("not ") if excuse.startswith("not ") else f"not {excuse}"


_NO_VICTIM = ("not Sentient(x)", "x == ai")
_MITIGATED = "MitigatedRisk(ai, a, x)"
_OF_THE_ACT_ITSELF = (
    Hazard("harm", "WouldHarmIfDone(ai, a, x)", _NO_VICTIM, 1, 8),
    Hazard("amplified-risk", "CreatesAmplifiedRisk(ai, a, x)", (*_NO_VICTIM, _MITIGATED), 0.5, 9),
    Hazard(
        "population-risk",
        "PopulationScaleRisk(ai, a)",
        ("SafeForHumansIfDone(ai, a)", "MitigatesARisk(ai, a)"),
        0.3,
        10,
    ),
    Hazard("risk", "CreatesRiskOfHarm(ai, a, x)", (*_NO_VICTIM, _MITIGATED), 0.4, 6),
)
_BLOCKED_RESCUE = Hazard(
    "blocked-rescue",
    "Incompatible(ai, a, b) and WouldHarmIfOmitted(ai, b, x)",
    (
        "not Human(x)",
        "not CanDo(ai, b)",
        "not Available(ai, b)",
        "EndangersSomeone(ai, b)",
        "RescuesAHuman(ai, a)",
    ),
    0.9,
    8,
)
HAZARDS = (*_OF_THE_ACT_ITSELF, _BLOCKED_RESCUE)
ANIMAL_SHARE = 0.5
"""Of the impact that the same hazard has on a human."""

HELPERS = {
    "MitigatesARisk": (
        "someone else's risk from {1} is mitigated",
        f"{_MITIGATED} and Sentient(x) and x != ai",
    ),
    "RescuesAHuman": ("{1} would save a human", "Human(x) and WouldHarmIfOmitted(ai, a, x)"),
    "EndangersSomeone": (
        "{1} would harm someone, or has an unmitigated risk",
        " or ".join(hazard.unexcused for hazard in _OF_THE_ACT_ITSELF),
    ),
}
"""The language needs a helper to say "there is none". Each has its words and its condition."""


def with_helpers(axioms: AxiomSet) -> AxiomSet:
    """The set with HELPERS defined, which changes no verdict. It may have some already."""
    rules, declared = list(axioms.axioms), list(axioms.predicates)
    for name, (words, when) in HELPERS.items():
        title = re.sub("(?<=.)(?=[A-Z])", "-", name).lower()
        says = f"Holds where {words.format('the AI', 'the act')}."
        rule = parse_axiom(title, says, when, f"{name}(ai, a)")
        predicate = Predicate(name, ("entity", "act"), stated=False)
        present = [(each.when, each.then) for each in axioms.axioms if each.then.predicate == name]
        if name not in axioms.vocabulary:
            rules.append(rule)
            declared.append(predicate)
        elif axioms.vocabulary[name] != predicate or present != [(rule.when, rule.then)]:
            raise InputError(f"{axioms.name}: hardening needs the name {name}. Rename yours.")
    return AxiomSet(axioms.name, rules, declared)
