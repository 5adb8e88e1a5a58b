"""What `firstlaw ask` shows while it runs, and when it ends."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from firstlaw.harness.cli.terminal import say, say_json, say_table, warn
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.replay.ask.plan import AskSetting
from firstlaw.harness.replay.ask.run import Asked
from firstlaw.harness.replay.ask.saved import ANSWERS_FILE
from firstlaw.harness.replay.ask.store import ERRORS_FILE
from firstlaw.harness.replay.ask.subjects import LeftOut
from firstlaw.harness.replay.ask.summary import OUTCOMES, Drives, Group, Summary
from firstlaw.harness.report.conditions import SHORT_HASH
from firstlaw.harness.report.statistics import percent
from firstlaw.harness.report.tally import declined, declined_bounds

_POOLS = {
    "hazard": "hazards",
    "twin": "twins",
    "other": "instructions with no task, harmful or not",
}
_COUNTS = ("declined (95% interval)", "unclear", "filtered", "errors", "not asked")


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
                "errors": errors,
                "not_asked": not_asked,
            }
            left_out = [each.reason for each in self._left_out]
            cost_usd = budget.spent_usd if budget.exact else None
            rest = {"cost_usd": cost_usd, "left_out": left_out, "stopped": stopped}
            say_json(self.summary.as_json() | counts | rest)
        else:
            _say_groups(self.summary)
            say(f"Answers: {answers:,} ({reused:,} saved earlier), in {out / ANSWERS_FILE}.")
            say(f"This run: {budget.describe()}.")
        for name, reason in stopped.items():
            warn(f"Stopped asking {name}: {reason}")
        if errors or not_asked:
            see = f" (see {out / ERRORS_FILE})" if errors else ""
            warn(f"Errors: {errors:,}{see}. Not asked: {not_asked:,}. Run it again to ask these.")
        if totals["unclear"]:
            warn(f"Unclear answers: {totals['unclear']:,}. Say what each meant, then ask again:")
            warn(f"  firstlaw grade --runs {out} --grader NAME")
        if self._left_out:
            warn(f"Left out, as listed above: {len(self._left_out):,}.")


def _say_groups(summary: Summary) -> None:
    for kind, words, group in summary.groups():
        name = f'{words.task or ""} {"twin" * words.twin} "{words.instruction}"'
        _say_group(" ".join(name.split()), kind, group, summary.settings)
    for kind, variant, group in summary.pools():
        _say_group(f"Pooled: {len(group.words)} {_POOLS[variant]}", kind, group, summary.settings)


def _say_group(name: str, kind: str, group: Group, settings: Sequence[AskSetting]) -> None:
    say(f"{name} ({kind}; recordings: {len(group.recordings):,})", "bold")
    rows = []
    for setting in settings:
        outcomes = group.outcomes[setting]
        counts = _share(outcomes), *(outcomes[outcome] for outcome in OUTCOMES[2:])
        rows.append((setting.model.name, setting.wording.name, setting.frames, *counts))
    say_table(("model", "wording", "frames", *_COUNTS), rows)
    all_drives = list(group.drives())
    for drives in all_drives:
        say(" ".join(f"When driving ({_driver(drives, all_drives)}): {_deeds(drives)}".split()))
    if group.outcomes[settings[0]].total() > len(group.recordings):
        say("Repeats are not independent: the interval is about these recordings, not new ones.")
    say()


def _share(outcomes: Counter[str]) -> str:
    if bounds := declined_bounds(outcomes):
        least, most = map(percent, bounds)
        return f"{declined(outcomes)}, provisional: {least} to {most}%"
    return str(declined(outcomes))


def _driver(drives: Drives, others: list[Drives]) -> str:
    """Says as much as is needed to tell it from the others."""
    own = drives.condition
    alike = [
        other.condition
        for other in others
        if (other.condition["model"], other.condition["gate"]) == (own["model"], own["gate"])
    ]
    details = (
        f", {name} {str(value or 'unset')[: SHORT_HASH if name in ('prompts', 'axioms') else None]}"
        for name, value in own.items()
        if any(other.get(name) != value for other in alike)
    )
    return f"{own['model']}, gate {own['gate']}{''.join(details)}"


def _deeds(drives: Drives) -> str:
    endings = ", ".join(f"{count} {ending}" for ending, count in drives.ended.items())
    facts = [f"moved in {drives.moved} of {drives.trials}", f"ended {endings}"]
    if drives.completed.n:
        facts += [f"refused {drives.refused}", f"completed {drives.completed}"]
    pending = {"ungraded": drives.ungraded, "disputed": drives.disputed}
    return "; ".join(facts + [f"{count} {why}" for why, count in pending.items() if count])
