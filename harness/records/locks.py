"""Keeping two commands from writing to one folder at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firstlaw.gate.errors import InputError


@contextmanager
def locked(lock_file: Path, if_busy: str, wait_s: float = 0) -> Iterator[None]:
    """Makes the file's folder, or raises InputError. The system lets go however the process ends."""
    from filelock import FileLock, Timeout  # Slow to import, and a report never needs it.

    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_file, timeout=wait_s).acquire()
    except Timeout:
        raise InputError(if_busy) from None
    except OSError as error:
        cure = "Make it a folder that can be written to, or name another."
        raise InputError(f"{lock_file.parent}: cannot write here ({error.strerror}). {cure}") from None
    with lock:
        yield
