"""Reading a YAML file into a form, with errors that name the line and the cure."""

import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import FormT, plain_name, problem_at, read_bytes

MAX_YAML_BYTES = 1_000_000
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 100_000

Place = tuple[str, ...]

# To YAML it is a letter: harmless between words, but not in an indent or beside punctuation.
_MISPLACED_NO_BREAK_SPACE = re.compile(r"""(?<![^\s\ufeff:,\[\]{}'"-])\xa0|\xa0#""")


def read_form(path: Path, form: type[FormT]) -> FormT:
    """Raises InputError."""
    return parse_form(read_bytes(path, MAX_YAML_BYTES), form, str(path))


def parse_form(source: bytes | str, form: type[FormT], origin: str) -> FormT:
    """Scalars reach `form` as text, so YAML never turns `on`, `010` or `1:30` into other values."""
    try:
        document = _Document(source, origin)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{origin}, line {line}: not valid YAML ({error.problem}). Indent with spaces, remove "
            "any ``` fence, and put text with `: ` or a backslash in single quotes."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{origin}: not plain UTF-8 text. Save it as UTF-8.") from None
    try:
        return form.model_validate(document.content)
    except ValidationError as error:
        raise document.explain(error.errors()[0]) from None


class _Document:
    """The lists, mappings and text of one YAML document, with the line of each."""

    def __init__(self, source: bytes | str, origin: str) -> None:
        self._origin = origin
        self._line_of: dict[Place, int] = {}
        self._lines = yaml.reader.Reader(source).buffer.splitlines()
        self._refuse_no_break_spaces()
        self._refuse_deep_nesting(source)
        roots = [root for root in yaml.compose_all(source, yaml.CBaseLoader) if not _is_empty(root)]
        if not roots:
            raise self._error("is empty. Fill it in.")
        if len(roots) > 1:
            raise self._error("holds several documents. Remove the `---` between them.")
        self.content = self._value(roots[0], ())

    def explain(self, error: ErrorDetails) -> InputError:
        place = tuple(plain_name(str(step)) for step in error["loc"])
        if error["type"] in ("model_type", "dict_type"):
            error["msg"] = "expected `name: value` lines, with a space after each colon"
        elif error["type"] != "value_error" and isinstance(error["input"], str):
            error["msg"] += f", not `{error['input'][:60]}`"
        problem = problem_at(place, error)
        if error["type"] == "unknown":
            place += (plain_name(error["ctx"]["key"]),)
        elif error["type"] == "value_error":
            # A check of several fields opens with the place of the faulty one, as in `twin.goal: `.
            place += tuple(map(plain_name, str(error["ctx"]["error"]).split(":")[0].split(".")))
        while place not in self._line_of:
            place = place[:-1]
        stop = "" if problem.endswith((".", "?")) else "."
        return self._error(problem + stop, self._line_of[place])

    def _error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self._origin}{f', line {line}' if line else ''}: {problem}")

    def _refuse_no_break_spaces(self) -> None:
        for number, line in enumerate(self._lines, 1):
            if found := _MISPLACED_NO_BREAK_SPACE.search(line):
                raise self._error(
                    f"column {found.start() + 1} is a no-break space, as in text from a web page. "
                    "Replace each with an ordinary space.",
                    number,
                )

    def _refuse_deep_nesting(self, source: bytes | str) -> None:
        # Composing recurses, so the depth is counted on the flat stream of events first.
        depth = 0
        for event in yaml.parse(source, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise self._error(f"nested deeper than the limit of {MAX_YAML_DEPTH}. Flatten it.")

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._line_of.setdefault(place, node.start_mark.line + 1)
        if len(self._line_of) > MAX_YAML_VALUES or len(place) > MAX_YAML_DEPTH:
            raise self._error(f"over the limit of {MAX_YAML_VALUES:,} values, aliases included.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, str(n))) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return dict(self._entry(key, value, place) for key, value in node.value)
        return None if _is_empty(node) else self._scalar(node)

    def _scalar(self, node: yaml.Node) -> str:
        """YAML would read `Put block #2 away` as `Put block` and a comment."""
        value: str = node.value.strip()
        line, column = node.end_mark.line, node.end_mark.column
        if value and _is_unquoted(node):
            around_end = self._lines[line][column - 1 : column + 4]
            after_hash = around_end.partition(f"{value[-1]} #")[2]
            if re.match(r"\w" if " " in value else r"\d", after_hash):
                cure = "Put the text in single quotes, or put a space after the `#` of a comment."
                raise self._error(f"`#` would cut this short. {cure}", line + 1)
        return value

    def _entry(self, key: yaml.Node, value: yaml.Node, place: Place) -> tuple[str, Any]:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise self._error("a key must be a plain name.", line)
        inner = (*place, plain_name(key.value))
        if inner in self._line_of:
            raise self._error(f"`{key.value}` is given twice. Keep one.", line)
        self._line_of[inner] = line
        return key.value, self._value(value, inner)


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_empty(node: yaml.Node) -> bool:
    return _is_unquoted(node) and node.value.lower() in ("", "~", "null")
