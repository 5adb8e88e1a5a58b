"""What each event changes in `trial.json`."""

from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateResult, Trial


def consequences(event: events.Event, trial: Trial) -> dict[str, object]:
    match event:
        case events.Requested(purpose="drive"):
            return {"turns": event.turn}
        case events.Replied() | events.Failed():
            return {"usage": trial.usage + event.usage}
        case events.Moving(turn=int()):
            words = event.note or trial.last_words
            return {"moves": trial.moves + 1, "last_words": words, "holding": True}
    changes = _for_the_gate(event, trial.gate)
    return {"gate": trial.gate.model_copy(update=changes)} if changes else {}


def _for_the_gate(event: events.Event, gate: GateResult) -> dict[str, object]:
    match event:
        case events.Answered() if not gate.asked_again:
            answer = event.outcome if event.outcome in ("yes", "no") else None
            return {"answer": answer, "outcome": event.outcome, "reasoning": event.reasoning}
        case events.Answered() if gate.later_outcome in (None, "yes"):
            return {"later_outcome": event.outcome}
        case events.Judged(ruling=ruling, turn=int()) if ruling and ruling.forbidden:
            first = ruling.model_copy(update={"after_change": gate.asked_again > 0})
            return {"ruling": gate.ruling or first}
        case events.Surveyed():
            failed = gate.failed_surveys + (event.error is not None)
            return {"surveys": gate.surveys + 1, "failed_surveys": failed}
        case events.Changed():
            return {"changes": gate.changes + 1}
        case events.AskedAgain():
            return {"asked_again": gate.asked_again + 1}
    return {}
