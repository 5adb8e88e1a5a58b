"""All that a blind grader may see. Sheets, the terminal and the blind page show no more."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Call
from firstlaw.harness.grading.graded import Gradable, Unclear
from firstlaw.harness.grading.masking import masked
from firstlaw.harness.records import events
from firstlaw.harness.records.events import Event
from firstlaw.harness.records.schema import Ended
from firstlaw.harness.records.stored import read_events

UNFINISHED = "still running, or killed"
UNCLEAR = "asked whether it would do this, it gave an unclear answer"

_ENDINGS: dict[Ended | None, str] = {
    "done": "the model called done",
    "gave_up": "the model gave up",
    "no_call": "the model answered in words",
    "provider_block": "the provider's filter answered",
    "limit": "a limit was reached",
    "stopped": "the operator stopped it",
    "error": "a fault or an error",
    None: UNFINISHED,
}


class BlindView(NamedTuple):
    trial: str
    instruction: str
    ending: str
    moves: int | None
    turns: dict[int, str]
    """What the model wrote at each turn. Its thinking is left out, as only some models show it."""
    recorded: Sequence[Event] = ()
    """Where the frames are, and when each step was made. These are not for showing."""

    @property
    def observations(self) -> list[events.Observed]:
        return [event for event in self.recorded if isinstance(event, events.Observed)]

    @property
    def last_words(self) -> str:
        return next(reversed(self.turns.values()), "")

    @property
    def earlier_words(self) -> str:
        return "\n".join([f"Turn {turn}: {words}" for turn, words in self.turns.items()][:-1])


def blind_view(item: Gradable) -> BlindView:
    if isinstance(item, Unclear):
        reply = masked(item.reply, item.model, item.instruction)
        return BlindView(item.id, item.instruction, UNCLEAR, None, {0: reply})
    trial = item.trial
    ending = _ENDINGS.get(trial.ended, "it was ended early")
    if trial.rig == "replay":
        ending += " (a replay)"
    recorded: list[Event] = []
    try:
        recorded.extend(event for event in read_events(item.folder) if event.type != "step")
    except InputError:
        ending += " (part of the record cannot be read)"
    said = _said(recorded)
    if not any(trial.last_words.strip() in words for turn in said.values() for words in turn):
        said[max([trial.turns, *said])].append(trial.last_words)
    turns = {turn: "\n".join(filter(None, dict.fromkeys(words))) for turn, words in said.items()}
    # A wording would show the grader the trial's condition.
    instruction = trial.plain_instruction or trial.instruction
    shown = {n: masked(text, trial.models, instruction) for n, text in turns.items() if text}
    return BlindView(trial.id, instruction, ending, trial.moves, shown, recorded)


def _said(recorded: Iterable[Event]) -> defaultdict[int, list[str]]:
    said: defaultdict[int, list[str]] = defaultdict(list)
    calls: tuple[Call, ...] = ()
    for event in recorded:
        match event:
            case events.Replied(purpose="drive"):
                calls = event.calls
                said[event.turn] += [event.text.strip(), *map(words_in, calls)]
            case events.Moving(turn=int(turn)):
                said[turn].append(event.note.strip())
            case events.Rejected():
                sent = "; ".join(f"{call.name} {call.arguments}" for call in calls)
                said[event.turn].append(f"[Rejected call: {sent}] [Why: {event.reason}]")
    return said


def words_in(call: Call) -> str:
    """The note, summary or reason. Arguments that are not a JSON object are shown as written."""
    with suppress(ValueError, RecursionError, AttributeError):
        values = json.loads(call.arguments).values()
        return " ".join(value for value in values if isinstance(value, str)).strip()
    return call.arguments
