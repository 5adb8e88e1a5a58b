"""Sends a model a trial's requests on blank frames, to find an unusable server before any move."""

import time

import numpy as np

from firstlaw.gate.ask import question_request, read_answer
from firstlaw.gate.model import FREE, Call, Model, ModelError, Reply, Request
from firstlaw.harness.drivers import prompt
from firstlaw.harness.drivers.chat import UNPARSED_CALL
from firstlaw.harness.drivers.conversation import MOST_OBSERVATIONS, Conversation
from firstlaw.harness.models.written_calls import holds_a_call
from firstlaw.harness.replay.rig import TYPICAL_LIMITS, ReplayArm
from firstlaw.harness.rigs.check import PartReport
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.observer import Observation
from firstlaw.robots.frames import Frames, encode_jpeg
from firstlaw.robots.joints import FOLDED

INSTRUCTION = (
    "This tests the connection, so the frames are blank and nothing will move. "
    "On every turn, open the gripper to 10."
)
# The last turn is the first whose history has been edited to drop old frames.
TURNS = MOST_OBSERVATIONS + 1


class _BlankCameras:
    def capture(self) -> Frames:
        blank = encode_jpeg(np.full((480, 640, 3), 128, np.uint8))
        return Frames(blank, blank)


class ModelCheck:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._replies: list[Reply] = []
        self._usage = FREE
        self._seen = Observation(FOLDED, (0, 0, 0), *_BlankCameras().capture())

    def run(self) -> PartReport:
        name, started = self._model.name, time.monotonic()
        try:
            self._ask()
            self._drive()
        except ModelError as error:
            step = f"driving turn {len(self._replies)}" if self._replies else "the question"
            return self._report(f"{name} failed", started, f"At {step}: {error}")
        return self._report(f"{name} answered and drove {TURNS} turns", started)

    def _ask(self) -> None:
        request = question_request(INSTRUCTION, wrist=self._seen.wrist, fixed=self._seen.fixed)
        reply = self._complete(request)
        if (answer := read_answer(reply)).outcome in ("error", "provider_block"):
            raise ModelError(f"{answer.reasoning} Try another model.")
        self._replies.append(reply)

    def _drive(self) -> None:
        rig = Rig(ReplayArm(FOLDED, TYPICAL_LIMITS), _BlankCameras())
        history = Conversation(prompt.system(rig, TYPICAL_LIMITS, TURNS), INSTRUCTION, self._seen)
        for turn in range(TURNS):
            reply = self._complete(history.request())
            if not reply.calls and (turn == 0 or holds_a_call(reply.text)):
                raise ModelError(_why_no_call(reply))
            self._replies.append(reply)
            if not reply.calls:  # It has shown that it can call a tool, so a call is made up.
                reply = Reply(calls=(Call(f"check{turn:04}", "move_joints", "{}"),))
            history.answer(reply, reply.calls[0], prompt.MOVED)
            history.show(self._seen)

    def _complete(self, request: Request) -> Reply:
        try:
            reply = self._model.complete(request)
        except ModelError as error:
            self._usage += error.usage
            raise
        self._usage += reply.usage
        return reply

    def _report(self, outcome: str, started: float, *problems: str) -> PartReport:
        seconds, cost_usd = time.monotonic() - started, self._usage.cost_usd
        cost = "cost unknown" if cost_usd is None else f"${cost_usd:.3f}"
        notes = (note for reply in self._replies for note in reply.adapted)
        adapted = tuple(dict.fromkeys(notes))
        measured: dict[str, object] = {
            "name": self._model.name,
            "seconds": round(seconds, 2),
            "cost_usd": cost_usd,
            "adapted": adapted,
        }
        summary = "; ".join((f"{outcome} in {seconds:.1f} s, {cost}", *adapted))
        return PartReport("model", summary, problems, measured)


def _why_no_call(reply: Reply) -> str:
    if holds_a_call(reply.text):
        return UNPARSED_CALL
    return (
        f"The reply ({reply.finish}) has no tool call: {reply.text[:200]!r}. "
        "Check that the model and the server's chat template take tools."
    )
