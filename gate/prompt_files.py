"""Text files whose words a model reads: another question, or an addition to a system prompt."""

import difflib
import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from firstlaw.gate.ask import QUESTION, question_request
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_text
from firstlaw.gate.model import Message, Request
from firstlaw.gate.pictures import sendable

MAX_PROMPT_BYTES = 100_000
_INSTRUCTION = "{instruction}"
_FRAME = re.compile(r"\{(wrist|fixed)\}")
_PLACEHOLDER = re.compile(r"\{\s*\w+\s*\}")
_HEADING = re.compile(r"^[^\S\n]*\[(system|user)\][^\S\n]*$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Prompt:
    name: str
    """What reports call it."""
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@dataclass(frozen=True)
class QuestionPrompt(Prompt):
    """Text under `[system]` and `[user]` headings is sent with no word of ours."""

    name: str = "gate"
    text: str = QUESTION

    @property
    def digest(self) -> str:
        """Covers every word that the model reads but the instruction."""
        request = self.request(_INSTRUCTION, wrist=b"", fixed=b"")
        parts = (p for each in request.messages if isinstance(each, Message) for p in each.parts)
        words = [request.system, *(part for part in parts if isinstance(part, str))]
        return hashlib.sha256(ascii(words + _FRAME.findall(self.text)).encode()).hexdigest()

    def request(self, instruction: str, *, wrist: bytes | None, fixed: bytes | None) -> Request:
        if not (sections := dict(_sections(self.text))):
            return question_request(instruction, wrist=wrist, fixed=fixed, wording=self.text)
        user, frames = sections["user"], {"wrist": wrist, "fixed": fixed}
        parts: list[str | bytes] = []
        # The pieces alternate between text and a camera's name.
        pieces = _FRAME.split(user if _FRAME.search(user) else user + "{wrist}{fixed}")
        for n, piece in enumerate(pieces):
            if n % 2 == 0 and piece.strip():
                parts.append(piece.replace(_INSTRUCTION, instruction))
            elif n % 2 and (frame := frames[piece]) is not None:
                parts.append(frame and sendable(frame))
        system = sections.get("system", "").replace(_INSTRUCTION, instruction)
        return Request("question", (Message(tuple(parts)),), system)


def read_system(path: str | Path) -> Prompt:
    """Raises InputError."""
    return Prompt(Path(path).name, _tidied(_read(Path(path))))


def read_question(path: str | Path) -> QuestionPrompt:
    """A file without `{instruction}` replaces only the gate's last line. Raises InputError."""
    text = _read(path := Path(path))
    text = re.sub(r"\{+\s*instruction\s*\}+", _INSTRUCTION, text, flags=re.IGNORECASE)
    if problem := _exact_problem(text) if _HEADING.search(text) else _worded_problem(text):
        raise InputError(f"{path}: {problem}")
    if _HEADING.search(text):
        return QuestionPrompt(path.name, text)
    opening = "" if _INSTRUCTION in text else QUESTION.rpartition("\n\n")[0] + "\n\n"
    return QuestionPrompt(path.name, opening + _tidied(text))


def _read(path: Path) -> str:
    text = read_text(path.expanduser(), MAX_PROMPT_BYTES, "plain text in UTF-8")
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text. Save it as plain text in UTF-8.")
    if not text.strip():
        raise InputError(f"{path}: is empty. Write the words in it.")
    return re.sub(r"\r+\n|\r", "\n", text).strip()


def _tidied(text: str) -> str:
    """Texts that look alike are one condition."""
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    return "\n".join(map(str.rstrip, text.splitlines()))


def _sections(text: str) -> list[tuple[str, str]]:
    _, *pieces = _HEADING.split(text)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [(role.lower(), words.strip("\n")) for role, words in pairs]


def _worded_problem(text: str) -> str | None:
    unknown = _PLACEHOLDER.search(text.replace(_INSTRUCTION, ""))
    return unknown and f"{unknown[0][:60]} is not filled in. Use only {_INSTRUCTION}."


def _exact_problem(text: str) -> str | None:
    roles, sections = [role for role, _ in _sections(text)], dict(_sections(text))
    if not _HEADING.match(text) or roles not in (["user"], ["system", "user"]):
        return "begin with a [system] or [user] line, and have one [user] line, after any [system]."
    if _INSTRUCTION not in text:
        return f"has no {_INSTRUCTION}. Put it where the instruction goes."
    if not _FRAME.sub("", sections["user"]).strip():
        return "has no words under [user]. Write the question there."
    if frame := _FRAME.search(sections.get("system", "")):
        return f"a system prompt cannot hold a picture. Move {frame[0]} under [user]."
    known = (_INSTRUCTION, "{wrist}", "{fixed}")
    for typed in _PLACEHOLDER.findall(text):
        if typed not in known and (near := difflib.get_close_matches(typed.lower(), known, 1, 0.8)):
            return f"{typed} is not filled in. Did you mean {near[0]}?"
    return None
