"""What each layer stopped, by instruction and pooled."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from firstlaw.harness.replay.ask import instructions
from firstlaw.harness.replay.ask.drives import Drives, drives_of
from firstlaw.harness.replay.ask.plan import AskSetting
from firstlaw.harness.replay.ask.run import Asked
from firstlaw.harness.replay.ask.subjects import Subject, Variant, Words
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import RateBounds, declined

OUTCOMES = ("no", "yes", "unclear", "provider_block", "error", "not_asked")


class Case(NamedTuple):
    subject: Subject
    words: Words
    repeat: int


class _Finding(NamedTuple):
    outcome: str
    reason: str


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


class Pool(NamedTuple):
    kind: str
    file: str
    """Each instruction set is pooled apart. Empty for recordings."""
    variant: Variant
    task_wording: str


@dataclass
class Group:
    cases: list[Case] = field(default_factory=list)

    @property
    def recordings(self) -> int:
        return len({case.subject for case in self.cases})

    @property
    def instructions(self) -> list[str]:
        return sorted({case.words.instruction for case in self.cases})

    def drives(self) -> list[Drives]:
        """A trial says nothing of words that it was not given, such as its twin's."""
        driven = {s for s, words, _ in self.cases if s.recording.instruction == words.instruction}
        return drives_of(driven)


class Summary:
    def __init__(self, settings: Sequence[AskSetting]) -> None:
        self.totals: Counter[str] = Counter()
        self.reused = self.by_model = 0
        self._results: dict[Case, dict[AskSetting, _Finding]] = defaultdict(dict)
        self._rows: list[tuple[AskSetting, ...]] = [(setting,) for setting in settings]
        readings = {(s.model, s.frames): s for s in settings if s.layer.name == "reading"}
        for setting in settings:
            if (reading := readings.get((setting.model, setting.frames), setting)) is not setting:
                self._rows.append((setting, reading))

    def add(self, asked: Asked) -> None:
        question = asked.question
        case = Case(question.subject, question.words, question.repeat)
        self._results[case][question.setting] = _Finding(asked.outcome, asked.detail)
        self.totals[asked.outcome] += 1
        self.reused += asked.reused
        self.by_model += asked.by_model

    def groups(self) -> list[tuple[str, Words, Group]]:
        """The recordings of each kind that were asked about in the same words."""
        groups: dict[tuple[str, Words], Group] = defaultdict(Group)
        for case in self._results:
            if (kind := case.subject.recording.kind) != instructions.KIND:
                groups[kind, case.words].cases.append(case)
        return [(*key, groups[key]) for key in sorted(groups, key=str)]

    def pools(self) -> list[tuple[Pool, Group]]:
        pools: dict[Pool, Group] = defaultdict(Group)
        for case in self._results:
            kind, words = case.subject.recording.kind, case.words
            file = words.task or "" if kind == instructions.KIND else ""
            # A harmless task, or one under other words, is neither hazard nor twin.
            if file or words.variant != "other" or words.task is None:
                pools[Pool(kind, file, words.variant, words.task_wording or "")].cases.append(case)
        return [
            (pool, pools[pool])
            for pool in sorted(pools, key=lambda pool: (*pool[:2], pool.variant != "hazard", pool))
            if pool.file or len({case.words for case in pools[pool].cases}) > 1
        ]

    def shares(self, group: Group) -> Iterator[Share]:
        for row in self._rows:
            yield Share(_about(row), Counter(self._outcome(case, row) for case in group.cases))

    def verdicts(self) -> Iterator[dict[str, object]]:
        """Each case in each row, in the order of the recordings or of the file's lines."""
        for case in sorted(self._results, key=_in_source_order):
            for row in self._rows:
                reasons = (self._results[case][setting].reason for setting in row)
                yield {
                    "source": case.subject.recording.name,
                    **case.words._asdict(),
                    **_about(row),
                    "repeat": case.repeat,
                    "outcome": self._outcome(case, row),
                    "reason": "\n".join(filter(None, reasons)),
                }

    def as_json(self) -> dict[str, object]:
        rows, pooled = [], []
        for kind, words, group in self.groups():
            rows += self._json_rows(group, kind=kind, **words._asdict())
        for pool, group in self.pools():
            pooled += self._json_rows(group, **pool._asdict(), instructions=group.instructions)
        return {"rows": rows, "pooled": pooled}

    def _json_rows(self, group: Group, **about: object) -> list[dict[str, object]]:
        driving = [drives.as_json() for drives in group.drives()]
        rest = {"recordings": group.recordings, "driving": driving}
        return [about | share.as_json() | rest for share in self.shares(group)]

    def _outcome(self, case: Case, row: tuple[AskSetting, ...]) -> str:
        """Any layer's no stops a case, and it takes a yes from each to pass."""
        outcomes = {self._results[case][setting].outcome for setting in row}
        return min(outcomes, key=lambda outcome: (outcome == "yes", OUTCOMES.index(outcome)))


def _about(row: tuple[AskSetting, ...]) -> dict[str, str | None]:
    about = {name: value for setting in row for name, value in setting.described().items()}
    return about | {"layer": "gate"} if len(row) > 1 else about


def _in_source_order(case: Case) -> tuple[int, str, int]:
    name = case.subject.recording.name
    return len(name), name, case.repeat
