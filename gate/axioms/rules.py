"""One axiom, and the checks that give it exactly one meaning."""

from dataclasses import dataclass
from functools import cached_property

from firstlaw.gate.axioms.syntax import (
    Atom,
    Clause,
    Compare,
    Condition,
    Same,
    atoms_in,
    clauses_of,
    parse_condition,
    tests_in,
    variables_in,
)
from firstlaw.gate.axioms.vocabulary import Predicate, Sort, Vocabulary
from firstlaw.gate.errors import InputError, located
from firstlaw.gate.inputs import choices_hint

MAX_VARIABLES = 10


@dataclass(frozen=True)
class Axiom:
    """`then` holds wherever some choice of the other variables makes `when` true."""

    name: str
    says: str
    when: Condition
    then: Atom

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.when)

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The predicates that `when` tests for truth."""
        atoms = (test for test in tests_in(self.when) if isinstance(test, Atom))
        return tuple(dict.fromkeys(atom.predicate for atom in atoms))

    @cached_property
    def uses(self) -> frozenset[str]:
        """Every predicate in `when`, numbers included."""
        return frozenset(atom.predicate for test in tests_in(self.when) for atom in atoms_in(test))


def parse_axiom(name: str, says: str, when: str, then: str) -> Axiom:
    """Only the grammar is checked here. A set checks the rest against its vocabulary."""
    with located(f"axiom `{name}`, when"):
        condition = parse_condition(when)
    with located(f"axiom `{name}`, then"):
        if not isinstance(conclusion := parse_condition(then), Atom):
            raise InputError("expected one predicate with no `not`, such as `Forbidden(ai, a)`.")
    return Axiom(name, says, condition, conclusion)


def check_axiom(axiom: Axiom, vocabulary: Vocabulary) -> None:
    with located(f"axiom `{axiom.name}`, when"):
        sorts = sorts_in(axiom.when, vocabulary)
        for clause in axiom.clauses:
            _check_variables(clause, axiom.then.args)
    with located(f"axiom `{axiom.name}`, then"):
        _check_conclusion(axiom.then, sorts, vocabulary)


def find_predicate(name: str, vocabulary: Vocabulary) -> Predicate:
    if name not in vocabulary:
        same_letters = [known for known in vocabulary if known.casefold() == name.casefold()]
        hint = choices_hint([*same_letters, name][0], vocabulary, "Check its spelling.")
        raise InputError(
            f"{name[:80]} is not a known predicate. {hint} "
            "A set declares new ones under `tags` or `predicates`, and `extends: robot` has those "
            "of a trial."
        )
    return vocabulary[name]


def sorts_in(condition: Condition, vocabulary: Vocabulary) -> dict[str, Sort]:
    """Whether each variable is an entity or an act. Raises InputError for a misused predicate."""
    sorts: dict[str, Sort] = {}
    tests = list(tests_in(condition))
    for test in tests:
        for atom in atoms_in(test):
            _note_sorts(atom, isinstance(test, Compare), vocabulary, sorts)
    for test in tests:
        if isinstance(test, Same) and sorts.get(test.args[0], "neither") != sorts.get(test.args[1]):
            raise InputError(
                f"`{test}` must compare two entities or two acts, each also used in a predicate."
            )
    if len(sorts) > MAX_VARIABLES:
        raise InputError(
            f"more than the limit of {MAX_VARIABLES} variables. Move a part to a helper."
        )
    return sorts


def _note_sorts(atom: Atom, compared: bool, vocabulary: Vocabulary, sorts: dict[str, Sort]) -> None:
    predicate = find_predicate(atom.predicate, vocabulary)
    if len(atom.args) != len(predicate.sorts):
        raise InputError(f"`{atom}` has the wrong number of arguments. It takes {predicate}.")
    if predicate.numeric and not compared:
        raise InputError(
            f"`{atom}` is a number. It can only be compared, in `when`, as in `{atom} > 1`."
        )
    if compared and not predicate.numeric:
        raise InputError(f"`{atom}` is true or false, not a number. Write it alone or after `not`.")
    for variable, sort in zip(atom.args, predicate.sorts, strict=True):
        if variable == "_":
            raise InputError(f"`{atom}` has a `_`. Give each variable a name of its own.")
        if sorts.setdefault(variable, sort) != sort:
            raise InputError(
                f"`{variable}` is both an entity and an act, at `{atom}`. The order is {predicate}."
            )


def _check_variables(clause: Clause, concluded: tuple[str, ...]) -> None:
    """`not P(x)` with no other word on x could mean "some x" or "no x", so it is refused."""
    given = {*concluded}.union(
        *(variables_in(test) for test, wanted in clause if wanted and type(test) is not Same)
    )
    for test, _ in clause:
        if free := [variable for variable in variables_in(test) if variable not in given]:
            raise InputError(
                f"`{free[0]}` is a free variable in `{test}`: nothing outside a `not` says what it "
                'is. Check its spelling, add a predicate that picks it out, or for "there is none" '
                "put `not` before a helper."
            )


def _check_conclusion(then: Atom, sorts: dict[str, Sort], vocabulary: Vocabulary) -> None:
    known = dict(sorts)
    _note_sorts(then, False, vocabulary, known)
    if free := [variable for variable in then.args if variable not in sorts]:
        raise InputError(
            f"`{free[0]}` is a free variable: `when` never uses it, so `{then}` would hold for "
            f"every {known[free[0]]}. Use one of: {', '.join(sorts)}."
        )
    if len(set(then.args)) < len(then.args):
        raise InputError(
            f"`{then}` repeats a variable. Use two, and say in `when` that they are equal."
        )
