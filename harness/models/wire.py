"""What the APIs share: JSON to and from bytes, pictures, schemas and tool calls."""

import base64
import functools
import json
import math
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from firstlaw.gate.model import Call, Finish, Message, ModelError, Reply, Request
from firstlaw.gate.replies import MAX_REPLY_DEPTH, finite_float, split_thinking, storable
from firstlaw.harness.models.dialect import NO_NAME, Draft

Json = Mapping[str, Any]

HIDDEN = "[hidden]"


@dataclass(frozen=True)
class Base64:
    """A picture that `encode` writes in base64, after `prefix`."""

    picture: bytes
    prefix: str = ""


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


def media_type(picture: bytes) -> str:
    return "image/png" if picture.startswith(b"\x89PNG") else "image/jpeg"


def data_url(picture: bytes) -> Base64:
    return Base64(picture, f"data:{media_type(picture)};base64,")


def encode(body: Json) -> bytes:
    """As JSON. Pictures bypass the encoder, for speed."""
    marker = secrets.token_hex(16)
    pictures: list[bytes] = []

    def set_aside(value: Base64 | Json) -> Any:
        if not isinstance(value, Base64):
            return dict(value)
        pictures.append(_base64(value.picture))
        return value.prefix + marker

    text = json.dumps(body, default=set_aside, separators=(",", ":"))
    between = text.encode().split(marker.encode())
    return b"".join(piece for pair in zip(between, (*pictures, b""), strict=True) for piece in pair)


_base64 = functools.lru_cache(maxsize=16)(base64.b64encode)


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
        return hide(storable(value), hidden)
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
    name = re.sub(r"[^\w-]", "_", call.name[:64], flags=re.ASCII) or NO_NAME
    return {"name": name, "arguments": call.arguments if sound else "{}"}


_STRICT_JSON = json.JSONDecoder(parse_constant=finite_float, parse_float=finite_float)


def with_calls(reply: Reply, field: str, kind: str) -> Iterator[tuple[Json, Call | None]]:
    """Each item in the reply's `raw[field]`, with its call if it is of the `kind` that holds one.

    An item whose call was not kept is left out. A reply with no items gets one for each call.
    """
    calls = iter(reply.calls)
    for item in as_objects(reply.raw.get(field)) or [{"type": kind} for _ in reply.calls]:
        if item.get("type") != kind:
            yield item, None
        elif call := next(calls, None):
            yield item, call


def cache_ends(request: Request) -> list[int]:
    """The messages at which a cache should end. With the system text, four ends are allowed."""
    numbered = enumerate(request.messages)
    return [n for n, item in numbered if isinstance(item, Message) and item.cache_here][-3:]


def cache_control(draft: Draft) -> Json:
    return {"cache_control": {"type": "ephemeral"}} if draft.may_use("cache_control") else {}


def cache_breakpoint(draft: Draft) -> Json:
    """OpenAI's own mark, which its models take from GPT-5.6 on."""
    version = re.match(r"gpt-(\d)(?:\.(\d{1,2}))?(?![\d.])", draft.dialect.model)
    known = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
    usable = known and draft.may_use("prompt_cache_breakpoint")
    return {"prompt_cache_breakpoint": {"mode": "explicit"}} if usable else {}


def functions(request: Request, draft: Draft) -> Iterator[dict[str, Any]]:
    for tool in request.tools:
        strict = is_strict(tool.parameters) and draft.may_use("strict")
        yield vars(tool) | ({"strict": True} if strict else {})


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
