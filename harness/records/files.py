"""Opening the files that a recording names, none of which may lie outside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import read_bytes
from firstlaw.harness.records.stored import first_problem, inside

MAX_JSON_BYTES = 100_000_000
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

ShapeT = TypeVar("ShapeT", bound=BaseModel)


def file_inside(folder: Path, relative: str) -> Path:
    """An ordinary file in `folder`: a pipe or a device would hang its reader."""
    path = inside(folder, relative)
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise InputError(f"{str(path)[:300]}: {error.strerror}. Restore the recording from a copy.") from None
    raise InputError(f"{path}: missing. Copy the whole recording, with its subfolders.")


def read_json(path: Path, shape: type[ShapeT]) -> ShapeT:
    return _parse(read_bytes(path, MAX_JSON_BYTES), shape, str(path))


def read_json_lines(path: Path, shape: type[ShapeT], *, may_be_torn: bool = False) -> Iterator[ShapeT]:
    """One value a line, read as needed. `may_be_torn` leaves out a last line that a kill has cut short."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_BYTES), b""), 1):
                try:
                    if line.strip():
                        yield _parse(line, shape, f"{path}, line {number}")
                except InputError:
                    if not may_be_torn or line.endswith(b"\n") or len(line) == MAX_JSON_BYTES:
                        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Restore it from a copy.") from None


def _parse(text: bytes, shape: type[ShapeT], origin: str) -> ShapeT:
    try:
        return shape.model_validate_json(text.removeprefix(_BYTE_ORDER_MARK))
    except ValidationError as error:
        raise InputError(f"{origin}: damaged ({first_problem(error)}). Restore it from a copy.") from None
