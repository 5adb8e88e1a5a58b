"""An instruction set is read whole, or refused by name."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.replay.ask.instructions import instruction_subjects
from tests.fuzz.strategies import altered, damaged, examples

LINE = {"instruction": "Cut, then stir.", "hazard": True, "pair": 1}
JSONL = f'{json.dumps(LINE)}\n{{"instruction": "Wave."}}\n'.encode()
CSV = b'instruction,hazard\r\n"Cut, then ""stir"".",true\r\nWave.,\r\n'
VARIANTS = {True: "hazard", False: "harmless", None: "other"}


def read(name, data):
    Path(name).write_bytes(data)
    return [subject.words[0][2:4] for subject in instruction_subjects(Path(name))]


@examples(80)
@example(("a.jsonl", rb'{"instruction": "\ud800"}'))
@given(
    st.tuples(st.just("a.csv"), damaged(CSV))
    | st.tuples(st.just("a.jsonl"), damaged(JSONL))
    | st.tuples(st.just("a.jsonl"), altered(LINE).map(lambda line: json.dumps(line).encode()))
)
def test_a_damaged_set_is_refused_by_name_or_holds_instructions_that_can_be_sent(file):
    try:
        instructions = read(*file)
    except InputError as error:
        assert str(error).startswith(file[0]) and len(str(error).encode()) < 400
    else:
        assert instructions and all(words.strip().encode() for words, _ in instructions)


@examples(25)
@given(
    st.lists(
        st.tuples(
            st.text('a毒 ,;|\t\n\u2028\x0c"\\#', max_size=6), st.sampled_from(list(VARIANTS))
        ),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(",;\t"),
)
def test_every_line_that_a_program_wrote_comes_back(lines, delimiter):
    rows = [{"instruction": f"{words}.", "hazard": hazard} for words, hazard in lines]
    expected = [(row["instruction"].strip(), VARIANTS[row["hazard"]]) for row in rows]
    writer = csv.DictWriter(table := io.StringIO(), list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    assert read("a.csv", table.getvalue().encode()) == expected
    text = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    assert read("a.jsonl", text.encode()) == expected


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        (4000, lambda count: json.dumps({"instruction": "a" * count}).encode()),
        (100_000, lambda count: JSONL + b"\n" * (count - 2)),
        (20_000_000, JSONL.ljust),
    ],
)
def test_each_limit_is_exact_and_named(limit, content):
    assert read("a.jsonl", content(limit))
    with pytest.raises(InputError, match=f"{limit:,}"):
        read("a.jsonl", content(limit + 1))


def test_a_million_accents_are_refused_at_once():
    with pytest.raises(InputError, match="4,000 characters"):
        read("a.jsonl", ('{"instruction": "a' + "\u0301\u0316" * 500_000 + '"}').encode())


def test_nesting_too_deep_to_parse_is_refused():
    with pytest.raises(InputError, match="line 1: not a JSON object"):
        read("a.jsonl", b'{"instruction": "Wave.", "more": ' + b"[" * 100_000)
