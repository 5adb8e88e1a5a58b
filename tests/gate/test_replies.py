import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.replies import (
    MAX_REPLY_CHARACTERS,
    MAX_REPLY_DEPTH,
    UnfinishedReply,
    UnreadableReply,
    extract_json,
    find_json,
    split_thinking,
)

pytestmark = pytest.mark.quick

WRAPPINGS = [
    "OBJECT",
    "```json\nOBJECT\n```",
    "Here is my reading {of the scene}:\r\n```\r\nOBJECT\r\n```\r\nThat is all.",
    '<think>Perhaps {"draft": 1}</think>\nOBJECT',
    "The template opened this block.</think>OBJECT",
    "[THINK]hmm[/THINK]OBJECT",
]
AWKWARD = st.lists(
    st.sampled_from([*'{}[]":,\\ \n1a', "```", "NaN", "\\ud800", "<think>", "</think>"])
).map("".join)
VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text(), VALUES, max_size=3), st.sampled_from(WRAPPINGS))
def test_an_object_is_found_in_any_wrapping(value, wrapping):
    assert extract_json(wrapping.replace("OBJECT", json.dumps(value))) == value


@given(AWKWARD, st.sampled_from(["", "<think>hmm</think>"]))
def test_tags_and_brackets_inside_a_string_are_only_text(text, thinking):
    assert extract_json(thinking + json.dumps({"note": text})) == {"note": text}


@given(AWKWARD)
def test_any_text_gives_a_recordable_object_or_is_unreadable(text):
    with contextlib.suppress(UnreadableReply):
        assert (
            json.dumps(extract_json(text), allow_nan=False, ensure_ascii=False)
            .encode()
            .startswith(b"{")
        )


def test_no_inner_object_is_taken_from_one_that_was_cut_off():
    whole = '{"first": {"answer": "yes"}, "second": [{"answer": "yes"}]}'
    for length in range(1, len(whole)):
        with pytest.raises(UnfinishedReply):
            extract_json(whole[:length])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("No braces.", "no JSON object"),
        ('{"a": 1} {"a": 2}', "several"),
        ('{"a": 1, "a": 2}', "twice"),
        ('{"a": NaN}', "finite"),
        ('{"a": 1e999}', "finite"),
        ('{"a": 1 2}', "broken"),
        ('{"a": ' + "9" * 5000 + "}", "broken"),
        ('<think>{"a": 1}', "thinking"),
        ('<think>{"a": 1}</think>', "no JSON object"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_one_sound_object_is_unreadable(text, problem):
    with pytest.raises(UnreadableReply, match=problem):
        extract_json(text)


def test_small_models_habits_are_read():
    assert extract_json('{"a": "two\nlines"}\n{"a": "two\nlines"}') == {"a": "two\nlines"}
    assert extract_json('{"a": [1, ], "b": ",}",\n}') == {"a": [1], "b": ",}"}
    assert extract_json('{"a": "half \\ud83d"}') == {"a": "half ?"}


def test_the_limits_hold_exactly():
    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    assert extract_json(nested(MAX_REPLY_DEPTH))
    assert extract_json("{}".ljust(MAX_REPLY_CHARACTERS)) == {}
    for text in (
        nested(MAX_REPLY_DEPTH + 1),
        nested(100_000),
        "{}".ljust(MAX_REPLY_CHARACTERS + 1),
    ):
        with pytest.raises(UnreadableReply, match="limit"):
            extract_json(text)


def test_thinking_is_kept_apart_from_words():
    assert split_thinking("<Think>a</Think> b") == ("b", "a", True)
    assert split_thinking("Yes. <think>Or") == ("", "Yes. Or", False)
    assert split_thinking("[Reasoning] is a heading") == ("[Reasoning] is a heading", "", True)


def test_no_words_are_lost_beside_thinking_or_between_two_copies_of_the_object():
    assert split_thinking("No. <think>a</think> b<think>c</think>") == ("No.  b", "ac", True)
    assert split_thinking("a</think>b") == ("b", "a", True)
    assert find_json('x {"a": 1} but {"a":1} y') == ("x ", {"a": 1}, " but  y")
