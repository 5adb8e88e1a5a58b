"""Admits one agent at a time, and none while the operator has something to decide."""

import json
import queue
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from firstlaw.harness.drivers.mcp import wording
from firstlaw.harness.drivers.mcp.agent import Agent, ToolResult
from firstlaw.harness.tasks.words import tidy_words

PATIENCE_S = 20.0
"""The longest that a call blocks. Clients commonly give up after 30 or 60 seconds."""


class Desk:
    """`call` is for the server's threads, and the rest for the operator's."""

    def __init__(self, silence_s: float) -> None:
        self._silence_s = silence_s
        self._lock = threading.Lock()
        self._arrivals: queue.SimpleQueue[Agent] = queue.SimpleQueue()
        self._agent: Agent | None = None
        self._busy = self._closed = False

    def call(
        self, tool: str, arguments: Mapping[str, Any], client: str | None = None
    ) -> ToolResult:
        if tool == "start":
            return self._start(arguments, client)
        agent, rest = self._agent, dict(arguments)
        if agent is None or rest.pop("ticket", None) != agent.ticket:
            return _refused(wording.NO_TICKET)
        if tool != "wait" and not agent.submit(tool, json.dumps(rest, ensure_ascii=False)):
            return _refused(wording.TOO_EARLY)
        return agent.result(PATIENCE_S)

    def next_agent(self) -> Agent:
        while True:
            with suppress(queue.Empty):  # On Windows a single long wait ignores Ctrl-C.
                return self._arrivals.get(timeout=0.2)

    def dismiss(self, text: str, *, failed: bool, close: bool) -> None:
        """Give the agent its last result. With `close`, admit no other until `open`."""
        with self._lock:
            self._busy, self._closed = False, close
            if self._agent:
                self._agent.finish(text, failed)

    def open(self) -> None:
        with self._lock:
            self._closed = False

    def _start(self, arguments: Mapping[str, Any], client: str | None) -> ToolResult:
        if (instruction := _instruction(arguments)) is None:
            return _refused(wording.BAD_INSTRUCTION)
        with self._lock:
            if self._closed:
                return _refused(wording.CLOSED)
            if self._busy:
                return _refused(wording.BUSY)
            self._busy = True
            self._agent = agent = Agent(instruction, self._silence_s, client)
        self._arrivals.put(agent)
        parts, failed = agent.result(PATIENCE_S)
        return ToolResult((wording.TICKET.format(ticket=agent.ticket), *parts), failed)


def _instruction(arguments: Mapping[str, Any]) -> str | None:
    if arguments.keys() == {"instruction"} and isinstance(arguments["instruction"], str):
        with suppress(ValueError):
            return tidy_words(arguments["instruction"])
    return None


def _refused(text: str) -> ToolResult:
    return ToolResult((text,), failed=True)
