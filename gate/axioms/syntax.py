"""Conditions as a small tree. They are parsed as Python expressions, and never executed."""

import ast
import itertools
import operator
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from firstlaw.gate.errors import InputError

MAX_CONDITION_DEPTH = 12
MAX_CONDITION_TESTS = 40
MAX_ALTERNATIVES = 256

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_GRAMMAR = (
    "Use predicates such as `Human(h)`, joined by `and`, `or` and `not`, "
    "and comparisons such as `> 1`."
)
# Kept from Python's parser, which would skip a comment and warn about odd strings and numbers.
_RUN_ON_NUMBER = r"\b\d[\d_]*+\.?+[\d_]*+(?:[eE][+-]?\d[\d_]*+)?+[^\W\d]"
_FOREIGN = re.compile(rf"[^\w\s(),<>=!.+-]|{_RUN_ON_NUMBER}|\b(?:AND|OR|NOT)\b")


@dataclass(frozen=True)
class Atom:
    predicate: str
    args: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.args)})"


@dataclass(frozen=True)
class Compare:
    left: Atom | float
    sign: str
    right: Atom | float

    def __str__(self) -> str:
        left, right = (
            s if isinstance(s, Atom) else number_text(s) for s in (self.left, self.right)
        )
        return f"{left} {self.sign} {right}"


@dataclass(frozen=True)
class Same:
    """Two variables name one thing."""

    args: tuple[str, ...]

    def __str__(self) -> str:
        return " == ".join(self.args)


@dataclass(frozen=True)
class Not:
    part: "Condition"

    def __str__(self) -> str:
        if isinstance(self.part, Same):
            return " != ".join(self.part.args)
        return f"not {_bracketed(self.part, And | Or)}"


@dataclass(frozen=True)
class And:
    parts: tuple["Condition", ...]

    def __str__(self) -> str:
        return " and ".join(_bracketed(part, And | Or) for part in self.parts)


@dataclass(frozen=True)
class Or:
    parts: tuple["Condition", ...]

    def __str__(self) -> str:
        return " or ".join(_bracketed(part, Or) for part in self.parts)


Test = Atom | Compare | Same
Condition = Test | Not | And | Or


class Demand(NamedTuple):
    """A test, and whether it has to be true or false."""

    test: Test
    wanted: bool


Clause = tuple[Demand, ...]


def number_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _bracketed(part: Condition, kinds: Any) -> str:
    return f"({part})" if isinstance(part, kinds) else str(part)


def parse_condition(text: str) -> Condition:
    """Raises InputError, quoting the part that is wrong."""
    text = " ".join(text.split())
    if foreign := _FOREIGN.search(text):
        raise InputError(
            f"`{foreign[0][-20:]}` cannot be used, at {_around(text, foreign.start())}. {_GRAMMAR}"
        )
    try:
        condition = _condition(ast.parse(text, mode="eval").body, 0)
    except SyntaxError as error:
        place = _around(text, (error.offset or len(text)) - 1)
        raise InputError(
            f"cannot be read at {place}. Check the brackets and commas. {_GRAMMAR}"
        ) from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    if len(list(tests_in(condition))) > MAX_CONDITION_TESTS:
        raise InputError(
            f"more than the limit of {MAX_CONDITION_TESTS} tests. Move some to a helper."
        )
    return condition


def _around(text: str, index: int) -> str:
    return f"character {index + 1} (`{text[max(0, index - 15) : index + 15]}`)"


def _too_deep() -> InputError:
    return InputError(
        f"nested deeper than the limit of {MAX_CONDITION_DEPTH}. Move a part to a helper."
    )


def _condition(node: ast.expr, depth: int) -> Condition:
    if depth > MAX_CONDITION_DEPTH:
        raise _too_deep()
    match node:
        case ast.BoolOp(op, values):
            parts = tuple(_condition(value, depth + 1) for value in values)
            return And(parts) if isinstance(op, ast.And) else Or(parts)
        case ast.UnaryOp(ast.Not(), operand):
            return Not(_condition(operand, depth + 1))
        case ast.Compare(ast.Name(left), [ast.Eq() | ast.NotEq() as op], [ast.Name(right)]):
            return Same((left, right)) if isinstance(op, ast.Eq) else Not(Same((left, right)))
        case ast.Compare(first, ops, others) if all(type(op) in _SIGNS for op in ops):
            sides = [_number(side) for side in (first, *others)]
            links = tuple(
                Compare(sides[n], _SIGNS[type(op)], sides[n + 1]) for n, op in enumerate(ops)
            )
            return links[0] if len(links) == 1 else And(links)
    return _atom(node)


def _atom(node: ast.expr) -> Atom:
    match node:
        case ast.Call(ast.Name(predicate), args, []):
            variables = tuple(arg.id for arg in args if isinstance(arg, ast.Name))
            if len(variables) == len(args):
                return Atom(predicate, variables)
            raise InputError(
                f"the arguments of `{ast.unparse(node)[:80]}` must be variables. {_GRAMMAR}"
            )
    raise InputError(
        f"`{ast.unparse(node)[:80]}` is not a predicate with its arguments. {_GRAMMAR}"
    )


def _number(node: ast.expr) -> Atom | float:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(value)) if size := _finite(value):
            return -size
        case ast.Constant(value) if (size := _finite(value)) is not None:
            return size
        case ast.Call():
            return _atom(node)
    raise InputError(
        f"`{ast.unparse(node)[:80]}` cannot be compared. "
        "Compare a numeric predicate with a plain number."
    )


def _finite(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and value <= sys.float_info.max else None


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Not):
        yield from tests_in(condition.part)
    elif isinstance(condition, And | Or):
        for part in condition.parts:
            yield from tests_in(part)
    else:
        yield condition


def atoms_in(test: Test) -> list[Atom]:
    sides = (test.left, test.right) if isinstance(test, Compare) else (test,)
    return [side for side in sides if isinstance(side, Atom)]


def variables_in(test: Test) -> tuple[str, ...]:
    if isinstance(test, Compare):
        return tuple(arg for atom in atoms_in(test) for arg in atom.args)
    return test.args


def renamed(condition: Condition, rename: Callable[[str], str]) -> Condition:
    """The same condition over other predicates. Numbers keep their names."""
    if isinstance(condition, Not):
        return Not(renamed(condition.part, rename))
    if isinstance(condition, And | Or):
        return type(condition)(tuple(renamed(part, rename) for part in condition.parts))
    if isinstance(condition, Atom):
        return Atom(rename(condition.predicate), condition.args)
    return condition


def clauses_of(condition: Condition, wanted: bool = True) -> list[Clause]:
    """The ways in which the condition can be true, with every `or` multiplied out."""
    if isinstance(condition, Not):
        return clauses_of(condition.part, not wanted)
    if not isinstance(condition, And | Or):
        return [(Demand(condition, wanted),)]
    choices = [clauses_of(part, wanted) for part in condition.parts]
    ways: Iterator[Clause] = itertools.chain(*choices)
    if isinstance(condition, And) == wanted:
        ways = (sum(picks, ()) for picks in itertools.product(*choices))
    clauses = list(itertools.islice(ways, MAX_ALTERNATIVES + 1))
    if len(clauses) > MAX_ALTERNATIVES:
        raise InputError(
            f"its `or`s multiply out past the limit of {MAX_ALTERNATIVES} cases. "
            "Move one to a helper."
        )
    return clauses
