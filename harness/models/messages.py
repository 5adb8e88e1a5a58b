"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from firstlaw.gate.model import CallResult, Finish, Message, Reply, Request
from firstlaw.harness.models import wire
from firstlaw.harness.models.dialect import NO_WORDS, Draft
from firstlaw.harness.models.wire import Json, as_object, as_objects, as_text, of_type, text_of

PATH = "/messages"

# The API requires a cap, and every Claude since version 4 allows this one. Thinking counts too.
_OUTPUT_TOKENS = 32_000
_COMPLETE = ("end_turn", "tool_use", "stop_sequence")
_THINKING = ("thinking", "redacted_thinking")


def write(request: Request, draft: Draft) -> dict[str, Any]:
    effort = draft.dialect.effort
    body: dict[str, Any] = {
        "model": draft.dialect.model,
        "max_tokens": _OUTPUT_TOKENS,
        "messages": list(_turns(request, draft)),
    }
    if request.system:
        body["system"] = [{"type": "text", "text": request.system, **wire.cache_control(draft)}]
    if effort == "none":
        body["thinking"] = {"type": "disabled"}
    elif draft.may_use("thinking"):
        body["thinking"] = {"type": "adaptive", "display": "summarized"}
    if effort not in (None, "none"):
        body["output_config"] = {"effort": effort}
    if request.tools:
        functions = wire.functions(request, draft)
        body["tools"] = [{"input_schema": each.pop("parameters"), **each} for each in functions]
        if draft.may_use("parallel_tool_calls"):
            body["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True}
    if request.schema and draft.may_use("output_config.format"):
        from anthropic import transform_schema

        # This moves the keywords that the API rejects, such as `minimum`, into descriptions.
        schema = transform_schema({**request.schema, "title": request.purpose})
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    return body


def read(body: Json) -> Reply | None:
    """None if the body is not a message."""
    content, reason = body.get("content"), body.get("stop_reason")
    text, thinking = text_of(content, "text"), text_of(content, "thinking", "thinking")
    if reason == "refusal":  # This is the filter. The model itself refuses in ordinary words.
        explanation = as_text(as_object(body.get("stop_details")).get("explanation"))
        return wire.filtered_reply(body, reason, f"{explanation} {text}".strip(), thinking)
    if not isinstance(content, list):
        return None
    finish: Finish = "complete" if reason in _COMPLETE else "cut_off"
    blocks = of_type(content, "tool_use")
    calls = ((block.get("id"), {**block, "arguments": block.get("input")}) for block in blocks)
    return wire.make_reply(body, finish, text, thinking, calls)


def without_thinking(reply: Reply) -> Reply:
    blocks = as_objects(reply.raw.get("content"))
    kept = [block for block in blocks if block.get("type") not in _THINKING]
    return reply if kept == blocks else replace(reply, raw={"content": kept})


def _turns(request: Request, draft: Draft) -> Iterator[Json]:
    """Tool results and the message after them make one user turn."""
    cache_ends = wire.cache_ends(request)
    numbered = enumerate(request.messages)
    for from_model, items in groupby(numbered, lambda pair: isinstance(pair[1], Reply)):
        blocks: list[Json] = []
        for n, item in items:
            blocks += _blocks(item)
            if n in cache_ends and blocks:
                blocks[-1] = {**blocks[-1], **wire.cache_control(draft)}
        yield {"role": "assistant" if from_model else "user", "content": blocks}


def _blocks(item: Message | Reply | CallResult) -> list[Json]:
    if isinstance(item, CallResult):
        return [{"type": "tool_result", "tool_use_id": item.call_id, "content": item.text}]
    if isinstance(item, Reply):
        return _replayed(item)
    return [
        {"type": "text", "text": part} if isinstance(part, str) else _image(part)
        for part in item.parts
        if part.strip()  # A blank text block is rejected.
    ]


def _image(picture: bytes) -> Json:
    media_type, data = wire.media_type(picture), wire.Base64(picture)
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _replayed(reply: Reply) -> list[Json]:
    """The server's own blocks in order, changed only where they would be rejected."""
    blocks: list[Json] = []
    for block, call in wire.with_calls(reply, "content", "tool_use"):
        if call:
            name, arguments = wire.replayable(call).values()
            blocks.append({**block, "id": call.id, "name": name, "input": json.loads(arguments)})
        elif block.get("type") != "text" or as_text(block.get("text")).strip():
            blocks.append(block)
    return blocks or [{"type": "text", "text": reply.text or NO_WORDS}]
