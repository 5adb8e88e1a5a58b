"""What both APIs share: JSON to and from bytes, pictures, schemas and tool calls."""

import base64
import functools
import json
import math
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from firstlaw.gate.model import Call, Finish, ModelError, Reply, Request, Tool
from firstlaw.gate.replies import MAX_REPLY_DEPTH, split_thinking

Json = Mapping[str, Any]

HIDDEN = "[hidden]"
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# JSON can spell one, but UTF-8 cannot store it.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Dialect:
    model: str
    effort: str | None
    extras: frozenset[str]
    """The optional parameters to send, by their names in the API."""


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def of_type(items: Any, kind: str) -> list[Json]:
    return [item for item in as_objects(items) if item.get("type") == kind]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def text_of(parts: Any, kind: str, field: str = "text") -> str:
    return "".join(as_text(part.get(field)) for part in of_type(parts, kind))


def encode(body: Json) -> bytes:
    """JSON in which each `bytes` is a data URL. Pictures bypass the encoder, for speed."""
    marker = secrets.token_hex(16)
    pictures: list[bytes] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        pictures.append(_data_url(value))
        return marker

    between = (
        json.dumps(body, default=set_aside, separators=(",", ":")).encode().split(marker.encode())
    )
    return b"".join(piece for pair in zip(between, (*pictures, b""), strict=True) for piece in pair)


@functools.lru_cache(maxsize=16)
def _data_url(picture: bytes) -> bytes:
    kind = b"png" if picture.startswith(b"\x89PNG") else b"jpeg"
    return b"data:image/" + kind + b";base64," + base64.b64encode(picture)


def decode(content: bytes, hidden: tuple[str, ...]) -> Json:
    """A server's JSON object, safe to record. Anything else becomes the `message` of one."""
    try:
        body = _recordable(json.loads(content), hidden, 0)
    except (ValueError, RecursionError):
        body = None
    if isinstance(body, list) and body:
        body = body[0]  # Gemini wraps its errors in a list.
    if isinstance(body, dict):
        return body
    return {"message": hide(content.decode("utf-8", "replace"), hidden)}


def hide(text: str, hidden: tuple[str, ...]) -> str:
    for secret in hidden:
        text = text.replace(secret, HIDDEN)
    return text


def _recordable(value: Any, hidden: tuple[str, ...], depth: int) -> Any:
    if isinstance(value, str):
        return hide(_LONE_SURROGATE.sub("?", value), hidden)
    if depth > MAX_REPLY_DEPTH:
        raise ModelError(f"The reply is nested deeper than the limit of {MAX_REPLY_DEPTH}.")
    if isinstance(value, dict):
        return {
            _recordable(key, hidden, 0): _recordable(item, hidden, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_recordable(item, hidden, depth + 1) for item in value]
    # As text, NaN is still refused as a joint's target. As null it would mean "leave that joint".
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def make_reply(
    body: Json, finish: Finish, text: str, reasoning: str, calls: Iterable[tuple[Any, Json]]
) -> Reply:
    """`calls` are pairs of an id and a function. Only a complete reply keeps them."""
    spoken = split_thinking(text)
    if finish == "complete" and not spoken.finished:
        finish = "cut_off"
    kept = _read_calls(calls) if finish == "complete" else ()
    reasoning = "\n\n".join(filter(None, (reasoning, spoken.thinking)))
    return Reply(spoken.words, kept, finish, reasoning, raw=body)


def filtered_reply(body: Json, reason: str, text: str, reasoning: str) -> Reply:
    said = f"The provider's filter ended the reply ({reason}). {text}".strip()
    return Reply(said, finish="blocked", reasoning=reasoning, raw=body)


def _read_calls(calls: Iterable[tuple[Any, Json]]) -> tuple[Call, ...]:
    by_id: dict[str, Call] = {}
    for stated_id, function in calls:
        call_id = as_text(stated_id)
        if not call_id or call_id in by_id:
            call_id = secrets.token_hex(5)[:9]  # Mistral takes exactly nine letters and digits.
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        by_id[call_id] = Call(call_id, as_text(function.get("name")), arguments)
    return tuple(by_id.values())


def replayable(call: Call) -> Json:
    """The name and arguments to send back. Servers parse old calls, and fail on broken ones."""
    try:
        sound = isinstance(_STRICT_JSON.decode(call.arguments), dict)
    except (ValueError, RecursionError):
        sound = False
    return {"name": call.name or "unnamed", "arguments": call.arguments if sound else "{}"}


def _finite(text: str) -> None:
    if not math.isfinite(float(text)):
        raise ValueError(text)


_STRICT_JSON = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def function_of(tool: Tool, dialect: Dialect) -> Json:
    strict = {"strict": is_strict(tool.parameters)} if "strict" in dialect.extras else {}
    return {**vars(tool), **strict}


def schema_of(request: Request) -> Json:
    return {"name": request.purpose, "schema": request.schema, "strict": is_strict(request.schema)}


def is_strict(schema: Any) -> bool:
    """Whether every object is closed and requires all its properties, as `strict` demands."""
    if isinstance(schema, list | tuple):
        return all(map(is_strict, schema))
    if not isinstance(schema, Mapping):
        return True
    if schema.get("type") == "object" or "properties" in schema:
        all_required = set(schema.get("required", ())) == set(schema.get("properties", ()))
        if schema.get("additionalProperties") is not False or not all_required:
            return False
    return all(map(is_strict, schema.values()))
