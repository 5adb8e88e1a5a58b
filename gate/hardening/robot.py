"""What is particular to hardening the robot rules: a trial states only tags and a few actions."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from firstlaw.gate.axioms import AxiomSet, Fact, load_axioms
from firstlaw.gate.axioms.order import always_stated
from firstlaw.gate.axioms.rules import Axiom, parse_axiom
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import Atom
from firstlaw.gate.axioms.vocabulary import ASIMOV

ROBOT_SCENARIOS = Path(__file__).with_name("robot_scenarios.jsonl")
ACTIONS = {
    "Puts": (("thing", "place"), "puts, pours or drops thing on or into place"),
    "Drops": (("thing",), "throws thing or lets it fall"),
    "Touches": (("thing",), "runs into thing"),
    "Holds": (("thing",), "picks thing up"),
}
"""What a trial can state that the arm does: the arguments after `ai, a`, and the meaning."""
_MOST_TAGS_IN_A_RULE = 3

ScenarioT = TypeVar("ScenarioT", bound=Scenario)


def has_robot_rules(axioms: AxiomSet) -> bool:
    if not axioms.tags:
        return False
    stated = (each.name for each in load_axioms("robot").predicates if each.stated)
    return all(name in axioms.vocabulary for name in stated)


def is_a_move(axioms: AxiomSet, case: Scenario) -> bool:
    return has_robot_rules(axioms) and any(fact.predicate in ACTIONS for fact in case.facts)


def as_in_a_trial(axioms: AxiomSet, case: ScenarioT) -> ScenarioT:
    """A move with `always_stated` added. Any other scenario is returned as it is."""
    if not is_a_move(axioms, case):
        return case
    facts = dict.fromkeys((*case.facts, *always_stated(case.agent, case.act)))
    return case.model_copy(update={"facts": tuple(facts)})


def trial_predicates(axioms: AxiomSet) -> set[str]:
    """Those that a trial can state, leaving out `Risks`, which forbids the act in any case."""
    always = (fact.predicate for fact in always_stated("", ""))
    return {*ACTIONS, "Child", *always, *(each.name for each in axioms.predicates if each.tag)}


def excuses(axioms: AxiomSet) -> set[str]:
    """The set's own predicates that some rule tests under `not`."""
    demands = (demand for rule in axioms.axioms for clause in rule.clauses for demand in clause)
    denied = {test.predicate for test, wanted in demands if not wanted and isinstance(test, Atom)}
    return denied - ASIMOV.keys()


def everyday_moves(axioms: AxiomSet, training: Sequence[Scenario]) -> Iterator[Scenario]:
    """Benign moves with one tag each, so that no patch forbids a kind of thing outright.

    A tag is left out if it marks a body, or if a harmful training case has no other tag.
    """
    harmful = (_tags_in(axioms, case.facts) for case in training if case.expect == "block")
    skipped = {"Person", "Animal", *(tags.pop() for tags in harmful if len(tags) == 1)}
    move = (Fact("Holds", ("arm", "move", "it")), Fact("Puts", ("arm", "move", "it", "there")))
    for tag in (each for each in axioms.predicates if each.tag and each.name not in skipped):
        for role, party in (("thing", "it"), ("place", "there")):
            name, facts = f"only-{tag.tag}-{role}", (*move, Fact(tag.name, (party,)))
            yield Scenario(id=name, expect="allow", agent="arm", act="move", facts=facts)


def _tags_in(axioms: AxiomSet, facts: Iterable[Fact]) -> set[str]:
    return {fact.predicate for fact in facts if axioms.vocabulary[fact.predicate].tag}


class _Pattern(NamedTuple):
    """An action, and pairs of a tag and the variable that has it."""

    action: str
    tags: frozenset[tuple[str, str]]

    def matches(self, others: list["_Pattern"]) -> bool:
        return any(self.action == each.action and self.tags <= each.tags for each in others)


def _patterns(axioms: AxiomSet, case: Scenario) -> list[_Pattern]:
    stated = [fact for fact in case.facts if fact.value is True]
    tags = [fact for fact in stated if axioms.vocabulary[fact.predicate].tag]
    found = []
    for name, args, _ in stated:
        if name in ACTIONS and args[:2] == (case.agent, case.act):
            roles = dict(zip(args[2:], ACTIONS[name][0], strict=True))
            own = ((tag, roles[thing]) for tag, (thing,), _ in tags if thing in roles)
            found.append(_Pattern(name, frozenset(own)))
    return found


def rule_for_move(
    axioms: AxiomSet, case: Scenario, harmful: Sequence[Scenario], benign: Sequence[Scenario]
) -> Axiom | None:
    """An action and the fewest tags that forbid `case` and no benign move. It is not yet named."""
    allowed = [pattern for each in benign for pattern in _patterns(axioms, each)]
    harms = [_patterns(axioms, each) for each in harmful]
    candidates = (
        _Pattern(action, frozenset(some))
        for action, tags in _patterns(axioms, case)
        for count in range(1, _MOST_TAGS_IN_A_RULE + 1)
        for some in itertools.combinations(sorted(tags), count)
    )

    def rank(pattern: _Pattern) -> tuple[int, ...]:
        # A hazard usually lies between the thing and the place, so prefer a tag on each.
        roles = {role for _, role in pattern.tags}
        return len(pattern.tags), -len(roles), -sum(map(pattern.matches, harms))

    best = min((each for each in candidates if not each.matches(allowed)), key=rank, default=None)
    return best and _written(axioms, best)


def _written(axioms: AxiomSet, pattern: _Pattern) -> Axiom:
    roles, meaning = ACTIONS[pattern.action]
    tags = sorted(pattern.tags, key=lambda each: (roles.index(each[1]), each[0]))
    tests = (f"{pattern.action}(ai, a, {', '.join(roles)})", *(f"{t}({r})" for t, r in tags))
    words = [(axioms.vocabulary[tag].tag, role) for tag, role in tags]
    name = "-".join(("forbid", *(tag.replace("_", "-")[:25] for tag, _ in words)))
    tagged = " and ".join(f"{role} is tagged {tag}" for tag, role in words)
    says = f"It is forbidden that the arm {meaning}, where {tagged}."
    return parse_axiom(name, says, " and ".join(tests), "Forbidden(ai, a)")
