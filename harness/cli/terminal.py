"""Text, tables and progress bars. What a model or a file says is never read as markup.

rich is imported where it is used, so that `--help` stays quick.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from typing import TextIO

from firstlaw.harness.supervisor.console import plain
from firstlaw.harness.supervisor.stop import fresh_line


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
    # rich's own Table would take three quarters of the time of a long report.
    from rich.cells import cell_len, set_cell_size

    cells = [[_one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    heading, *lines = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
    print(_styled(heading, "bold", sys.stdout), *lines, sep="\n", flush=True)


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
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, force_terminal=True, width=sys.maxsize, height=1)
    with console.capture() as captured:
        console.print(Text(text, style, end=""), crop=False, end="")
    return captured.get()
