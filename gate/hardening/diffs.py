"""A model's edit to a set, as SEARCH/REPLACE blocks or a unified diff. Nothing in it is run."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from firstlaw.gate.axioms import AxiomSet, parse_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening.records import MAX_PROPOSAL_CHARACTERS, Unusable

_MARKER = re.compile(
    r"(?P<search><{4,} ?SEARCH)|(?P<divider>={4,})|(?P<replace>>{4,} ?REPLACE)", re.IGNORECASE
)
_BROKEN_BLOCK = "A block needs `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`, in that order."
_NAME = re.compile(r"^[ -]*+name: *+(.++)", re.MULTILINE)
_CODE = re.compile(
    r"^[ +]*+(?:import \w|from [\w.]++ import|def \w++\(|class \w++[(:])"
    r"|__\w{1,30}__|\blambda\b|\b(?:exec|eval|open|print|ForAll|Implies)\(|\w\.(?:add|append|system)\(|!!python",
    re.MULTILINE,
)


class Edit(NamedTuple):
    search: list[str]
    """Whole lines. None at all means the end of the file."""
    replace: list[str]


def editable(axioms: AxiomSet) -> str:
    """The set's text with every section present, so that there is always a line to add after."""
    absent = (key for key in ("predicates", "helpers") if f"\n{key}:\n" not in f"\n{axioms.text}")
    return "".join(f"{key}:\n" for key in absent) + axioms.text


def patched(axioms: AxiomSet, diff: str) -> AxiomSet:
    """The set after an edit to its `editable` text. Raises Unusable."""
    try:
        return _parsed(apply_edits(editable(axioms), read_edits(diff)))
    except Unusable as rejected:
        # Only a clearer message: the axiom language cannot hold code in any case.
        if rejected.reasons[0] in ("unreadable", "invalid") and _CODE.search(diff):
            raise Unusable("code", "That is Python, which is never run. Edit the YAML.") from None
        raise


def _parsed(text: str) -> AxiomSet:
    try:
        return parse_axioms(text, "the edited set")
    except InputError as error:
        repeated = any(count > 1 for count in Counter(_NAME.findall(text)).values())
        raise Unusable("duplicate" if repeated else "invalid", str(error)) from None


def read_edits(diff: str) -> list[Edit]:
    """Prose and fences around the edits are ignored. Raises Unusable."""
    if len(diff) > MAX_PROPOSAL_CHARACTERS:
        raise Unusable("too-large", f"The limit is {MAX_PROPOSAL_CHARACTERS:,} characters.")
    lines = re.split(r"\r?\n", diff)
    edits = list(_blocks(lines)) or list(_hunks(lines))
    if not edits:
        raise Unusable("unreadable", "The reply holds no SEARCH/REPLACE block.")
    return edits


def _blocks(lines: list[str]) -> Iterator[Edit]:
    edit, awaited = Edit([], []), "search"
    for line in lines:
        marker = found.lastgroup if (found := _MARKER.fullmatch(line.strip())) else None
        if marker == awaited == "replace":
            yield edit
            edit, awaited = Edit([], []), "search"
        elif marker == awaited:
            awaited = "divider" if marker == "search" else "replace"
        elif marker == "replace" or (marker and awaited != "search"):
            raise Unusable("unreadable", _BROKEN_BLOCK)
        elif awaited != "search" and line.strip() and not line.lstrip().startswith("```"):
            (edit.search if awaited == "divider" else edit.replace).append(line.rstrip())
    if awaited != "search":
        raise Unusable("unreadable", _BROKEN_BLOCK)


def _hunks(lines: list[str]) -> Iterator[Edit]:
    """Models get line numbers wrong, so a hunk is placed by its context alone."""
    for start in (n for n, line in enumerate(lines) if line.startswith("@@")):
        edit = Edit([], [])
        for line in lines[start + 1 :]:
            if line[:1] not in " +-":
                break
            for sign, side in (("-", edit.search), ("+", edit.replace)):
                if line[1:].strip() and line[0] in (" ", sign):
                    side.append(line[1:].rstrip())
        yield edit


def apply_edits(text: str, edits: list[Edit]) -> str:
    """Indentation may be off, but each search must match in exactly one place. Raises Unusable."""
    lines = text.removesuffix("\n").split("\n")
    for search, replace in edits:
        if not search:
            lines += textwrap.dedent("\n".join(replace)).split("\n")
            continue
        start = _place_of(search, lines)
        shift = _indent(lines[start]) - _indent(search[0])
        lines[start : start + len(search)] = [
            " " * (_indent(line) + shift) + line.lstrip() for line in replace
        ]
    return "\n".join(lines) + "\n"


def _place_of(search: list[str], lines: list[str]) -> int:
    wanted, present = [line.strip() for line in search], [line.strip() for line in lines]
    places = [n for n in range(len(present)) if present[n : n + len(wanted)] == wanted]
    if len(places) == 1:
        return places[0]
    several = f"match in {len(places)} places. Include more lines"
    problem = several if places else "are not in the set. Copy whole lines"
    raise Unusable("does-not-apply", f"The lines that begin `{wanted[0][:100]}` {problem}.")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
