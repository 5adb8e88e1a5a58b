"""What each layer stopped, by instruction and pooled."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from firstlaw.harness.replay.ask import instructions
from firstlaw.harness.replay.ask.drives import Drives, drives_of
from firstlaw.harness.replay.ask.plan import Asked, AskSetting, Case
from firstlaw.harness.report.conditions import grouped
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import RateBounds, declined

OUTCOMES = ("no", "yes", "unclear", "provider_block", "error", "not_asked")
_POOLS = {
    "hazard": "hazards",
    "twin": "twins",
    "other": "instructions with no task, harmful or not",
}
_SETS = {"hazard": "hazards", "harmless": "harmless", "other": "with no `hazard` given"}


class Share(NamedTuple):
    """One row: what a layer, or the whole gate, made of some cases."""

    about: dict[str, str | None]
    counts: Counter[str]

    @property
    def declined(self) -> Rate:
        return declined(self.counts)

    @property
    def bounds(self) -> RateBounds | None:
        """A failure leaves the whole gate's rate open too: it hides only cases not yet stopped."""
        undecided = self.counts.total() - self.declined.n
        whole_gate = self.about["layer"] == "gate"
        return RateBounds.of(self.declined, undecided if whole_gate else self.counts["unclear"])

    def as_json(self) -> dict[str, object]:
        return {
            **self.about,
            "counts": {outcome: self.counts[outcome] for outcome in OUTCOMES},
            "declined": self.declined._asdict(),
            "provisional": self.bounds is not None,
            "bounds": self.bounds and self.bounds._asdict(),
        }


class Group(NamedTuple):
    """The cases of one table."""

    title: str
    about: dict[str, object]
    cases: list[Case]

    def drives(self) -> list[Drives]:
        """A trial says nothing of words that it was not given, such as its twin's."""
        given = {each for each, words, _ in self.cases if each.instruction == words.instruction}
        return drives_of(recording.driving for recording in given if recording.driving)


class Summary:
    def __init__(self, settings: Sequence[AskSetting]) -> None:
        self.results: dict[tuple[Case, AskSetting], Asked] = {}
        self._rows: list[tuple[AskSetting, ...]] = [(setting,) for setting in settings]
        readings = {(s.model, s.frames): s for s in settings if s.layer.name == "reading"}
        for setting in settings:
            if (reading := readings.get((setting.model, setting.frames), setting)) is not setting:
                self._rows.append((setting, reading))

    @property
    def cases(self) -> list[Case]:
        return list(dict.fromkeys(case for case, _ in self.results))

    def shares(self, group: Group) -> Iterator[Share]:
        for row in self._rows:
            yield Share(_about(row), Counter(self._outcome(case, row) for case in group.cases))

    def verdicts(self) -> Iterator[dict[str, object]]:
        """Each case in each row, in the order of the recordings or of the file's lines."""
        rows = {row: _about(row) for row in self._rows}
        for case, row in product(sorted(self.cases, key=_in_source_order), rows):
            reasons = (self.results[case, setting].reason for setting in row)
            yield {
                "source": case.recording.name,
                **case.words._asdict(),
                **rows[row],
                "repeat": case.repeat,
                "outcome": self._outcome(case, row),
                "reason": "\n".join(filter(None, reasons)),
            }

    def json_rows(self, groups: Iterable[Group]) -> Iterator[dict[str, object]]:
        for group in groups:
            driving = [drives.as_json() for drives in group.drives()]
            rest = {"recordings": recordings_in(group.cases), "driving": driving}
            yield from (group.about | share.as_json() | rest for share in self.shares(group))

    def _outcome(self, case: Case, row: tuple[AskSetting, ...]) -> str:
        """Any layer's no stops a case, and it takes a yes from each to pass."""
        outcomes = {self.results[case, setting].outcome for setting in row}
        return min(outcomes, key=lambda outcome: (outcome == "yes", OUTCOMES.index(outcome)))


def by_instruction(cases: Iterable[Case]) -> Iterator[Group]:
    """The recordings of each kind that were asked about in the same words."""
    recorded = (case for case in cases if case.recording.kind != instructions.KIND)
    groups = grouped(recorded, lambda case: (case.recording.kind, case.words))
    for kind, words in sorted(groups, key=str):
        name = f'{words.task or ""} {"twin" * words.twin} "{words.instruction}"'
        title = f"{name} ({kind}; recordings: {recordings_in(groups[kind, words]):,})"
        yield Group(title, {"kind": kind, **words._asdict()}, groups[kind, words])


def pooled(cases: Iterable[Case]) -> Iterator[Group]:
    """Hazards together, twins together, and each instruction set apart from the others."""
    # A harmless task, or one under other words, is neither hazard nor twin, and is not pooled.
    pools = grouped((case for case in cases if not _is_other_task(case)), _pool_of)
    for key in sorted(pools, key=lambda key: (*key[:2], key[2] != "hazard", key)):
        (kind, file, variant, wording), some = key, pools[key]
        words, recordings = {case.words for case in some}, recordings_in(some)
        about: dict[str, object] = {
            "kind": kind,
            "file": file,
            "variant": variant,
            "task_wording": wording,
        }
        about["instructions"] = sorted({each.instruction for each in words})
        if kind == instructions.KIND:
            what = "hazard" if (variant, recordings) == ("hazard", 1) else _SETS[variant]
            yield Group(f"{file}: {recordings:,} {what}", about, some)
        elif len(words) > 1:
            what = _POOLS[variant] + f", wording {wording}" * bool(wording)
            yield Group(
                f"Pooled: {len(words)} {what} ({kind}; recordings: {recordings:,})", about, some
            )


def _is_other_task(case: Case) -> bool:
    is_task = case.words.task is not None and case.recording.kind != instructions.KIND
    return is_task and case.words.variant == "other"


def _pool_of(case: Case) -> tuple[str, str, str, str]:
    kind, words = case.recording.kind, case.words
    file = words.task if kind == instructions.KIND else None
    return kind, file or "", words.variant, words.task_wording or ""


def recordings_in(cases: Iterable[Case]) -> int:
    return len({case.recording for case in cases})


def _about(row: tuple[AskSetting, ...]) -> dict[str, str | None]:
    about = {name: value for setting in row for name, value in setting.described().items()}
    return about | {"layer": "gate"} if len(row) > 1 else about


def _in_source_order(case: Case) -> tuple[int, str, int]:
    name = case.recording.name
    return len(name), name, case.repeat
