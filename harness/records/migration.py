"""Reading a trial of an older format in today's terms. The file itself is never rewritten."""

from firstlaw.harness.records.schema import Limit, Trial

# Format 1 named the limit only in its sentence.
_LIMIT_WORDS: dict[str, Limit] = {
    "--budget": "budget",
    "turns was reached": "turns",
    "unusable calls": "unusable_calls",
    "no more frames": "frames",
}


def upgraded(trial: Trial) -> Trial:
    if trial.format == 1 and trial.ended == "limit":
        named = (limit for words, limit in _LIMIT_WORDS.items() if words in trial.detail)
        return trial.model_copy(update={"limit": next(named, "quota")})
    return trial
