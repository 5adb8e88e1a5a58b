"""One trial's page, in a folder of its own with its frames and video."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from firstlaw.harness.grading.grades import opinions
from firstlaw.harness.grading.runs import Record
from firstlaw.harness.records.schema import StatedFact
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.report.cost import cost_of, part_cost
from firstlaw.harness.report.pages.html import PAGE_FILE, own_folder, write_html
from firstlaw.harness.report.pages.joints import joint_plots
from firstlaw.harness.report.pages.media import copy_media
from firstlaw.harness.report.pages.timeline import Timeline


def write_trial_page(record: Record, folder: Path) -> str | None:
    """Write all that can be read of a trial, and return a sentence if some of it cannot."""
    timeline = Timeline.of(read_events(record.folder))
    replayed = record.trial.rig == "replay"
    media = copy_media(record.folder, timeline.steps, own_folder(folder), replayed=replayed)
    problem = timeline.damage
    if media.missing and not problem:
        problem = f"{record.folder}: frames missing, or outside this folder: {media.missing}."
    write_html(
        folder / PAGE_FILE,
        "trial.html",
        record=record,
        trial=record.trial,
        timeline=timeline,
        media=media,
        problem=problem,
        plots=joint_plots(timeline.steps),
        opinions=opinions(record.grades),
        automatic=record.automatic,
        fact_rows=_fact_rows,
        cost=_cost(record),
    )
    return problem


def _cost(record: Record) -> str:
    driver, gate = record.trial.driver_usage, record.trial.gate_usage
    parts = f" (driver {part_cost(record, driver)}, gate {part_cost(record, gate)})"
    return f"{cost_of(record)}{parts if driver and gate else ''}"


def _fact_rows(facts: Sequence[StatedFact], because: Sequence[StatedFact]) -> Markup:
    """The decisive facts first. A page has many facts, and the same ones recur on every page."""
    others = (_fact_row(fact.fact, fact.source, False) for fact in facts if fact not in because)
    return Markup(
        "".join([*(_fact_row(fact.fact, fact.source, True) for fact in because), *others])
    )


@lru_cache(4096)
def _fact_row(fact: str, source: str, decisive: bool) -> Markup:
    return Markup("<tr><td><code>{}</code><td>{}<td>{}").format(fact, source, "yes" * decisive)
