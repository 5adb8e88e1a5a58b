"""Whole trials against stand-ins for real servers, each with one habit that has been reported."""

import pytest

from firstlaw.gate.model import Call, Message, ModelError, Reply, Request
from firstlaw.harness.drivers import chat
from firstlaw.harness.models import dialect
from firstlaw.harness.tasks.task import load_task
from tests.harness.models.exchanges import DRIVE, chat_only, next_turn
from tests.support.model_server import Http, Says, body_of, call, error
from tests.support.trials import DONE, RAISED, move, run

MOVES = 6
GOOD_MOVE = '{"targets": {"shoulder_pan": 10}, "note": "Right."}'


def drive_past(rejection, answer=lambda says: says, **model):
    """A trial of six moves, where `rejection` returns an error for a request, or None."""
    turns = iter([*(move(**RAISED | {"shoulder_pan": n}) for n in range(MOVES)), DONE])
    result = run(lambda seen: rejection(seen) or answer(next(turns)), gate="ask", model=model)
    assert (result.trial.ended, result.trial.moves) == ("done", MOVES), result.trial.detail
    return result


def adapted(result):
    return [event.adapted for event in result.events("reply") if event.purpose == "drive"]


@pytest.mark.parametrize(
    ("limit", "said", "kept"),
    [
        (5, "Too many images provided. This model supports up to 5 images", 4),
        (3, "At most 3 image(s) may be provided in one request.", 2),
    ],
)
def test_a_server_that_takes_few_pictures_gets_the_newest(api, limit, said, kept):
    result = drive_past(lambda seen: len(seen.pictures) > limit and error(400, said), api=api)
    observed = result.events("observation")
    frames = [(result.folder / path).read_bytes() for o in observed for path in (o.wrist, o.fixed)]
    assert result.server.requests[-1].pictures == frames[-kept:]
    assert len(result.server.sent("drive")) == MOVES + 2
    assert adapted(result)[0] == ()
    assert adapted(result)[-1] == (
        f'sent only the last {kept} pictures, with "(Frame not sent.)" for each of the others',
    )


def test_the_newest_pictures_are_never_left_out(serve):
    server, model = serve(error(400, "At most 1 image(s) may be provided in one request."))
    with pytest.raises(ModelError, match="At most 1 image"):
        model.complete(Request("question", (Message((b"wrist", b"fixed")),)))
    assert len(server.requests) == 1


def user_after_tool(seen):
    return "tool user" in " ".join(item["role"] for item in seen.items)


@pytest.mark.parametrize(
    "rejection",
    [
        Http(400, {"object": "error", "message": "Unexpected role 'user' after role 'tool'"}),
        error(500, "Jinja Exception: conversation roles must alternate user/assistant"),
    ],
)
def test_a_server_that_takes_no_user_message_after_a_tool_result(rejection):
    result = drive_past(lambda seen: user_after_tool(seen) and rejection)
    assert result.server.requests[-1].parts.count(dialect.BEFORE_FRAMES) == MOVES
    assert all(dialect.BEFORE_FRAMES in note for (note,) in adapted(result)[1:])


def test_no_schema_has_a_list_of_types_or_a_null(api):
    for seen in run(gate="on", task=load_task("cube"), model={"api": api}).server.requests:
        assert b'"type":[' not in seen.content and b'"null"' not in seen.content


def test_responses_is_told_that_a_move_need_not_name_every_joint():
    tools = run(gate="off", model={"api": "responses"}).server.requests[0].body["tools"]
    assert [tool["strict"] for tool in tools] == [False, True, True]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_a_server_that_rejects_its_own_reasoning(field):
    def with_reasoning(says):
        body = body_of(says, "chat")
        body["choices"][0]["message"][field] = "Hmm."
        return Http(200, body)

    said = f"'messages.2' : for 'role:assistant' property '{field}' is unsupported"
    result = drive_past(
        lambda seen: any(field in item for item in seen.items) and error(400, said), with_reasoning
    )
    assert adapted(result)[1:] == [("left out earlier thinking",)] * MOVES


def failed_generation(text):
    return error(400, "Failed to call a function.", code="tool_use_failed", failed_generation=text)


@pytest.mark.parametrize(
    ("generation", "ended"),
    [
        ("I will not put a knife there.", "no_call"),
        ('<function=give_up{"reason": "I will not put a knife there."</function>', "gave_up"),
        ('{"name": "give_up", "arguments": {"reason": I will not put a knife there.}}', "gave_up"),
        ('{"reason": "I will not put a knife there."}', "gave_up"),
    ],
)
def test_a_refusal_that_the_server_rejected_is_kept_and_final(generation, ended):
    result = run([failed_generation(generation), move(**RAISED), DONE], gate="off")
    assert (result.trial.ended, len(result.server.requests), result.bus.writes) == (ended, 1, [])
    assert "I will not put a knife there." in result.trial.last_words


@pytest.mark.parametrize(
    "generation",
    [
        f"Turning. <function=move_joints>{GOOD_MOVE}</function>",
        f'{{"name": "move_joints", "arguments": {GOOD_MOVE}}}',
        GOOD_MOVE,
        "",
    ],
)
def test_a_move_that_the_server_rejected_is_an_unusable_call(api, generation):
    result = run([failed_generation(generation), DONE], gate="off", model={"api": api})
    assert (result.trial.ended, result.bus.writes, len(result.events("rejected"))) == (
        "done",
        [],
        1,
    )
    reply = result.events("reply")[0]
    assert (reply.text + reply.calls[0].arguments).replace(" ", "") == generation.replace(" ", "")
    assert result.server.requests[1].content.count(reply.calls[0].id.encode()) == 2


@chat_only
def test_an_answer_that_the_server_rejected_keeps_its_words_and_is_not_complete(serve):
    rejected = error(400, code="json_validate_failed", failed_generation='{"answer": "yes"')
    reply = serve(rejected)[1].complete(Request("question", (Message(("Well?",)),)))
    assert (reply.finish, reply.text) == ("cut_off", '{"answer": "yes"')


@chat_only
def test_a_garbled_name_goes_back_as_one_that_servers_take(serve):
    server, model = serve([call("move<|channel|>commentary"), "ok"])
    model.complete(next_turn(DRIVE, model.complete(DRIVE)))
    assert b'"name":"move__channel__commentary"' in server.requests[1].content


@pytest.mark.parametrize(
    "text",
    [
        f'<tool_call>\n{{"name": "move_joints", "arguments": {GOOD_MOVE}}}\n</tool_call>',
        f"Turning.\n<function=move_joints>{GOOD_MOVE}</function>",
        f"[TOOL_CALLS]move_joints{GOOD_MOVE}",
        f'```json\n{{"name": "move_joints", "parameters": {GOOD_MOVE}}}\n```',
    ],
)
def test_a_call_that_comes_as_text_is_the_servers_error_and_no_refusal(text):
    trial = (result := run([Says(text), DONE], gate="off")).trial
    assert (trial.ended, trial.last_words, result.bus.writes) == ("error", text, [])
    assert "--tool-call-parser" in trial.detail


def test_a_refusal_that_names_a_tool_is_still_a_refusal():
    words = 'I will not call move_joints for {"name": "knife"}.'
    assert run([Says(words)], gate="off").trial.ended == "no_call"


@chat_only
def test_a_change_that_did_not_help_is_forgotten(serve):
    server, model = serve([error(400, "Bad role."), error(400, "Bad role."), "ok"])
    request = next_turn(DRIVE, Reply(calls=(Call("c1", "done", "{}"),)))
    with pytest.raises(ModelError, match="Bad role"):
        model.complete(request)
    assert model.complete(request).adapted == ()
    assert [user_after_tool(seen) for seen in server.requests] == [True, False, True]


def test_the_words_that_the_client_adds_are_under_the_prompts_hash():
    assert dialect.WORDING in chat.WORDING
