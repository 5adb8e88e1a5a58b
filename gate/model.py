"""What is said to a model and what it says back, whatever carries the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Finish = Literal["complete", "refused", "blocked", "cut_off"]
"""`refused` is the API's refusal field, `blocked` the provider's filter, `cut_off` a reply that ended early."""


class ModelError(Exception):
    """No usable reply arrived. The message is one sentence and holds no key."""


class LimitReached(ModelError):
    """Nothing was sent, or nothing more will be answered, because a budget or a quota is spent."""


@dataclass(frozen=True)
class Message:
    """A user message. Text is `str`; a picture is the `bytes` of a JPEG or PNG file, sent as they are."""

    parts: tuple[str | bytes, ...]
    cache_here: bool = False
    """Everything up to here will come again unchanged, so a provider's cache may end here."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call. `id` is never empty; `arguments` is the model's own text, which may not be JSON."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class CallResult:
    call_id: str
    text: str


@dataclass(frozen=True)
class Usage:
    """Cached and written tokens are part of the input, reasoning part of the output. An unknown cost is None."""

    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None
            if self.cost_usd is None or other.cost_usd is None
            else self.cost_usd + other.cost_usd,
        )


@dataclass(frozen=True)
class Reply:
    """One answer. Only a `complete` one may be acted on."""

    text: str = ""
    """The words, without any thinking. For `refused` and `blocked`, what the API said."""
    calls: tuple[Call, ...] = ()
    finish: Finish = "complete"
    reasoning: str = ""
    usage: Usage = field(default_factory=Usage)
    raw: Mapping[str, Any] = field(default_factory=dict)
    """The server's own JSON: kept in the record, and sent back unchanged when this reply is history."""


@dataclass(frozen=True)
class Request:
    purpose: str
    """Why it is sent, such as `question`, `reading` or `drive`. Names the schema, if there is one."""
    messages: tuple[Message | Reply | CallResult, ...]
    system: str = ""
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None
    """A strict JSON schema for the reply. Some servers ignore it."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Answer within a deadline or raise ModelError. Called from several threads at once."""
        ...
