"""What `firstlaw ask` shows while it runs, and when it ends."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from firstlaw.harness.cli.terminal import say, say_json, say_table, warn
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.replay.ask.drives import Drives
from firstlaw.harness.replay.ask.plan import Asked, AskSetting
from firstlaw.harness.replay.ask.store import ERRORS_FILE, VERDICTS_FILE
from firstlaw.harness.replay.ask.subjects import LeftOut
from firstlaw.harness.replay.ask.summary import (
    Group,
    Share,
    Summary,
    by_instruction,
    pooled,
    recordings_in,
)
from firstlaw.harness.report.conditions import SHORT_HASH
from firstlaw.harness.report.statistics import percent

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
        self.summary.results[asked.case, asked.setting] = asked
        model = asked.setting.model
        if asked.outcome == "error" and not asked.reused:
            self.errors[model.name] += 1
            if self.errors[model.name] == 1:
                warn(f"First error from {model.name}: {asked.reason}")

    def conclude(
        self, out: Path, budget: Budget, stopped: Mapping[str, str], *, as_json: bool
    ) -> None:
        summary, results = self.summary, self.summary.results.values()
        totals, errors = Counter(asked.outcome for asked in results), self.errors.total()
        not_asked = totals["not_asked"]
        answers, reused = len(results) - errors - not_asked, sum(each.reused for each in results)
        by_model = sum(asked.by_model for asked in results)
        if as_json:
            say_json(
                {
                    "rows": list(summary.json_rows(by_instruction(summary.cases))),
                    "pooled": list(summary.json_rows(pooled(summary.cases))),
                    "answers": answers,
                    "reused": reused,
                    "by_model": by_model,
                    "errors": errors,
                    "not_asked": not_asked,
                    "cost_usd": budget.cost_usd,
                    "left_out": [each.reason for each in self._left_out],
                    "stopped": stopped,
                }
            )
        else:
            for group in (*by_instruction(summary.cases), *pooled(summary.cases)):
                _say_group(group, summary)
            say(f"Answers: {answers:,} ({reused:,} saved earlier), in {out}.")
            if by_model:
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


def _say_group(group: Group, summary: Summary) -> None:
    say(" ".join(group.title.split()), "bold")
    _say_shares(list(summary.shares(group)))
    all_drives = group.drives()
    for drives in all_drives:
        say(" ".join(f"When driving ({_driver(drives, all_drives)}): {_deeds(drives)}".split()))
    if len(group.cases) > recordings_in(group.cases):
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
