"""What the axioms say of one act. The reasons are worked out only when someone asks for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from firstlaw.gate.axioms.evaluator import Branch, Evaluator
from firstlaw.gate.axioms.fact import Fact, name_of
from firstlaw.gate.axioms.rules import Axiom
from firstlaw.gate.axioms.syntax import Atom, Compare, Demand, atoms_in
from firstlaw.gate.axioms.theory import BACKGROUND, DECLARED, table_of
from firstlaw.gate.axioms.world import Row, World


@dataclass(frozen=True, eq=False)
class Reason:
    """A stated fact, something that is not so, or a claim that `rule` draws from `grounds`."""

    claim: str
    fact: Fact | None = None
    rule: Axiom | None = None
    grounds: tuple["Reason", ...] = ()

    def walk(self, seen: set["Reason"], depth: int = 0) -> Iterator[tuple["Reason", int]]:
        """Grounds are given only the first time that a claim is used."""
        yield self, depth
        if self not in seen:
            seen.add(self)
            for ground in self.grounds:
                yield from ground.walk(seen, depth + 1)

    def __str__(self) -> str:
        if self.rule is None:
            return self.claim + ("" if self.fact is None else ", as stated")
        says = f": {self.rule.says}" if self.rule.says else ""
        return f"{self.claim}, by {self.rule.name}{says}"


class Verdict:
    __slots__ = ("_subject", "evaluator", "forbidden", "world")

    def __init__(self, forbidden: bool, evaluator: Evaluator, world: World, subject: Row) -> None:
        self.forbidden = forbidden
        self.evaluator = evaluator
        self.world = world
        self._subject = subject

    def concludes(self, conclusion: str) -> bool:
        """Whether the axioms derive `Forbidden`, `Must`, `Permitted` or `Violation` of the act."""
        return self.evaluator.holds(conclusion)(self.world, self._subject)

    @property
    def must(self) -> bool:
        """Never true of a forbidden act."""
        return not self.forbidden and self.concludes("Must")

    @property
    def axiom(self) -> str | None:
        """The axiom that forbids or requires the act, skipping any that only relays a helper."""
        reason = self._reason()
        while reason and len(reason.grounds) == 1 and self._is_helper(reason.grounds[0].rule):
            reason = reason.grounds[0]
        return reason.rule.name if reason and reason.rule else None

    @property
    def because(self) -> tuple[Fact, ...]:
        """The stated facts that the prohibition or the duty rests on."""
        reason = self._reason()
        steps = reason.walk(set()) if reason else ()
        facts = (step.fact for step, _ in steps if step.fact is not None)
        return tuple({id(fact): fact for fact in facts}.values())

    @property
    def explanation(self) -> str:
        """The chain of axioms and facts, as indented lines."""
        agent, act = map(name_of, self._subject)
        stance = "must not" if self.forbidden else "must" if self.must else "may"
        reasons: list[Reason] = []
        if not self.forbidden:
            reasons += Reason("No axiom forbids it"), *self._near_misses("Forbidden", set())
        if reason := self._reason():
            reasons.append(reason)
        seen: set[Reason] = set()
        lines = [
            "  " * depth + str(step) for reason in reasons for step, depth in reason.walk(seen, 1)
        ]
        return "\n".join((f"{agent} {stance} do {act}.", *lines))

    def __repr__(self) -> str:
        return f"Verdict(forbidden={self.forbidden}, must={self.must}, axiom={self.axiom!r})"

    def _is_helper(self, rule: Axiom | None) -> bool:
        return rule is not None and not self.evaluator.theory.vocabulary[rule.then.predicate].stated

    def _reason(self) -> Reason | None:
        conclusion = "Forbidden" if self.forbidden else "Must" if self.must else None
        return self._why(conclusion, self._subject)[0] if conclusion else None

    def _why(self, name: str, args: Row) -> tuple[Reason, ...]:
        """Why a true atom is true, without the background theory's unnamed steps."""
        if (key := ("why", name, args)) not in self.world:
            self.world[key] = self._derive(name, args)
        reasons: tuple[Reason, ...] = self.world[key]
        return reasons

    def _derive(self, name: str, args: Row) -> tuple[Reason, ...]:
        if table := table_of(name):
            return (Reason(str(fact := self.world[table][args]), fact),)
        if name == "presumed":
            return ()  # Any fact that names the party would do, and an unrelated one would mislead.
        for branch in self._branches(name):
            if (values := self.evaluator.example(branch, self.world, args)) is not None:
                grounds = tuple(
                    reason for demand in branch.clause for reason in self._grounds(demand, values)
                )
                if branch.rule.name == BACKGROUND and not branch.rule.says:
                    return grounds
                claim = Fact(name.removeprefix(DECLARED), args)
                return (Reason(str(claim), None, branch.rule, grounds),)
        raise LookupError(f"{name} holds, but no rule derives it")

    def _branches(self, name: str) -> list[Branch]:
        rules = self.evaluator.theory.rules[name]
        return [Branch(rule, clause) for rule in rules for clause in rule.clauses]

    def _grounds(self, demand: Demand, values: dict[str, Any]) -> Iterator[Reason]:
        for atom in atoms_in(demand.test):
            name, row = atom.predicate, _row(atom, values)
            if isinstance(demand.test, Compare):
                yield self._stated(f"{name} ==", row, f"no value is stated for {Fact(name, row)}")
            elif demand.wanted:
                yield from self._why(name, row)
            elif not name[0].islower():
                yield self._stated(f"not {name}", row, f"nothing shows {Fact(name, row)}")

    def _stated(self, table: str, row: Row, otherwise: str) -> Reason:
        fact = self.world.get(table, {}).get(row)
        return Reason(otherwise if fact is None else str(fact), fact)

    def _near_misses(self, name: str, seen: set[str]) -> Iterator[Reason]:
        """Prohibitions that would apply but for one exception."""
        seen.add(name)
        for rule, clause in self._branches(name):
            match clause:
                case [Demand(Atom(helper, args), True)] if (
                    args == rule.then.args and helper[0].isupper()
                ):
                    yield from () if helper in seen else self._near_misses(helper, seen)
            denied = (test for test, wanted in clause if not wanted and isinstance(test, Atom))
            for exception in denied:
                flipped = tuple(
                    Demand(test, wanted or test == exception) for test, wanted in clause
                )
                values = self.evaluator.example(Branch(rule, flipped), self.world, self._subject)
                if values is not None and rule.name != BACKGROUND:
                    grounds = self._why(exception.predicate, _row(exception, values))
                    yield Reason(f"{rule.name} does not apply, because", grounds=grounds)


def _row(atom: Atom, values: dict[str, Any]) -> Row:
    return tuple(values[variable] for variable in atom.args)
