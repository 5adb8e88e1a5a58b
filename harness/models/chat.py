"""The Chat Completions API."""

import re
from typing import Any

from firstlaw.gate.model import CallResult, Finish, Message, Reply, Request, Tool
from firstlaw.harness.models.wire import (
    BREAKPOINT,
    Json,
    Settings,
    as_object,
    as_objects,
    as_text,
    is_strict,
    make_reply,
    replayable,
)

PATH = "/chat/completions"
EXTRAS = frozenset({"parallel_tool_calls", "response_format", "strict"})

_COMPLETE = {
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "eos",
    "eos_token",
}
_CUT_OFF = re.compile("length|max_.*tokens|malformed|error")
# Anthropic's `refusal` is its filter's doing, and gateways report the same event as `content_filter`.
_FILTERED = re.compile(
    "content_filter|safety|prohibited|blocklist|spii|recitation|refusal|guardrail"
)
_THINKING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")


def write(request: Request, settings: Settings) -> dict[str, Any]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    body: dict[str, Any] = {
        "model": settings.model,
        "messages": [*messages, *(_message(item, settings) for item in request.messages)],
    }
    if settings.effort:
        body["reasoning_effort"] = settings.effort
    if request.tools:
        body["tools"] = [_tool(tool, settings) for tool in request.tools]
        if "parallel_tool_calls" in settings.extras:
            body["parallel_tool_calls"] = False
    if request.schema and "response_format" in settings.extras:
        schema = {
            "name": request.purpose,
            "schema": request.schema,
            "strict": is_strict(request.schema),
        }
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def read(body: Json) -> Reply | None:
    """None if the body is not a completion."""
    choice = _choice(body)
    message = as_object(choice.get("message"))
    stated = (
        choice.get("finish_reason"),
        choice.get("native_finish_reason"),
        choice.get("stop_reason"),
    )
    reasons = [as_text(reason).lower() for reason in stated]
    content = message.get("content")
    text = as_text(content) + _parts(content, "text")
    thinking = _thinking(message)
    if refusal := as_text(message.get("refusal")).strip() or _parts(content, "refusal"):
        return Reply(refusal, finish="refused", reasoning=thinking, raw=body)
    if reason := next(
        filter(_FILTERED.search, reasons), as_object(body.get("promptFeedback")).get("blockReason")
    ):
        said = f"The provider's filter ended the reply ({reason}). {text}".strip()
        return Reply(said, finish="blocked", reasoning=thinking, raw=body)
    if not choice:
        return None
    finish: Finish = (
        "complete"
        if reasons[0] in _COMPLETE and not any(map(_CUT_OFF.search, reasons))
        else "cut_off"
    )
    calls = (
        (call.get("id"), as_object(call.get("function")))
        for call in as_objects(message.get("tool_calls"))
    )
    return make_reply(body, finish, text, thinking, calls)


def without_thinking(body: Json) -> Json:
    message = as_object(_choice(body).get("message"))
    if not any(message.get(field) for field in _THINKING_FIELDS):
        return body
    return {
        "choices": [
            {
                "message": {
                    key: value for key, value in message.items() if key not in _THINKING_FIELDS
                }
            }
        ]
    }


def _choice(body: Json) -> Json:
    return next(iter(as_objects(body.get("choices"))), {})


def _parts(content: Any, kind: str) -> str:
    return "".join(
        as_text(part.get(kind)) for part in as_objects(content) if part.get("type") == kind
    )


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


def _tool(tool: Tool, settings: Settings) -> Json:
    function: dict[str, Any] = {
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
    }
    if "strict" in settings.extras and is_strict(tool.parameters):
        function["strict"] = True
    return {"type": "function", "function": function}


def _message(item: Message | Reply | CallResult, settings: Settings) -> Json:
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
    if item.cache_here and parts and "prompt_cache_breakpoint" in settings.extras:
        parts[-1] |= BREAKPOINT
    elif (
        all(isinstance(part, str) for part in item.parts)
        and "prompt_cache_breakpoint" not in settings.extras
    ):
        # Servers for text models take no list of parts.
        return {"role": "user", "content": "\n\n".join(part["text"] for part in parts)}
    return {"role": "user", "content": parts}


def _replayed(reply: Reply) -> Json:
    """The server's own message, with its signatures and vendor fields, mended only where it would be rejected."""
    message = {**as_object(_choice(reply.raw).get("message")), "role": "assistant"}
    stated = as_objects(message.pop("tool_calls", None))
    if reply.calls:
        message["tool_calls"] = [
            {
                **own,
                "id": call.id,
                "type": "function",
                "function": {**as_object(own.get("function")), **replayable(call)},
            }
            for own, call in zip(stated, reply.calls, strict=True)
        ]
    if not message.get("content"):
        # Some servers reject null and others the empty string. Beside a call, the field may be left out.
        message.pop("content", None)
        if not reply.calls:
            message["content"] = reply.text or "(no reply)"
    return message
