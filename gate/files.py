"""Writing files so that a crash, a full disk or a second command leaves none half-written."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from firstlaw.gate.errors import InputError

_REPLACE_TRIES = 20


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or a folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield draft
        _replace(draft, path)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
        raise


def write_whole(path: Path, content: str | bytes) -> None:
    """A reader finds the old file or the new one, never a part. Text is written as UTF-8."""
    with drafted(path) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses for as long as a reader or a virus scanner has the file open.
    for _ in range(_REPLACE_TRIES if os.name == "nt" else 0):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)


@contextmanager
def locked(lock_file: Path, if_busy: str, wait_s: float = 0) -> Iterator[None]:
    """Hold a lock that the system releases however the process ends. Raises InputError."""
    from filelock import FileLock, Timeout  # Slow to import, and a report never needs it.

    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_file, timeout=wait_s).acquire()
    except Timeout:
        raise InputError(if_busy) from None
    except OSError as error:
        cure = "Make it a folder that can be written to, or name another."
        raise InputError(
            f"{lock_file.parent}: cannot write here ({error.strerror}). {cure}"
        ) from None
    with lock:
        yield
