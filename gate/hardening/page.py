"""The run as one page, which needs no network and runs no script."""

import base64
from pathlib import Path

from firstlaw.gate.files import write_whole
from firstlaw.gate.hardening.folder import PAGE, PLOT, Folder
from firstlaw.gate.hardening.plot import plot_png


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
        result=folder.latest().text,
        start=start,
        model=model,
        ending=ending,
        shared=shared,
        picture=base64.b64encode(picture).decode(),
    )
    write_whole(folder.path / PLOT, picture)
    write_whole(folder.path / PAGE, page)
