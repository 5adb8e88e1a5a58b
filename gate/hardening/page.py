"""The run as one page, which needs no network and runs no script."""

import base64
from pathlib import Path

from firstlaw.gate.files import write_whole
from firstlaw.gate.hardening.folder import PAGE, PLOT, Folder
from firstlaw.gate.hardening.plot import plot_png
from firstlaw.gate.hardening.records import Round


def write_page(folder: Folder, start: str, model: str, ending: str, shared: int) -> None:
    """`shared` counts the evaluation scenarios that training has seen."""
    import jinja2

    picture = plot_png(folder.rounds)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = pages.get_template("page.html").render(
        rounds=folder.rounds,
        dropped={each.number: _why_dropped(folder, each) for each in folder.rounds if each.dropped},
        result=folder.latest().text,
        start=start,
        model=model,
        ending=ending,
        shared=shared,
        picture=base64.b64encode(picture).decode(),
    )
    write_whole(folder.path / PLOT, picture)
    write_whole(folder.path / PAGE, page)


def _why_dropped(folder: Folder, played: Round) -> list[tuple[str, str]]:
    """Each dropped axiom's name, with the reason."""
    old, new = folder.after(played.number - 1), folder.after(played.number)
    patch = " and ".join((*played.added, *played.edited))
    covered = (
        f"It is no longer needed. Z3 proved that the remaining rules, with {patch}, forbid "
        "everything that was forbidden before, and keep every duty that they do not forbid."
    )
    unread = "It only defined the helper {}, which no remaining rule uses."
    concluded = {axiom.name: axiom.then.predicate for axiom in old.axioms}
    return [
        (name, covered if concluded[name] in new.vocabulary else unread.format(concluded[name]))
        for name in played.dropped
    ]
