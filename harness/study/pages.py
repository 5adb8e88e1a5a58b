"""One trial's page, in a folder of its own with its frames and video."""

from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import read_events
from firstlaw.harness.study.blind import blind_view, masked
from firstlaw.harness.study.grades import RUBRIC
from firstlaw.harness.study.pages_html import own_folder, page_name, write_html
from firstlaw.harness.study.pages_media import carry_media
from firstlaw.harness.study.pages_timeline import Timeline
from firstlaw.harness.study.runs import Record

PAGE_FILE = "index.html"


def write_blind_page(record: Record, out: Path) -> Path:
    """Write what a blind grader may see into a folder under `out`. Raises InputError for a damaged record."""
    timeline = Timeline.of(read_events(record.folder))
    if timeline.damage:
        raise InputError(timeline.damage)
    steps = [step for step in timeline.steps if step.kind in ("start", "move")]
    folder = own_folder(out / page_name(record.trial.id))
    return write_html(
        folder / PAGE_FILE,
        "blind.html",
        view=blind_view(record.trial),
        notes=[masked(step.note, record.trial) for step in steps],
        fresh=[step.seen is not None for step in steps],
        media=carry_media(record.folder, steps, folder),
        rubric=RUBRIC,
    )
