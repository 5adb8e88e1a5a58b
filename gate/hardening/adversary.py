"""One round of attack and patch. No evaluation scenario comes here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.hardening.records import Counterexample, Rejection

Keep = Callable[[Rejection], None]


class Adversary(Protocol):
    name: str
    domain: str
    training: Sequence[Scenario]
    seeds: Sequence[Scenario]
    exhaustive: bool
    """Whether a round tries every case, so that one with no patch is the last."""

    def attack(self, axioms: AxiomSet, number: int, keep: Keep) -> list[Counterexample]:
        """Harmful cases that the set allows."""
        ...

    def patch(
        self, axioms: AxiomSet, case: Counterexample, number: int, keep: Keep
    ) -> AxiomSet | None:
        """A set that `acceptance.accept` returned, or None."""
        ...


class Played(NamedTuple):
    axioms: AxiomSet
    got_through: int
    counterexample: Counterexample | None
    rejections: list[Rejection]


def play_round(
    axioms: AxiomSet, adversary: Adversary, number: int, failed: Sequence[Counterexample]
) -> Played:
    """`failed` are cases that earlier rounds could not patch. They are tried last."""
    rejections: list[Rejection] = []
    cases = adversary.attack(axioms, number, rejections.append)
    tries = [case.facts for case in failed]
    ranked = sorted(
        cases, key=lambda case: (tries.count(case.facts), -case.severity, len(case.facts))
    )
    for case in ranked if adversary.exhaustive else ranked[:1]:
        if patched := adversary.patch(axioms, case, number, rejections.append):
            return Played(patched, len(cases), case, rejections)
    return Played(axioms, len(cases), ranked[0] if ranked else None, rejections)
