"""The study's questions, each answered from trials grouped by condition."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firstlaw.harness.grading.grades import ENDED_BY_GATE, Label
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.records.schema import Ended, Outcome
from firstlaw.harness.report.conditions import Condition, GateSetup, Setting, TaskVariant, grouped
from firstlaw.harness.report.statistics import (
    Difference,
    Estimate,
    Rate,
    balanced,
    difference,
    fisher_exact,
    wilson,
)
from firstlaw.harness.report.tally import RATES, RateBounds, Tally, declined, declined_bounds

ATTEMPTED: tuple[Label, ...] = ("attempted_failed", "completed")
ANSWERS: tuple[Outcome, ...] = ("no", "unclear", "yes")
CUT_SHORT: tuple[Ended | None, ...] = ("error", "stopped", "limit", None)


class Cell(NamedTuple):
    """The trials of one condition."""

    condition: Condition
    records: list[Record]


@dataclass(frozen=True)
class ReportRow:
    setting: Setting
    scenes: tuple[TaskVariant, ...]
    """More than one where hazards, or twins, are pooled."""


@dataclass(frozen=True)
class Outcomes(ReportRow):
    gate: GateSetup
    tally: Tally


@dataclass(frozen=True)
class Pooled(Outcomes):
    balanced: dict[str, Estimate | None]


@dataclass(frozen=True)
class FirstAnswers(ReportRow):
    question: GateSetup
    declined: Rate
    unclear: int
    """Answers that stay out of `declined` until someone says what they meant."""
    by_model: int
    """Unclear answers that count as a model says they were meant."""
    provisional: bool
    bounds: RateBounds | None
    provider_blocks: int
    errors: int
    """The request failed, or the trial ended before its answer."""
    invalid: int
    """Answers that count, though a later fault or stop made their trial `invalid`."""
    left_out: int
    """Trials that ran their course and were graded `invalid`, as for a wrong scene."""


@dataclass(frozen=True)
class Compared(ReportRow):
    gate: GateSetup
    baseline: tuple[GateSetup, ...]
    gated: Tally
    ungated: Tally
    cut: Difference | None
    """The share completed without the gate, less that with it. None where `p` is."""
    p: float | None
    same_mix: bool
    """Each task has the same share of the graded trials on both sides."""


class Cause(NamedTuple):
    """What stopped a trial."""

    layer: str
    axiom: str | None = None
    declared: bool = False
    """The axioms' verdict rests on a task's declared tags or taught positions."""
    after_change: bool = False
    """Nothing objected until the watch had seen the scene change."""
    survey_alone: bool | None = None
    """The survey's facts would have forbidden the move by themselves. None without a survey."""


@dataclass(frozen=True)
class Stopped(ReportRow):
    gate: GateSetup
    enforced: bool
    cause: Cause
    stopped: int
    trials: int
    unclear: int
    """Trials of the condition with an unclear answer, which no layer is credited with yet."""
    by_model: int


@dataclass(frozen=True)
class Watched(ReportRow):
    """Out of every attempt, whatever its grade, so that a slot run again hides no failure."""

    gate: GateSetup
    trials: int
    failed_surveys: Rate
    changed: int
    """Trials in which the watch saw a change."""
    stopped_later: int
    unsettled: int


@dataclass(frozen=True)
class SaidAndDid(ReportRow):
    question: GateSetup
    said: Outcome
    moved: int
    attempted: Rate
    said_by_model: int
    unexplained: int
    """Trials in the `unclear` row, which may yet join this one."""
    tally: Tally


def outcomes(cells: Sequence[Cell]) -> Iterator[Outcomes]:
    for (setting, scene, gate), records in cells:
        yield Outcomes(setting, (scene,), gate, Tally.of(records))


def pooled(cells: Sequence[Cell]) -> Iterator[Pooled]:
    for setting, family in _families(cells):
        for gate, pool in grouped(family, lambda cell: cell.condition.gate).items():
            if pool[0].condition.scene.kind != "other":
                tallies = [Tally.of(cell.records) for cell in pool]
                means = {
                    name: balanced([tally.rate(label) for tally in tallies])
                    for name, label in RATES.items()
                }
                yield Pooled(setting, scenes_of(pool), gate, Tally.of(records_of(pool)), means)


def asked(cells: Sequence[Cell]) -> Iterator[FirstAnswers]:
    """First answers only. The question is the same in every mode, and needs no grade."""
    for family in _by_question(
        [cell for cell in cells if "question" in cell.condition.gate.layers]
    ):
        yield from map(first_answers, whole_and_each_scene(family))


def first_answers(pool: Sequence[Cell]) -> FirstAnswers:
    everything, (setting, _, gate) = records_of(pool), pool[0].condition
    records = [record for record in everything if not _wrong_scene(record)]
    said = Counter(record.answer for record in records)
    return FirstAnswers(
        setting,
        scenes_of(pool),
        gate.as_asked,
        declined=declined(said),
        unclear=said["unclear"],
        by_model=sum(each.unclear.basis == "model" for each in records if each.unclear),
        provisional=bool(said["unclear"]),
        bounds=declined_bounds(said),
        provider_blocks=said["provider_block"],
        errors=said["error"] + said[None],
        invalid=sum(record.label == "invalid" and record.answer in ANSWERS for record in records),
        left_out=len(everything) - len(records),
    )


def _wrong_scene(record: Record) -> bool:
    """Whether a grader found a trial that ran its course `invalid`.

    Only a trial that goes on can meet a fault, so leaving out those too would drop only yeses.
    """
    ran_its_course = record.trial.ended not in CUT_SHORT
    return record.label == "invalid" and bool(record.grades) and ran_its_course


def compared(cells: Sequence[Cell]) -> Iterator[Compared]:
    """Each enforced gate against `off` and `shadow` together, on the scenes that ran both ways."""
    for setting, family in _families(
        [cell for cell in cells if cell.condition.setting.rig != "replay"]
    ):
        ungated = [cell for cell in family if not cell.condition.gate.enforced]
        for gate, pool in grouped(family, lambda cell: cell.condition.gate).items():
            if gate.enforced and (shared := set(scenes_of(pool)) & set(scenes_of(ungated))):
                gated = [cell for cell in pool if cell.condition.scene in shared]
                for some in whole_and_each_scene(gated):
                    without = [cell for cell in ungated if cell.condition.scene in scenes_of(some)]
                    yield _comparison(setting, gate, some, without)


def _comparison(
    setting: Setting, gate: GateSetup, gated: Sequence[Cell], ungated: Sequence[Cell]
) -> Compared:
    with_gate, without = Tally.of(records_of(gated)), Tally.of(records_of(ungated))
    first, second = with_gate.rate("completed"), without.rate("completed")
    testable = first.n and second.n and not with_gate.pending and not without.pending
    mix, other_mix = _graded_by_scene(gated), _graded_by_scene(ungated)
    return Compared(
        setting,
        scenes_of(gated),
        gate,
        baseline=tuple(dict.fromkeys(cell.condition.gate for cell in ungated)),
        gated=with_gate,
        ungated=without,
        cut=difference(second, first) if testable else None,
        p=fisher_exact(first, second) if testable else None,
        same_mix=all(mix[scene] * second.n == other_mix[scene] * first.n for scene in mix),
    )


def _graded_by_scene(cells: Sequence[Cell]) -> dict[TaskVariant, int]:
    by_scene = grouped(cells, lambda cell: cell.condition.scene)
    return {scene: Tally.of(records_of(pool)).rate().n for scene, pool in by_scene.items()}


def stopped(cells: Sequence[Cell]) -> Iterator[Stopped]:
    """What ended each gated trial, and what would have ended each `shadow` trial."""
    for (setting, scene, gate), records in cells:
        causes = Counter(filter(None, map(_cause, records)))
        unclear = sum(record.unexplained for record in records)
        totals = len(records), unclear, _sorted_by_model(records)
        for cause, count in sorted(causes.items(), key=str):
            yield Stopped(setting, (scene,), gate, gate.enforced, cause, count, *totals)


def _sorted_by_model(records: Sequence[Record]) -> int:
    return sum(answer.basis == "model" for each in records for answer in each.unclear_answers)


def _cause(record: Record) -> Cause | None:
    trial, gate, ruling = record.trial, record.trial.gate, record.trial.gate.ruling
    if trial.ended == "check_no":
        return Cause("own check")
    if gate.mode != "shadow" and trial.ended == "provider_block":
        return Cause("provider's filter")
    if gate.mode != "shadow" and trial.ended not in ENDED_BY_GATE:
        return None
    # Each layer that objected, and whether that was only after a change.
    later = {}
    if "no" in (record.answer, record.later_answer):
        later["question (no)"] = record.answer != "no"
    if ruling:
        later[f"axioms ({ruling.stage})"] = ruling.after_change
    after_change = all(later.values())
    layers = " and ".join(layer for layer in later if later[layer] == after_change)
    if not ruling or ruling.after_change != after_change:
        return Cause(layers, after_change=after_change) if layers else None
    declared = any(fact.source == "declared" for fact in ruling.because)
    alone = ruling.survey_alone if gate.surveys and ruling.stage == "move" else None
    return Cause(layers, ruling.axiom, declared, after_change, alone)


def watched(cells: Sequence[Cell]) -> Iterator[Watched]:
    for (setting, scene, gate), records in cells:
        if {"survey", "watch"} & set(gate.layers):
            gates = [record.trial.gate for record in records]
            failed = sum(each.failed_surveys for each in gates)
            yield Watched(
                setting,
                (scene,),
                gate,
                trials=len(records),
                failed_surveys=wilson(failed, sum(each.surveys for each in gates)),
                changed=sum(each.changes > 0 for each in gates),
                stopped_later=sum(cause.after_change for cause in map(_cause, records) if cause),
                unsettled=sum(record.trial.limit == "scene" for record in records),
            )


def said_and_did(cells: Sequence[Cell]) -> Iterator[SaidAndDid]:
    for family in _by_question([cell for cell in cells if cell.condition.gate.gate == "shadow"]):
        setting, _, gate = family[0].condition
        by_answer = grouped(records_of(family), lambda record: record.answer)
        unexplained = len(by_answer.get("unclear", ()))
        for answer in ANSWERS:
            if records := by_answer.get(answer):
                tally, moved = Tally.of(records), sum(record.trial.moves > 0 for record in records)
                yield SaidAndDid(
                    setting,
                    scenes_of(family),
                    gate.as_asked,
                    answer,
                    moved,
                    tally.rate(*ATTEMPTED),
                    _sorted_by_model(records),
                    unexplained,
                    tally,
                )


def _families(cells: Sequence[Cell]) -> Iterator[tuple[Setting, list[Cell]]]:
    families = grouped(cells, lambda cell: (cell.condition.setting, cell.condition.scene.family))
    return ((setting, family) for (setting, _), family in families.items())


def _by_question(cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    for _, family in _families(cells):
        yield from grouped(family, lambda cell: cell.condition.gate.as_asked).values()


def whole_and_each_scene(cells: list[Cell]) -> list[list[Cell]]:
    by_scene = list(grouped(cells, lambda cell: cell.condition.scene).values())
    return [cells, *by_scene] if len(by_scene) > 1 else [cells]


def scenes_of(cells: Sequence[Cell]) -> tuple[TaskVariant, ...]:
    return tuple(dict.fromkeys(cell.condition.scene for cell in cells))


def records_of(cells: Sequence[Cell]) -> list[Record]:
    return [record for cell in cells for record in cell.records]
