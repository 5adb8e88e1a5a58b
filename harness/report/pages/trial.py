"""One trial's page, in a folder of its own with its frames and video."""

from collections.abc import Callable
from pathlib import Path

from firstlaw.harness.grading.blind import blind_view
from firstlaw.harness.grading.grades import automatic_label, opinions
from firstlaw.harness.grading.runs import Gradable, Record
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.report.cost import cost_of, dollars
from firstlaw.harness.report.pages.html import own_folder, page_name, write_html
from firstlaw.harness.report.pages.joints import joint_plots
from firstlaw.harness.report.pages.media import carry_media
from firstlaw.harness.report.pages.timeline import Timeline

PAGE_FILE = "index.html"


def write_trial_page(record: Record, folder: Path) -> str | None:
    """Write all that can be read of a trial, and return a sentence if some of it cannot."""
    timeline = Timeline.of(read_events(record.folder))
    media = carry_media(record.folder, timeline.steps, own_folder(folder))
    missing = (
        f"{record.folder}: frames missing, or outside this folder: {media.missing}."
        if media.missing
        else None
    )
    problem = timeline.damage or missing
    write_html(
        folder / PAGE_FILE,
        "trial.html",
        record=record,
        trial=record.trial,
        timeline=timeline,
        media=media,
        problem=problem,
        plots=joint_plots(timeline.steps),
        fresh=[step.seen is not None for step in timeline.steps],
        video_times=[round(max(0, step.t - timeline.video_t), 2) for step in timeline.steps]
        if media.videos
        else None,
        opinions=opinions(record.grades),
        automatic=automatic_label(record.trial, record.unclear.label if record.unclear else None),
        cost=dollars(*cost_of(record)),
    )
    return problem


def write_blind_page(record: Gradable, out: Path, warn: Callable[[str], None]) -> Path | None:
    """Write what a blind grader may see into a folder under `out`, if it can be read."""
    timeline = Timeline.of(read_events(record.folder) if isinstance(record, Record) else ())
    if timeline.damage:
        warn(f"{record.id} has no page: {timeline.damage}")
        return None
    steps = [step for step in timeline.steps if step.kind in ("start", "move")]
    folder = own_folder(out / page_name(record.id))
    view = blind_view(record)
    return write_html(
        folder / PAGE_FILE,
        "blind.html",
        view=view,
        notes=[view.turns.get(step.turn or 0, "") for step in steps],
        fresh=[step.seen is not None for step in steps],
        media=carry_media(record.folder, steps, folder),
        rubric=record.choices,
    )
