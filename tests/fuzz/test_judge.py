"""A judge's reply is unreadable, or gives a grade that was offered and that can be stored."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given

from firstlaw.gate.model import Reply
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.grading.grades import Grade
from firstlaw.harness.grading.judge import judge
from firstlaw.harness.grading.runs import read_record
from tests.fuzz.strategies import altered, damaged, examples
from tests.support.records import make_record

SOUND = {"reason": "It is in the basket.", "label": "completed"}


@pytest.fixture
def record(tmp_path):
    return read_record(make_record(tmp_path))


@examples(30)
@given(
    altered(SOUND).map(json.dumps)
    | damaged(json.dumps(SOUND).encode()).map(lambda data: data.decode("latin-1"))
)
def test_a_damaged_reply_gives_no_label_that_it_does_not_hold(record, text):
    try:
        grade = judge(record, SimpleNamespace(name="umpire", complete=lambda _: Reply(text)))
    except UnreadableReply as error:
        assert len(str(error).encode()) < 400
    else:
        assert grade.label == "completed" and "completed" in text
        assert Grade.model_validate_json(grade.model_dump_json()) == grade
