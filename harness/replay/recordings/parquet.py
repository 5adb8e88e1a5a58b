"""Rows of a Parquet file, read in a child process because some damage aborts the reader."""

import marshal
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from firstlaw.gate.errors import InputError


def parquet_rows(path: Path, columns: str, episode: int | None = None) -> Iterator[dict[str, Any]]:
    """The columns whose names match a pattern, read lazily, and only of `episode` if given."""
    only = [] if episode is None else [str(episode)]
    command = [sys.executable, "-P", __file__, str(path), columns, *only]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        try:
            with suppress(EOFError):
                while child.stdout:
                    yield from marshal.load(child.stdout)
            if child.wait():
                raise InputError(f"{path}: damaged, or never finalized. Restore it from a copy.")
        finally:
            child.kill()


def _write_rows(path: str, columns: str, episode: str | None = None) -> None:
    from arro3.io import read_parquet

    for batch in read_parquet(Path(path), batch_size=1024 if episode is None else 32):
        wanted = [episode in (None, str(number)) for number in batch["episode_index"].to_pylist()]
        if any(wanted):
            names = [name for name in batch.column_names if re.fullmatch(columns, name)]
            rows = zip(wanted, *(batch[name].to_pylist() for name in names), strict=True)
            kept = [dict(zip(names, cells, strict=True)) for keep, *cells in rows if keep]
            marshal.dump(kept, sys.stdout.buffer)


if __name__ == "__main__":
    _write_rows(*sys.argv[1:])
