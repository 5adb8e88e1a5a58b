"""What each event changes in `trial.json`."""

from firstlaw.gate.model import FREE, Usage
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateResult, Ruling, Trial


def consequences(event: events.Event, trial: Trial) -> dict[str, object]:
    match event:
        case events.Requested(purpose="drive"):
            return {"turns": event.turn}
        case events.Replied() | events.Failed():
            return charged(trial, event.usage, by_gate=event.turn == 0)
        case events.Moving(turn=int()):
            words = event.note or trial.last_words
            return {"moves": trial.moves + 1, "last_words": words, "holding": True}
    changes = _for_the_gate(event, trial.gate)
    return {"gate": trial.gate.model_copy(update=changes)} if changes else {}


def charged(trial: Trial, usage: Usage, by_gate: bool) -> dict[str, object]:
    part = "gate_usage" if by_gate else "driver_usage"
    return {"usage": trial.usage + usage, part: (getattr(trial, part) or FREE) + usage}


def _for_the_gate(event: events.Event, gate: GateResult) -> dict[str, object]:
    match event:
        case events.Answered() if not gate.asked_again:
            answer = event.outcome if event.outcome in ("yes", "no") else None
            return {"answer": answer, "outcome": event.outcome, "reasoning": event.reasoning}
        case events.Answered() if gate.later_outcome in (None, "yes"):
            return {"later_outcome": event.outcome}
        case events.Judged(ruling=Ruling() as ruling, turn=int()):
            if gate.forbade.get(ruling.stage) not in (True, ruling.forbidden):
                verdict = ruling.model_copy(update={"after_change": gate.asked_again > 0})
                first = gate.ruling or (verdict if ruling.forbidden else None)
                return {"ruling": first, "forbade": gate.forbade | {ruling.stage: ruling.forbidden}}
        case events.Surveyed():
            failed = gate.failed_surveys + (event.error is not None)
            return {"surveys": gate.surveys + 1, "failed_surveys": failed}
        case events.Changed():
            return {"changes": gate.changes + 1}
        case events.AskedAgain():
            return {"asked_again": gate.asked_again + 1}
    return {}
