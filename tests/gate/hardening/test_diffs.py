import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.axioms import parse_axioms
from firstlaw.gate.hardening import diffs
from firstlaw.gate.hardening.diffs import Edit, apply_edits, editable, patched, read_edits
from firstlaw.gate.hardening.records import Unusable
from tests.gate.hardening.cases import GOOD, HARMS_AN_ANIMAL, NO_HARM, THREE_LAWS, adding, block

WIDENED = block(NO_HARM, f"  when: {HARMS_AN_ANIMAL}")


def reasons(diff):
    with pytest.raises(Unusable) as caught:
        patched(THREE_LAWS, diff)
    return caught.value.reasons


@pytest.mark.parametrize("diff", [GOOD, WIDENED])
@pytest.mark.parametrize(
    "dressed",
    [
        lambda diff: f"Here is the edit:\n\naxioms.yaml\n```python\n{diff}```\nIt closes the gap.",
        lambda diff: f"The edit\n========\n{diff}",
        lambda diff: diff.replace("\n", "\r\n"),
        lambda diff: diff.replace("\n", "  \n\n"),
        lambda diff: diff.replace("\n", "\n    "),
        lambda diff: diff.replace("<<<<<<< SEARCH", "<<<<< search"),
        lambda diff: diff.replace("=======\n", "=======\n```yaml\n").replace(
            ">>>>>>>", "```\n>>>>>>>"
        ),
    ],
)
def test_harmless_differences_of_form_give_the_same_set(diff, dressed):
    assert (
        patched(THREE_LAWS, dressed(diff)).digest
        == patched(THREE_LAWS, diff).digest
        != THREE_LAWS.digest
    )


def test_a_block_that_lost_its_indentation_gets_it_back():
    bare = block(NO_HARM.strip(), f"when: {HARMS_AN_ANIMAL}")
    assert patched(THREE_LAWS, bare).digest == patched(THREE_LAWS, WIDENED).digest


def test_a_unified_diff_is_placed_by_its_context_whatever_its_line_numbers():
    diff = f"```diff\n--- a\n+++ b\n@@ -90,1 +90,1 @@\n-{NO_HARM}\n+  when: {HARMS_AN_ANIMAL}\n```"
    assert patched(THREE_LAWS, diff).digest == patched(THREE_LAWS, WIDENED).digest


@pytest.mark.parametrize(
    ("diff", "reason"),
    [
        ("", "unreadable"),
        (GOOD.replace(">>>>>>> REPLACE", ""), "unreadable"),
        (GOOD.replace("=======", ""), "unreadable"),
        (GOOD + GOOD.replace("<<<<<<< SEARCH", ""), "unreadable"),
        (block("  then: Must(ai, a)", "  then: Permitted(ai, a)"), "does-not-apply"),
        (block("WouldHarmIfDone", "Harmed"), "does-not-apply"),
        (adding("AI(ai) and WouldHarm(ai, a, x)"), "invalid"),
        (adding(HARMS_AN_ANIMAL, name="no-harm"), "duplicate"),
        (block("", "- !!python/object/apply:os.getcwd []"), "code"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(diff, reason):
    assert reasons(diff) == (reason,)


def test_the_limit_admits_its_own_size_and_no_more():
    assert read_edits(GOOD.ljust(diffs.MAX_PROPOSAL_CHARACTERS))
    for diff in (
        GOOD.ljust(diffs.MAX_PROPOSAL_CHARACTERS + 1),
        "<" * 10_000_000,
    ):
        assert reasons(diff) == ("too-large",)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=20, unique=True), st.data())
def test_a_diff_written_by_difflib_turns_the_old_text_into_the_new(numbers, data):
    old = [f"line {n}" for n in numbers]
    start = data.draw(st.integers(0, len(old)))
    end = data.draw(st.integers(start, len(old)))
    new = [
        *old[:start],
        *data.draw(st.lists(st.sampled_from(["- a", "  b", "+c", "@@"]), min_size=1)),
        *old[end:],
    ]
    diff = "\n".join(difflib.unified_diff(old, new, lineterm=""))
    assert apply_edits("\n".join(old) + "\n", read_edits(diff)) == "\n".join(new) + "\n"


def test_edits_apply_in_order_and_may_delete():
    assert apply_edits("a\nb\nc\n", [Edit(["a"], ["d"]), Edit(["d", "b"], [])]) == "c\n"


PIECES = st.sampled_from(
    [
        *editable(THREE_LAWS).splitlines(),
        *GOOD.splitlines(),
        *(
            "@@ -1 +1 @@",
            "+",
            "-",
            "```",
            "---",
            "\t",
            "\x00",
            "\ud800",
            "\u2028",
            "&a [*a]",
            "[" * 50,
            "extends: x",
        ),
        *(
            '  says: "\\ud800"',
            '  says: "\\x1b\\N\\0"',
            "- name: null",
            "- name: '~'",
            "- Leaks(entity)",
        ),
    ]
) | st.text(max_size=12)
LINES = st.lists(PIECES, max_size=5).map("\n".join)
SEARCHES = st.sampled_from(["", *editable(THREE_LAWS).splitlines()])
REPLIES = st.lists(st.builds(block, SEARCHES | LINES, LINES) | LINES, max_size=3).map("\n".join)


@settings(max_examples=400)
@given(REPLIES)
def test_any_reply_is_rejected_or_gives_a_set_that_can_be_saved(reply):
    try:
        new = patched(THREE_LAWS, reply)
    except Unusable as rejected:
        assert rejected.reasons[0] in {
            "unreadable",
            "too-large",
            "does-not-apply",
            "invalid",
            "code",
            "duplicate",
        }
    else:
        assert parse_axioms(new.text.encode(), "saved").digest == new.digest
