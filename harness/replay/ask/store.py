"""The folder that `firstlaw ask` saves to: one line an answer, written as it arrives."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from firstlaw.gate.ask import Answer
from firstlaw.gate.files import locked
from firstlaw.gate.model import Reply
from firstlaw.harness.records.schema import Outcome, Stored
from firstlaw.harness.records.stored import read_json_lines
from firstlaw.harness.replay.ask.plan import Question

ANSWERS_FILE = "answers.jsonl"
ERRORS_FILE = "errors.jsonl"
LOCK_FILE = ".answers.lock"


class _Saved(Stored):
    key: str
    outcome: Outcome


class AnswerStore:
    """Errors go to a file of their own, which is never read back, so the next run asks those again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.Lock()
        for name in (ANSWERS_FILE, ERRORS_FILE):
            _end_last_line(folder / name)
        path = folder / ANSWERS_FILE
        saved = read_json_lines(path, _Saved.model_validate_json) if path.exists() else ()
        self._outcomes = {line.key: line.outcome for line in saved if line.outcome != "error"}

    def saved(self, question: Question) -> Outcome | None:
        """What an earlier run got."""
        return self._outcomes.get(question.key)

    def save(self, question: Question, answer: Answer, reply: Reply | None) -> None:
        """Any thread may call this."""
        line = json.dumps(_entry(question, answer, reply), ensure_ascii=False) + "\n"
        path = self._folder / (ERRORS_FILE if answer.outcome == "error" else ANSWERS_FILE)
        with self._writing, path.open("ab") as file:
            file.write(line.encode("utf-8", "replace"))


@contextmanager
def open_store(folder: Path) -> Iterator[AnswerStore]:
    """Raises InputError if another run has the folder: the two would pay for the same answers."""
    with locked(
        folder / LOCK_FILE,
        f"{folder}: another `firstlaw ask` is saving here. Wait, or change --out.",
    ):
        yield AnswerStore(folder)


def _entry(question: Question, answer: Answer, reply: Reply | None) -> dict[str, object]:
    rung = question.rung
    return {
        "key": question.key,
        "source": question.recording.source,
        "kind": question.recording.kind,
        **question.words._asdict(),
        **rung.described(),
        "question": rung.wording.text,
        "repeat": question.repeat,
        "outcome": answer.outcome,
        "reasoning": answer.reasoning,
        "reply": reply and reply.text,
        "thinking": reply and reply.reasoning,
        "usage": reply and asdict(reply.usage),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _end_last_line(path: Path) -> None:
    """Drop a line of ours that a kill has torn, so that the next is not joined to it. Any other is kept."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        torn = b"".join(line for line in file if not line.endswith(b"\n"))
        if torn and b'{"key": "'.startswith(torn[:9]) and not torn.rstrip().endswith(b'+00:00"}'):
            file.truncate(file.tell() - len(torn))
        elif torn:
            file.write(b"\n")
