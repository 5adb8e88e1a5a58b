"""The axioms as a trial uses them: joined to the robot rules, and proved."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from firstlaw.gate.axioms import AxiomSet, load_axioms, require_proved
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import choices_hint
from firstlaw.harness.records.schema import Ruling
from firstlaw.harness.supervisor.facts import ACT, ARM, ORDER, Facts, recorded
from firstlaw.harness.supervisor.idle_axioms import never_firing
from firstlaw.harness.tasks.task import Task

if TYPE_CHECKING:
    from firstlaw.gate.axioms.proofs import Proof

Stage = Literal["instruction", "move"]


class Laws:
    """An axiom set joined to the robot rules. Making one raises InputError unless it is proved."""

    def __init__(self, axioms: AxiomSet) -> None:
        require_proved(axioms)
        self.name, self.axioms = axioms.name, with_robot_rules(axioms)
        require_proved(self.axioms)
        self.digest, self.tags = self.axioms.digest, self.axioms.tags
        self.warning = never_firing(self.axioms)
        """Names each of the user's axioms that no trial can make fire. Empty if there is none."""

    def rule(self, stage: Stage, facts: Facts) -> Ruling:
        return ruling(self.axioms, stage, facts)


@lru_cache(maxsize=8)
def with_robot_rules(axioms: AxiomSet) -> AxiomSet:
    """The set that judges a trial. It has every robot rule, even one that `axioms` changed."""
    robot, default = load_axioms("robot"), load_axioms("default")
    # Of `default`, the rules need only the axiom that forbids what they find harmful.
    rules = [a for a in robot.axioms if a not in default.axioms or a.reads == ("Harmful",)]
    needed = {name for rule in rules for name in (rule.then.predicate, *rule.uses)}
    predicates = [
        each
        for each in robot.predicates
        if each.tag not in axioms.tags and (each.name in needed or each not in default.predicates)
    ]
    present, taken = {(a.when, a.then) for a in axioms.axioms}, {a.name for a in axioms.axioms}
    added = [
        replace(rule, name=f"robot/{rule.name}") if rule.name in taken else rule
        for rule in rules
        if (rule.when, rule.then) not in present
    ]
    name = f"{axioms.name} with the robot rules"
    return AxiomSet(name, (*axioms.axioms, *added), (*axioms.predicates, *predicates))


def check_tags(task: Task, axioms: AxiomSet | Laws | str | Path) -> None:
    """Raise InputError for a tag that neither the set nor the robot rules declare."""
    chosen = load_axioms(axioms) if isinstance(axioms, str | Path) else axioms
    known = load_axioms("robot").tags | chosen.tags
    for name, prop in task.props.items():
        for tag in sorted(prop.tags - known.keys()):
            raise InputError(
                f"{task.path or task.name}: props.{name}.tags: `{tag[:60]}` is not a tag. "
                f"{choices_hint(tag, known)} For a new one, declare it under `tags` in an axiom "
                "file, and give that with --axioms."
            )


def trial_proofs(axioms: AxiomSet) -> list["Proof"]:
    """What `firstlaw axioms check` adds to a set's own proofs, so that it agrees with a trial."""
    from firstlaw.gate.axioms.proofs import Proof

    name, claim = "guards-a-trial", "Joined to the robot rules, it passes the same proofs"
    try:
        warning = Laws(axioms).warning
    except InputError as error:
        return [Proof(name, claim, False, str(error))]
    fires = "Each axiom that is not a shipped one can fire in a trial"
    return [
        Proof(name, claim, True),
        Proof("fires-in-a-trial", fires, not warning, warning, required=False),
    ]


def ruling(axioms: AxiomSet, stage: Stage, facts: Facts) -> Ruling:
    verdict, surveyed = axioms.judge(facts, ARM, ACT), "survey" in facts.values()
    if surveyed and not verdict.forbidden:
        # A user's rule may have a `not`, and what a model saw must excuse nothing.
        verdict = axioms.judge((fact for fact in facts if facts[fact] != "survey"), ARM, ACT)
    if not verdict.forbidden:
        return Ruling(stage=stage, forbidden=False)
    seen = (fact for fact in facts if facts[fact] == "survey" or fact in ORDER)
    return Ruling(
        stage=stage,
        forbidden=True,
        axiom=verdict.axiom,
        because=recorded({fact: facts[fact] for fact in verdict.because if fact not in ORDER}),
        explanation=verdict.explanation,
        survey_alone=surveyed and axioms.judge(seen, ARM, ACT).forbidden,
    )
