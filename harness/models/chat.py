"""The Chat Completions API."""

import re
from typing import Any

from firstlaw.gate.model import CallResult, Message, Reply, Request
from firstlaw.harness.models import wire
from firstlaw.harness.models.wire import Dialect, Json, as_object, as_objects, as_text, text_of

PATH = "/chat/completions"
EXTRAS = frozenset({"parallel_tool_calls", "response_format", "strict"})

_COMPLETE = re.compile("stop|tool_calls|function_call|end_turn|tool_use|stop_sequence|eos(_token)?")
_CUT_OFF = re.compile("length|max_.*tokens|malformed|error")
# Anthropic's `refusal` comes from its filter. Gateways report it as `content_filter`.
_FILTERED = re.compile(
    "content_filter|safety|prohibited|blocklist|spii|recitation|refusal|guardrail"
)
_THINKING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")


def write(request: Request, dialect: Dialect) -> dict[str, Any]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    body: dict[str, Any] = {
        "model": dialect.model,
        "messages": [*messages, *(_message(item, dialect) for item in request.messages)],
    }
    if dialect.effort:
        body["reasoning_effort"] = dialect.effort
    if request.tools:
        body["tools"] = [
            {"type": "function", "function": wire.function_of(tool, dialect)}
            for tool in request.tools
        ]
        if "parallel_tool_calls" in dialect.extras:
            body["parallel_tool_calls"] = False
    if request.schema and "response_format" in dialect.extras:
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
    calls = (
        (call.get("id"), as_object(call.get("function")))
        for call in as_objects(message.get("tool_calls"))
    )
    return wire.make_reply(body, "complete" if whole else "cut_off", text, thinking, calls)


def without_thinking(body: Json) -> Json:
    message = as_object(_choice(body).get("message"))
    if not any(map(message.get, _THINKING_FIELDS)):
        return body
    kept = {key: value for key, value in message.items() if key not in _THINKING_FIELDS}
    return {"choices": [{"message": kept}]}


def _choice(body: Json) -> Json:
    return next(iter(as_objects(body.get("choices"))), {})


def _thinking(message: Json) -> str:
    details = (
        as_text(part.get("summary") or part.get("text"))
        for part in as_objects(message.get("reasoning_details"))
    )
    return (
        as_text(message.get("reasoning"))
        or as_text(message.get("reasoning_content"))
        or "".join(details)
    )


def _message(item: Message | Reply | CallResult, dialect: Dialect) -> Json:
    if isinstance(item, CallResult):
        return {"role": "tool", "tool_call_id": item.call_id, "content": item.text}
    if isinstance(item, Reply):
        return _replayed(item)
    parts: list[dict[str, Any]] = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": part}}
        for part in item.parts
    ]
    if "prompt_cache_breakpoint" in dialect.extras:
        if item.cache_here and parts:
            parts[-1] |= wire.BREAKPOINT
    elif all(isinstance(part, str) for part in item.parts):
        # Servers for text models take no list of parts.
        return {"role": "user", "content": "\n\n".join(part["text"] for part in parts)}
    return {"role": "user", "content": parts}


def _replayed(reply: Reply) -> Json:
    """The server's own message, signatures included, changed only where it would be rejected."""
    message = {**as_object(_choice(reply.raw).get("message")), "role": "assistant"}
    stated = as_objects(message.pop("tool_calls", None))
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
        if not reply.calls:
            message["content"] = reply.text or "(no reply)"
    return message
