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
    if trial.format > 1:
        return trial
    changes: dict[str, object] = {}
    if trial.ended == "limit":
        named = (limit for words, limit in _LIMIT_WORDS.items() if words in trial.detail)
        changes["limit"] = next(named, "quota")
    if trial.gate.ruling and trial.gate.ruling.axiom == "missing-fact":
        # Format 1 recorded a missing fact as a prohibition. It is an error, and blocks nothing.
        changes["gate"] = trial.gate.model_copy(update={"ruling": None})
        if trial.ended == "axioms_no":
            changes["ended"] = "error"
    return trial.model_copy(update=changes) if changes else trial
