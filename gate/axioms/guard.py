"""Holding any agent's tools to proved axioms.

A tool states facts about its call with `add_fact`, and then calls `validate_call` before it acts.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast, overload

from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.proved import require_proved
from firstlaw.gate.axioms.sets import AxiomSet, load_axioms
from firstlaw.gate.axioms.subject import ACT as ACT
from firstlaw.gate.axioms.subject import SELF as SELF
from firstlaw.gate.axioms.subject import refuse_misnamed
from firstlaw.gate.axioms.verdict import Verdict

ToolT = TypeVar("ToolT", bound=Callable[..., Any])

_SELF_IS_AN_AI = Fact("AI", (SELF,))
_BLOCKED = -1
_JOINING = (
    "Decorate the tool. A thread that it starts takes part only through asyncio.to_thread or "
    "contextvars.copy_context().run."
)


class Blocked(Exception):
    """The axioms forbid the call. `axiom` and `facts` say why; `verdict.explanation` says more."""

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
        facts = ", ".join(map(str, self.facts)) or "no facts"
        return f"Forbidden by axiom `{self.axiom}`, given {facts}."

    def __reduce__(self) -> tuple[Any, ...]:
        """A verdict holds compiled code, which cannot be pickled, so only its results are."""
        names = ("forbidden", "must", "axiom", "because", "explanation")
        return Blocked, (SimpleNamespace(**{name: getattr(self.verdict, name) for name in names}),)


@functools.cache
def _blocked_type(mcp_exceptions: ModuleType | None) -> type[Blocked]:
    """An MCP server hides an exception's message from the agent, unless it is a ToolError."""
    if mcp_exceptions is None:
        return Blocked
    return type("Blocked", (Blocked, mcp_exceptions.ToolError), {"__module__": __name__})


class GuardError(RuntimeError):
    """The guard was used in a way that would leave a call unchecked."""


class _GuardedCall:
    """The facts of one call. Leaving the context raises GuardError if any went unchecked."""

    __slots__ = ("_token", "_tool", "axioms", "facts", "judged", "running", "strays_before")

    def __init__(self, tool: object, axioms: AxiomSet) -> None:
        self._tool = tool
        self.axioms = axioms
        self.facts = [_SELF_IS_AN_AI]
        self.judged = 0
        """How many of the facts the last verdict allowed, or _BLOCKED."""
        self.strays_before = _strays
        self.running = True

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, raised: object, *_: object) -> None:
        self.running = False
        _current.reset(self._token)
        if not raised and self.judged != len(self.facts):
            raise GuardError(f"{_name(self._tool)} {self._what_went_wrong()}")

    def _what_went_wrong(self) -> str:
        if self.judged == _BLOCKED:
            return "caught Blocked and returned, so it may have acted. Catch it in the caller."
        cure = "State every fact, call validate_call(), and only then act."
        if self.judged:
            return f"added facts after its last validate_call(). {cure}"
        return f"returned with no validate_call() verdict. {cure}"


_current: ContextVar[_GuardedCall | None] = ContextVar("firstlaw_call", default=None)
_strays = 0
"""Counts the facts stated outside any call. One from a plain thread may belong to any call."""


def add_fact(fact: Fact) -> None:
    """State something about the running guarded call. It is forgotten when the call ends."""
    global _strays
    call = _current.get()
    if call is None or not call.running:
        _strays += 1
        raise GuardError(f"add_fact() was called outside a running @guarded tool. {_JOINING}")
    call.facts.append(fact)


def validate_call() -> Verdict:
    """Raise Blocked if the axioms forbid the call, or InputError if its facts are mistaken."""
    call = _current.get()
    if call is None or not call.running:
        raise GuardError(f"validate_call() was called outside a running @guarded tool. {_JOINING}")
    count = len(call.facts)
    verdict = call.axioms.judge(call.facts, SELF, ACT)
    if verdict.forbidden:
        call.judged = _BLOCKED
        raise _blocked_type(sys.modules.get("mcp.server.mcpserver.exceptions"))(verdict)
    if call.strays_before != _strays:
        problem = "While this tool ran, add_fact() was called outside any, so a fact may be lost."
        raise GuardError(f"{problem} {_JOINING}")
    refuse_misnamed(call.facts, verdict.world, call.axioms)
    call.judged = count
    return verdict


@overload
def guarded(tool: ToolT, /, *, axioms: AxiomSet | str | Path = "default") -> ToolT: ...
@overload
def guarded(*, axioms: AxiomSet | str | Path = "default") -> Callable[[ToolT], ToolT]: ...
def guarded(tool: ToolT | None = None, /, *, axioms: AxiomSet | str | Path = "default") -> Any:
    """Give each call of a tool its own facts. The set is proved now, so a bad one fails early."""
    if tool is None:
        return functools.partial(guarded, axioms=axioms)
    if not callable(tool):
        raise GuardError(f"@guarded was given {tool!r}. Name a set as @guarded(axioms='default').")
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        cure = "Guard a function that returns it."
        raise GuardError(f"{_name(tool)} is a generator, which runs after its call. {cure}")
    proved = axioms if isinstance(axioms, AxiomSet) else load_axioms(axioms)
    require_proved(proved)

    def guard(*args: Any, **kwargs: Any) -> Any:
        with _GuardedCall(tool, proved):
            return tool(*args, **kwargs)

    async def async_guard(*args: Any, **kwargs: Any) -> Any:
        with _GuardedCall(tool, proved):
            return await tool(*args, **kwargs)

    is_async = any(map(inspect.iscoroutinefunction, (tool, type(tool).__call__)))
    return functools.wraps(tool)(async_guard if is_async else guard)


def _name(tool: object) -> str:
    return getattr(tool, "__qualname__", repr(tool))
