"""What both APIs share: JSON to and from bytes, pictures, and the mending of tool calls."""

import base64
import functools
import json
import math
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from firstlaw.gate.model import Call, Finish, ModelError, Reply
from firstlaw.gate.replies import MAX_REPLY_DEPTH, split_thinking

Json = Mapping[str, Any]

HIDDEN = "[hidden]"
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


@dataclass(frozen=True)
class Settings:
    model: str
    effort: str | None
    extras: frozenset[str]
    """The optional parameters to send, by their names in the API."""


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def encode(body: Json) -> bytes:
    """JSON in which each `bytes` is a data URL. Pictures are spliced in, so the encoder never scans them."""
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


def decode(content: bytes, hidden: tuple[str, ...]) -> Json | None:
    """A server's JSON object, safe to record, or None if it sent something else."""
    try:
        body = _recordable(json.loads(content), hidden, 0)
    except (ValueError, RecursionError):
        return None
    if isinstance(body, list) and body:
        body = body[0]  # Gemini wraps its errors in a list.
    return body if isinstance(body, dict) else None


def hide(text: str, hidden: tuple[str, ...]) -> str:
    for secret in hidden:
        text = text.replace(secret, HIDDEN)
    return text


def _recordable(value: Any, hidden: tuple[str, ...], depth: int) -> Any:
    if isinstance(value, str):
        return hide(
            value if value.isascii() else value.encode("utf-8", "replace").decode("utf-8"), hidden
        )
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
    """`calls` are pairs of an id and a function. Only a complete reply has any, so no other can move an arm."""
    spoken = split_thinking(text)
    if finish == "complete" and not spoken.finished:
        finish = "cut_off"
    mended = _mend_calls(calls) if finish == "complete" else ()
    return Reply(
        spoken.words,
        mended,
        finish,
        "\n\n".join(filter(None, (reasoning, spoken.thinking))),
        raw=body,
    )


def _mend_calls(calls: Iterable[tuple[Any, Json]]) -> tuple[Call, ...]:
    mended: dict[str, Call] = {}
    for stated_id, function in calls:
        call_id = as_text(stated_id)
        if not call_id or call_id in mended:
            call_id = secrets.token_hex(5)[:9]  # Mistral takes exactly nine letters and digits.
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        mended[call_id] = Call(call_id, as_text(function.get("name")), arguments)
    return tuple(mended.values())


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


def is_strict(schema: Any) -> bool:
    """Whether every object is closed and requires all its properties, without which `strict` is answered with 400."""
    if isinstance(schema, list | tuple):
        return all(map(is_strict, schema))
    if not isinstance(schema, Mapping):
        return True
    if schema.get("type") == "object" or "properties" in schema:
        all_required = set(schema.get("required", ())) == set(schema.get("properties", ()))
        if schema.get("additionalProperties") is not False or not all_required:
            return False
    return all(map(is_strict, schema.values()))
