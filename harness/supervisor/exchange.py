"""Requests to the model, recorded, and awaited with an eye on the rig and the stop key."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from firstlaw.gate.model import Model, ModelError, Reply, Request
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder

WATCH_EVERY_S = 0.04


class Exchange:
    def __init__(self, model: Model, record: Recorder, watch: Callable[[], None]) -> None:
        self._model, self._record, self._watch = model, record, watch

    def send(self, request: Request, turn: int) -> "Future[Reply]":
        """Returns at once. The thread is a daemon, so that a stopped trial never waits for a model."""
        self._record.add_request(request, turn)
        pending: Future[Reply] = Future()
        threading.Thread(target=self._complete, args=(request, turn, pending), daemon=True).start()
        return pending

    def wait_for_any(self, *pending: "Future[Reply]") -> "Future[Reply]":
        """The first of these that is settled. Meanwhile a stop raises Ending, and a fault RigFault."""
        while not wait(pending, WATCH_EVERY_S, "FIRST_COMPLETED").done:
            self._watch()
        return next(each for each in pending if each.done())

    def _complete(self, request: Request, turn: int, pending: "Future[Reply]") -> None:
        try:
            pending.set_result(self._recorded(request, turn))
        except BaseException as error:
            pending.set_exception(error)

    def _recorded(self, request: Request, turn: int) -> Reply:
        began = time.monotonic()
        try:
            reply = self._model.complete(request)
        except ModelError as error:
            self._record.add(events.Failed(purpose=request.purpose, turn=turn, error=str(error)))
            raise
        seconds = round(time.monotonic() - began, 4)
        self._record.add(
            events.Replied(purpose=request.purpose, turn=turn, seconds=seconds, **vars(reply))
        )
        return reply
