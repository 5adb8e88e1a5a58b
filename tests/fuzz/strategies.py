"""Sound inputs with a few things wrong, which get further into a parser than noise does.

For 100 times as many examples, new at each run: `pytest tests/fuzz --hypothesis-profile long`.
"""

from hypothesis import settings
from hypothesis import strategies as st

ODD_TEXT = [
    "",
    " ",
    "\0",
    "\x1b[2J",
    "\ud800",
    "\u2028",
    "毒",
    "İ²",
    '"',
    "\\",
    "a" * 5000,
    "1e999",
]
ODD_NUMBERS = [0, -1, 0.5, 1e-45, 3e38, 1e308, 10**400, float("nan"), float("-inf")]
ODD_BYTES = [b"\0", b"\xff", b"\r", b"\n", b"\xef\xbb\xbf", b"nan", b"e-44", b"e38", b"9" * 5000]

TEXT = st.sampled_from(ODD_TEXT) | st.text(max_size=8)
VALUES = st.recursive(
    st.sampled_from([None, True, *ODD_NUMBERS]) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


def examples(count):
    """That many in the default suite, and more in proportion under another profile."""
    return settings(max_examples=count * settings().max_examples // 100)


@st.composite
def altered(draw, value):
    """The value with one part, at any depth, replaced or left out."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 7)) == 7:
        return draw(VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    if draw(st.integers(0, 7)) == 7:
        del copy[key]
    else:
        copy[key] = draw(altered(copy[key]))
    return copy


@st.composite
def damaged(draw, data):
    """The bytes with up to three stretches cut, replaced or copied from elsewhere."""
    for _ in range(draw(st.integers(1, 3))):
        start, source = (draw(st.integers(0, len(data))) for _ in range(2))
        end = start + draw(st.sampled_from([0, 1, 4, 20, len(data)]))
        patches = st.sampled_from([b"", data[source : source + 30], *ODD_BYTES])
        patch = draw(patches | st.sampled_from(b'",;\t#/-. []{}').map(lambda byte: bytes([byte])))
        data = data[:start] + patch + data[end:]
    return data
