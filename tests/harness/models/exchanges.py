"""Requests and hand-made bodies that the client's tests share."""

from dataclasses import replace

import pytest

from firstlaw.gate.model import CallResult, Message, Request, Tool
from tests.support.model_server import Http

chat_only = pytest.mark.parametrize("api", ["chat"])
responses_only = pytest.mark.parametrize("api", ["responses"])

CLOSED = {
    "type": "object",
    "properties": {"summary": {"type": "string", "enum": ["ok"]}},
    "required": ["summary"],
    "additionalProperties": False,
}
HELLO = Request("hello", (Message(("Hello",)),))
DRIVE = Request(
    "drive", (Message(("Call done.",)),), system="Drive.", tools=(Tool("done", "Finish.", CLOSED),)
)


def next_turn(request, reply, *parts):
    results = (CallResult(call.id, "Done.") for call in reply.calls)
    return replace(
        request, messages=(*request.messages, reply, *results, Message(parts or ("Next.",)))
    )


def completion(message, finish="stop", **choice):
    return Http(200, {"choices": [{"message": message, "finish_reason": finish, **choice}]})


def response(*output, status="completed", **fields):
    return Http(200, {"status": status, "output": output, **fields})


def output_message(text, **fields):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
        **fields,
    }
