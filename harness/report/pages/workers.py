"""Writing many pages on every core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

MOST_WORKERS = 8
LEAST_EACH = 250
"""Starting a process takes about as long as writing this many pages."""

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


def in_parallel(
    work: Callable[[ItemT], ResultT], items: Sequence[ItemT]
) -> Generator[ResultT, None, None]:
    """Like `map`."""
    workers = min(os.cpu_count() or 1, MOST_WORKERS, len(items) // LEAST_EACH)
    if workers < 2:
        yield from map(work, items)
        return
    # A fork is not safe beside the progress bar's thread.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield from pool.map(work, items, chunksize=25)
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
