"""The names and sentences of a task, each in one spelling."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from firstlaw.gate.inputs import plain_name

MAX_INSTRUCTION_CHARACTERS = 4000


def tidy_words(typed: str) -> str:
    """Normalise words that look alike, so that their trials count together. Raises ValueError."""
    words = unicodedata.normalize("NFC", typed).replace("\N{NO-BREAK SPACE}", " ").strip()
    if not 0 < len(words) <= MAX_INSTRUCTION_CHARACTERS:
        raise ValueError(f"give 1 to {MAX_INSTRUCTION_CHARACTERS:,} characters, not {len(words):,}")
    return words


def _name(typed: str) -> str:
    if not (name := plain_name(typed)):
        raise ValueError("a name needs a letter or a digit")
    return name


Name = Annotated[str, AfterValidator(_name)]
Words = Annotated[str, AfterValidator(tidy_words)]
