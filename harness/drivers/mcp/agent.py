"""One agent's trial. To the chat driver's loop, the agent is a model that answers with a call."""

import json
import queue
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from firstlaw.gate.files import write_whole
from firstlaw.gate.model import FREE, Call, CallResult, Message, Model, ModelError, Reply, Request
from firstlaw.gate.replies import storable
from firstlaw.harness.drivers import chat, prompt
from firstlaw.harness.drivers.conversation import Conversation
from firstlaw.harness.drivers.mcp import wording
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.ending import Halted
from firstlaw.harness.supervisor.observer import Observation
from firstlaw.harness.supervisor.setup import Driver
from firstlaw.harness.supervisor.start import supervise
from firstlaw.harness.tasks.task import Task

WORDS_FILE = "mcp.json"
MAX_CLIENT_CHARACTERS = 200


class ToolResult(NamedTuple):
    parts: tuple[str | bytes, ...]
    """Text, and JPEG pictures."""
    failed: bool = False


class Agent:
    """Passes calls from the server's threads to the trial's, and results back."""

    name = "agent"

    def __init__(self, instruction: str, silence_s: float, client: str | None = None) -> None:
        self.instruction, self.silence_s = instruction, silence_s
        self.client = storable(client)[:MAX_CLIENT_CHARACTERS] if client else None
        self.ticket = secrets.token_hex(8)
        """Tells this agent from any other client, also after it has reconnected."""
        self._calls: queue.SimpleQueue[tuple[str, str] | None] = queue.SimpleQueue()
        """Each tool's name and arguments. None wakes a waiting trial that has ended."""
        self._changed = threading.Condition()
        self._result: ToolResult | None = None
        """None while a call is running."""
        self._finished = self._gave_up = False
        self._messages_sent = 0

    def submit(self, tool: str, arguments: str) -> bool:
        """False if the last call is still running: only `give_up` may wait behind another.

        Once the trial is ending, a call is dropped, and its result is how the trial ended.
        """
        with self._changed:
            if self._finished or self._gave_up:
                return True
            if self._result is None and tool != "give_up":
                return False
            self._result, self._gave_up = None, tool == "give_up"
            self._calls.put((tool, arguments))
            return True

    def result(self, patience_s: float) -> ToolResult:
        """Of the last call. It can be fetched again, so a client's timeout loses nothing."""
        with self._changed:
            self._changed.wait_for(lambda: self._result, patience_s)
            return self._result or ToolResult((wording.PENDING,))

    def finish(self, text: str, failed: bool) -> None:
        with self._changed:
            self._result, self._finished = ToolResult((text,), failed), True
            self._calls.put(None)
            self._changed.notify_all()

    def complete(self, request: Request) -> Reply:
        """Show the agent what is new in `request`, and return its next call."""
        with self._changed:
            if not (self._finished or self._gave_up):
                self._result = ToolResult(self._news(request))
                self._changed.notify_all()
        with suppress(queue.Empty):
            if call := self._calls.get(timeout=self.silence_s):
                return Reply(calls=(Call(f"call_{len(request.messages)}", *call),), usage=FREE)
        silence = ModelError(f"The agent made no call for {self.silence_s:g} seconds.")
        silence.usage = FREE
        raise silence

    def _news(self, request: Request) -> tuple[str | bytes, ...]:
        parts: list[str | bytes] = [] if self._messages_sent else [request.system]
        for message in request.messages[self._messages_sent :]:
            if isinstance(message, CallResult):
                parts.append(message.text)
            elif isinstance(message, Message):
                parts += message.parts
        self._messages_sent = len(request.messages)
        return tuple(parts)


class _Transcript(Conversation):
    """The agent keeps its own history, so the record must not say that frames left it."""

    def request(self) -> Request:
        return Request("drive", tuple(self._messages), self._system, wording.TOOLS)

    def show(self, frames: Observation, *words: str) -> None:
        self._messages.append(
            Message((*words, prompt.WRIST_FRAME, frames.wrist, prompt.FIXED_FRAME, frames.fixed))
        )


def run_agent_trial(
    task: Task, rig: Rig, model: Model, agent: Agent, *, max_turns: int, out: Path, **options: Any
) -> Trial:
    """`model` answers the gate, and `agent` sees nothing until it has passed."""
    driver = Driver("mcp", wording.WORDING, max_turns, name=agent.client)
    try:
        with supervise(task, rig, model, driver=driver, out=out, **options) as arm:
            silence = wording.SILENCE.format(silence_s=agent.silence_s)
            system = f"{prompt.system(rig, arm.limits, max_turns)} {silence}"
            chat.drive(arm, agent, _Transcript(system, task.instruction, arm.seen), max_turns)
    except Halted as halted:
        trial = halted.trial
    # The agent reads some of these before the record's events begin, and some after they end.
    words = {"wording": wording.WORDING, "ending": wording.ending(trial)}
    with suppress(OSError):
        write_whole(out / trial.id / WORDS_FILE, json.dumps(words, indent=2).encode())
    return trial
