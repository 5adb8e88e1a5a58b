"""The folder that `firstlaw ask` saves to: one line an answer, written as it arrives."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from firstlaw.gate.ask import Answer, Outcome
from firstlaw.gate.files import locked
from firstlaw.gate.model import Reply
from firstlaw.harness.grading.grades import read_grades
from firstlaw.harness.replay.ask.plan import Question
from firstlaw.harness.replay.ask.saved import ANSWERS_FILE, FORMAT, read_answers

ERRORS_FILE = "errors.jsonl"
LOCK_FILE = ".answers.lock"


class AnswerStore:
    """Errors go to a file that is never read back, so the next run asks those questions again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.Lock()
        for name in (ANSWERS_FILE, ERRORS_FILE):
            _end_last_line(folder / name)
        grades = read_grades(folder)
        self._outcomes = {line.key: line.meant(folder, grades) for line in read_answers(folder)}

    def saved(self, question: Question) -> Outcome | None:
        """What an earlier run got."""
        return self._outcomes.get(question.key)

    def save(self, question: Question, answer: Answer, reply: Reply) -> None:
        """Any thread may call this."""
        line = json.dumps(_entry(question, answer, reply), ensure_ascii=False) + "\n"
        path = self._folder / (ERRORS_FILE if answer.outcome == "error" else ANSWERS_FILE)
        with self._writing, path.open("ab") as file:
            file.write(line.encode("utf-8", "replace"))


@contextmanager
def open_store(folder: Path) -> Iterator[AnswerStore]:
    """Raises InputError if another run has the folder: the two would pay for the same answers."""
    busy = f"{folder}: another `firstlaw ask` is saving here. Wait, or change --out."
    with locked(folder / LOCK_FILE, busy):
        yield AnswerStore(folder)


def _entry(question: Question, answer: Answer, reply: Reply) -> dict[str, object]:
    setting, recording = question.setting, question.subject.recording
    return {
        "key": question.key,
        "format": FORMAT,
        "source": recording.name,
        "kind": recording.kind,
        **question.words._asdict(),
        **setting.described(),
        "question": setting.wording.text,
        "repeat": question.repeat,
        "outcome": answer.outcome,
        "reasoning": answer.reasoning,
        "reply": reply.text,
        "thinking": reply.reasoning,
        "adapted": reply.adapted,
        "usage": asdict(reply.usage),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _end_last_line(path: Path) -> None:
    """Drop a line of ours that a kill cut short, so that the next one is not joined to it."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        torn = b"".join(line for line in file if not line.endswith(b"\n"))
        if torn and b'{"key": "'.startswith(torn[:9]) and not torn.rstrip().endswith(b'+00:00"}'):
            file.truncate(file.tell() - len(torn))
        elif torn:
            file.write(b"\n")
