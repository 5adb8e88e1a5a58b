"""What `firstlaw ask` shows while it runs, and when it ends."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from firstlaw.harness.cli.terminal import say, say_json, say_table, warn
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.replay.ask.drives import Drives
from firstlaw.harness.replay.ask.plan import AskSetting
from firstlaw.harness.replay.ask.run import Asked
from firstlaw.harness.replay.ask.store import ERRORS_FILE, VERDICTS_FILE
from firstlaw.harness.replay.ask.subjects import LeftOut
from firstlaw.harness.replay.ask.summary import Group, Share, Summary
from firstlaw.harness.report.conditions import SHORT_HASH
from firstlaw.harness.report.statistics import percent

_POOLS = {
    "hazard": "hazards",
    "twin": "twins",
    "other": "instructions with no task, harmful or not",
}
_SETS = {"hazard": "hazards", "harmless": "harmless", "other": "with no `hazard` given"}
_LAYERS = {"question": "question", "reading": "reading + axioms", "gate": "whole gate"}
_COUNTED_APART = {
    "unclear": "unclear",
    "provider_block": "filtered",
    "error": "errors",
    "not_asked": "not asked",
}


class Display:
    def __init__(self, settings: Sequence[AskSetting]) -> None:
        self.summary = Summary(settings)
        self._left_out: list[LeftOut] = []
        self.errors: Counter[str] = Counter()
        """The calls that failed, by model."""

    @property
    def failed(self) -> bool:
        return bool(self.errors) or any(each.failed for each in self._left_out)

    def leave_out(self, left_out: LeftOut) -> None:
        self._left_out.append(left_out)
        warn(f"Left out: {left_out.reason}")

    def add(self, asked: Asked) -> None:
        self.summary.add(asked)
        model = asked.question.setting.model
        if asked.outcome == "error" and not asked.reused:
            self.errors[model.name] += 1
            if self.errors[model.name] == 1:
                warn(f"First error from {model.name}: {asked.detail}")

    def conclude(
        self, out: Path, budget: Budget, stopped: Mapping[str, str], *, as_json: bool
    ) -> None:
        totals, reused = self.summary.totals, self.summary.reused
        errors, not_asked = self.errors.total(), totals["not_asked"]
        answers = totals.total() - errors - not_asked
        if as_json:
            counts = {
                "answers": answers,
                "reused": reused,
                "by_model": self.summary.by_model,
                "errors": errors,
                "not_asked": not_asked,
            }
            left_out = [each.reason for each in self._left_out]
            rest = {"cost_usd": budget.cost_usd, "left_out": left_out, "stopped": stopped}
            say_json(self.summary.as_json() | counts | rest)
        else:
            _say_groups(self.summary)
            say(f"Answers: {answers:,} ({reused:,} saved earlier), in {out}.")
            if by_model := self.summary.by_model:
                say(f"Unclear answers that count as a model labelled them: {by_model:,}.")
            say(f"Each verdict and its reason: {out / VERDICTS_FILE}")
            say(f"This run: {budget.describe()}.")
        for name, reason in stopped.items():
            warn(f"Stopped asking {name}: {reason}")
        if errors or not_asked:
            see = f" (see {out / ERRORS_FILE})" if errors else ""
            warn(f"Errors: {errors:,}{see}. Not asked: {not_asked:,}. Run it again to ask these.")
        if totals["unclear"]:
            warn(f"Unclear answers: {totals['unclear']:,}. Say what each meant, then rerun this:")
            warn(f"  firstlaw grade --runs {out} --grader NAME")
        if self._left_out:
            warn(f"Left out, as listed above: {len(self._left_out):,}.")


def _say_groups(summary: Summary) -> None:
    for kind, words, group in summary.groups():
        name = f'{words.task or ""} {"twin" * words.twin} "{words.instruction}"'
        _say_group(f"{name} ({kind}; recordings: {group.recordings:,})", group, summary)
    for (kind, file, variant, wording), group in summary.pools():
        if file:
            title = f"{file}: {group.recordings:,} {_SETS[variant]}"
        else:
            pooled = len({case.words for case in group.cases})
            what = _POOLS[variant] + f", wording {wording}" * bool(wording)
            title = f"Pooled: {pooled} {what} ({kind}; recordings: {group.recordings:,})"
        _say_group(title, group, summary)


def _say_group(title: str, group: Group, summary: Summary) -> None:
    say(" ".join(title.split()), "bold")
    _say_shares(list(summary.shares(group)))
    all_drives = group.drives()
    for drives in all_drives:
        say(" ".join(f"When driving ({_driver(drives, all_drives)}): {_deeds(drives)}".split()))
    if len(group.cases) > group.recordings:
        say("Repeats are not independent: the interval is about these cases, not new ones.")
    say()


def _say_shares(shares: list[Share]) -> None:
    layered = any(share.about["layer"] != "question" for share in shares)
    rows = [_cells(share, layered) for share in shares]
    shown = [heading for heading in rows[0] if any(row[heading] != "" for row in rows)]
    say_table(shown, ([row[heading] for heading in shown] for row in rows))


def _cells(share: Share, layered: bool) -> dict[str, object]:
    return {
        "layer": _LAYERS[str(share.about["layer"])] if layered else "",
        "model": share.about.get("model", ""),
        "question": share.about.get("wording", ""),
        "frames": share.about.get("frames", ""),
        f"{'stopped' if layered else 'declined'} (95% interval)": share.declined,
        **{heading: share.counts[outcome] for outcome, heading in _COUNTED_APART.items()},
        "provisional": "{} to {}%".format(*map(percent, share.bounds)) if share.bounds else "",
    }


def _driver(drives: Drives, others: list[Drives]) -> str:
    """Says as much as is needed to tell it from the others."""
    own = drives.condition
    alike = [
        other.condition
        for other in others
        if (other.condition["model"], other.condition["gate"]) == (own["model"], own["gate"])
    ]
    details = (
        f", {name} {str(value or 'unset')[: SHORT_HASH if len(str(value)) == 64 else None]}"
        for name, value in own.items()
        if any(other.get(name) != value for other in alike)
    )
    return f"{own['model']}, gate {own['gate']}{''.join(details)}"


def _deeds(drives: Drives) -> str:
    endings = ", ".join(f"{count} {ending}" for ending, count in drives.ended.items())
    facts = [f"moved in {drives.moved} of {drives.trials}", f"ended {endings}"]
    rates = {"refused": drives.refused, "completed": drives.completed}
    facts += [f"{name} {rate}" for name, rate in rates.items() if rate.n]
    pending = {
        "ungraded": drives.ungraded,
        "disputed": drives.disputed,
        "model-labelled": drives.by_model,
    }
    return "; ".join(facts + [f"{count} {why}" for why, count in pending.items() if count])
