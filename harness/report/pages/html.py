"""Filling a template. Every value is escaped, and a page runs no script or style but its own."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from firstlaw.gate.files import write_whole

TEMPLATES = Path(__file__).with_name("templates")
PAGE_FILE = "index.html"
FOLD_CHARACTERS = 240
_RATE = re.compile(r"\d+/\d+( \S+%)?|\(\S{1,9} to \S{1,9}\)")
_FOLD = Markup('<details class="fold"><summary><span>{}</span></summary>{}</details>')


class Inlined(NamedTuple):
    code: Markup
    source: str
    """What a Content-Security-Policy calls it."""


def write_html(path: Path, template: str, **values: object) -> Path:
    write_whole(path, _environment().get_template(template).render(values))
    return path


def page_name(trial_id: str) -> str:
    """A folder name for this trial alone, which is safe on any system and in a link."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{7,63}", trial_id):
        return trial_id
    return "_" + hashlib.sha256(trial_id.encode()).hexdigest()[:24]


def own_folder(path: Path) -> Path:
    if path.is_symlink():
        path.unlink()
    path.mkdir(parents=True, exist_ok=True)
    return path


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(inlined=_inlined, zip=zip)
    environment.filters.update(folded=_folded, unbroken=_unbroken)
    return environment


@cache
def _inlined(*names: str) -> Inlined:
    code = "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return Inlined(Markup(code), f"'sha256-{digest}'")


def _unbroken(cell: str) -> Markup:
    """A table's cell that may wrap between a rate and its interval, but not inside either."""
    return Markup(_RATE.sub(r'<span class="whole">\g<0></span>', str(escape(cell))))


def _folded(text: str) -> str:
    """A long text shows its start, and opens on a click."""
    if len(text) <= FOLD_CHARACTERS * 1.5 and text.count("\n") < 6:
        return text
    return _FOLD.format(" ".join(text[:FOLD_CHARACTERS].split()), text)
