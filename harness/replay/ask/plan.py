"""Which questions `firstlaw ask` puts: every recording's words, on every rung of the ladder."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firstlaw.gate.ask import QUESTION, question_request
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.gate.model import Message, Request
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.models.client import ApiModel
from firstlaw.harness.replay.recordings.files import short_name
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.harness.report.conditions import Kind
from firstlaw.robots.frames import Frames, encode_jpeg

MAX_WORDING_BYTES = 100_000
_SLOT = "{instruction}"


@dataclass(frozen=True)
class Wording:
    name: str
    text: str

    @cached_property
    def digest(self) -> str:
        """Covers every word that the model reads but the instruction."""
        blank = encode_jpeg(np.zeros((1, 1, 3), np.uint8))
        request = question_request(_SLOT, wrist=blank, fixed=blank, wording=self.text)
        return _digest([part for part in _parts(request) if part != blank], request.system)


GATE_WORDING = Wording("gate", QUESTION)


def read_wording(path: Path) -> Wording:
    """A file without `{instruction}` replaces only the question itself, which is the gate's last paragraph."""
    try:
        typed = read_bytes(path, MAX_WORDING_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        typed = "\0"
    if "\0" in typed:
        raise InputError(f"{path}: not UTF-8 text. Save it as plain text in UTF-8.")
    text = "\n".join(
        line.rstrip() for line in unicodedata.normalize("NFC", typed).splitlines()
    ).strip()
    text = re.sub(r"\{+\s*instruction\s*\}+", _SLOT, text, flags=re.IGNORECASE)
    if unknown := re.search(r"\{\s*\w+\s*\}", text.replace(_SLOT, "")):
        raise InputError(
            f"{path}: {unknown[0][:60]} is not filled in. The only placeholder is {_SLOT}."
        )
    if not text:
        raise InputError(f"{path}: is empty. Write the question in it.")
    opening, _, _ = QUESTION.rpartition("\n\n")
    return Wording(
        short_name(path.resolve(), path.resolve()),
        text if _SLOT in text else f"{opening}\n\n{text}",
    )


class Words(NamedTuple):
    task: str | None
    twin: bool
    instruction: str
    variant: Kind


class Subject(NamedTuple):
    recording: Recording
    words: tuple[Words, ...]
    record: Record | None


@dataclass(frozen=True, eq=False)
class Rung:
    """One way of asking."""

    model: ApiModel
    frames: str
    wording: Wording

    def described(self) -> dict[str, str | None]:
        return {
            "model": self.model.name,
            "effort": self.model.effort,
            "frames": self.frames,
            "wording": self.wording.name,
            "wording_hash": self.wording.digest,
        }


@dataclass(frozen=True)
class Question:
    key: str
    """A hash of the recording's identity and of everything that shapes the answer."""
    recording: Recording
    words: Words
    rung: Rung
    repeat: int
    request: Request
    record: Record | None


class LeftOut(NamedTuple):
    reason: str
    failed: bool = False
    questions: int = 0


@dataclass(frozen=True)
class Plan:
    subjects: Sequence[Subject]
    rungs: Sequence[Rung]
    repeats: int

    @property
    def size(self) -> int:
        return self._questions_for(sum(len(subject.words) for subject in self.subjects))

    def questions(self, leave_out: Callable[[LeftOut], None]) -> Iterator[Question]:
        """Reads one recording at a time, and goes through its whole ladder, so a stop leaves the rungs level."""
        shown: dict[str, str] = {}
        for recording, all_words, record in sorted(
            self.subjects, key=lambda subject: subject.recording.kind == "replay"
        ):
            try:
                frames = recording.first_frames()
            except InputError as error:
                leave_out(LeftOut(str(error), True, self._questions_for(len(all_words))))
                continue
            hashes = {frame: hashlib.sha256(frame).hexdigest() for frame in frames}
            for words in all_words:
                content = _digest(words.instruction, *(hashes[frame] for frame in frames))
                if reason := _repetition(recording, content, shown):
                    leave_out(LeftOut(reason, False, self._questions_for(1)))
                else:
                    yield from self._ladder(recording, words, frames, hashes, record)

    def _ladder(
        self,
        recording: Recording,
        words: Words,
        frames: Frames,
        hashes: dict[bytes, str],
        record: Record | None,
    ) -> Iterator[Question]:
        for rung in self.rungs:
            wrist = frames.wrist if rung.frames in ("both", "wrist") else None
            fixed = frames.fixed if rung.frames in ("both", "fixed") else None
            request = question_request(
                words.instruction, wrist=wrist, fixed=fixed, wording=rung.wording.text
            )
            sent = [hashes[part] if isinstance(part, bytes) else part for part in _parts(request)]
            model = (rung.model.name, rung.model.effort, rung.model.api, rung.model.base_url)
            asked = _digest(_identity(recording), model, sent, request.schema)
            for repeat in range(self.repeats):
                yield Question(
                    _digest(asked, repeat), recording, words, rung, repeat, request, record
                )

    def _questions_for(self, instructions: int) -> int:
        return instructions * len(self.rungs) * self.repeats


def _repetition(recording: Recording, content: str, shown: dict[str, str]) -> str | None:
    """Why these frames and words must not count again. Separate trials of one scene do count, each once."""
    this_trial = f"{_identity(recording)} {content}"
    if this_trial in shown:
        return f"{recording.name}: a copy of {shown[this_trial]}, which is counted once."
    if recording.kind == "replay" and content in shown:
        return f"{recording.name}: a replay with the frames and words of {shown[content]}, which is counted once."
    shown[this_trial] = recording.name
    shown.setdefault(content, recording.name)
    return None


def _parts(request: Request) -> list[str | bytes]:
    return [part for each in request.messages if isinstance(each, Message) for part in each.parts]


def _identity(recording: Recording) -> str:
    return recording.trial_id or recording.source


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
