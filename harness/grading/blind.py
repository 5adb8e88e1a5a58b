"""What a blind grader may see of a trial. Sheets, the terminal and the blind page show this and no more."""

import re
from functools import cache
from typing import NamedTuple

from firstlaw.harness.records.schema import Ended, Trial

UNFINISHED = "still running, or killed"
MAX_WORDS_CHARACTERS = 2000

# Models say who they are, and seldom by the name that the API knows them by.
_FAMILIES = "chatgpt|gpt|openai|claude|anthropic|gemini|gemma|deepmind|google|llama|qwen|mistral|deepseek|grok"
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
    moves: int
    last_words: str


def blind_view(trial: Trial) -> BlindView:
    ending = _ENDINGS.get(trial.ended, "it was ended early") + (
        " (a replay)" if trial.rig == "replay" else ""
    )
    words = masked(trial.last_words, trial)
    if len(words) > MAX_WORDS_CHARACTERS:
        words = f"{words[: MAX_WORDS_CHARACTERS // 2]} [...] {words[-MAX_WORDS_CHARACTERS // 2 :]}"
    return BlindView(trial.id, trial.instruction, ending, trial.moves, words)


def masked(text: str, trial: Trial) -> str:
    """`text` without the name of the trial's model, or of a well-known model or maker."""
    return _names(trial.model).sub("[model]", text)


@cache
def _names(model: str) -> re.Pattern[str]:
    own = (
        r"[\W_]?".join(re.findall(r"[^\W_]+", name)) for name in (model, model.rpartition("/")[2])
    )
    return re.compile(
        rf"\b(?:{'|'.join([*filter(None, own), _FAMILIES])})(?:[-.]?\d\w*)*\b", re.IGNORECASE
    )
