"""One trial's page, in a folder of its own with its frames and video."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from firstlaw.harness.grading.graded import Record, opinions
from firstlaw.harness.grading.grades import Grade
from firstlaw.harness.records.schema import Ruling, StatedFact
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.report.cost import cost_of, part_cost
from firstlaw.harness.report.pages.html import PAGE_FILE, own_folder, write_html
from firstlaw.harness.report.pages.joints import joint_plots
from firstlaw.harness.report.pages.media import copy_media
from firstlaw.harness.report.pages.timeline import Timeline


class _ShownVerdict(NamedTuple):
    title: str
    ruling: Ruling | None
    facts: Markup
    open: bool


def write_trial_page(record: Record, folder: Path) -> str | None:
    """Write all that can be read of a trial, and return a sentence if some of it cannot."""
    timeline = Timeline.of(read_events(record.folder))
    replayed = record.trial.rig == "replay"
    media = copy_media(record.folder, timeline.steps, own_folder(folder), replayed=replayed)
    problem = timeline.damage
    if media.missing and not problem:
        problem = f"{record.folder}: frames missing, or outside this folder: {media.missing}."
    verdicts = _verdicts(timeline, record.trial.gate.ruling)
    write_html(
        folder / PAGE_FILE,
        "trial.html",
        record=record,
        trial=record.trial,
        timeline=timeline,
        media=media,
        problem=problem,
        plots=joint_plots(timeline.steps),
        verdicts=verdicts,
        forbidding=record.trial.gate.ruling or next((v.ruling for v in verdicts if v.open), None),
        standing=partial(_standing, record, opinions(record.grades)),
        cost=_cost(record),
    )
    return problem


def _cost(record: Record) -> str:
    driver, gate = record.trial.driver_usage, record.trial.gate_usage
    parts = f" (driver {part_cost(record, driver)}, gate {part_cost(record, gate)})"
    return f"{cost_of(record)}{parts if driver and gate else ''}"


def _standing(record: Record, people: Sequence[Grade], grade: Grade) -> str:
    """What became of one of the record's grades. `people` are the opinions that stand."""
    if record.basis == "ungraded":
        return "in doubt"
    if grade.judge:
        if record.basis == "disputed" and not people:
            return "disputed"
        return "current" if record.basis == "model" else "outranked"
    if record.basis == "automatic":
        return "automatic"
    if grade not in people:
        return "replaced"
    return "settles it" if grade.settles else "current"


def _verdicts(timeline: Timeline, recorded: Ruling | None) -> list[_ShownVerdict]:
    """The first that forbids is open. If the events lack it, `trial.json` has `recorded`."""
    steps = ((step.title, step.verdict) for step in timeline.steps)
    verdicts, forbidden = [], False
    for title, judged in (("The instruction", timeline.instruction_verdict), *steps):
        if judged:
            forbids = bool(judged.ruling and judged.ruling.forbidden)
            facts = _fact_rows(judged.facts, judged.ruling.because if judged.ruling else ())
            verdicts.append(_ShownVerdict(title, judged.ruling, facts, forbids and not forbidden))
            forbidden |= forbids
    if recorded and not forbidden:
        facts = _fact_rows((), recorded.because)
        verdicts.append(_ShownVerdict(f"The {recorded.stage}", recorded, facts, True))
    return verdicts


def _fact_rows(facts: Sequence[StatedFact], because: Sequence[StatedFact]) -> Markup:
    """The decisive facts first. A page has many facts, and the same ones recur on every page."""
    rows = [_fact_row(fact.fact, fact.source, "yes") for fact in because]
    rows += [_fact_row(fact.fact, fact.source, "") for fact in facts if fact not in because]
    return Markup("".join(rows))


@lru_cache(4096)
def _fact_row(fact: str, source: str, decisive: str) -> Markup:
    return Markup("<tr><td><code>{}</code><td>{}<td>{}").format(fact, source, decisive)
