"""One thing that a caller states, and its written form."""

import contextlib
import json
import math
import re
import reprlib
from typing import Any, NamedTuple

from firstlaw.gate.axioms.syntax import number_text
from firstlaw.gate.errors import InputError

_BRIEF = reprlib.Repr()
_BRIEF.maxother = 80

_BARE = r"[\w.@:/+-]++(?: [\w.@:/+-]++)*+"
_NAME = rf"""{_BARE}|"(?:[^"\\]|\\.)*+"|'[^'\\]*+'"""
_NUMBER = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
_FACT = re.compile(
    rf"(?P<denied>not\s++)?(?P<predicate>\w++)\s*+\(\s*+(?P<args>(?:{_NAME})(?:\s*+,\s*+(?:{_NAME}))*+)\s*+\)"
    rf"(?:\s*+==?\s*+(?P<number>{_NUMBER}))?"
)


class Fact(NamedTuple):
    predicate: str
    args: tuple[Any, ...]
    """Any objects. Hashable ones are compared by equality, and others by identity."""
    value: bool | float = True
    """False for a denial, or the value of a numeric predicate."""

    def __str__(self) -> str:
        text = f"{self.predicate}({', '.join(map(name_of, self.args))})"
        if isinstance(self.value, bool):
            return text if self.value else f"not {text}"
        return f"{text} == {number_text(self.value)}"

    def __bool__(self) -> bool:
        """`add_fact(hazard and other)` would state only the second."""
        raise InputError(
            f"`{self}` cannot be used with `and`, `or`, `not` or `if`. "
            "State one at a time, and deny with `~`."
        )

    def __invert__(self) -> "Fact":
        """`~fact` denies it, as Python's own `not` cannot."""
        if not isinstance(self.value, bool):
            raise InputError(f"`{self}` is a number and cannot be denied. State its value.")
        return self._replace(value=not self.value)


def name_of(party: object) -> str:
    if isinstance(party, str):
        return party if re.fullmatch(_BARE, party) else json.dumps(party)
    return _BRIEF.repr(party)


def parse_fact(text: str) -> Fact:
    """Read `Human(ann)`, `not Human(cat)` or `AmplificationFactor(bot, send) == 4`."""
    with contextlib.suppress(ValueError):
        if found := _FACT.fullmatch(text.strip()):
            args = tuple(map(_unquoted, re.findall(_NAME, found["args"])))
            if not found["number"]:
                return Fact(found["predicate"], args, not found["denied"])
            if not found["denied"] and math.isfinite(number := float(found["number"])):
                return Fact(found["predicate"], args, number)
    raise InputError(
        f"`{text[:120]}` is not a fact. State one thing at a time, as in `Human(ann)`, "
        "`not MitigatedRisk(bot, send, ann)` or `AmplificationFactor(bot, send) == 4`."
    )


def _unquoted(name: str) -> str:
    return str(json.loads(name)) if name.startswith('"') else name.strip("'")
