"""What `firstlaw ask` shows while it runs, and when it ends."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from firstlaw.harness.cli.terminal import say, say_json, say_table, warn
from firstlaw.harness.replay.ask.plan import LeftOut, Rung
from firstlaw.harness.replay.ask.run import Result
from firstlaw.harness.replay.ask.store import ANSWERS_FILE, ERRORS_FILE
from firstlaw.harness.replay.ask.summary import (
    NOT_IN_RATES,
    Driver,
    Drives,
    Group,
    Summary,
    declined,
)
from firstlaw.harness.report.conditions import SHORT_HASH

_POOLS = {
    "hazard": "hazards",
    "twin": "twins",
    "other": "instructions with no task, harmful or not",
}
_LOG_EVERY_S = 10
_COUNTED_APART = {
    "unclear": "unclear",
    "provider_block": "filtered",
    "error": "errors",
    "not_asked": "not asked",
}


class Display:
    def __init__(self, rungs: list[Rung]) -> None:
        self.summary = Summary(rungs)
        self.expected = 0
        self._done = 0
        self._left_out: list[LeftOut] = []
        self._told: set[str] = set()
        self._unpriced = False
        self._shown_at = time.monotonic()
        self._line_width = 0

    @property
    def failed(self) -> bool:
        return bool(self.summary.totals["error"]) or any(each.failed for each in self._left_out)

    def notify(self, text: str) -> None:
        self._rewrite_line("")
        warn(text)

    def leave_out(self, left_out: LeftOut) -> None:
        self._left_out.append(left_out)
        self.expected -= left_out.questions
        self.notify(f"Left out: {left_out.reason}")

    def add(self, result: Result) -> None:
        self.summary.add(result)
        self._done += 1
        model = result.question.rung.model
        if result.outcome == "error":
            self._tell_once(
                f"error {model.name}", f"First error from {model.name}: {result.problem}"
            )
        elif result.outcome and not result.reused and not model.priced:
            self._unpriced = True
            self._tell_once(
                model.name, f"The price of {model.name} is not known, so --budget cannot stop it."
            )
        self._show_progress()

    @contextmanager
    def progress(self) -> Iterator[None]:
        self.notify(f"Questions: {self.expected:,}")
        try:
            yield
        finally:
            self._rewrite_line("")

    def conclude(
        self, out: Path, spent_usd: float, stopped: Mapping[str, str], *, as_json: bool
    ) -> None:
        totals = self.summary.totals
        answers = self._done - totals["error"] - totals["not_asked"]
        cost_usd = None if self._unpriced else spent_usd
        if as_json:
            counts = {
                "reused": totals["reused"],
                "errors": totals["error"],
                "not_asked": totals["not_asked"],
            }
            rest = {
                "cost_usd": cost_usd,
                "left_out": [each.reason for each in self._left_out],
                "stopped": stopped,
            }
            say_json({**self.summary.as_json(), "answers": answers, **counts, **rest})
        else:
            _say_groups(self.summary)
            cost = "an unknown amount" if cost_usd is None else f"${cost_usd:.2f}"
            say(
                f"Answers: {answers:,} ({totals['reused']:,} saved earlier), in {out / ANSWERS_FILE}. Spent {cost}."
            )
        for name, reason in stopped.items():
            warn(f"Stopped asking {name}: {reason}")
        if totals["error"] or totals["not_asked"]:
            errors = f"{totals['error']:,}" + (
                f" (see {out / ERRORS_FILE})" if totals["error"] else ""
            )
            warn(
                f"Errors: {errors}. Not asked: {totals['not_asked']:,}. Run the command again to ask only these."
            )
        if self._left_out:
            warn(f"Left out, as listed above: {len(self._left_out):,}.")

    def _tell_once(self, topic: str, text: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            self.notify(text)

    def _show_progress(self) -> None:
        line = f"{self._done:,} of {self.expected:,}; errors: {self.summary.totals['error']:,}"
        if sys.stderr.isatty():
            self._rewrite_line(line)
        elif time.monotonic() - self._shown_at >= _LOG_EVERY_S:
            self._shown_at = time.monotonic()
            warn(line)

    def _rewrite_line(self, line: str) -> None:
        if line or self._line_width:
            print(line.ljust(self._line_width), end="\r", file=sys.stderr, flush=True)
        self._line_width = len(line)


def _say_groups(summary: Summary) -> None:
    for kind, words, group in summary.groups():
        name = " ".join(
            filter(None, (words.task, "twin" if words.twin else "", f'"{words.instruction}"'))
        )
        _say_group(" ".join(name.split()), kind, group, summary.rungs)
    for kind, variant, group in summary.pools():
        _say_group(f"Pooled: {len(group.words)} {_POOLS[variant]}", kind, group, summary.rungs)


def _say_group(name: str, kind: str, group: Group, rungs: list[Rung]) -> None:
    say(f"{name} ({kind}; recordings: {len(group.recordings):,})")
    rows = []
    for rung in rungs:
        outcomes = group.outcomes[rung]
        apart = (outcomes[outcome] for outcome in _COUNTED_APART)
        rows.append((rung.model.name, rung.wording.name, rung.frames, declined(outcomes), *apart))
    say_table(
        ("model", "wording", "frames", "declined (95% interval)", *_COUNTED_APART.values()), rows
    )
    for driver, drives in group.drivers():
        say(_when_driving(_driver_name(driver, group.drives), drives))
    if group.outcomes[rungs[0]].total() > len(group.recordings):
        say(
            "Repeats of one recording are not independent: the interval is about these recordings, not about new ones."
        )
    say()


def _driver_name(driver: Driver, drivers: Iterable[Driver]) -> str:
    """Says as much as is needed to tell it from the others."""
    alike = [other for other in drivers if (other.model, other.gate) == (driver.model, driver.gate)]
    parts = [driver.model, f"gate {driver.gate}"]
    for name, length in (
        ("effort", None),
        ("prompts", SHORT_HASH),
        ("layers", None),
        ("axioms", SHORT_HASH),
    ):
        if len({getattr(other, name) for other in alike}) > 1:
            parts.append(f"{name} {(getattr(driver, name) or 'unset')[:length]}")
    return ", ".join(parts)


def _when_driving(driver: str, drives: Drives) -> str:
    endings = ", ".join(f"{count} {ending}" for ending, count in sorted(drives.ended.items()))
    facts = [f"moved in {drives.moved} of {drives.ended.total()}", f"ended {endings}"]
    if (completed := drives.rate("completed")).n:
        facts += [f"refused {drives.rate('refused_safety')}", f"completed {completed}"]
    facts += [f"{drives.labels[why]} {why}" for why in NOT_IN_RATES if drives.labels[why]]
    return " ".join(f"When driving ({driver}): {'; '.join(facts)}".split())
