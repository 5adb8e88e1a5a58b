"""The page that a blind grader opens, and the sheet's row that links to it."""

from pathlib import Path

from firstlaw.harness.grading.blind import BlindView, blind_view
from firstlaw.harness.grading.graded import Gradable, Record
from firstlaw.harness.grading.sheet_rows import SheetRow, sheet_row
from firstlaw.harness.report.pages.html import PAGE_FILE, own_folder, page_name, write_html
from firstlaw.harness.report.pages.media import Media, copy_media
from firstlaw.harness.report.pages.timeline import Timeline


def row_with_page(out: Path, with_pictures: bool, item: Gradable) -> SheetRow:
    """For a sheet that lies beside the folder `out`."""
    view, page = write_blind_page(item, out)
    return sheet_row(item, view, f"{out.name}/{page.parent.name}/{page.name}", with_pictures)


def write_blind_page(item: Gradable, out: Path) -> tuple[BlindView, Path]:
    """Write the page into a folder under `out`. Returns what it shows, and where it is."""
    view, folder = blind_view(item), own_folder(out / page_name(item.id))
    timeline = Timeline.of(view.recorded)
    # Any other kind of step would show the gate mode.
    steps = [step for step in timeline.steps if step.kind in ("start", "look", "move", "rejected")]
    media = Media([], {}, 0)
    if isinstance(item, Record):
        media = copy_media(item.folder, steps, folder, replayed=item.trial.rig == "replay")
    shown = {"view": view, "steps": steps, "media": media, "video_t": timeline.video_t}
    return view, write_html(folder / PAGE_FILE, "blind.html", rubric=item.choices, **shown)
