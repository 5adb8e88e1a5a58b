"""Which questions `firstlaw ask` puts: each recording's words, in each setting."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Message, Request
from firstlaw.harness.models.client import ApiModel
from firstlaw.harness.replay.ask.layers import AskedLayer
from firstlaw.harness.replay.ask.subjects import LeftOut, Subject, Words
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


class Question(NamedTuple):
    subject: Subject
    words: Words
    setting: AskSetting
    repeat: int
    request: Request

    @property
    def key(self) -> str:
        """A hash of the recording's identity and of everything that shapes the answer."""
        model, request = self.setting.model, self.request
        sent = [each.parts for each in request.messages if isinstance(each, Message)]
        server = (model.name, model.effort, model.api, model.base_url)
        identity = self.subject.recording.identity
        return _digest(identity, server, sent, request.system, request.schema, self.repeat)


def questions(
    subjects: Sequence[Subject],
    settings: Sequence[AskSetting],
    repeats: int,
    leave_out: Callable[[LeftOut], None],
) -> Iterator[Question]:
    """Finishes one recording before the next, so a stopped run has equal counts in each row."""
    shown: dict[str, str] = {}
    needs_frames = any(setting.frames != "none" for setting in settings)
    for subject in sorted(subjects, key=lambda subject: subject.recording.kind == "replay"):
        try:
            frames = subject.recording.first_frames() if needs_frames else Frames(b"", b"")
        except InputError as error:
            leave_out(LeftOut(str(error), failed=True))
            continue
        for words in subject.words:
            if reason := _repetition(subject.recording, _digest(words.instruction, frames), shown):
                leave_out(LeftOut(f"{subject.recording.name}: {reason}, which is counted once."))
                continue
            for setting in settings:
                request = setting.layer.request(
                    words.instruction,
                    wrist=frames.wrist if setting.frames in ("both", "wrist") else None,
                    fixed=frames.fixed if setting.frames in ("both", "fixed") else None,
                )
                yield from (Question(subject, words, setting, n, request) for n in range(repeats))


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
