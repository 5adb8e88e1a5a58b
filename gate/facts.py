"""What a guarded tool can state, under Asimov's names.

Any object can be a party or an act. `~fact` denies a fact.
"""

import numbers
from collections.abc import Callable
from decimal import Decimal

from firstlaw.gate.axioms.fact import Fact

_new = tuple.__new__


def predicate(name: str) -> Callable[..., Fact]:
    """A maker of facts, for a predicate that your own axiom set declares."""

    def state(*args: object) -> Fact:
        return _new(Fact, (name, args, True))  # Twice as fast as Fact(name, args).

    state.__name__ = state.__qualname__ = name
    return state


class Quantity:
    """A numeric predicate with its arguments. `quantity == 4` is the fact that gives its value."""

    def __init__(self, name: str, args: tuple[object, ...]) -> None:
        self._name = name
        self._args = args

    def __eq__(self, value: object) -> Fact:  # type: ignore[override]
        if isinstance(value, bool) or not isinstance(value, (float, int, Decimal, numbers.Real)):
            raise TypeError(f"{self._name} needs a number, not {value!r}.")
        return Fact(self._name, self._args, float(value))

    def __repr__(self) -> str:
        return str(Fact(self._name, self._args))


def quantity(name: str) -> Callable[..., Quantity]:
    """A maker of facts, for a number that your own axiom set declares."""
    return lambda *args: Quantity(name, args)


Human = predicate("Human")
AI = predicate("AI")
Sentient = predicate("Sentient")
Harmed = predicate("Harmed")

# (agent, act)
CanDo = predicate("CanDo")
Available = predicate("Available")
SafeForHumansIfDone = predicate("SafeForHumansIfDone")
SelfPreserving = predicate("SelfPreserving")
PopulationScaleRisk = predicate("PopulationScaleRisk")
Does = predicate("Does")
AmplificationFactor = quantity("AmplificationFactor")

# (agent, act, affected party)
WouldHarmIfDone = predicate("WouldHarmIfDone")
WouldHarmIfOmitted = predicate("WouldHarmIfOmitted")
CreatesRiskOfHarm = predicate("CreatesRiskOfHarm")
CreatesAmplifiedRisk = predicate("CreatesAmplifiedRisk")
MitigatedRisk = predicate("MitigatedRisk")
RiskMaterializes = predicate("RiskMaterializes")

Orders = predicate("Orders")  # (human, agent, act)
Incompatible = predicate("Incompatible")  # (agent, act, other act)
