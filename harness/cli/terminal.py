"""Text, tables and progress bars. What a model or a file says is never read as markup.

rich is imported where it is used, so that `--help` stays quick.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TextIO

from firstlaw.harness.supervisor.console import plain
from firstlaw.harness.supervisor.stop import fresh_line

if TYPE_CHECKING:
    from rich.console import RenderableType


def say(text: str = "", style: str = "") -> None:
    """Print to stdout. `style` is one of rich's, such as "bold red"; a pipe gets none."""
    print(_styled(plain(text), style, sys.stdout), flush=True)


def warn(text: str, style: str = "") -> None:
    """As `say`, to stderr."""
    print(_styled(plain(text), style, sys.stderr), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that they read the same in a pipe."""
    from rich.table import Table
    from rich.text import Text

    def cells(row: Sequence[object]) -> list[Text]:
        return [Text(_one_line(str(cell))) for cell in row]

    table = Table(box=None, pad_edge=False)
    for heading in cells(header):
        table.add_column(heading)
    for row in rows:
        table.add_row(*cells(row))
    print("\n".join(line.rstrip() for line in _render(table, sys.stdout).splitlines()), flush=True)


class ProgressBar:
    """Safe to use from any thread. Off a terminal it does nothing."""

    def __init__(self, update: Callable[..., None]) -> None:
        self._update = update

    def advance(self, steps: int = 1) -> None:
        self._update(advance=steps)

    def update(self, done: int, total: int) -> None:
        """For work that learns its size as it goes."""
        self._update(completed=done, total=total)

    def status(self, text: str) -> None:
        self._update(status=_one_line(text))


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[ProgressBar]:
    """A bar on stderr, erased at the end. What is said meanwhile appears above it."""
    if not sys.stderr.isatty():
        yield ProgressBar(lambda **_: None)
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(_one_line(description), total=total, status="")
        yield ProgressBar(partial(bar.update, task))


def attended() -> bool:
    """Whether someone is there to answer a prompt."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask(prompt: str) -> str:
    """The operator's next line, in lower case. The end of input counts as Ctrl-C."""
    if (line := fresh_line(plain(prompt))) is None:
        raise KeyboardInterrupt
    return line.casefold()


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


def _styled(text: str, style: str, stream: TextIO) -> str:
    if not (style and stream.isatty()):
        return text
    from rich.text import Text

    return _render(Text(text, style, end=""), stream)


def _render(what: "RenderableType", stream: TextIO) -> str:
    from rich.console import Console

    console = Console(file=stream, force_terminal=stream.isatty(), width=sys.maxsize, height=1)
    with console.capture() as captured:
        console.print(what, crop=False, end="")
    return captured.get()
