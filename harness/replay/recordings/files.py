"""Opening the files that a recording names, none of which may lie outside it."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import MAX_DATA_BYTES, read_bytes
from firstlaw.harness.records.stored import inside, parse_json

ShapeT = TypeVar("ShapeT", bound=BaseModel)


def file_inside(folder: Path, relative: str) -> Path:
    """An ordinary file in `folder`: a pipe or a device would hang its reader."""
    path = inside(folder, relative)
    try:
        if path.is_file():
            return path
    except OSError as error:
        cure = "Restore the recording from a copy."
        raise InputError(f"{str(path)[:300]}: {error.strerror}. {cure}") from None
    raise InputError(f"{path}: missing. Copy the whole recording, with its subfolders.")


def short_name(path: Path, named: Path | None = None) -> str:
    """A path that tells nothing of this machine: from the working folder, or from `named` down."""
    folders = (Path.cwd(), (named or path).parent, path.parent)
    start = next(each for each in folders if path.parent.is_relative_to(each))
    return path.relative_to(start).as_posix()


def read_json(path: Path, shape: type[ShapeT]) -> ShapeT:
    return parse_json(read_bytes(path, MAX_DATA_BYTES), shape.model_validate_json, path)
