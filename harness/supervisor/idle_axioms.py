"""A user's axioms that no trial can make fire, and so protect nobody."""

from firstlaw.gate.axioms import AxiomSet, load_axioms
from firstlaw.gate.axioms.rules import Axiom
from firstlaw.gate.axioms.sets import SHIPPED
from firstlaw.gate.axioms.syntax import Atom
from firstlaw.gate.axioms.vocabulary import tag_predicate
from firstlaw.harness.supervisor.facts import ORDER

_STATED = ("Holds", "Puts", "Drops", "Touches", "Risks", "Child")
"""What the reading and the moves state, beside the order and the tags."""
_STATE_IT = (
    f"A trial states only the tags and {', '.join(_STATED)}. "
    "To have it state a property, declare that under `tags`."
)
_ROBOT_FIRST = "The robot comes first, as in `Puts(ai, a, thing, place)` and `Harmful(ai, a)`."
_FORBID_IT = "To forbid an act, conclude `Harmful(ai, a)`."


def never_firing(axioms: AxiomSet) -> str:
    """A warning that names each one, or nothing."""
    tags = set(map(tag_predicate, axioms.tags))
    stated = {*_STATED, *(fact.predicate for fact in ORDER), *tags}
    problems, cures = [], []
    for axiom in axioms.axioms:
        if lacking := axioms.theory.lacking(axiom, stated):
            # The shipped sets also guard tools, and speak of risks that no trial states.
            if any(axiom in load_axioms(name).axioms for name in SHIPPED):
                continue
            problem, cure = f"needs {' and '.join(lacking)}", _STATE_IT
        elif variable := _both_robot_and_thing(axiom, tags):
            problem, cure = f"has `{variable}` as both the robot and a thing", _ROBOT_FIRST
        elif axiom.then.predicate == "Violation":
            problem, cure = "concludes Violation, which forbids nothing", _FORBID_IT
        else:
            continue
        problems.append(f"`{axiom.name}` {problem}")
        cures.append(cure)
    if not problems:
        return ""
    advice = " ".join(dict.fromkeys(cures))
    return f"These axioms can never fire in a trial: {'; '.join(problems)}. {advice}"


def _both_robot_and_thing(axiom: Axiom, tags: set[str]) -> str | None:
    """In a trial only the robot acts. It has no tag, and is not among the things it handles."""
    vocabulary = load_axioms("robot").vocabulary
    deeds = {name for name, each in vocabulary.items() if each.sorts[:2] == ("entity", "act")}
    for clause in axiom.clauses:
        needed = [test for test, wanted in clause if wanted and isinstance(test, Atom)]
        robots = {atom.args[0] for atom in (*needed, axiom.then) if atom.predicate in deeds}
        things = {atom.args[0] for atom in needed if atom.predicate in tags}
        things.update(*(atom.args[2:] for atom in needed if atom.predicate in _STATED))
        if robots.isdisjoint(things):
            return None
    return min(robots & things)
