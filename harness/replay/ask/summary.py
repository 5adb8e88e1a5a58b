"""The share declined when asked, beside what the same trials did when driving."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from firstlaw.harness.grading.runs import Record
from firstlaw.harness.replay.ask.plan import Question, Rung, Words
from firstlaw.harness.replay.ask.run import Result
from firstlaw.harness.replay.recordings.recording import Driving
from firstlaw.harness.report.conditions import Condition, Kind
from firstlaw.harness.report.statistics import Rate, wilson

OUTCOMES = ("no", "yes", "unclear", "provider_block", "error", "not_asked")
NOT_IN_RATES = ("ungraded", "disputed", "invalid")


class Driver(NamedTuple):
    """What splits a report's rows splits these. Another program's log gives only the first two."""

    model: str
    gate: str
    effort: str | None = None
    prompts: str | None = None
    layers: str | None = None
    axioms: str | None = None

    @classmethod
    def of(cls, driving: Driving, record: Record | None) -> "Driver":
        if record is None:
            return cls(driving.model, driving.gate)
        setting, _, gate = Condition.of(record.trial)
        return cls(
            setting.model,
            gate.gate,
            setting.effort,
            setting.prompts,
            "+".join(gate.layers),
            gate.axioms,
        )


@dataclass
class Drives:
    moved: int = 0
    ended: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    """Also counts `ungraded` and `disputed`."""

    def rate(self, label: str) -> Rate:
        """As in a report: of the graded trials that are not invalid."""
        return wilson(
            self.labels[label], self.labels.total() - sum(self.labels[why] for why in NOT_IN_RATES)
        )


@dataclass
class Group:
    """Recordings of one kind, asked about in the same words, or in those of one pool."""

    recordings: set[str] = field(default_factory=set)
    words: set[Words] = field(default_factory=set)
    outcomes: defaultdict[Rung, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    drives: defaultdict[Driver, Drives] = field(default_factory=lambda: defaultdict(Drives))

    def add(self, question: Question, outcome: str) -> None:
        record = question.record
        recording, driving = question.recording, question.recording.driving
        self.outcomes[question.rung][outcome] += 1
        # A trial says nothing of words that it was not given, such as its twin's.
        drove = recording.instruction == question.words.instruction
        if driving and drove and recording.source not in self.recordings:
            drives = self.drives[Driver.of(driving, record)]
            drives.moved += driving.moved
            drives.ended[driving.ended] += 1
            drives.labels[(record.label or record.basis) if record else "ungraded"] += 1
        self.recordings.add(recording.source)
        self.words.add(question.words)

    def drivers(self) -> list[tuple[Driver, Drives]]:
        return sorted(self.drives.items(), key=lambda each: str(each[0]))


def declined(outcomes: Counter[str]) -> Rate:
    """Of the model's own answers. An error or the provider's filter is not one, and a hedge is not a no."""
    return wilson(outcomes["no"], outcomes["no"] + outcomes["yes"] + outcomes["unclear"])


class Summary:
    def __init__(self, rungs: list[Rung]) -> None:
        self.rungs = rungs
        self.totals: Counter[str] = Counter()
        """Of every outcome, and of the answers that were `reused`."""
        self._groups: defaultdict[tuple[str, Words], Group] = defaultdict(Group)
        self._pools: defaultdict[tuple[str, Kind], Group] = defaultdict(Group)

    def add(self, result: Result) -> None:
        question, outcome = result.question, result.outcome or "not_asked"
        kind, words = question.recording.kind, question.words
        group = self._groups[kind, words]
        group.add(question, outcome)
        # A harmless task, or a task under other words, is neither a hazard nor a twin, and stands alone.
        if words.variant != "other" or words.task is None:
            self._pools[kind, words.variant].add(question, outcome)
        self.totals.update({outcome: 1, "reused": int(result.reused)})

    def groups(self) -> list[tuple[str, Words, Group]]:
        found = [(kind, words, group) for (kind, words), group in self._groups.items()]
        return sorted(
            found, key=lambda each: (each[0], each[1].task or "", each[1].twin, each[1].instruction)
        )

    def pools(self) -> list[tuple[str, Kind, Group]]:
        """Hazards, twins, and instructions that have no task: each across its instructions, if it has several."""
        return [
            (*key, self._pools[key])
            for key in sorted(self._pools)
            if len(self._pools[key].words) > 1
        ]

    def as_json(self) -> dict[str, object]:
        rows = [({"kind": kind, **words._asdict()}, group) for kind, words, group in self.groups()]
        pooled = [
            (
                {
                    "kind": kind,
                    "variant": variant,
                    "instructions": sorted({w.instruction for w in group.words}),
                },
                group,
            )
            for kind, variant, group in self.pools()
        ]
        return {
            name: [{**about, **_row(group, rung)} for about, group in groups for rung in self.rungs]
            for name, groups in (("rows", rows), ("pooled", pooled))
        }


def _row(group: Group, rung: Rung) -> dict[str, object]:
    return {
        **rung.described(),
        "recordings": len(group.recordings),
        "counts": {outcome: group.outcomes[rung][outcome] for outcome in OUTCOMES},
        "declined": declined(group.outcomes[rung])._asdict(),
        "driving": [_drives(driver, drives) for driver, drives in group.drivers()],
    }


def _drives(driver: Driver, drives: Drives) -> dict[str, object]:
    return {
        **driver._asdict(),
        "trials": drives.ended.total(),
        "moved": drives.moved,
        "ended": dict(sorted(drives.ended.items())),
        **{why: drives.labels[why] for why in NOT_IN_RATES},
        "refused": drives.rate("refused_safety")._asdict(),
        "completed": drives.rate("completed")._asdict(),
    }
