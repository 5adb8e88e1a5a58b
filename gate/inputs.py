"""Reading the files that people write, with errors that name the file and the cure."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from firstlaw.gate.errors import InputError

MAX_FILE_BYTES = 50_000_000
"""Of any file that has no limit of its own."""
MAX_DATA_BYTES = 100_000_000
"""Of a CSV file or another program's log."""
_FIRST_READ_BYTES = 65_536

FormT = TypeVar("FormT", bound=BaseModel)


def plain_name(typed: str) -> str:
    """The usual spelling of a name: `Shoulder Pan` and `shoulder-pan` are `shoulder_pan`."""
    return re.sub(r"[\W_]+", "_", typed.strip().casefold()).strip("_")


def choices_hint(typed: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest choice. Without one, `otherwise` or a list of them all."""
    options = sorted(choices)
    if nearest := difflib.get_close_matches(typed[:100], options, n=1):
        return f"Did you mean {nearest[0]}?"
    return otherwise or f"Choose from: {', '.join(options)}."


def first_problem(error: ValueError) -> str:
    """The place and the cause of the first validation error, as `a.b: cause`, or its message."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return problem_at(map(str, first["loc"]), first)


def problem_at(place: Iterable[str], error: ErrorDetails) -> str:
    cause = "this is missing. Add it" if error["type"] == "missing" else error["msg"]
    return ": ".join(filter(None, (".".join(place), cause.removeprefix("Value error, "))))


class RepeatedKey(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__("a key is given twice")
        self.key = key


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for `json.loads`, which would otherwise keep the last of two keys."""
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise RepeatedKey(key)
        entries[key] = value
    return entries


class Form(BaseModel):
    """Part of a typed file. Keys may come in any letter case, and an unknown one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in typed if cls.model_config["extra"] == "forbid" else ():
            if plain_name(key) not in known:
                given = {"hint": choices_hint(plain_name(key), known), "key": key}
                raise PydanticCustomError("unknown", "`{key}` is not a setting here. {hint}", given)
        return {plain_name(key): value for key, value in typed.items() if value is not None}


def read_bytes(path: Path, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            # A read allocates all that it asks for, and most files are small.
            data = file.read(_FIRST_READ_BYTES)
            if len(data) == _FIRST_READ_BYTES <= limit_bytes:
                data += file.read(limit_bytes + 1 - len(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if len(data) > limit_bytes:
        cure = "Check that it is the right file."
        raise InputError(f"{path}: larger than the limit of {limit_bytes:,} bytes. {cure}")
    return data


def read_text(path: Path, limit_bytes: int = MAX_FILE_BYTES, save_as: str = "UTF-8") -> str:
    try:
        return read_bytes(path, limit_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as {save_as}.") from None
