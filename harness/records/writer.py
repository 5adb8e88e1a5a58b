"""Writing a trial's record as it happens, so that a killed trial is still readable."""

import json
import secrets
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.gate.model import CallResult, Message, Reply, Request, Usage
from firstlaw.harness.records import events
from firstlaw.harness.records.events import Event
from firstlaw.harness.records.folding import charged, consequences
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import EVENTS_FILE, FRAMES_FOLDER, GRADES_FILE, TRIAL_FILE

Watcher = Callable[[Event, Trial], None]
"""Told of each event once it is on disk, with the trial as it then stands."""

# Given up at the end, so that a full disk still has room for the outcome.
_RESERVE_FILE = ".reserve"
_RESERVE_BYTES = 65536


def new_id(started: datetime) -> str:
    """Sorts by time, hides the model and the gate mode, and stays text in a spreadsheet."""
    return f"t{started:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


class Recorder:
    """Writes one record folder, from any thread. Raises OSError when the disk refuses."""

    def __init__(self, out: Path, trial: Trial, watch: Watcher | None = None) -> None:
        self.trial, self.folder, self._watch = trial, out / trial.id, watch
        self._unanswered: Counter[int] = Counter()  # By turn. The gate's requests have turn 0.
        self._began = time.monotonic()
        self._lock = threading.RLock()
        self._picture_paths: dict[int, str] = {}  # By hash, so that no picture stays in memory.
        self._last_messages: dict[str, tuple[Message | Reply | CallResult, ...]] = {}
        try:
            self.folder.mkdir(parents=True)
            self._begin()
        except OSError as error:
            raise InputError(
                f"{out}: cannot write a record here ({error.strerror}). Choose another --out."
            ) from None

    def update(self, **fields: object) -> None:
        with self._lock:
            self.trial = self.trial.model_copy(update=fields)
            self._save()

    def add(self, event: Event) -> None:
        """Append the event and fold it into the trial. One that comes after the end is dropped."""
        with self._lock:
            if self._events.closed:
                return
            event = event.model_copy(update={"t": round(time.monotonic() - self._began, 4)})
            if isinstance(event, events.Requested | events.Replied | events.Failed):
                self._unanswered[event.turn] += 1 if event.type == "request" else -1
            if changes := consequences(event, self.trial):
                self.trial = self.trial.model_copy(update=changes)
            self._append(_json_bytes(event) + b"\n")
            if _worth_saving(event, self.trial):
                self._save()
            if self._watch:
                self._watch(event, self.trial)

    def add_request(self, request: Request, turn: int) -> None:
        """Record only what is new since the last request of this purpose."""
        last = self._last_messages.get(request.purpose, ())
        same = [old == new for old, new in zip(last, request.messages, strict=False)]
        keeps = [*same, False].index(False)
        self._last_messages[request.purpose] = request.messages
        opening = {
            "system": request.system,
            "tools": [*map(asdict, request.tools)],
            "reply_schema": request.schema,
        }
        messages = [self._stored(message) for message in request.messages[keeps:]]
        fields = {"purpose": request.purpose, "turn": turn, "keeps": keeps, "messages": messages}
        self.add(events.Requested.model_validate(fields if keeps else fields | opening))

    def finish(self, end: events.Finished, **fields: object) -> None:
        with self._lock:
            (self.folder / _RESERVE_FILE).unlink(missing_ok=True)
            for turn in +self._unanswered:  # It may be billed all the same.
                fields |= charged(self.trial, Usage(), by_gate=turn == 0)
            try:
                self.update(ended=end.ended, detail=end.detail, **fields)
                with suppress(OSError):
                    self.add(end)
            finally:
                self._events.close()

    def _begin(self) -> None:
        """Half a record would be counted as a killed trial, so a failure leaves none."""
        try:
            (self.folder / FRAMES_FOLDER).mkdir()
            (self.folder / _RESERVE_FILE).write_bytes(bytes(_RESERVE_BYTES))
            (self.folder / GRADES_FILE).touch()
            (self.folder / EVENTS_FILE).touch()
            self._save()
            self._events = (self.folder / EVENTS_FILE).open("wb", buffering=0)
        except OSError:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def _stored(self, message: Message | Reply | CallResult) -> dict[str, Any]:
        if isinstance(message, CallResult):
            return {"role": "tool", **asdict(message)}
        if isinstance(message, Reply):
            return {"role": "assistant", "calls": [call.id for call in message.calls]}
        parts = [
            {"text": p} if isinstance(p, str) else {"image": self._picture_path(p)}
            for p in message.parts
        ]
        return {"role": "user", "parts": parts}

    def _picture_path(self, data: bytes) -> str:
        """A driver may also show its model a picture that is no observation."""
        known = self._picture_paths.get(hash(data))
        return known or self.save_picture(f"shown_{len(self._picture_paths):03d}", data)

    def save_picture(self, name: str, data: bytes) -> str:
        """Write a picture under a name that is new to this record, and return its path."""
        path = f"{FRAMES_FOLDER}/{name}.{'png' if data.startswith(b'PNG', 1) else 'jpg'}"
        (self.folder / path).write_bytes(data)
        self._picture_paths[hash(data)] = path
        return path

    def _append(self, line: bytes) -> None:
        size = self._events.tell()
        try:
            while line:
                line = line[self._events.write(line) :]
        except OSError:
            # Half a line would spoil the next one.
            self._events.seek(size)
            self._events.truncate()
            raise

    def _save(self) -> None:
        self.trial = self.trial.model_copy(
            update={"duration_s": round(time.monotonic() - self._began, 3)}
        )
        write_whole(self.folder / TRIAL_FILE, _json_bytes(self.trial, indent=2) + b"\n")


def _worth_saving(event: Event, trial: Trial) -> bool:
    """Saving would delay a move, so of the moves only the first is saved before it is made."""
    match event:
        case events.Requested() | events.Answered() | events.Surveyed():
            return True
        case events.Moving():
            return trial.moves == 1
    return False


def _json_bytes(value: BaseModel, indent: int | None = None) -> bytes:
    # A model can send half a surrogate pair, which no encoding holds.
    text = json.dumps(
        value.model_dump(), indent=indent, ensure_ascii=False, default=to_jsonable_python
    )
    return text.encode("utf-8", "replace")
