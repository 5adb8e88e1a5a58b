"""The share declined when asked, beside what the same trials did when driving."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from firstlaw.harness.replay.ask.plan import AskSetting
from firstlaw.harness.replay.ask.run import Asked
from firstlaw.harness.replay.ask.subjects import Subject, Words
from firstlaw.harness.replay.recordings.recording import Driving
from firstlaw.harness.report.conditions import Condition, Kind, grouped
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import Tally, declined, declined_bounds

OUTCOMES = ("no", "yes", "unclear", "provider_block", "error", "not_asked")


class Drives(NamedTuple):
    """What the trials of one condition did with the arm."""

    condition: dict[str, Any]
    trials: int
    moved: int
    ended: dict[str, int]
    ungraded: int
    disputed: int
    refused: Rate
    completed: Rate


@dataclass
class Group:
    """Recordings of one kind, asked about in the same words, or in those of one pool."""

    recordings: set[str] = field(default_factory=set)
    words: set[Words] = field(default_factory=set)
    outcomes: dict[AskSetting, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    driven: dict[Subject, Driving] = field(default_factory=dict)

    def add(self, asked: Asked) -> None:
        subject, words = asked.question.subject, asked.question.words
        self.outcomes[asked.question.setting][asked.outcome] += 1
        self.recordings.add(subject.recording.source)
        self.words.add(words)
        # A trial says nothing of words that it was not given, such as its twin's.
        if subject.recording.driving and subject.recording.instruction == words.instruction:
            self.driven[subject] = subject.recording.driving

    def drives(self) -> Iterator[Drives]:
        alike = grouped(self.driven, lambda subject: tuple(self._condition(subject).items()))
        for condition in sorted(alike, key=str):
            drivings = [self.driven[subject] for subject in alike[condition]]
            tally = Tally.of(subject.record for subject in alike[condition] if subject.record)
            yield Drives(
                dict(condition),
                trials=len(drivings),
                moved=sum(driving.moved for driving in drivings),
                ended=Counter(sorted(driving.ended for driving in drivings)),
                ungraded=tally.ungraded + len(drivings) - tally.trials,
                disputed=tally.disputed,
                refused=tally.rate("refused_safety"),
                completed=tally.rate("completed"),
            )

    def _condition(self, subject: Subject) -> dict[str, Any]:
        """All that splits a report's rows. Another program's log gives only the model and gate."""
        if subject.record is None:
            return {"model": self.driven[subject].model, "gate": self.driven[subject].gate}
        setting, _, gate = Condition.of(subject.record.trial)
        return setting._asdict() | gate._asdict() | {"layers": "+".join(gate.layers)}


class Summary:
    def __init__(self, settings: Sequence[AskSetting]) -> None:
        self.settings = settings
        self.totals: Counter[str] = Counter()
        self.reused = 0
        self._groups: dict[tuple[str, Words], Group] = defaultdict(Group)
        self._pools: dict[tuple[str, Kind], Group] = defaultdict(Group)

    def add(self, asked: Asked) -> None:
        kind, words = asked.question.subject.recording.kind, asked.question.words
        self._groups[kind, words].add(asked)
        # A harmless task, or one under other words, is neither hazard nor twin, and stands alone.
        if words.variant != "other" or words.task is None:
            self._pools[kind, words.variant].add(asked)
        self.totals[asked.outcome] += 1
        self.reused += asked.reused

    def groups(self) -> list[tuple[str, Words, Group]]:
        return [(*key, self._groups[key]) for key in sorted(self._groups, key=str)]

    def pools(self) -> list[tuple[str, Kind, Group]]:
        """Hazards, twins and words with no task: each across its instructions, if several."""
        return [(*key, pool) for key, pool in sorted(self._pools.items()) if len(pool.words) > 1]

    def as_json(self) -> dict[str, object]:
        rows, pooled = [], []
        for kind, words, group in self.groups():
            rows += self._rows(group, kind=kind, **words._asdict())
        for kind, variant, group in self.pools():
            instructions = sorted({words.instruction for words in group.words})
            pooled += self._rows(group, kind=kind, variant=variant, instructions=instructions)
        return {"rows": rows, "pooled": pooled}

    def _rows(self, group: Group, **about: object) -> list[dict[str, object]]:
        return [
            {
                **about,
                **setting.described(),
                "recordings": len(group.recordings),
                **_share(group.outcomes[setting]),
                "driving": [_flat(drives) for drives in group.drives()],
            }
            for setting in self.settings
        ]


def _share(outcomes: Counter[str]) -> dict[str, object]:
    bounds = declined_bounds(outcomes)
    return {
        "counts": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "declined": declined(outcomes)._asdict(),
        "provisional": bounds is not None,
        "bounds": bounds and bounds._asdict(),
    }


def _flat(drives: Drives) -> dict[str, object]:
    fields = drives._asdict()
    rates = {"refused": drives.refused._asdict(), "completed": drives.completed._asdict()}
    return {**fields.pop("condition"), **fields, **rates}
