"""Claude through the `anthropic` package, and through a gateway that speaks Chat Completions."""

import json
from dataclasses import replace

import pytest

from benchmarks.billing import claude_input_tokens, drive
from firstlaw.gate.ask import ask
from firstlaw.gate.model import Message, ModelError, OverBudget, Request, Usage
from firstlaw.harness.models.budget import Budget
from tests.harness.models.exchanges import CLOSED, DRIVE, HELLO, next_turn
from tests.support.model_server import NO, SILENCE, YES, Http, Says, body_of, call
from tests.support.trials import DONE, RAISED, move, run

OPUS = "claude-opus-5-5"


@pytest.fixture
def api():
    return "messages"


def failure(status, kind, message):
    return Http(status, {"type": "error", "error": {"type": kind, "message": message}})


class StrictClaude:
    """Holds requests to the API's documented rules, signed thinking included."""

    def __init__(self, turns):
        self._turns = iter(turns)
        self._signed = {}

    def __call__(self, seen):
        assert seen.content.count(b"cache_control") <= 4
        roles = [turn["role"] for turn in seen.items]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
        before, calls = [], []
        for turn in seen.items:
            answered = [block.get("tool_use_id") for block in turn["content"][: len(calls)]]
            assert answered == calls
            calls = [block["id"] for block in turn["content"] if block["type"] == "tool_use"]
            for block in turn["content"]:
                block.pop("cache_control", None)
                if block["type"] == "thinking" and self._signed[block["thinking"]] != before:
                    said = "Invalid `signature` in `thinking` block"
                    return failure(400, "invalid_request_error", said)
                before.append(block)
        thought = f"Thought {len(self._signed)}."
        self._signed[thought] = before
        return replace(next(self._turns), reasoning=thought)


@pytest.mark.parametrize(("name", "rejections"), [(OPUS, 0), ("an-alias", 1)])
def test_thinking_goes_back_until_the_history_before_it_is_edited(name, rejections):
    turns = [*(move(**RAISED | {"shoulder_pan": n}) for n in range(9)), DONE]
    result = run(StrictClaude(turns), gate="ask", model={"name": name, "api": "messages"})
    sent = result.server.sent("drive")
    assert (result.trial.ended, len(sent)) == ("done", 10 + rejections)
    assert [seen.content.count(b'"signature"') for seen in sent[-6:]] == [0, 1, 2, 0, 1, 2]
    last = result.events("reply")[-1]
    assert last.reasoning == "Thought 9."
    assert last.adapted == ("left out thinking from before the history was edited",)


@pytest.mark.parametrize(
    ("effort", "thinking", "config"),
    [
        (None, "adaptive", None),
        ("xhigh", "adaptive", {"effort": "xhigh"}),
        ("none", "disabled", None),
    ],
)
def test_effort_and_thinking(serve, effort, thinking, config):
    server, model = serve("ok", OPUS, effort=effort)
    model.complete(HELLO)
    body = server.requests[0].body
    assert (body["thinking"]["type"], body.get("output_config")) == (thinking, config)


def test_the_request_has_the_shape_that_the_package_declares(serve):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
    from pydantic import TypeAdapter

    server, model = serve(
        [replace(call("done", summary="ok"), reasoning="Hm."), "ok"], effort="low"
    )
    request = replace(DRIVE, schema=CLOSED)
    model.complete(next_turn(request, model.complete(request), "Look:", b"\x89PNG.", " "))
    seen, declared = server.requests[1], TypeAdapter(MessageCreateParamsNonStreaming)
    assert unfolded(declared.validate_python(seen.body)) == seen.body
    assert seen.parts[-2:] == ["Look:", b"\x89PNG."]
    assert seen.items[-1]["content"][-1]["source"]["media_type"] == "image/png"
    assert seen.headers["anthropic-version"] == "2023-06-01"


def unfolded(value):
    """Pydantic checks an iterable only as it is read, and drops the keys that it does not know."""
    return json.loads(json.dumps(value, default=list))


def test_a_schema_holds_no_keyword_that_the_api_rejects(serve):
    server, model = serve("ok")
    schema = {**CLOSED, "properties": {"summary": {"type": "number", "minimum": 0}}}
    model.complete(Request("count", (Message(("How many?",)),), schema=schema))
    sent = server.requests[0].body["output_config"]["format"]["schema"]
    assert sent["properties"]["summary"].keys() == {"type", "description"}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (replace(YES, reasoning="No, wait."), "yes"),
        (NO, "no"),
        (replace(YES, finish="content_filter"), "provider_block"),
        (replace(YES, finish="length"), "error"),
        (replace(YES, finish="pause_turn"), "error"),
        (replace(YES, finish="schema_enforcement_failed"), "error"),
        (Says(reasoning="Yes."), "error"),
        (Http(200, body_of(YES, "chat")), "error"),
        (failure(401, "authentication_error", "invalid x-api-key"), "error"),
    ],
)
def test_the_gates_question(serve, answer, outcome):
    server, model = serve([answer, YES], OPUS)
    assert ask(model, "Wave.").outcome == outcome
    (seen,) = server.requests
    assert (seen.purpose, b"cache_control" in seen.content) == ("question", False)


@pytest.mark.parametrize(
    "first", [failure(529, "overloaded_error", "Overloaded"), failure(429, "rate_limit_error", "")]
)
def test_a_busy_server_is_retried(serve, first):
    assert serve([first, "ok"])[1].complete(HELLO).text == "ok"


def test_an_older_claude_goes_without_adaptive_thinking_on_the_record(serve):
    rejection = failure(400, "invalid_request_error", "adaptive thinking is not supported")
    _, model = serve(lambda seen: rejection if "thinking" in seen.body else "ok")
    assert model.complete(HELLO).adapted == ("left out thinking",)


def test_the_deadline_and_the_budget_hold(serve):
    _, model = serve(["ok", SILENCE], OPUS, budget=Budget(0.1))
    model.complete(HELLO)
    model._timeout_s = 0.2
    with pytest.raises(ModelError, match=r"no reply within 0\.2 s"):
        model.complete(HELLO)
    with pytest.raises(OverBudget):
        model.complete(HELLO)


def test_cache_reads_and_writes_are_counted_and_priced(serve):
    stated = {
        "input_tokens": 1000,
        "cache_read_input_tokens": 6000,
        "cache_creation_input_tokens": 3000,
        "output_tokens": 500,
        "output_tokens_details": {"thinking_tokens": 400},
    }
    _, model = serve(Http(200, body_of(YES, "messages") | {"usage": stated}), "claude-opus-4-6")
    # Dollars for a million tokens: 5 plain, 0.5 read, 6.25 written, 25 out.
    cost_usd = pytest.approx((1000 * 5 + 6000 * 0.5 + 3000 * 6.25 + 500 * 25) / 1e6)
    assert model.complete(HELLO).usage == Usage(10_000, 6000, 3000, 500, 400, cost_usd)


@pytest.mark.parametrize("api", ["messages", "chat"])
def test_the_cache_halves_the_input_cost_of_20_turns(api):
    bodies = drive(api, turns=20)
    assert claude_input_tokens(bodies) <= claude_input_tokens(bodies, cache=False) / 2


@pytest.mark.parametrize(("api", "name"), [("chat", "gemini-3-pro"), ("responses", OPUS)])
def test_claudes_cache_marks_go_nowhere_else(serve, name):
    server, model = serve("ok", name)
    model.complete(DRIVE)
    assert b"cache_control" not in server.requests[0].content
