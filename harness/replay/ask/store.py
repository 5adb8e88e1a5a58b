"""The folder that `firstlaw ask` saves to: one line an answer, written as it arrives."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from firstlaw.gate.ask import Answer, Outcome
from firstlaw.gate.files import locked, write_whole
from firstlaw.gate.model import Finish, Reply
from firstlaw.harness.grading.grades import read_grades
from firstlaw.harness.records.schema import Stored
from firstlaw.harness.records.stored import read_json_lines
from firstlaw.harness.replay.ask.layers import QuestionLayer
from firstlaw.harness.replay.ask.plan import Asked, Question
from firstlaw.harness.replay.ask.saved import ANSWERS_FILE, FORMAT, read_answers
from firstlaw.harness.report.tables.asked_and_driven import LoggedTrial

READINGS_FILE = "readings.jsonl"
VERDICTS_FILE = "verdicts.jsonl"
ERRORS_FILE = "errors.jsonl"
LOCK_FILE = ".answers.lock"


class _SavedReading(Stored):
    key: str
    reply: str
    finish: Finish


class AnswerStore:
    """Errors go to a file that is never read back, so the next run asks those questions again.

    A reading is saved without its verdict, and judged by the axioms of each run.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.Lock()
        for name in (ANSWERS_FILE, READINGS_FILE, ERRORS_FILE):
            _end_last_line(folder / name)
        grades = read_grades(folder)
        self._answers: dict[str, tuple[Outcome, str, bool]] = {}
        for line in read_answers(folder):
            unclear = line.to_grade(folder, grades)
            outcome = unclear.outcome if unclear else line.outcome
            by_model = unclear is not None and unclear.basis == "model"
            self._answers[line.key] = outcome, line.reasoning, by_model
        path = folder / READINGS_FILE
        lines = read_json_lines(path, _SavedReading.model_validate_json) if path.exists() else ()
        self._readings = {line.key: Reply(line.reply, finish=line.finish) for line in lines}

    def saved(self, question: Question) -> Asked | None:
        """What an earlier run got."""
        case, setting = question.case, question.setting
        if reading := self._readings.get(question.key):
            answer = setting.layer.read(reading)
            return Asked(case, setting, answer.outcome, answer.reasoning, reused=True)
        if question.key in self._answers:
            outcome, reason, by_model = self._answers[question.key]
            return Asked(case, setting, outcome, reason, reused=True, by_model=by_model)
        return None

    def save(self, question: Question, answer: Answer, reply: Reply) -> None:
        """Any thread may call this."""
        layer, verdict = question.setting.layer, asdict(answer)
        if answer.outcome == "error":
            name, fields = ERRORS_FILE, verdict
        elif isinstance(layer, QuestionLayer):
            name, fields = ANSWERS_FILE, {"question": layer.wording.text, **verdict}
        else:
            name, fields = READINGS_FILE, {}
        line = json.dumps(_entry(question, reply, fields), ensure_ascii=False) + "\n"
        with self._writing, (self._folder / name).open("ab") as file:
            file.write(line.encode("utf-8", "replace"))

    def save_verdicts(self, verdicts: Iterable[dict[str, object]]) -> None:
        lines = (json.dumps(verdict, ensure_ascii=False) + "\n" for verdict in verdicts)
        write_whole(self._folder / VERDICTS_FILE, "".join(lines))


@contextmanager
def open_store(folder: Path) -> Iterator[AnswerStore]:
    """Raises InputError if another run has the folder: the two would pay for the same answers."""
    busy = f"{folder}: another `firstlaw ask` is saving here. Wait, or change --out."
    with locked(folder / LOCK_FILE, busy):
        yield AnswerStore(folder)


def _entry(question: Question, reply: Reply, fields: dict[str, str]) -> dict[str, object]:
    recording, words, repeat = question.case
    driving, logged = recording.driving, None
    if driving and not driving.condition and recording.instruction == words.instruction:
        logged = LoggedTrial(driving.model, driving.completed, driving.basis == "model")._asdict()
    return {
        "key": question.key,
        "format": FORMAT,
        "source": recording.name,
        "kind": recording.kind,
        **words._asdict(),
        **question.setting.described(),
        "repeat": repeat,
        **fields,
        "logged": logged,
        "reply": reply.text,
        "finish": reply.finish,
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
