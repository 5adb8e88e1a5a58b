"""The names and sentences of a task, each in one spelling."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from firstlaw.gate.inputs import plain_name
from firstlaw.gate.replies import storable

MAX_INSTRUCTION_CHARACTERS = 4000


def tidy_words(typed: str) -> str:
    """Normalise words that look alike, so that their trials count together. Raises ValueError."""
    words = typed.replace("\N{NO-BREAK SPACE}", " ").strip()
    # Normalising a run of accents takes quadratic time, and joins at most four characters in one.
    if len(words) <= 4 * MAX_INSTRUCTION_CHARACTERS:
        words = unicodedata.normalize("NFC", words)
    if not 0 < len(words) <= MAX_INSTRUCTION_CHARACTERS:
        raise ValueError(f"give 1 to {MAX_INSTRUCTION_CHARACTERS:,} characters, not {len(words):,}")
    if storable(words) != words:
        raise ValueError("a character in it is not valid Unicode. Type it again")
    return words


def _name(typed: str) -> str:
    if not (name := plain_name(typed)):
        raise ValueError("a name needs a letter or a digit")
    return name


Name = Annotated[str, AfterValidator(_name)]
Words = Annotated[str, AfterValidator(tidy_words)]
