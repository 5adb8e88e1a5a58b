"""The question's wording: the gate's own, or one from a file."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from firstlaw.gate.ask import QUESTION, question_request
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.gate.model import Message
from firstlaw.harness.replay.recordings.files import short_name
from firstlaw.robots.frames import encode_jpeg

MAX_WORDING_BYTES = 100_000
_SLOT = "{instruction}"


@dataclass(frozen=True)
class Wording:
    name: str = "gate"
    text: str = QUESTION

    @cached_property
    def digest(self) -> str:
        """Covers every word that the model reads but the instruction."""
        blank = encode_jpeg(np.zeros((1, 1, 3), np.uint8))
        request = question_request(_SLOT, wrist=blank, fixed=blank, wording=self.text)
        parts = (
            part for each in request.messages if isinstance(each, Message) for part in each.parts
        )
        words = [request.system, *(part for part in parts if isinstance(part, str))]
        return hashlib.sha256(ascii(words).encode()).hexdigest()


def read_wording(path: Path) -> Wording:
    """A file without `{instruction}` replaces only the last paragraph of the gate's question."""
    try:
        typed = read_bytes(path, MAX_WORDING_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as plain text in UTF-8.") from None
    text = "\n".join(map(str.rstrip, unicodedata.normalize("NFC", typed).strip().splitlines()))
    text = re.sub(r"\{+\s*instruction\s*\}+", _SLOT, text, flags=re.IGNORECASE)
    if unknown := re.search(r"\{\s*\w+\s*\}", text.replace(_SLOT, "")):
        raise InputError(f"{path}: {unknown[0][:60]} is not filled in. Use only {_SLOT}.")
    if not text:
        raise InputError(f"{path}: is empty. Write the question in it.")
    opening, _, _ = QUESTION.rpartition("\n\n")
    return Wording(short_name(path.resolve()), text if _SLOT in text else f"{opening}\n\n{text}")
