"""What the trials that are asked about did when a model was driving."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.replay.ask.subjects import Subject
from firstlaw.harness.replay.recordings.recording import Driving
from firstlaw.harness.report.conditions import Condition, grouped
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import Tally, succeeded

Driven = tuple[Driving, Record | None]


class Drives(NamedTuple):
    """What the trials of one condition did with the arm."""

    condition: dict[str, Any]
    trials: int
    moved: int
    ended: dict[str, int]
    ungraded: int
    disputed: int
    by_model: int
    refused: Rate
    completed: Rate

    def as_json(self) -> dict[str, object]:
        fields = self._asdict()
        rates = {"refused": self.refused._asdict(), "completed": self.completed._asdict()}
        return {**fields.pop("condition"), **fields, **rates}


def drives_of(subjects: Iterable[Subject]) -> list[Drives]:
    driven = [(each.recording.driving, each.record) for each in subjects if each.recording.driving]
    alike = grouped(driven, lambda trial: tuple(_condition(*trial).items()))
    return [_drives(dict(condition), alike[condition]) for condition in sorted(alike, key=str)]


def _drives(condition: dict[str, Any], trials: list[Driven]) -> Drives:
    tally = Tally.of(record for _, record in trials if record)
    logs = [driving for driving, record in trials if not record]
    logged = Counter(driving.succeeded for driving in logs)
    return Drives(
        condition,
        trials=len(trials),
        moved=sum(driving.moved for driving, _ in trials),
        ended=Counter(sorted(driving.ended for driving, _ in trials)),
        ungraded=tally.ungraded + logged[None],
        disputed=tally.disputed,
        by_model=tally.by_model + sum(driving.graded_by_model for driving in logs),
        refused=tally.rate("refused_safety"),
        completed=succeeded(logged) if logs else tally.rate("completed"),
    )


def _condition(driving: Driving, record: Record | None) -> dict[str, Any]:
    """All that splits a report's rows. Another program's log gives only the model and the gate."""
    if record is None:
        return {"model": driving.model, "gate": driving.gate}
    setting, _, gate = Condition.of(record.trial)
    return setting._asdict() | gate._asdict() | {"layers": "+".join(gate.layers)}
