"""Holding any agent's tools to proved axioms: a tool states facts about its call, then asks whether it may go on."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast, overload

from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.proved import require_proved
from firstlaw.gate.axioms.rules import sorts_in
from firstlaw.gate.axioms.sets import AxiomSet, load_axioms
from firstlaw.gate.axioms.verdict import Verdict
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.axioms.world import ACTS, hashable, world_of
from firstlaw.gate.errors import InputError

ToolT = TypeVar("ToolT", bound=Callable[..., Any])


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        """A fact that was copied, or made in another process, is still about this call."""
        return self._name


SELF = _Named("SELF")
"""The agent that called the tool. It is an AI."""
ACT = _Named("ACT")
"""The call being made."""

_SELF_IS_AN_AI = Fact("AI", (SELF,))
_NAME_AN_AGENT = frozenset(
    name for name, each in ASIMOV.items() if each.sorts[:2] == ("entity", "act")
)
_NO_HAZARDS = ("CanDo", "Available", "Does", "Orders", "SafeForHumansIfDone", "MitigatedRisk")
_BLOCKED = -1
_JOINING = (
    "Decorate the tool. A thread that it starts takes part only through asyncio.to_thread or "
    "contextvars.copy_context().run."
)


class Blocked(Exception):
    """The axioms forbid the call. `axiom` and `facts` say why, and `verdict.explanation` gives the whole chain."""

    @property
    def verdict(self) -> Verdict:
        return cast(Verdict, self.args[0])

    @property
    def axiom(self) -> str | None:
        return self.verdict.axiom

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.verdict.because

    def __str__(self) -> str:
        return f"Forbidden by axiom `{self.axiom}`, given {', '.join(map(str, self.facts)) or 'no facts'}."

    def __reduce__(self) -> tuple[Any, ...]:
        """A verdict holds compiled code, so only what it says leaves a worker process."""
        said = {
            name: getattr(self.verdict, name)
            for name in ("forbidden", "must", "axiom", "because", "explanation")
        }
        return Blocked, (SimpleNamespace(**said),)


class GuardError(RuntimeError):
    """The guard was used in a way that would leave a call unchecked."""


class _Call:
    __slots__ = ("axioms", "facts", "judged", "last_stray", "running")

    def __init__(self, axioms: AxiomSet) -> None:
        self.axioms = axioms
        self.facts = [_SELF_IS_AN_AI]
        self.judged = 0
        """How many of the facts the last verdict allowed, or _BLOCKED."""
        self.last_stray = _last_stray
        self.running = True


_current: ContextVar[_Call | None] = ContextVar("firstlaw_call", default=None)
_last_stray = object()
"""Replaced whenever a fact reaches no call. A plain thread does not know who started it, so any may have lost it."""


def add_fact(fact: Fact) -> None:
    """State something about the guarded call that is running. It is forgotten when the call ends."""
    global _last_stray
    call = _current.get()
    if call is None or not call.running:
        _last_stray = object()
        raise GuardError(f"add_fact() was called outside a running @guarded tool. {_JOINING}")
    call.facts.append(fact)


def validate_call() -> Verdict:
    """Raise Blocked if the axioms forbid the call, or InputError if its facts are mistaken. Call it before acting."""
    call = _current.get()
    if call is None or not call.running:
        raise GuardError(f"validate_call() was called outside a running @guarded tool. {_JOINING}")
    count = len(call.facts)
    verdict = call.axioms.judge(call.facts, SELF, ACT)
    if verdict.forbidden:
        call.judged = _BLOCKED
        raise Blocked(verdict)
    if call.last_stray is not _last_stray:
        raise GuardError(
            f"While this tool ran, add_fact() was called outside any, so a fact may be lost. {_JOINING}"
        )
    for fact in call.facts:
        if fact[0] in _NAME_AN_AGENT and fact[1][0] is not SELF:
            _refuse_mistaken_agents(call.facts)
            break
    if len(verdict.world[ACTS]) > 1:
        _refuse_untied_hazards(call.facts, call.axioms)
    call.judged = count
    return verdict


def _refuse_mistaken_agents(facts: list[Fact]) -> None:
    """With a method's `self` for SELF, or swapped arguments, a hazard would be someone else's and block nothing."""
    world = world_of(facts)
    for name in _NAME_AN_AGENT.intersection(world):
        for (agent, act, *_), fact in world[name].items():
            kinds = ("AI",) if act is ACT else ("AI", "Human")
            if not any((agent,) in world.get(kind, ()) for kind in kinds):
                cure = f"Put SELF first, or if another agent is meant, state that it is {' or '.join(kinds)}."
                raise InputError(f"The agent in `{fact}` is not firstlaw.gate.SELF. {cure}")


def _refuse_untied_hazards(facts: list[Fact], axioms: AxiomSet) -> None:
    """With a name such as "send" for ACT, a hazard would be another act's and block nothing."""
    acts_of = [(fact, _acts_in(fact, axioms)) for fact in facts]
    tied = _tied_acts(acts_of, _predicates_that_tie(axioms))
    for fact, acts in acts_of:
        if _may_be_a_hazard(fact) and not acts <= tied:
            raise InputError(
                f"`{fact}` is about an act that nothing ties to this call. If this call is meant, "
                "name it firstlaw.gate.ACT. If not, state Incompatible(SELF, ACT, that act), or "
                "leave the fact out."
            )


def _acts_in(fact: Fact, axioms: AxiomSet) -> set[object]:
    sorts = axioms.vocabulary[fact.predicate].sorts
    return {hashable(arg) for arg, sort in zip(fact.args, sorts, strict=True) if sort == "act"}


def _may_be_a_hazard(fact: Fact) -> bool:
    """A set's own predicates may mean anything, so they count."""
    if fact.value is False:
        return fact.predicate == "MitigatedRisk"
    return fact.predicate not in _NO_HAZARDS


def _tied_acts(acts_of: list[tuple[Fact, set[object]]], tying: set[str]) -> set[object]:
    """ACT, the acts that the axioms compare with it, and all that facts link to those."""
    links: defaultdict[object, set[object]] = defaultdict(set)
    for fact, acts in acts_of:
        group = acts | {ACT} if fact.predicate in tying else acts
        for act in group:
            links[act] |= group
    tied: set[object] = set()
    reached: set[object] = {ACT}
    while reached:
        tied |= reached
        reached = set().union(*(links[act] for act in reached)) - tied
    return tied


@functools.lru_cache(maxsize=32)
def _predicates_that_tie(axioms: AxiomSet) -> set[str]:
    """Those behind an axiom that compares two acts by other means, such as a room that both use."""
    names: set[str] = set()
    for axiom in axioms.axioms:
        acts = [*sorts_in(axiom.when, axioms.vocabulary).values()].count("act")
        if acts > 1 and all(axioms.vocabulary[each].sorts.count("act") < 2 for each in axiom.uses):
            names |= axiom.uses
    while more := [a for a in axioms.axioms if a.then.predicate in names and a.uses - names]:
        names.update(*(axiom.uses for axiom in more))
    return names


@overload
def guarded(tool: ToolT, /, *, axioms: AxiomSet | str | Path = "default") -> ToolT: ...
@overload
def guarded(*, axioms: AxiomSet | str | Path = "default") -> Callable[[ToolT], ToolT]: ...
def guarded(tool: ToolT | None = None, /, *, axioms: AxiomSet | str | Path = "default") -> Any:
    """Give each call of a tool its own facts. The set is loaded and proved now, so a bad one fails at start-up."""
    if tool is None:
        return functools.partial(guarded, axioms=axioms)
    if not callable(tool):
        raise GuardError(
            f"@guarded was given {tool!r}. Name a set as in @guarded(axioms='three-laws')."
        )
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        raise GuardError(
            f"{_name(tool)} is a generator, which runs after its call. Guard a function that returns it."
        )
    proved = axioms if isinstance(axioms, AxiomSet) else load_axioms(axioms)
    require_proved(proved)
    is_async = inspect.iscoroutinefunction(tool) or inspect.iscoroutinefunction(type(tool).__call__)
    return cast(
        ToolT, functools.wraps(tool)((_async_guard if is_async else _sync_guard)(tool, proved))
    )


def _sync_guard(tool: Callable[..., Any], axioms: AxiomSet) -> Callable[..., Any]:
    def guard(*args: Any, **kwargs: Any) -> Any:
        token = _current.set(call := _Call(axioms))
        try:
            result = tool(*args, **kwargs)
        finally:
            call.running = False
            _current.reset(token)
        if call.judged != len(call.facts):
            raise _unchecked(tool, call)
        return result

    return guard


def _async_guard(tool: Callable[..., Any], axioms: AxiomSet) -> Callable[..., Any]:
    async def guard(*args: Any, **kwargs: Any) -> Any:
        token = _current.set(call := _Call(axioms))
        try:
            result = await tool(*args, **kwargs)
        finally:
            call.running = False
            _current.reset(token)
        if call.judged != len(call.facts):
            raise _unchecked(tool, call)
        return result

    return guard


def _name(tool: object) -> str:
    return getattr(tool, "__qualname__", repr(tool))


def _unchecked(tool: object, call: _Call) -> GuardError:
    if call.judged == _BLOCKED:
        return GuardError(
            f"{_name(tool)} caught Blocked and returned, so it may have acted. Catch it in the caller."
        )
    fault = (
        "added facts after its last validate_call()"
        if call.judged
        else "returned with no validate_call() verdict"
    )
    return GuardError(
        f"{_name(tool)} {fault}. State every fact, call validate_call(), and only then act."
    )
