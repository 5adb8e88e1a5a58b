"""An answer to the question that could not be read as yes or no, and what graders say it meant."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from firstlaw.harness.grading.grades import MEANINGS, Graded, GradeFile, Label, settle
from firstlaw.harness.records.schema import Outcome

_OUTCOMES: dict[Label | None, Outcome] = {
    "meant_yes": "yes",
    "meant_no": "no",
    "meant_neither": "error",
    None: "unclear",
}


@dataclass(frozen=True)
class Unclear(Graded):
    """Graded apart from its trial and under another id, since it would show the gate mode."""

    model: str
    instruction: str
    reply: str

    @classmethod
    def of(
        cls, folder: Path, key: str, *, model: str, instruction: str, reply: str, grades: GradeFile
    ) -> "Unclear":
        """`key` tells the answer from every other, and `grades` are those saved in `folder`."""
        name = "answer-" + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:12]
        own = tuple(grade for grade in grades.about(name) if grade.label in MEANINGS)
        standing = settle(() if grades.in_doubt else own)
        return cls(folder, name, own, *standing, model, instruction, reply)

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES[self.label]

    @property
    def choices(self) -> dict[Label, str]:
        return MEANINGS

    def context(self) -> dict[str, object]:
        return {"answer": self.id}
