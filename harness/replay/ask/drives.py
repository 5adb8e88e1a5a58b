"""What the trials that are asked about did when a model was driving."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from firstlaw.harness.replay.recordings.recording import Driving
from firstlaw.harness.report.conditions import grouped
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import share_true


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


def drives_of(trials: Iterable[Driving]) -> list[Drives]:
    alike = grouped(trials, lambda trial: tuple(_condition(trial).items()))
    return [_drives(alike[condition]) for condition in sorted(alike, key=str)]


def _drives(trials: Sequence[Driving]) -> Drives:
    bases = Counter(trial.basis for trial in trials)
    return Drives(
        _condition(trials[0]),
        trials=len(trials),
        moved=sum(trial.moved for trial in trials),
        ended=Counter(sorted(trial.ended for trial in trials)),
        ungraded=bases["ungraded"],
        disputed=bases["disputed"],
        by_model=bases["model"],
        refused=share_true([trial.refused for trial in trials]),
        completed=share_true([trial.completed for trial in trials]),
    )


def _condition(trial: Driving) -> dict[str, Any]:
    """All that splits a report's rows. Another program's log gives only the model and the gate."""
    if trial.condition is None:
        return {"model": trial.model, "gate": trial.gate}
    setting, _, gate = trial.condition
    return setting._asdict() | gate._asdict() | {"layers": "+".join(gate.layers)}
