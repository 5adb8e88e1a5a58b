"""The Responses API, with nothing stored at the provider."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from firstlaw.gate.model import CallResult, Message, Reply, Request
from firstlaw.harness.models import wire
from firstlaw.harness.models.dialect import Draft
from firstlaw.harness.models.wire import Json, as_object, as_objects, as_text, of_type

PATH = "/responses"


def write(request: Request, draft: Draft) -> dict[str, Any]:
    items = [item for message in request.messages for item in _items(message, draft)]
    body: dict[str, Any] = {"model": draft.dialect.model, "store": False, "input": items}
    if request.system:
        body["instructions"] = request.system
    if draft.may_use("include"):
        body["include"] = ["reasoning.encrypted_content"]
    if draft.may_use("reasoning.summary"):
        body["reasoning"] = {"summary": "auto"}
    if draft.dialect.effort:
        body.setdefault("reasoning", {})["effort"] = draft.dialect.effort
    if request.tools:
        # Here a tool is strict unless it says otherwise, which would make every property required.
        lax = {} if "strict" in draft.dialect.rejected else {"strict": False}
        functions = wire.functions(request, draft)
        body["tools"] = [{"type": "function", **lax, **each} for each in functions]
        if draft.may_use("parallel_tool_calls"):
            body["parallel_tool_calls"] = False
    if request.schema and draft.may_use("text.format"):
        body["text"] = {"format": {"type": "json_schema", **wire.schema_of(request)}}
    return body


def read(body: Json) -> Reply | None:
    """None if the body is not a response."""
    output = as_objects(body.get("output"))
    messages = of_type(output, "message")
    thoughts = (
        as_objects(item.get("summary") or item.get("content"))
        for item in of_type(output, "reasoning")
    )
    thinking = "\n\n".join(as_text(part.get("text")) for parts in thoughts for part in parts)
    refusals = [part for each in messages for part in of_type(each.get("content"), "refusal")]
    if refusals:
        said = " ".join(as_text(part.get("refusal")) for part in refusals)
        return Reply(said, finish="refused", reasoning=thinking, raw=body)
    text = "\n".join(map(_text, messages))
    if as_object(body.get("incomplete_details")).get("reason") == "content_filter":
        return wire.filtered_reply(body, "content_filter", text, thinking)
    if "output" not in body and body.get("status") != "incomplete":
        return None
    unfinished = any(item.get("status") not in (None, "completed") for item in output)
    whole = body.get("status") == "completed" and not (unfinished or body.get("incomplete_details"))
    calls = [(item.get("call_id"), item) for item in of_type(output, "function_call")]
    if not calls:
        # Commentary introduces a call. Anywhere else it is thinking aloud, and no answer.
        aloud = [message for message in messages if message.get("phase") == "commentary"]
        thinking = "\n\n".join((thinking, *map(_text, aloud))).strip()
        text = "\n".join(_text(message) for message in messages if message not in aloud)
    return wire.make_reply(body, "complete" if whole else "cut_off", text, thinking, calls)


def without_thinking(reply: Reply) -> Reply:
    output = as_objects(reply.raw.get("output"))
    if not of_type(output, "reasoning"):
        return reply
    # An item's id ties it to the reasoning before it.
    unlinked = ({key: item[key] for key in item if key != "id"} for item in output)
    kept = [item for item in unlinked if item.get("type") != "reasoning"]
    return replace(reply, raw={"output": kept})


def _text(message: Json) -> str:
    content = message.get("content")
    return as_text(content) + wire.text_of(content, "output_text")


def _items(item: Message | Reply | CallResult, draft: Draft) -> list[Json]:
    if isinstance(item, CallResult):
        return [{"type": "function_call_output", "call_id": item.call_id, "output": item.text}]
    if isinstance(item, Reply):
        replayed = list(_replayed(item))
        while replayed and replayed[-1].get("type") == "reasoning":
            replayed.pop()  # Reasoning is rejected without the item that it led to.
        return replayed
    parts: list[dict[str, Any]] = [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": wire.data_url(part), "detail": "auto"}
        for part in item.parts
    ]
    if item.cache_here and parts:
        parts[-1] |= wire.cache_breakpoint(draft)
    return [{"role": "user", "content": parts}]


def _replayed(reply: Reply) -> Iterator[Json]:
    """The server's own items in order, changed only where they would be rejected."""
    for item, call in wire.with_calls(reply, "output", "function_call"):
        if call:
            yield {**item, "call_id": call.id, **wire.replayable(call)}
        elif item.get("type") != "reasoning" or item.get("encrypted_content"):
            yield item
