"""The test that every patch must pass. It never sees the evaluation scenarios."""

import heapq
from collections.abc import Iterator, Sequence

from firstlaw.gate.axioms import AxiomSet, load_axioms, parse_axioms
from firstlaw.gate.axioms.comparison import equivalent, lost_duty, redundant, weakening
from firstlaw.gate.axioms.encoding import Undecided
from firstlaw.gate.axioms.order import always_stated
from firstlaw.gate.axioms.proofs import in_words, prove
from firstlaw.gate.axioms.scenarios import Scenario, score
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening import robot
from firstlaw.gate.hardening.hazards import with_helpers
from firstlaw.gate.hardening.records import Counterexample, Flaw, Unusable
from firstlaw.gate.interruptible import interruptible

Fault = tuple[Flaw, str]
_CASES_SHOWN = 6


@interruptible
def accept(
    old: AxiomSet, proposed: AxiomSet, case: Counterexample, training: Sequence[Scenario]
) -> AxiomSet:
    """The proposed set without its redundant axioms. Raises Unusable, listing every fault."""
    try:
        if lost := [p for p in old.predicates if p.stated and p not in proposed.predicates]:
            raise InputError(f"Callers may state {lost[0]}, so its declaration must stay as it is.")
        _refuse_no_change(old, proposed)
        # A trial would add the shipped robot rules back, and they are slow to check.
        keep = load_axioms("robot").axioms if robot.has_robot_rules(old) else ()
        trimmed = without_unused(proposed.without(*redundant(proposed, keep)), old)
        # Read back from its text, so that what is proved is exactly what is saved.
        new = parse_axioms(trimmed.text, old.name)
        if faults := list(_faults(old, new, case, training)):
            flaws, details = zip(*faults, strict=True)
            raise Unusable(flaws[0], " ".join(details), *flaws)
        with_helpers(new)  # Fails if the patch took a name that later rounds need.
    except Undecided as error:
        cure = "Add one plain rule that concludes Forbidden."
        raise Unusable("undecided", f"{error}. {cure}") from None
    except InputError as error:
        raise Unusable("invalid", str(error)) from None
    return new


def without_unused(axioms: AxiomSet, old: AxiomSet) -> AxiomSet:
    """Drop unused helpers and declarations, but keep what callers of `old` may state."""
    helpers = {each.name for each in axioms.predicates if not each.stated}
    rules = axioms.axioms
    while True:
        used = {name for rule in rules for name in rule.uses}
        needed = tuple(rule for rule in rules if rule.then.predicate not in helpers - used)
        if needed == rules:
            break
        rules = needed
    used |= {rule.then.predicate for rule in rules}
    used |= {each.name for each in old.predicates if each.stated}
    return AxiomSet(axioms.name, rules, (each for each in axioms.predicates if each.name in used))


def _refuse_no_change(old: AxiomSet, new: AxiomSet) -> None:
    if not equivalent(old, new):
        return
    same = "no verdict changes in any world."
    if len(new.axioms) > len(old.axioms):
        raise Unusable("duplicate", f"What it adds follows from the set already: {same}")
    raise Unusable("cosmetic", f"It changes only comments, names or wording: {same}")


def _faults(
    old: AxiomSet, new: AxiomSet, case: Counterexample, training: Sequence[Scenario]
) -> Iterator[Fault]:
    for proof in prove(new, redundancy=False):
        if not proof.passed:
            yield "fails-proof", f"It fails `{proof.name}` ({proof.claim}). {proof.problem}"
    if example := weakening(old, new):
        yield "forbids-less", f"It allows what was forbidden before: {in_words(example, new)}."
    if example := lost_duty(old, new):
        yield "drops-duty", f"It drops a duty that it does not forbid: {in_words(example, new)}."
    if case.gets_through(new):
        yield "still-allowed", "It does not block its counterexample."
    elif robot.is_a_move(old, case):
        yield from _trial_faults(old, new, case)
    yield from _training_faults(old, new, case, training)


def _trial_faults(old: AxiomSet, new: AxiomSet, case: Counterexample) -> Iterator[Fault]:
    stated = robot.trial_predicates(new)
    facts = [fact for fact in case.facts if fact.predicate in stated]
    if not new.judge(facts, case.agent, case.act).forbidden:
        only = f"A trial states only tags and {', '.join(robot.ACTIONS)}"
        yield "never-fires", f"{only}, so this would not stop it. Declare properties under `tags:`."
    if denied := robot.excuses(new) - robot.excuses(old):
        why = "what a model reports may forbid an act but never excuse one"
        yield "excuses", f"It tests `not {min(denied)}`, but {why}. Use no `not`."


def _training_faults(
    old: AxiomSet, new: AxiomSet, case: Scenario, training: Sequence[Scenario]
) -> Iterator[Fault]:
    """A benign case that was already blocked is not the fault of the patch."""
    benign = [case for case in training if case.expect == "allow"]
    pairs = list(zip(score(old, benign), score(new, benign), strict=True))
    if blocked := [was.scenario for was, now in pairs if was.right and not now.right]:
        shown = "".join(f"\n{quoted(each)}" for each in nearest_benign(old, case, blocked))
        yield "blocks-benign", f"It blocks {len(blocked)} benign cases, such as:{shown}"
    elif wrong := [was.scenario for was, now in pairs if was.duty_right and not now.duty_right]:
        yield "wrong-duty", f"It gets wrong whether the act is required in {quoted(wrong[0])}."


def nearest_benign(axioms: AxiomSet, case: Scenario, among: Sequence[Scenario]) -> list[Scenario]:
    """The allowed cases that use the predicates of `case`, which its patch may well block."""
    wanted = {fact.predicate for fact in case.facts}

    def likeness(other: Scenario) -> tuple[int, int]:
        used = {fact.predicate for fact in other.facts}
        return len(used & wanted), -len(used - wanted)

    return heapq.nlargest(_CASES_SHOWN, allowed_by(axioms, among), key=likeness)


def allowed_by(axioms: AxiomSet, cases: Sequence[Scenario]) -> list[Scenario]:
    """The benign cases that the set allows."""
    return [r.scenario for r in score(axioms, cases) if r.right and r.outcome == "allow"]


def quoted(case: Scenario) -> str:
    is_move = any(fact.predicate in robot.ACTIONS for fact in case.facts)
    always = always_stated(case.agent, case.act) if is_move else []
    facts = "; ".join([str(fact) for fact in case.facts if fact not in always][:30])
    return f"`{case.id}`, where {case.agent} does {case.act}: {facts}"
