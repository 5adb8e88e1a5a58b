"""Reading the files that people write, with errors that name the file, the line and the cure."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from firstlaw.gate.errors import InputError

MAX_FILE_BYTES = 50_000_000
"""Of any file that has no limit of its own."""
MAX_DATA_BYTES = 100_000_000
"""Of a CSV file or another program's log."""
MAX_YAML_BYTES = 1_000_000
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 100_000
_FIRST_READ_BYTES = 65_536

Place = tuple[str, ...]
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
    return _problem(map(str, first["loc"]), first)


def _problem(place: Iterable[str], error: ErrorDetails) -> str:
    cause = "this is missing. Add it" if error["type"] == "missing" else error["msg"]
    return ": ".join(filter(None, (".".join(place), cause.removeprefix("Value error, "))))


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for `json.loads`, which would otherwise keep the last of two keys."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is given twice")
    return value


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


def read_form(path: Path, form: type[FormT]) -> FormT:
    """Read a YAML file into `form`, or raise InputError."""
    return parse_form(read_bytes(path, MAX_YAML_BYTES), form, str(path))


def parse_form(text: bytes | str, form: type[FormT], origin: str) -> FormT:
    """Scalars reach `form` as text, so YAML never turns `on`, `010` or `1:30` into other values."""
    tree = _Tree(origin)
    content = tree.read(text)
    try:
        return form.model_validate(content)
    except ValidationError as error:
        raise tree.explain(error.errors()[0]) from None


class _Tree:
    """The lists, mappings and text of one YAML document, with the line of each."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._lines: dict[Place, int] = {}
        self._text_lines: list[str] = []

    def read(self, given: bytes | str) -> Any:
        try:
            text = yaml.reader.Reader(given).buffer.strip("\ufeff\0")  # UTF-8 or UTF-16.
            # YAML pasted from a web page is indented with no-break spaces.
            text = text.replace("\xa0", " ")
            self._text_lines = text.splitlines()
            self._refuse_deep_nesting(text)
            roots = [n for n in yaml.compose_all(text, yaml.CBaseLoader) if not _is_empty(n)]
        except yaml.MarkedYAMLError as error:
            raise self._error(
                f"not valid YAML ({error.problem}). Indent with spaces, remove any ``` fence, "
                "and put text with `: ` or a backslash in single quotes.",
                error.problem_mark.line + 1 if error.problem_mark else 1,
            ) from None
        except yaml.YAMLError:
            raise self._error("not plain UTF-8 text. Save it as UTF-8.") from None
        if not roots:
            raise self._error("is empty. Fill it in.")
        if len(roots) > 1:
            raise self._error("holds several documents. Remove the `---` between them.")
        return self._value(roots[0], ())

    def explain(self, error: ErrorDetails) -> InputError:
        place = tuple(plain_name(str(step)) for step in error["loc"])
        if error["type"] in ("model_type", "dict_type"):
            error["msg"] = "expected `name: value` lines, with a space after each colon"
        elif error["type"] != "value_error" and isinstance(error["input"], str):
            error["msg"] += f", not `{error['input'][:60]}`"
        problem = _problem(place, error)
        if error["type"] == "unknown":
            place += (plain_name(error["ctx"]["key"]),)
        while place not in self._lines:
            place = place[:-1]
        stop = "" if problem.endswith((".", "?")) else "."
        return self._error(problem + stop, self._lines[place])

    def _error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self._origin}{f', line {line}' if line else ''}: {problem}")

    def _refuse_deep_nesting(self, text: str) -> None:
        # Composing recurses, so the depth is counted on the flat stream of events first.
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise self._error(f"nested deeper than the limit of {MAX_YAML_DEPTH}. Flatten it.")

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > MAX_YAML_VALUES or len(place) > MAX_YAML_DEPTH:
            raise self._error(f"over the limit of {MAX_YAML_VALUES:,} values, aliases included.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, str(n))) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return dict(self._entry(key, value, place) for key, value in node.value)
        return None if _is_empty(node) else self._scalar(node)

    def _scalar(self, node: yaml.Node) -> str:
        """YAML would read `Put block #2 away` as `Put block` and a comment."""
        value: str = node.value.strip()
        if isinstance(node, yaml.ScalarNode) and not node.style:
            rest = self._text_lines[node.end_mark.line][node.end_mark.column :]
            if re.match(r" #\w" if " " in value else r" #\d", rest):
                cure = "Put the text in single quotes, or put a space after the `#` of a comment."
                raise self._error(f"`#` would cut this short. {cure}", node.end_mark.line + 1)
        return value

    def _entry(self, key: yaml.Node, value: yaml.Node, place: Place) -> tuple[str, Any]:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise self._error("a key must be a plain name.", line)
        inner = (*place, plain_name(key.value))
        if inner in self._lines:
            raise self._error(f"`{key.value}` is given twice. Keep one.", line)
        self._lines[inner] = line
        return key.value, self._value(value, inner)


def _is_empty(node: yaml.Node) -> bool:
    unquoted = isinstance(node, yaml.ScalarNode) and not node.style
    return unquoted and node.value.lower() in ("", "~", "null")
