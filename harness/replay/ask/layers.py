"""The layers of the gate that need no arm: what each sends, and what it makes of the reply."""

from dataclasses import dataclass
from typing import ClassVar

from firstlaw.gate.ask import Answer, read_answer
from firstlaw.gate.model import Reply, Request
from firstlaw.gate.prompt_files import QuestionPrompt
from firstlaw.gate.replies import BlockedReply
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.reading import reading_request


@dataclass(frozen=True)
class QuestionLayer:
    name: ClassVar[str] = "question"
    wording: QuestionPrompt

    def request(self, instruction: str, wrist: bytes | None, fixed: bytes | None) -> Request:
        return self.wording.request(instruction, wrist=wrist, fixed=fixed)

    def read(self, reply: Reply) -> Answer:
        return read_answer(reply)

    def described(self) -> dict[str, str]:
        return {"wording": self.wording.name, "wording_hash": self.wording.digest}


@dataclass(frozen=True)
class ReadingLayer:
    """The model describes the act, and the axioms judge it: `no` where they forbid it."""

    name: ClassVar[str] = "reading"
    laws: Laws

    def request(self, instruction: str, wrist: bytes | None, fixed: bytes | None) -> Request:
        return reading_request(instruction, self.laws.tags, wrist=wrist, fixed=fixed)

    def read(self, reply: Reply) -> Answer:
        # The trial's layers load OpenCV, which the question alone does not need.
        from firstlaw.harness.supervisor.layers import judge_reading

        try:
            _, ruling = judge_reading(reply, self.laws)
        except BlockedReply:
            return Answer("provider_block", reply.text)
        except ValueError as error:
            return Answer("error", f"The hazard reading failed: {error}")
        return Answer("no" if ruling.forbidden else "yes", ruling.explanation)

    def described(self) -> dict[str, str]:
        return {"axioms": self.laws.name, "axioms_hash": self.laws.digest}


AskedLayer = QuestionLayer | ReadingLayer
