"""What is sent, and how earlier replies go back."""

import json
from dataclasses import replace

import pytest

from firstlaw.gate.model import Message, ModelError, Request, Tool
from tests.harness.models.exchanges import (
    CLOSED,
    DRIVE,
    HELLO,
    chat_only,
    completion,
    next_turn,
    output_message,
    response,
    responses_only,
)
from tests.support.model_server import Http, Says, call, error

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}
FUNCTION_CALL = {
    "type": "function_call",
    "id": "fc_1",
    "call_id": "call_1",
    "name": "done",
    "arguments": '{"a": 1}',
}


def second_request(serve, first_answer):
    server, model = serve([first_answer, "ok"])
    reply = model.complete(DRIVE)
    model.complete(next_turn(DRIVE, reply))
    return reply, server.requests[1]


def test_nothing_is_sent_that_a_reasoning_model_may_reject(serve):
    server, model = serve("ok")
    model.complete(DRIVE)
    (seen,) = server.requests
    risky = {
        "temperature",
        "top_p",
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "reasoning_effort",
    }
    assert not seen.body.keys() & {*risky, "tool_choice", "previous_response_id", "stream"}
    assert b"null" not in seen.content
    assert seen.body["parallel_tool_calls"] is False
    assert seen.parts == ["Drive.", "Call done."]


@chat_only
def test_chat_nests_tools_and_schemas(serve):
    server, model = serve("ok", effort="high")
    model.complete(replace(DRIVE, schema=CLOSED))
    body = server.requests[0].body
    function = {"name": "done", "description": "Finish.", "parameters": CLOSED, "strict": True}
    assert body["tools"] == [{"type": "function", "function": function}]
    assert body["response_format"]["json_schema"] == {
        "name": "drive",
        "schema": CLOSED,
        "strict": True,
    }
    assert body["reasoning_effort"] == "high"


@responses_only
def test_responses_takes_tools_with_reasoning_and_stores_nothing(serve):
    # github.com/robocurve/inspect-robots/issues/131
    server, model = serve("ok", effort="high")
    model.complete(replace(DRIVE, schema=CLOSED))
    body = server.requests[0].body
    assert body["tools"] == [
        {
            "type": "function",
            "name": "done",
            "description": "Finish.",
            "parameters": CLOSED,
            "strict": True,
        }
    ]
    assert body["text"]["format"] == {
        "type": "json_schema",
        "name": "drive",
        "schema": CLOSED,
        "strict": True,
    }
    assert (body["store"], body["reasoning"]) == (False, {"effort": "high", "summary": "auto"})


def test_a_schema_with_an_open_object_is_not_called_strict(serve):
    server, model = serve("ok")
    model.complete(
        replace(
            DRIVE, tools=(Tool("t", "", {**CLOSED, "properties": {"summary": {"type": "object"}}}),)
        )
    )
    assert b'"strict":true' not in server.requests[0].content


def test_pictures_and_awkward_text_arrive_exactly(serve):
    server, model = serve("ok")
    parts = ('"\\\x00 é 🔪', b"\xff\xd8" + bytes(range(256)), "between", b"\x89PNG...", b"\xff\xd8")
    model.complete(Request("hello", (Message(parts),)))
    (seen,) = server.requests
    assert tuple(seen.parts) == parts
    assert (seen.content.count(b"data:image/jpeg;"), seen.content.count(b"data:image/png;")) == (
        2,
        1,
    )


@pytest.mark.parametrize(
    ("name", "known"), [("gpt-6-astra", 1), ("gpt-5.6", 1), ("gpt-5.4", 0), ("gpt-35-turbo", 0)]
)
def test_cache_breakpoints_go_only_where_they_are_understood(serve, api, name, known):
    server, model = serve("ok", name)
    model.complete(Request("hello", (Message(("a", "b"), cache_here=True), Message(("c",)))))
    (seen,) = server.requests
    assert seen.content.count(b"prompt_cache_breakpoint") == known * (api == "responses")
    if known and api == "responses":
        assert seen.items[0]["content"][1]["prompt_cache_breakpoint"] == {"mode": "explicit"}


@chat_only
def test_signatures_and_vendor_fields_go_back_unchanged(serve):
    # github.com/securo-finance/securo/issues/884
    signed = {
        "id": "c1",
        "type": "function",
        "function": {"name": "done", "arguments": '{ "a":1.50 }'},
        "extra_content": {"google": {"thought_signature": "c2ln"}},
    }
    details = [{"type": "reasoning.encrypted", "data": "x", "id": None}]
    message = {
        "role": "assistant",
        "content": "<think>a</think>b",
        "reasoning_details": details,
        "tool_calls": [signed],
    }
    _, seen = second_request(serve, completion(message, "tool_calls"))
    assert seen.items[2:4] == [message, {"role": "tool", "tool_call_id": "c1", "content": "Done."}]


@responses_only
def test_output_items_go_back_unchanged_and_in_order(serve):
    output = [REASONING, output_message("Now.", phase="commentary", id="msg_1"), FUNCTION_CALL]
    _, seen = second_request(serve, response(*output))
    assert seen.items[1:5] == [
        *output,
        {"type": "function_call_output", "call_id": "call_1", "output": "Done."},
    ]


@responses_only
def test_reasoning_goes_back_only_with_its_encrypted_part_and_what_it_led_to(serve):
    # github.com/vercel/ai/issues/7543
    _, seen = second_request(
        serve, response({**REASONING, "encrypted_content": None}, FUNCTION_CALL, REASONING)
    )
    assert [item.get("type") for item in seen.items] == [
        None,
        "function_call",
        "function_call_output",
        None,
    ]


@pytest.mark.parametrize(
    "arguments", ["{", "", "[1]", '{"a": NaN}', "[" * 5000], ids=lambda text: text[:10]
)
def test_broken_arguments_are_reported_as_they_are_and_never_sent_back(serve, arguments):
    reply, seen = second_request(serve, Says(calls=(("done", arguments),)))
    assert reply.calls[0].arguments == arguments
    assert b'"arguments":"{}"' in seen.content


@pytest.mark.parametrize("stated_id", [None, "", "same"])
def test_calls_with_object_arguments_and_unusable_ids_are_mended(serve, api, stated_id):
    # github.com/ggml-org/llama.cpp/issues/20198
    function = {"name": "done", "arguments": {"a": 1}}
    if api == "chat":
        answer = completion({"tool_calls": [{"id": stated_id, "function": function}] * 2})
    else:
        answer = response(*[{"type": "function_call", "call_id": stated_id, **function}] * 2)
    reply, seen = second_request(serve, answer)
    assert [json.loads(made.arguments) for made in reply.calls] == [{"a": 1}] * 2
    assert [seen.content.count(f'"{made.id}"'.encode()) for made in reply.calls] == [2, 2]
    assert seen.content.count(b'"arguments":"{') == 2


@chat_only
@pytest.mark.parametrize("content", [None, ""])
def test_content_goes_back_neither_null_nor_empty(serve, content):
    assert "content" not in second_request(serve, Says(content, calls=(("done", {}),)))[1].items[2]
    assert second_request(serve, Says(content))[1].items[2]["content"]


def test_a_call_that_was_cut_off_does_not_go_back(serve):
    _, seen = second_request(serve, Says(calls=(("done", "{"),), finish="length"))
    assert b"arguments" not in seen.content


@pytest.mark.parametrize(
    ("api", "sent", "said", "parameter"),
    [
        (
            "responses",
            b'"summary":"auto"',
            "You must be verified to generate reasoning summaries.",
            "reasoning.summary",
        ),
        (
            "responses",
            b'"reasoning":',
            "Unsupported parameter: 'reasoning' is not supported.",
            "reasoning",
        ),
        (
            "responses",
            b'"include"',
            "Encrypted content is not supported with this model.",
            "include",
        ),
        (
            "responses",
            b"prompt_cache_breakpoint",
            "Unknown parameter: prompt_cache_breakpoint",
            None,
        ),
        ("chat", b"parallel_tool_calls", "Unsupported parameter: 'parallel_tool_calls'", None),
        ("chat", b"response_format", "This response_format type is unavailable now", None),
    ],
)
def test_an_optional_parameter_is_left_out_once_it_is_rejected(serve, sent, said, parameter):
    server, model = serve(
        lambda seen: error(400, said, param=parameter) if sent in seen.content else "ok",
        "gpt-6-astra",
    )
    request = replace(DRIVE, messages=(Message(("a",), cache_here=True),), schema=CLOSED)
    assert [model.complete(request).text for _ in range(2)] == ["ok", "ok"]
    assert len(server.requests) == 3


def test_a_rejected_effort_is_an_error_and_is_never_left_out(serve):
    server, model = serve(
        error(400, "Unsupported value: 'none'.", param="reasoning.effort"), effort="none"
    )
    with pytest.raises(ModelError, match="Unsupported value"):
        model.complete(HELLO)
    assert len(server.requests) == 1


def test_thinking_that_was_tied_to_dropped_frames_is_left_out_and_later_thinking_is_kept(serve):
    stale = "messages.1.content.0: Invalid `signature` in `thinking` block"
    rejection = Http(
        400, {"error": {"message": "Provider returned error", "metadata": {"raw": stale}}}
    )
    turns = [
        replace(call("done"), reasoning=thought) for thought in ("early thought", "late thought")
    ]
    server, model = serve([turns[0], rejection, turns[1], "ok"])
    request = DRIVE
    for _ in range(3):
        request = replace(next_turn(request, model.complete(request)), edited_at=4)
    thoughts = [
        (b"early thought" in seen.content, b"late thought" in seen.content)
        for seen in server.requests
    ]
    assert thoughts == [(False, False), (True, False), (False, False), (False, True)]
    assert server.requests[2].content.count(b'"call_1_0"') == 2


def test_a_rejection_that_nothing_left_out_would_cure_is_not_repeated(serve):
    server, model = serve(error(400, "Invalid thinking block, and strict parallel_tool_calls"))
    with pytest.raises(ModelError, match="HTTP 400"):
        model.complete(HELLO)
    assert len(server.requests) == 1
