"""The `Model` protocol, and the requests and replies that pass through it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Finish = Literal["complete", "refused", "blocked", "cut_off"]
"""`refused` is the API's refusal field, and `blocked` the provider's filter."""


@dataclass(frozen=True)
class Usage:
    """Cached and written tokens are part of the input, and reasoning part of the output."""

    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None
    """None where it is unknown, which makes any sum unknown too."""

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.cost_usd, other.cost_usd
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None if mine is None or theirs is None else mine + theirs,
        )


FREE = Usage(cost_usd=0.0)


class ModelError(Exception):
    """No usable reply arrived. The message is one sentence and holds no key."""

    usage = Usage()
    """What the failed call used. Add it to a total as you would a reply's."""


class LimitReached(ModelError):
    """Nothing was sent, or nothing more will be answered, because a budget or a quota is spent."""

    usage = FREE


class OverBudget(LimitReached):
    """The limit was the user's own budget, so a larger one would let the work go on."""


@dataclass(frozen=True)
class Message:
    """A user message. Text is `str`; a picture is the `bytes` of a JPEG or PNG file."""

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
    """A tool call. `id` is never empty; `arguments` is the model's text, which may not be JSON."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class CallResult:
    call_id: str
    text: str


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
    """The server's own JSON: kept in the record, and sent back when this reply is history."""
    adapted: tuple[str, ...] = ()
    """Each way in which the request was changed to suit the server, for the record."""


@dataclass(frozen=True)
class Request:
    purpose: str
    """Why it is sent, such as `question`, `reading` or `drive`. Names the schema, if any."""
    messages: tuple[Message | Reply | CallResult, ...]
    system: str = ""
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None
    """A strict JSON schema for the reply. Some servers ignore it."""
    edited_at: int = 0
    """How many messages there were when an earlier one was last changed."""


class Model(Protocol):
    """A model may also have any attribute of `ModelInfo`. Read those with `about`."""

    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Answer within a deadline or raise ModelError. Called from several threads at once."""
        ...


@dataclass(frozen=True)
class ModelInfo:
    effort: str | None
    """The reasoning effort asked for. None leaves it to the model."""
    host: str | None
    """The server's name and port, which are safe to record."""
    priced: bool
    """Whether its replies are known to state their cost."""


def about(model: Model) -> ModelInfo:
    """What `model` says of itself. One with only `name` and `complete` has an unknown price."""
    return ModelInfo(
        getattr(model, "effort", None),
        getattr(model, "host", None),
        getattr(model, "priced", False),
    )


def strict_object(**properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object, in the form that servers' strict modes ask for."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
