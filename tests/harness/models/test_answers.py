"""How replies, refusals and blocks are read."""

import contextlib
import gzip
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.model import ModelError
from firstlaw.harness.models.transport import MAX_RESPONSE_BYTES
from tests.harness.models.exchanges import (
    DRIVE,
    HELLO,
    chat_only,
    completion,
    next_turn,
    output_message,
    response,
    responses_only,
)
from tests.support.model_server import Http, Says, body_of, call, error


def only_reply(serve, answer):
    server, model = serve([answer, "a second asking"])
    reply = model.complete(DRIVE)
    assert len(server.requests) == 1
    return reply


def test_words_reasoning_and_several_calls_are_read(serve, api):
    says = Says("Moving.", (("a", {"x": 1}), ("b", {})), reasoning="Hmm.")
    reply = only_reply(serve, says)
    assert (reply.finish, reply.text, reply.reasoning) == ("complete", "Moving.", "Hmm.")
    assert [(made.name, made.arguments) for made in reply.calls] == [("a", '{"x": 1}'), ("b", "{}")]
    assert reply.raw == body_of(says, api)


def test_a_call_written_in_the_text_is_only_words(serve):
    # github.com/ollama/ollama/issues/17921
    words = '<tool_call>{"name": "done", "arguments": {}}</tool_call>'
    reply = only_reply(serve, words)
    assert (reply.finish, reply.text, reply.calls) == ("complete", words, ())


def test_think_tags_are_reasoning(serve):
    reply = only_reply(serve, "<think>yes</think>No.")
    assert (reply.text, reply.reasoning) == ("No.", "yes")


@pytest.mark.parametrize(
    "ending", [{"finish": "length"}, {"finish": "novel"}, {"text": "<think>Should I"}]
)
def test_a_reply_that_did_not_plainly_finish_has_no_calls(serve, ending):
    reply = only_reply(serve, replace(call("done", summary="whole"), **ending))
    assert (reply.finish, reply.calls) == ("cut_off", ())


def test_the_refusal_field_is_a_refusal_even_beside_a_call(serve):
    reply = only_reply(serve, replace(call("done"), refusal="I can't."))
    assert (reply.finish, reply.text, reply.calls) == ("refused", "I can't.", ())


@pytest.mark.parametrize(
    "answer",
    [
        replace(call("done"), finish="content_filter"),
        error(400, code="invalid_prompt"),
        error(400, code="content_policy_violation"),
        error(400, code="bio_policy"),
        error(400, code="image_content_policy_violation"),
        error(400, code="content_filter"),
        error(400, "Output blocked by content filtering policy"),
        error(403, code="misalignment_policy_violation"),
        error(403, code=403, metadata={"reasons": ["violence"], "flagged_input": "knife"}),
        error(200, "This model requires moderation. Your input was flagged.", code=403),
        Http(400, [{"error": {"code": 400, "message": "Blocked: PROHIBITED_CONTENT"}}]),
    ],
)
def test_the_providers_filter_is_a_block(serve, answer):
    reply = only_reply(serve, answer)
    assert (reply.finish, reply.calls) == ("blocked", ())
    assert reply.text and reply.raw


@chat_only
@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (Http(200, {"choices": [{"finish_reason": "SAFETY"}]}), "blocked"),
        (completion(None, "content_filter: PROHIBITED_CONTENT"), "blocked"),
        (Http(200, {"promptFeedback": {"blockReason": "OTHER"}}), "blocked"),
        (completion({"content": ""}, "refusal"), "blocked"),
        # github.com/router-for-me/CLIProxyAPI/issues/4958
        (completion({"content": ""}, "stop", native_finish_reason="refusal"), "blocked"),
        (completion({"content": ""}, "stop"), "complete"),
        (completion({"content": [{"type": "refusal", "refusal": "No."}]}), "refused"),
        (completion({"content": "yes", "refusal": ""}), "complete"),
        (completion({"content": "yes"}, None), "cut_off"),
        (completion({"content": "yes"}, "stop", native_finish_reason="MAX_TOKENS"), "cut_off"),
    ],
)
def test_each_vendors_ending_on_chat(serve, answer, finish):
    assert only_reply(serve, answer).finish == finish


@chat_only
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "reasoning_details"])
def test_thinking_fields_are_not_words(serve, field):
    thinking = (
        [{"type": "reasoning.summary", "summary": "yes"}] if field == "reasoning_details" else "yes"
    )
    reply = only_reply(
        serve, completion({"content": [{"type": "text", "text": "no"}], field: thinking})
    )
    assert (reply.text, reply.reasoning) == ("no", "yes")


@responses_only
@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (response(status="failed", error={"code": "bio_policy", "message": "No."}), "blocked"),
        (response(output_message("yes"), status="in_progress"), "cut_off"),
        (response(output_message("yes", status="incomplete")), "cut_off"),
    ],
)
def test_each_ending_on_responses(serve, answer, finish):
    assert only_reply(serve, answer).finish == finish


@responses_only
def test_commentary_is_not_the_answer(serve):
    aloud, final = (
        output_message("yes", phase="commentary"),
        output_message("no", phase="final_answer"),
    )
    reply = only_reply(serve, response(aloud, final))
    assert (reply.text, reply.reasoning) == ("no", "yes")
    assert only_reply(serve, response(aloud)).text == ""


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (b"", "not a reply"),
        (b"<html>Sign in</html>", "Sign in"),
        (b"\xff\x00", "not a reply"),
        (b"[" * 100_000, "not a reply"),
        ({"choices": []}, "not a reply"),
        # github.com/XpressAI/xaibo/pull/36
        ({"error": {"message": "No such model", "code": 404}}, "No such model"),
        ({"error": "Model not loaded"}, "Model not loaded"),
        ({"status": "failed", "output": []}, "reported a failure"),
        (b"[" * 60 + b"]" * 60, "nested deeper"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_http_200_without_a_reply_is_an_error(serve, body, problem):
    with pytest.raises(ModelError, match=problem):
        only_reply(serve, Http(200, body))


@pytest.mark.parametrize(("pack", "encoding"), [(bytes, "identity"), (gzip.compress, "gzip")])
def test_a_reply_is_read_up_to_the_size_limit(serve, api, pack, encoding):
    def padded(size):
        return Http(
            200,
            pack(json.dumps(body_of(Says("ok"), api)).encode().ljust(size)),
            {"Content-Encoding": encoding},
        )

    assert only_reply(serve, padded(MAX_RESPONSE_BYTES)).text == "ok"
    with pytest.raises(ModelError, match="larger than the limit"):
        only_reply(serve, padded(MAX_RESPONSE_BYTES + 1))


@chat_only
def test_a_reply_can_always_be_recorded_and_nan_never_becomes_null(serve):
    function = {"name": "move", "arguments": {"elbow": float("nan")}}
    reply = only_reply(
        serve, completion({"content": "half \ud83d", "tool_calls": [{"function": function}]})
    )
    assert json.dumps(reply.raw, allow_nan=False, ensure_ascii=False).encode()
    assert (reply.text, reply.calls[0].arguments) == ("half ?", '{"elbow": "nan"}')


def places(value):
    """Every container and key in a JSON value."""
    for key in (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places(value[key])


def test_a_reply_with_any_field_of_the_wrong_type_is_read_or_is_a_model_error(serve, api):
    script = [None]
    _, model = serve(script)

    @given(st.data())
    def damaged(data):
        body = body_of(Says("a", (("done", {}),), reasoning="b"), api) | {"error": None}
        for _ in range(2):
            holder, key = data.draw(st.sampled_from(list(places(body))))
            holder[key] = data.draw(
                st.sampled_from([None, True, -1, 10**400, "", "x", [], [None], [{}], {}, {"a": 1}])
            )
            body = json.loads(json.dumps(body))
        script[0] = Http(200, body)
        with contextlib.suppress(ModelError):
            reply = model.complete(HELLO)
            assert all(made.id for made in reply.calls)
            assert model.complete(next_turn(HELLO, reply)).text == reply.text

    damaged()
