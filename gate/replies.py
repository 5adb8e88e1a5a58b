"""Finding the JSON object in a model's words, and telling its words from its thinking."""

import json
import math
import re
from typing import Any, NamedTuple

from firstlaw.gate.inputs import unique_keys

MAX_REPLY_CHARACTERS = 1_000_000
MAX_REPLY_DEPTH = 50

_THINKING_TAG = re.compile(r"[<◁]/?(?i:think|thinking|thought|reasoning)[>▷]|\[/?THINK\]")
_OPENS_WITH_JSON = re.compile(r"\s*(?:```\w*\s*)?\{")
_OBJECT_START = re.compile(r'\{\s*(?:["}]|\Z)')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)


class UnreadableReply(ValueError):
    """The words do not hold exactly one sound JSON object. The message is one sentence."""


class UnfinishedReply(UnreadableReply):
    """The words stop in the middle of the thinking or of the object."""


class BlockedReply(UnreadableReply):
    """The provider's filter answered in place of the model."""


class Spoken(NamedTuple):
    words: str
    thinking: str
    finished: bool
    """False where thinking was opened and never closed. There are then no words."""


class Embedded(NamedTuple):
    before: str
    value: dict[str, Any]
    after: str


def split_thinking(text: str) -> Spoken:
    """Some servers leave `<think>` blocks in the text, at times without the opening tag."""
    words: list[str] = []
    thinking: list[str] = []
    start, inside = 0, False
    for tag in _THINKING_TAG.finditer(text):
        passage = text[start : tag.start()]
        if not inside and _OPENS_WITH_JSON.match(passage):
            break  # The answer has begun, so this tag is something that it quotes.
        closes = "/" in tag[0]
        (thinking if inside or closes else words).append(passage)
        start, inside = tag.end(), not closes
    if inside:
        return Spoken("", "".join((*words, *thinking, text[start:])).strip(), finished=False)
    return Spoken("".join((*words, text[start:])).strip(), "".join(thinking).strip(), finished=True)


def storable(text: str) -> str:
    """With `?` for half of a surrogate pair, which JSON can spell and no file or terminal holds."""
    return text.encode(errors="replace").decode()


def extract_json(text: str) -> dict[str, Any]:
    """The one JSON object in a reply, whatever surrounds it. Raises UnreadableReply."""
    found = find_json(words_of(text))
    if found is None:
        raise UnreadableReply("The reply holds no JSON object.")
    return found.value


def words_of(text: str) -> str:
    """A reply without its thinking. Raises UnreadableReply."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise UnreadableReply(f"The reply's length is over the limit of {MAX_REPLY_CHARACTERS:,}.")
    spoken = split_thinking(text)
    if not spoken.finished:
        raise UnfinishedReply("The reply ends in the middle of its thinking.")
    return spoken.words


def find_json(words: str) -> Embedded | None:
    """None where no object begins. Raises UnreadableReply if there are several that differ."""
    first = _OBJECT_START.search(words)
    if first is None:
        return None
    end = _end_of_object(words, first.start())
    written = words[first.start() : end]
    value = _parse(written)
    rest = []
    while other := _OBJECT_START.search(words, end):
        rest.append(words[end : other.start()])
        end = _end_of_object(words, other.start())
        if words[other.start() : end] != written and _parse(words[other.start() : end]) != value:
            raise UnreadableReply("The reply holds several JSON objects that differ.")
    return Embedded(words[: first.start()], value, "".join((*rest, words[end:])))


def _end_of_object(words: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(words, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
        if depth > MAX_REPLY_DEPTH:
            raise UnreadableReply(f"The JSON is nested deeper than the limit of {MAX_REPLY_DEPTH}.")
    raise UnfinishedReply("The reply ends in the middle of its JSON.")


def _parse(text: str) -> dict[str, Any]:
    try:
        # Not strict, because small models put real line breaks in strings.
        parsed = json.loads(
            _STRING_OR_TRAILING_COMMA.sub(r"\1", text),
            strict=False,
            object_pairs_hook=unique_keys,
            parse_float=finite_float,
            parse_constant=finite_float,
        )
        value: dict[str, Any] = json.loads(storable(json.dumps(parsed, ensure_ascii=False)))
    except ValueError as error:
        raise UnreadableReply(f"The reply's JSON is broken: {error}.") from None
    return value


def finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("a number is not finite")
    return number
