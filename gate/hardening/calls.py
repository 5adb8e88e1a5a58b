"""Calls to the model. Each reply is kept, so a resumed run pays for none twice."""

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from firstlaw.gate.files import write_whole
from firstlaw.gate.hardening.pacing import FreeTier
from firstlaw.gate.hardening.records import Kept
from firstlaw.gate.model import Finish, Message, Model, Request
from firstlaw.gate.replies import storable


class SavedReply(Kept):
    prompt: str
    text: str
    finish: Finish
    adapted: tuple[str, ...] = ()


class Calls:
    def __init__(self, model: Model, folder: Path, pace: FreeTier | None = None) -> None:
        self.name = model.name
        self._model = model
        self._folder = folder
        self._pace = pace

    def ask(
        self, label: str, step: str, prompt: str, schema: Mapping[str, object] | None = None
    ) -> SavedReply:
        """`label` tells apart calls that are meant to be separate draws. Raises ModelError."""
        key = hashlib.sha256(ascii((self.name, prompt, schema)).encode()).hexdigest()[:16]
        path = self._folder / f"{label}-{key}.json"
        with contextlib.suppress(FileNotFoundError, ValidationError):
            return SavedReply.model_validate_json(path.read_bytes())
        if self._pace:
            self._pace.wait_turn()
        reply = self._model.complete(Request(step, (Message((prompt,)),), schema=schema))
        text = storable(reply.text)
        call = SavedReply(prompt=prompt, text=text, finish=reply.finish, adapted=reply.adapted)
        write_whole(path, call.model_dump_json(indent=2))
        return call
