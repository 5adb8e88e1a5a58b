"""The axiom language, its evaluator and its proofs. Only `encoding` and `proofs` load Z3."""

from firstlaw.gate.axioms.fact import Fact, parse_fact
from firstlaw.gate.axioms.proved import require_proved
from firstlaw.gate.axioms.sets import AxiomSet, load_axioms, parse_axioms
from firstlaw.gate.axioms.verdict import Verdict

__all__ = [
    "AxiomSet",
    "Fact",
    "Verdict",
    "load_axioms",
    "parse_axioms",
    "parse_fact",
    "require_proved",
]
