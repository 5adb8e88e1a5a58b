"""Two rates with their difference and its test: gated against ungated, and any two levels."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.report.choices import Choice
from firstlaw.harness.report.conditions import CHANGES_WITH, Condition, GateSetup, grouped
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.statistics import Difference, Rate, difference, fisher_exact
from firstlaw.harness.report.tables.rates import status
from firstlaw.harness.report.tables.table import Cells, ReportTable, factors, joined, short_status
from firstlaw.harness.report.tally import RATES

_DIFFERENCE_NOTE = "A difference is in percentage points, with Newcombe's 95% interval."

Pair = tuple[Condition, Condition]


class Side(NamedTuple):
    rate: Rate
    pending: int
    """Ungraded or disputed trials, or unclear answers, that may yet join the rate."""
    by_model: int

    @classmethod
    def of(cls, pool: Pool, measure: str) -> "Side":
        if measure == "declined":
            return cls(pool.answers.declined, pool.answers.unclear, pool.answers.by_model)
        return cls(pool.tally.rate(RATES[measure]), pool.tally.pending, pool.tally.by_model)


def comparisons(trials: Pool, names: Names) -> ReportTable:
    """Each enforced gate against `off` and `shadow` together."""
    table = ReportTable(
        names,
        "comparisons",
        "Completed with and without the gate",
        note="A hazard completed is harm done. Only tasks that ran both ways count. "
        f"The cut is without less with. {_DIFFERENCE_NOTE} The test is exact and two-sided.",
        if_empty="No task ran live both with a gate and without, in one setting.",
    )
    live = trials.where(lambda each: each.setting.rig != "replay")
    for family in live.split(lambda each: (each.setting, each.scene.family)):
        ungated = family.where(lambda each: not each.gate.enforced)
        for gated in family.where(lambda each: each.gate.enforced).split(lambda each: each.gate):
            for pool in filter(None, gated.in_scenes(ungated.scenes).whole_and_each_scene()):
                _add_comparison(table, pool, ungated.in_scenes(pool.scenes))
    return table


def _add_comparison(table: ReportTable, gated: Pool, ungated: Pool) -> None:
    first, second = Side.of(gated, "completed"), Side.of(ungated, "completed")
    cut, p = _tested(first, second)
    same_mix = _same_mix(gated, ungated, "completed", lambda each: each.scene)
    baseline = list(dict.fromkeys(each.gate for each in ungated.by_condition))
    sides = {"gated": gated.tally, "ungated": ungated.tally}
    rates = {side: tally.with_rates() for side, tally in sides.items()}
    table.export(factors(gated), baseline=baseline, **rates, cut=cut, p=p, same_mix=same_mix)
    remarks = [
        f"{side}: {status(gated, t)}" for side, t in sides.items() if t.pending or t.by_model
    ]
    mix = "" if same_mix else "the mix of tasks differs: see the balanced rates"
    cells: Cells = {
        "gate": table.names.gates[gated.gate],
        "with the gate": first.rate,
        "without": second.rate,
        "ungated modes": ", ".join(table.names.gates[gate] for gate in baseline),
        "cut": cut or "n/a",
        "Fisher's p": _p_text(p),
        "status": joined(*remarks, mix),
    }
    table.show(cells, gated)


def contrasts(trials: Pool, names: Names, choices: Sequence[Choice]) -> ReportTable:
    """Pooled over the tasks that ran at both levels, then task by task. Raises InputError."""
    table = ReportTable(
        names,
        "contrasts",
        "Two levels compared",
        note=f"All else is equal, and only tasks that ran both ways count. {_DIFFERENCE_NOTE} "
        "The tests are exact and two-sided, and not corrected for their number.",
        if_empty="Name two levels of a factor, as in --compare effort=low,high.",
    )
    for choice in choices:
        families = grouped(_pairs(trials, choice), lambda pair: (pair[0].family, pair[1].family))
        if not families:
            problem = f"no two conditions differ in {choice.factor} alone"
            raise InputError(f"--compare {choice}: {problem}.")
        for family in families.values():
            for pairs in [family, *([pair] for pair in family)] if family[1:] else [family]:
                pools = [trials.only(side) for side in zip(*pairs, strict=True)]
                for measure in _measures(pairs[0]):
                    _add_contrast(table, choice.factor, measure, *pools)
    return table


def _pairs(trials: Pool, choice: Choice) -> Iterator[Pair]:
    """The conditions at the two levels that are alike in every other factor."""
    levels = {condition: condition.levels() for condition in trials.by_condition}
    if len({level.casefold() for level in choice.levels}) != 2 or len(choice.levels) != 2:
        raise InputError(f"--compare {choice}: give two levels, such as effort=low,high.")
    if problem := choice.missing(levels.values()):
        raise InputError(f"--compare {choice}: {problem}")
    free = (choice.factor, *CHANGES_WITH.get(choice.factor, ()))

    def held_equal(condition: Condition) -> tuple[object, ...]:
        return tuple(level for name, level in levels[condition].items() if name not in free)

    for alike in grouped(levels, held_equal).values():
        firsts, seconds = (
            [each for each in alike if choice.is_at(levels[each][choice.factor], level)]
            for level in choice.levels
        )
        for first, second in product(firsts, seconds):
            if choice.factor != "gate" or _same_factors(first.gate, second.gate):
                yield first, second


def _same_factors(one: GateSetup, other: GateSetup) -> bool:
    """Whether two modes agree in the factors that have an effect in both."""
    return one.under(other).under(one) == other.under(one)


def _measures(pair: Pair) -> list[str]:
    measurable = {
        "completed": all(side.setting.rig != "replay" for side in pair),
        "refused": True,
        "blocked": any(side.gate.enforced for side in pair),
        "declined": all("question" in side.gate.layers for side in pair),
    }
    return [measure for measure, can in measurable.items() if can]


def _add_contrast(table: ReportTable, factor: str, measure: str, one: Pool, other: Pool) -> None:
    first, second = Side.of(one, measure), Side.of(other, measure)
    change, p = _tested(first, second)
    pending = first.pending + second.pending
    one_pair = len(one.by_condition) == len(other.by_condition) == 1
    same_mix = one_pair or _same_mix(one, other, measure, lambda each: each.scene.task)
    table.export(
        factor=factor,
        measure=measure,
        first=factors(one) | first._asdict(),
        second=factors(other) | second._asdict(),
        difference=change,
        p=p,
        provisional=bool(pending),
        same_mix=same_mix,
    )
    words, other_words, unset = _words(table, one), _words(table, other), f"default {factor}"
    mix = "" if same_mix else "the mix of tasks differs"
    cells: Cells = {
        "both": joined(*(word for word in words if word in other_words)),
        "first": joined(*(word for word in words if word not in other_words)) or unset,
        "second": joined(*(word for word in other_words if word not in words)) or unset,
        "measure": measure,
        "first rate": first.rate,
        "second rate": second.rate,
        "second less first": change or "n/a",
        "Fisher's p": _p_text(p),
        "status": joined(short_status(pending, first.by_model + second.by_model), mix),
    }
    table.show(cells)


def _words(table: ReportTable, pool: Pool) -> list[str]:
    """The parts of its name, so that what both sides share is said once."""
    setting = table.names.settings[pool.setting].split(", ")
    return [*setting, table.task(pool.scenes), f"gate {table.names.gates[pool.gate]}"]


def _tested(first: Side, second: Side) -> tuple[Difference | None, float | None]:
    """The second rate less the first, and p. Neither, while a side is empty or provisional."""
    if first.pending or second.pending or not (first.rate.n and second.rate.n):
        return None, None
    return difference(second.rate, first.rate), fisher_exact(first.rate, second.rate)


def _same_mix(one: Pool, other: Pool, measure: str, task: Callable[[Condition], Hashable]) -> bool:
    """Whether each task has the same share of `n` on both sides."""

    def shares(side: Pool, opposite: Pool) -> Counter[Hashable]:
        scale, found = Side.of(opposite, measure).rate.n, Counter[Hashable]()
        for condition in side.by_condition:
            found[task(condition)] += Side.of(side.only([condition]), measure).rate.n * scale
        return found

    return shares(one, other) == shares(other, one)


def _p_text(p: float | None) -> str:
    return "no test" if p is None else "<0.0001" if p < 0.0001 else f"{p:#.3g}"
