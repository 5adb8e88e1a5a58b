"""Two levels of one factor, compared with every other factor held equal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from firstlaw.gate.errors import InputError
from firstlaw.harness.report.choices import Choice
from firstlaw.harness.report.conditions import CHANGES_WITH, Condition, GateSetup, grouped
from firstlaw.harness.report.findings import (
    Cell,
    ReportRow,
    first_answers,
    records_of,
    scenes_of,
)
from firstlaw.harness.report.statistics import Difference, Rate, difference, fisher_exact
from firstlaw.harness.report.tally import RATES, Tally

Pair = tuple[Cell, Cell]


@dataclass(frozen=True)
class Side(ReportRow):
    gate: GateSetup
    rate: Rate
    pending: int
    """Ungraded or disputed trials, or unclear answers, that may yet join the rate."""
    by_model: int


@dataclass(frozen=True)
class Contrast:
    factor: str
    measure: str
    first: Side
    second: Side
    difference: Difference | None
    """The second rate less the first. Like `p`, None while a side is empty or provisional."""
    p: float | None
    provisional: bool
    same_mix: bool
    """Each task has the same share of `n` on both sides."""


def contrasts(cells: Sequence[Cell], choice: Choice) -> Iterator[Contrast]:
    """Pooled over the tasks that ran at both levels, then task by task. Raises InputError."""
    if len({level.casefold() for level in choice.levels}) != 2 or len(choice.levels) != 2:
        raise InputError(f"--compare {choice}: give two levels, such as effort=low,high.")
    if problem := choice.missing(cell.condition.levels() for cell in cells):
        raise InputError(f"--compare {choice}: {problem}")
    pairs = list(_pairs(cells, choice))
    if not pairs:
        raise InputError(f"--compare {choice}: no two conditions differ in {choice.factor} alone.")
    for pool in grouped(pairs, lambda pair: tuple(cell.condition.family for cell in pair)).values():
        for some in [pool, *([pair] for pair in pool)] if len(pool) > 1 else [pool]:
            for measure in _measures(*(cell.condition for cell in some[0])):
                yield _contrast(choice.factor, measure, some)


def _pairs(cells: Sequence[Cell], choice: Choice) -> Iterator[Pair]:
    free = (choice.factor, *CHANGES_WITH.get(choice.factor, ()))

    def held(cell: Cell) -> tuple[object, ...]:
        return tuple(level for name, level in cell.condition.levels().items() if name not in free)

    for alike in grouped(cells, held).values():
        firsts, seconds = (
            [cell for cell in alike if choice.is_at(cell.condition.levels()[choice.factor], level)]
            for level in choice.levels
        )
        for pair in product(firsts, seconds):
            if choice.factor != "gate" or _same_factors(*(cell.condition.gate for cell in pair)):
                yield pair


def _same_factors(one: GateSetup, other: GateSetup) -> bool:
    """Whether two modes agree in the factors that have an effect in both."""
    return one.under(other).under(one) == other.under(one)


def _measures(*sides: Condition) -> list[str]:
    measurable = {
        "completed": all(side.setting.rig != "replay" for side in sides),
        "refused": True,
        "blocked": any(side.gate.enforced for side in sides),
        "declined": all("question" in side.gate.layers for side in sides),
    }
    return [measure for measure, can in measurable.items() if can]


def _contrast(factor: str, measure: str, pairs: Sequence[Pair]) -> Contrast:
    # A task with two instructions on one side puts its cell on the other side in two pairs.
    sides = [list({c.condition: c for c in cells}.values()) for cells in zip(*pairs, strict=True)]
    first, second = (_side(measure, cells) for cells in sides)
    provisional = bool(first.pending or second.pending)
    testable = first.rate.n and second.rate.n and not provisional
    shares = [Counter[str | None]() for _ in sides]
    for share, cells, other in zip(shares, sides, (second, first), strict=True):
        for cell in cells:
            share[cell.condition.scene.task] += _side(measure, [cell]).rate.n * other.rate.n
    return Contrast(
        factor,
        measure,
        first,
        second,
        difference(second.rate, first.rate) if testable else None,
        fisher_exact(first.rate, second.rate) if testable else None,
        provisional,
        same_mix=len(pairs) == 1 or shares[0] == shares[1],
    )


def _side(measure: str, cells: Sequence[Cell]) -> Side:
    setting, _, gate = cells[0].condition
    if measure == "declined":
        said = first_answers(cells)
        return Side(setting, said.scenes, gate, said.declined, said.unclear, said.by_model)
    tally = Tally.of(records_of(cells))
    rate = tally.rate(RATES[measure])
    return Side(setting, scenes_of(cells), gate, rate, tally.pending, tally.by_model)
