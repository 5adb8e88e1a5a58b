"""Calls to a model, with each request and reply on the record."""

import time

from firstlaw.gate.model import Model, ModelError, Reply, Request
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder


def exchange(model: Model, request: Request, record: Recorder, turn: int = 0) -> Reply:
    """Raises ModelError. The gate's requests have turn 0."""
    record.add_request(request, turn)
    began = time.monotonic()
    try:
        reply = model.complete(request)
    except ModelError as error:
        record.add(
            events.Failed(purpose=request.purpose, turn=turn, error=str(error), usage=error.usage)
        )
        raise
    seconds = round(time.monotonic() - began, 4)
    record.add(events.Replied(purpose=request.purpose, turn=turn, seconds=seconds, **vars(reply)))
    return reply
