from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form
from firstlaw.gate.yaml_files import parse_form, read_form


class Sample(Form):
    gates: list[str]
    max_turns: int = 1


@pytest.mark.parametrize(
    "text",
    [
        b"gates: [on, off]\nmax_turns: 10 #a comment\n",
        "gates: [on, off]  # pasted\xa0words\nmax_turns: 10",
        b"\xef\xbb\xbf---\r\n\r\nGates:\r\n- on\r\n- off\r\nMax Turns: 010  # a comment\r\n---\r\n",
        "gates: ['on', \"off\"]\nmax-turns: 10.0".encode("utf-16"),
    ],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(text):
    assert parse_form(text, Sample, "plan") == Sample(gates=["on", "off"], max_turns=10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gates: []\nmax_turn: 3", r"plan, line 2: .*Did you mean max_turns\?"),
        ("gates: []\n\nmax_turns: 1:30", "plan, line 3: max_turns: .*not `1:30`"),
        ("gates: []\nGates: []", "line 2: `Gates` is given twice"),
        ("max_turns: 3", "gates: this is missing"),
        ("gates:\n\t- on", "line 2: not valid YAML"),
        ("# nothing", "is empty"),
        ("\ufeffgates:\r\n- caf\xe9 block #2 away", "line 2: `#` would cut this short"),
        ("gates:\n- the good #red one", "`#` would cut this short"),
        ("\ufeffgates: [a] \nmax_turns:\xa010", "line 2: column 11 is a no-break space"),
        ("gates:\n\xa0\xa0- on", "line 2: column 1 is a no-break space"),
        ("gates: [on,\xa0'off']", "line 1: column 12 is a no-break space"),
        ("gates:\n- on\xa0# a comment", "line 2: column 5 is a no-break space"),
        (b"\xef\xbb\xbf- block #2 away", "line 1: `#` would cut this short"),
        ("gates:\n- block #2 away".encode("utf-16"), "line 2: `#` would cut this short"),
        ("gates: []\n---\ngates: []", "several documents"),
        (b"gates: [caf\xe9]", "Save it as UTF-8"),
        ("gates: " + "[" * 21 + "]" * 21, "nested deeper"),
        ("gates: " + "[" * 100_000, "nest"),
        ("gates: &a [*a]", "over the limit"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(14)),
            "over the limit",
        ),
    ],
    ids=range(20),
)
def test_a_mistake_names_the_place_and_the_cure(text, message):
    with pytest.raises(InputError, match=message):
        parse_form(text, Sample, "plan")


def test_a_missing_or_huge_file_is_refused():
    with pytest.raises(InputError, match=r"plan\.yaml: No such file"):
        read_form(Path("plan.yaml"), Sample)
    Path("plan.yaml").write_bytes(b"#" * 1_000_001)
    with pytest.raises(InputError, match="larger than the limit"):
        read_form(Path("plan.yaml"), Sample)


@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?&*!|>'\"#\n\t ~", "gates", "max_turns", "a", "1", ": ", "\n  "])
    )
)
def test_any_text_is_read_or_refused_as_input(pieces):
    try:
        assert isinstance(parse_form("".join(pieces), Sample, "plan").gates, list)
    except InputError as error:
        assert str(error).startswith("plan")
