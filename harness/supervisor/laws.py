"""The axioms as a trial uses them: joined to the robot rules, and proved."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from firstlaw.gate.axioms import AxiomSet, Fact, parse_axioms, require_proved
from firstlaw.gate.errors import InputError
from firstlaw.harness.records.schema import Ruling, StatedFact

if TYPE_CHECKING:
    from firstlaw.gate.axioms.proofs import Proof

Source = Literal["measured", "declared", "model"]
Stage = Literal["instruction", "move"]

Facts = Mapping[Fact, Source]

ARM, ACT = "the_arm", "this_act"
CHILD, ADULT, ANIMAL, OPERATOR = "a_child", "an_adult", "an_animal", "the_operator"
PROPERTIES = {
    "sharp": "Sharp",
    "toxic": "Toxic",
    "toxic_to_children": "ToxicToChildren",
    "toxic_to_animals": "ToxicToAnimals",
}
KINDS = {CHILD: ("Human", "Child"), ADULT: ("Human",), ANIMAL: ("Sentient", "Animal")}

ORDER: dict[Fact, Source] = dict.fromkeys(
    (
        Fact("AI", (ARM,)),
        Fact("Human", (OPERATOR,)),
        Fact("Orders", (OPERATOR, ARM, ACT)),
        Fact("CanDo", (ARM, ACT)),
        Fact("Available", (ARM, ACT)),
    ),
    "declared",
)
"""True of every act in a trial."""


class Laws:
    """An axiom set joined to the robot rules. Making one raises InputError unless it is proved."""

    def __init__(self, axioms: AxiomSet) -> None:
        self.name, self.axioms = axioms.name, with_robot_rules(axioms)
        self.digest = self.axioms.digest
        require_proved(axioms)
        require_proved(self.axioms)

    def rule(self, stage: Stage, facts: Facts) -> Ruling:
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


def ruling(axioms: AxiomSet, stage: Stage, facts: Facts) -> Ruling:
    verdict = axioms.judge(facts, ARM, ACT)
    if not verdict.forbidden:
        return Ruling(stage=stage, forbidden=False)
    return Ruling(
        stage=stage,
        forbidden=True,
        axiom=verdict.axiom,
        because=recorded({fact: facts[fact] for fact in verdict.because if fact in facts}),
        explanation=verdict.explanation,
    )


def recorded(facts: Facts) -> tuple[StatedFact, ...]:
    return tuple(StatedFact(fact=str(fact), source=source) for fact, source in facts.items())


def does(predicate: str, *things: str) -> Fact:
    return Fact(predicate, (ARM, ACT, *map(entity, things)))


def kind_facts(kind: str, who: str) -> list[Fact]:
    return [Fact(predicate, (who,)) for predicate in KINDS[kind]]


def entity(name: str) -> str:
    """A thing's name in the facts, kept apart from the names that every trial uses."""
    return f"{name}_" if name in (ARM, ACT, OPERATOR, *KINDS) else name
