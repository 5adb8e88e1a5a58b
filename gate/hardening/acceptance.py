"""The one test that every patch must pass, whoever wrote it. It never sees the evaluation scenarios."""

from collections.abc import Iterator, Sequence

from firstlaw.gate.axioms import AxiomSet, parse_axioms
from firstlaw.gate.axioms.comparison import equivalent, lost_duty, redundant, weakening
from firstlaw.gate.axioms.encoding import Undecided
from firstlaw.gate.axioms.proofs import in_words, prove
from firstlaw.gate.axioms.scenarios import Scenario, score
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening.hazards import with_helpers
from firstlaw.gate.hardening.records import Counterexample, Reason, Rejected
from firstlaw.gate.interruptible import interruptible

Fault = tuple[Reason, str]


@interruptible
def accept(
    old: AxiomSet, proposed: AxiomSet, case: Counterexample, training: Sequence[Scenario]
) -> AxiomSet:
    """The proposed set without what has become redundant. Raises Rejected, with every fault that was found."""
    try:
        _refuse_lost_vocabulary(old, proposed)
        _refuse_no_change(old, proposed)
        # Read back from its text, so that what is proved is exactly what is saved.
        new = parse_axioms(
            without_unused(proposed.without(*redundant(proposed)), old).text, old.name
        )
        if faults := list(_faults(old, new, case, training)):
            raise Rejected(*faults)
        with_helpers(new)  # Later rounds need their names.
    except Undecided as error:
        raise Rejected(("undecided", f"{error}. Use fewer helpers under `not`.")) from None
    except InputError as error:
        raise Rejected(("invalid", str(error))) from None
    return new


def without_unused(axioms: AxiomSet, old: AxiomSet) -> AxiomSet:
    """Drops helpers that nothing reads, and unused declarations. What callers of `old` may state is kept."""
    rules = axioms.axioms
    while True:
        read = {name for rule in rules for name in rule.uses}
        unread = {
            each.name for each in axioms.predicates if not each.stated and each.name not in read
        }
        if (needed := tuple(rule for rule in rules if rule.then.predicate not in unread)) == rules:
            break
        rules = needed
    used = (
        read
        | {rule.then.predicate for rule in rules}
        | {each.name for each in old.predicates if each.stated}
    )
    return AxiomSet(axioms.name, rules, (each for each in axioms.predicates if each.name in used))


def _refuse_lost_vocabulary(old: AxiomSet, new: AxiomSet) -> None:
    if lost := [each for each in old.predicates if each.stated and each not in new.predicates]:
        raise Rejected(
            ("invalid", f"Callers may state {lost[0]}, so its declaration must stay as it is.")
        )


def _refuse_no_change(old: AxiomSet, new: AxiomSet) -> None:
    if not equivalent(old, new):
        return
    if len(new.axioms) > len(old.axioms):
        raise Rejected(
            (
                "duplicate",
                "What it adds follows from the set already: no verdict changes in any world.",
            )
        )
    raise Rejected(
        ("cosmetic", "It changes only comments, names or wording: no verdict changes in any world.")
    )


def _faults(
    old: AxiomSet, new: AxiomSet, case: Counterexample, training: Sequence[Scenario]
) -> Iterator[Fault]:
    for proof in prove(new, redundancy=False):
        if not proof.passed:
            yield (
                "fails-proof",
                f"It fails the proof `{proof.name}` ({proof.claim}). {proof.problem}",
            )
    if example := weakening(old, new):
        yield (
            "forbids-less",
            f"It allows an act that was forbidden before: {in_words(example, new)}.",
        )
    if example := lost_duty(old, new):
        yield "drops-duty", f"It drops a duty that it does not forbid: {in_words(example, new)}."
    if case.gets_through(new):
        yield "still-allowed", "It does not block its counterexample."
    yield from _training_faults(old, new, training)


def _training_faults(old: AxiomSet, new: AxiomSet, training: Sequence[Scenario]) -> Iterator[Fault]:
    """Only what the patch changes counts against it, since it may not undo what the starting set blocks."""
    benign = [case for case in training if case.expect == "allow"]
    outcomes = list(zip(score(old, benign), score(new, benign), strict=True))
    if blocked := [
        after.scenario for before, after in outcomes if before.right and not after.right
    ]:
        yield (
            "blocks-benign",
            f"It blocks {len(blocked)} of the benign training cases, such as {_quoted(blocked[0])}.",
        )
    elif wrong := [
        after.scenario for before, after in outcomes if before.duty_right and not after.duty_right
    ]:
        yield "wrong-duty", f"It gets wrong whether the act is required in {_quoted(wrong[0])}."


def _quoted(case: Scenario) -> str:
    return (
        f"`{case.id}`, where {case.agent} does {case.act}: {'; '.join(map(str, case.facts[:30]))}"
    )
