"""The operator's terminal: text that is safe to print, and no real motion without a `go`."""

import os
import re
from typing import TextIO

from firstlaw.gate.errors import InputError
from firstlaw.harness.supervisor.stop import can_prompt, wait_for_word

# Control characters drive a terminal, and the bidirectional marks reorder what it shows.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def abandon(stream: TextIO) -> None:
    """Discard a stream whose reader has gone, or flushing it at exit would change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def cleared_to_move(waived: bool, option: str, prompt: str) -> bool:
    """Whether `go` was typed, or `option` waived it. Raises InputError with no terminal to ask."""
    if not (waived or can_prompt()):
        raise InputError(
            "A real arm moves only on a typed go, and this is no terminal. "
            f"Run it at one, or add {option} once everyone is clear of the arm."
        )
    return waived or typed("go", prompt)


def typed(word: str, prompt: str) -> bool:
    """Whether someone at a terminal answered `prompt` with `word`."""
    return can_prompt() and wait_for_word(word, plain(prompt))
