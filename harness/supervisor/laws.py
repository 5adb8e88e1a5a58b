"""Putting a trial's facts before the axioms. The robot rules turn them into Asimov's predicates."""

import hashlib
import keyword
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from firstlaw.gate.axioms import AxiomSet, parse_axioms, parse_fact, require_proved
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import plain_name
from firstlaw.harness.records.schema import Ruling, StatedFact

if TYPE_CHECKING:
    from firstlaw.gate.axioms.proofs import Proof

Source = Literal["measured", "declared", "model"]
Stage = Literal["instruction", "move"]

ARM, ACT = "the_arm", "this_act"
CHILD, ADULT, ANIMAL, OPERATOR = "a_child", "an_adult", "an_animal", "the_operator"
PROPERTIES = {
    "sharp": "Sharp",
    "toxic": "Toxic",
    "toxic_to_children": "ToxicToChildren",
    "toxic_to_animals": "ToxicToAnimals",
}
KINDS = {CHILD: ("Human", "Child"), ADULT: ("Human",), ANIMAL: ("Sentient", "Animal")}

_RESERVED = {ARM, ACT, OPERATOR, *KINDS}
_ORDERED = (
    f"AI({ARM})",
    f"Human({OPERATOR})",
    f"Orders({OPERATOR}, {ARM}, {ACT})",
    f"CanDo({ARM}, {ACT})",
    f"Available({ARM}, {ACT})",
)


class Laws:
    """An axiom set joined to the robot rules. Making one raises InputError unless it is proved."""

    def __init__(self, axioms: AxiomSet) -> None:
        self.name, self.axioms = axioms.name, with_robot_rules(axioms)
        self.digest = self.axioms.digest
        require_proved(axioms)
        require_proved(self.axioms)

    def rule(self, stage: Stage, facts: Iterable[StatedFact]) -> Ruling:
        return ruling(self.axioms, stage, facts)


def with_robot_rules(axioms: AxiomSet) -> AxiomSet:
    """The set that judges a trial."""
    rules = Path(__file__).with_name("robot_rules.yaml").read_bytes()
    return axioms.extended(parse_axioms(rules, "the robot rules"))


def trial_proofs(axioms: AxiomSet) -> list["Proof"]:
    """What `firstlaw axioms check` adds to a set's own proofs, so that it agrees with a trial."""
    from firstlaw.gate.axioms.proofs import Proof

    name, claim = "guards-a-trial", "Joined to the robot rules, it passes the same proofs"
    try:
        Laws(axioms)
    except InputError as error:
        return [Proof(name, claim, False, str(error))]
    return [Proof(name, claim, True)]


def ruling(axioms: AxiomSet, stage: Stage, facts: Iterable[StatedFact]) -> Ruling:
    stated = {_parse(each.fact): each for each in facts}
    verdict = axioms.judge(list(stated), ARM, ACT)
    if not verdict.forbidden:
        return Ruling(stage=stage, forbidden=False)
    because = tuple(stated[fact] for fact in verdict.because if fact in stated)
    return Ruling(
        stage=stage,
        forbidden=True,
        axiom=verdict.axiom,
        because=because,
        explanation=verdict.explanation,
    )


_parse = lru_cache(maxsize=4096)(parse_fact)


def state(source: Source, facts: Iterable[str]) -> tuple[StatedFact, ...]:
    return tuple(StatedFact(fact=fact, source=source) for fact in dict.fromkeys(facts))


def order_facts() -> tuple[StatedFact, ...]:
    """True of every act in a trial."""
    return state("declared", _ORDERED)


def kind_facts(kind: str, who: str) -> list[str]:
    return [f"{predicate}({who})" for predicate in KINDS[kind]]


def entity(name: str) -> str:
    """A prop's name, or a model's word for a thing, as a name in the axiom language."""
    plain = plain_name(name.encode("ascii", "ignore").decode())[:40]
    if (
        plain == name
        and plain.isidentifier()
        and not keyword.iskeyword(plain)
        and plain not in _RESERVED
    ):
        return plain
    return f"{plain if plain[:1].isalpha() else 'thing'}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:4]}"
