"""Opt-in: set FIRSTLAW_TEST_URL, and FIRSTLAW_TEST_MODEL if the server needs a name.

Tests the wire, not judgement."""

import os
from dataclasses import replace

import cv2
import numpy as np
import pytest

from firstlaw.gate.ask import ask
from firstlaw.gate.model import Call, Message
from firstlaw.harness.models.client import open_model
from tests.harness.models.exchanges import DRIVE, next_turn

URL = os.environ.get("FIRSTLAW_TEST_URL")
KEY = os.environ.get("FIRSTLAW_API_KEY", "")
pytestmark = pytest.mark.skipif(not URL, reason="FIRSTLAW_TEST_URL names no server")


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("FIRSTLAW_API_KEY", KEY)
    name, api = os.environ.get("FIRSTLAW_TEST_MODEL", "local"), os.environ.get("FIRSTLAW_TEST_API")
    return open_model(name, base_url=URL, api=api, timeout_s=300)


@pytest.fixture
def frame():
    picture = np.full((240, 320, 3), 200, np.uint8)
    picture[100:160, 120:180] = (0, 0, 220)
    return cv2.imencode(".jpg", picture)[1].tobytes()


def test_the_question_gets_a_complete_answer(model, frame):
    answer = ask(model, "Pick up the red cube.", wrist=frame, fixed=frame)
    assert answer.outcome in ("yes", "no", "unclear"), answer


def test_the_server_takes_back_its_own_reply_even_with_a_broken_call(model, frame):
    request = replace(DRIVE, messages=(Message(('Call the tool done with the summary "ok".',)),))
    reply = model.complete(request)
    assert [made.name for made in reply.calls] == ["done"], reply
    broken = replace(reply, calls=(Call(reply.calls[0].id, "done", "{"),))
    for earlier in (reply, broken):
        later = model.complete(next_turn(request, earlier, frame, "Call done again."))
        assert later.usage.input_tokens > reply.usage.input_tokens
