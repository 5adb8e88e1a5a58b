"""Printing text that came from a model or a file, so that it stays text."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

# Control characters drive a terminal, and the bidirectional marks reorder what it shows.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def warn(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that they read the same in a pipe."""
    lines = [[" ".join(plain(str(cell)).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )


def abandon(stream: TextIO) -> None:
    """For a stream whose reader has gone. What is in its buffer would fail again at exit, and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def attended() -> bool:
    """Whether someone is there to answer a prompt."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
