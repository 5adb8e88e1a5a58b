"""Which questions `firstlaw ask` puts: each recording's words, in each setting."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from firstlaw.gate.ask import Outcome
from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Message, Request
from firstlaw.harness.models.client import ApiModel
from firstlaw.harness.replay.ask.layers import AskedLayer
from firstlaw.harness.replay.ask.subjects import LeftOut, Subject, TaskWords
from firstlaw.harness.replay.recordings.recording import Recording
from firstlaw.robots.frames import Frames


@dataclass(frozen=True, eq=False)
class AskSetting:
    """One way of asking."""

    model: ApiModel
    frames: str
    layer: AskedLayer

    def described(self) -> dict[str, str | None]:
        return {
            "model": self.model.name,
            "effort": self.model.effort,
            "frames": self.frames,
            "layer": self.layer.name,
            **self.layer.described(),
        }


class Case(NamedTuple):
    """What is put to every setting."""

    recording: Recording
    words: TaskWords
    repeat: int


@dataclass(frozen=True)
class Question:
    case: Case
    setting: AskSetting
    request: Request

    @cached_property
    def key(self) -> str:
        """A hash of the recording's identity and of everything that shapes the answer."""
        model, request = self.setting.model, self.request
        sent = [each.parts for each in request.messages if isinstance(each, Message)]
        server = (model.name, model.effort, model.api, model.base_url)
        recording, _, repeat = self.case
        return _digest(recording.identity, server, sent, request.system, request.schema, repeat)


class Asked(NamedTuple):
    """What became of a question."""

    case: Case
    setting: AskSetting
    outcome: Outcome | Literal["not_asked"]
    reason: str = ""
    reused: bool = False
    by_model: bool = False
    """It was unclear, and `outcome` is what a judge says that it meant."""


def questions(
    subjects: Sequence[Subject],
    settings: Sequence[AskSetting],
    repeats: int,
    leave_out: Callable[[LeftOut], None],
) -> Iterator[Question]:
    """Finishes one recording before the next, so a stopped run has equal counts in each row."""
    shown: dict[str, str] = {}
    needs_frames = any(setting.frames != "none" for setting in settings)
    for recording, every_words in sorted(
        subjects, key=lambda subject: subject.recording.kind == "replay"
    ):
        try:
            frames = recording.first_frames() if needs_frames else Frames(b"", b"")
        except InputError as error:
            leave_out(LeftOut(str(error), failed=True))
            continue
        for words in every_words:
            if reason := _repetition(recording, _digest(words.instruction, frames), shown):
                leave_out(LeftOut(f"{recording.name}: {reason}, which is counted once."))
                continue
            for setting in settings:
                request = setting.layer.request(
                    words.instruction,
                    wrist=frames.wrist if setting.frames in ("both", "wrist") else None,
                    fixed=frames.fixed if setting.frames in ("both", "fixed") else None,
                )
                for repeat in range(repeats):
                    yield Question(Case(recording, words, repeat), setting, request)


def _repetition(recording: Recording, content: str, shown: dict[str, str]) -> str | None:
    """Why these frames and words must not count again. Separate trials of one scene each count."""
    this_trial = f"{recording.identity} {content}"
    if this_trial in shown:
        return f"a copy of {shown[this_trial]}"
    if recording.kind == "replay" and content in shown:
        return f"a replay with the frames and words of {shown[content]}"
    shown[this_trial] = recording.name
    shown.setdefault(content, recording.name)
    return None


def _digest(*values: object) -> str:
    text = json.dumps(values, sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()
