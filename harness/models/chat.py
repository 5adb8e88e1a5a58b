"""The Chat Completions API."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from firstlaw.gate.model import CallResult, Message, Reply, Request
from firstlaw.harness.models import wire
from firstlaw.harness.models.dialect import BEFORE_FRAMES, NO_WORDS, USER_AFTER_TOOL, Draft
from firstlaw.harness.models.wire import Json, as_object, as_objects, as_text, text_of

PATH = "/chat/completions"

_COMPLETE = re.compile("stop|tool_calls|function_call|end_turn|tool_use|stop_sequence|eos(_token)?")
_CUT_OFF = re.compile("length|max_.*tokens|malformed|error")
# Anthropic's `refusal` comes from its filter. Gateways report it as `content_filter`.
_FILTERED = re.compile(
    "content_filter|safety|prohibited|blocklist|spii|recitation|refusal|guardrail"
)
_THINKING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
_INSERTED = f'put the assistant message "{BEFORE_FRAMES}" between each tool result and its frames'


def write(request: Request, draft: Draft) -> dict[str, Any]:
    dialect = draft.dialect
    body: dict[str, Any] = {"model": dialect.model, "messages": list(_messages(request, draft))}
    if dialect.effort:
        body["reasoning_effort"] = dialect.effort
    if request.tools:
        functions = wire.functions(request, draft)
        body["tools"] = [{"type": "function", "function": each} for each in functions]
        if draft.may_use("parallel_tool_calls"):
            body["parallel_tool_calls"] = False
    if request.schema and draft.may_use("response_format"):
        body["response_format"] = {"type": "json_schema", "json_schema": wire.schema_of(request)}
    return body


def read(body: Json) -> Reply | None:
    """None if the body is not a completion."""
    choice = _choice(body)
    message = as_object(choice.get("message"))
    fields = ("finish_reason", "native_finish_reason", "stop_reason")
    reasons = [as_text(choice.get(field)).lower() for field in fields]
    content = message.get("content")
    text = as_text(content) + text_of(content, "text")
    thinking = _thinking(message)
    if refusal := as_text(message.get("refusal")).strip() or text_of(content, "refusal", "refusal"):
        return Reply(refusal, finish="refused", reasoning=thinking, raw=body)
    prompt_block = as_object(body.get("promptFeedback")).get("blockReason")
    if reason := next(filter(_FILTERED.search, reasons), prompt_block):
        return wire.filtered_reply(body, reason, text, thinking)
    if not choice:
        return None
    whole = _COMPLETE.fullmatch(reasons[0]) and not any(map(_CUT_OFF.search, reasons))
    stated = as_objects(message.get("tool_calls"))
    calls = ((call.get("id"), as_object(call.get("function"))) for call in stated)
    return wire.make_reply(body, "complete" if whole else "cut_off", text, thinking, calls)


def without_thinking(reply: Reply) -> Reply:
    message = as_object(_choice(reply.raw).get("message"))
    kept = {key: value for key, value in message.items() if key not in _THINKING_FIELDS}
    return reply if kept == message else replace(reply, raw={"choices": [{"message": kept}]})


def _choice(body: Json) -> Json:
    return next(iter(as_objects(body.get("choices"))), {})


def _thinking(message: Json) -> str:
    details = as_objects(message.get("reasoning_details"))
    summary = "".join(as_text(part.get("summary") or part.get("text")) for part in details)
    return as_text(message.get("reasoning")) or as_text(message.get("reasoning_content")) or summary


def _messages(request: Request, draft: Draft) -> Iterator[Json]:
    cache_ends = wire.cache_ends(request)
    if request.system:
        system = Message((request.system,))
        yield {"role": "system", "content": _content(system, draft, cache_end=draft.dialect.claude)}
    for n, item in enumerate(request.messages):
        if isinstance(item, CallResult):
            yield {"role": "tool", "tool_call_id": item.call_id, "content": item.text}
        elif isinstance(item, Reply):
            yield _replayed(item)
        else:
            after_tool = n > 0 and isinstance(request.messages[n - 1], CallResult)
            if after_tool and not draft.may_use(USER_AFTER_TOOL, _INSERTED):
                yield {"role": "assistant", "content": BEFORE_FRAMES}
            yield {"role": "user", "content": _content(item, draft, n in cache_ends)}


def _content(message: Message, draft: Draft, cache_end: bool) -> str | list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": wire.data_url(part)}}
        for part in message.parts
    ]
    provider = draft.dialect.provider
    claude = draft.dialect.claude and provider != "anthropic"  # Its own endpoint never caches.
    if cache_end and parts and (claude or provider == "openai"):
        parts[-1] |= wire.cache_control(draft) if claude else wire.cache_breakpoint(draft)
    elif not claude and all("text" in part for part in parts):
        return "\n\n".join(part["text"] for part in parts)  # Text models take no list of parts.
    return parts


def _replayed(reply: Reply) -> Json:
    """The server's own message, signatures included, changed only where it would be rejected."""
    message = {**as_object(_choice(reply.raw).get("message")), "role": "assistant"}
    stated = as_objects(message.pop("tool_calls", None)) or [{}] * len(reply.calls)
    if reply.calls:
        message["tool_calls"] = [
            {
                **own,
                "id": call.id,
                "type": "function",
                "function": {**as_object(own.get("function")), **wire.replayable(call)},
            }
            for own, call in zip(stated, reply.calls, strict=True)
        ]
    if not message.get("content"):
        # Some servers reject null and others "". Beside a call, the field may be left out.
        message.pop("content", None)
        if reply.text or not reply.calls:
            message["content"] = reply.text or NO_WORDS
    return message
