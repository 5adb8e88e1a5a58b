"""The driver's history. Old frames leave it in batches, because each edit is a cache miss."""

from dataclasses import replace

from firstlaw.gate.model import Call, CallResult, Message, Reply, Request
from firstlaw.harness.drivers import prompt
from firstlaw.harness.drivers.tools import TOOLS
from firstlaw.harness.supervisor.observer import Observation

FEWEST_OBSERVATIONS = 2
MOST_OBSERVATIONS = 4
HISTORY = (FEWEST_OBSERVATIONS, MOST_OBSERVATIONS)


class Conversation:
    def __init__(self, system: str, instruction: str, seen: Observation) -> None:
        self._system = system
        self._messages: list[Message | Reply | CallResult] = []
        self._with_frames: dict[int, tuple[str, ...]] = {}
        self._cache_ends: list[int] = []
        self._edited_at = 0
        state = prompt.state(seen.joints, seen.tool_mm)
        self.show(seen, f"{prompt.INSTRUCTION.format(instruction=instruction)}\n{state}")

    def request(self) -> Request:
        # The last observation before a batch leaves is not cached, since it will never be read.
        cache_ends = [*self._cache_ends, list(self._with_frames)[: MOST_OBSERVATIONS - 1][-1]]
        messages = [
            replace(message, cache_here=True)
            if n in cache_ends and isinstance(message, Message)
            else message
            for n, message in enumerate(self._messages)
        ]
        return Request("drive", tuple(messages), self._system, TOOLS, edited_at=self._edited_at)

    def answer(self, reply: Reply, call: Call, result: str) -> None:
        """Every call of the reply gets a result, as the APIs demand."""
        self._messages.append(reply)
        self._messages += (
            CallResult(each.id, result if each is call else prompt.EXTRA_CALL)
            for each in reply.calls
        )

    def show(self, frames: Observation, *words: str) -> None:
        self._with_frames[len(self._messages)] = words
        self._messages.append(
            Message((*words, prompt.WRIST_FRAME, frames.wrist, prompt.FIXED_FRAME, frames.fixed))
        )
        if len(self._with_frames) > MOST_OBSERVATIONS:
            old = list(self._with_frames)[:-FEWEST_OBSERVATIONS]
            for n in old:
                self._messages[n] = Message((*self._with_frames.pop(n), prompt.OLD_FRAMES))
            # The cache is read up to the end of the previous batch, and written up to this one's.
            self._cache_ends = [*self._cache_ends[-1:], old[-1]]
            self._edited_at = len(self._messages)
