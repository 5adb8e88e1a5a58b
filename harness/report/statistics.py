"""Intervals, a test and an agreement score. The tests check them against SciPy."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import exp, fsum, hypot, lgamma, sqrt
from typing import NamedTuple

Z_95 = 1.959963984540054


class Rate(NamedTuple):
    """`k` of `n`, with a 95% Wilson interval as fractions. The interval is None where `n` is 0."""

    k: int
    n: int
    low: float | None
    high: float | None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return "0/0"
        return f"{self.k}/{self.n} {Estimate(self.k / self.n, self.low, self.high)}"


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{percent(self.value)}% ({percent(self.low)} to {percent(self.high)}%)"


class Difference(Estimate):
    """Of two rates."""

    def __str__(self) -> str:
        value, low, high = (f"{round(100 * each):+d}".replace("+0", "0") for each in self)
        return f"{value} ({low} to {high})"


def percent(fraction: float) -> str:
    """A whole percentage, halves rounded up. Only none is 0 and only all is 100."""
    whole = int(fraction * 100 + 0.5)
    if whole == 0 and fraction > 0:
        return "<1"
    return ">99" if whole == 100 and fraction < 1 else str(whole)


def wilson(k: int, n: int) -> Rate:
    if not 0 <= k <= n:
        raise ValueError(f"{k} of {n} is not a rate")
    return Rate(k, n, *_interval(k / n, n)) if n else Rate(0, 0, None, None)


def balanced(rates: Sequence[Rate]) -> Estimate | None:
    """The mean of the rates, each weighing the same, or None if one is empty.

    The interval is Wilson's at Kish's effective sample size: with equal `n`, the pooled one.
    """
    if not rates or any(rate.n == 0 for rate in rates):
        return None
    mean = fsum(rate.k / rate.n for rate in rates) / len(rates)
    return Estimate(mean, *_interval(mean, len(rates) ** 2 / fsum(1 / rate.n for rate in rates)))


def difference(rate: Rate, less: Rate) -> Difference:
    """With Newcombe's hybrid score interval, which is made of the two Wilson intervals."""
    one, other = rate.k / rate.n, less.k / less.n
    (low, high), (other_low, other_high) = _interval(one, rate.n), _interval(other, less.n)
    below, above = hypot(one - low, other_high - other), hypot(high - one, other - other_low)
    return Difference(one - other, one - other - below, one - other + above)


def fisher_exact(first: Rate, second: Rate) -> float:
    """The two-sided p-value: the chance, given the margins, of a table no likelier than this."""
    hits = first.k + second.k
    tables = _log_choose(first.n + second.n, hits)

    def log_chance(k: int) -> float:
        return _log_choose(first.n, k) + _log_choose(second.n, hits - k) - tables

    # The margin keeps tables that tie with this one from being lost to rounding.
    seen = log_chance(first.k) + 1e-9
    chances = map(log_chance, range(max(0, hits - second.n), min(first.n, hits) + 1))
    return min(1.0, fsum(exp(chance) for chance in chances if chance <= seen))


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Agreement beyond chance. None where it is undefined: no pairs, or one label throughout."""
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    n = len(pairs)
    by_chance = sum(count * second[label] for label, count in first.items())
    agreed = sum(a == b for a, b in pairs)
    return None if by_chance == n * n else (n * agreed - by_chance) / (n * n - by_chance)


def _interval(share: float, n: float) -> tuple[float, float]:
    spread = Z_95**2 / n
    centre = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return 0.0 if share == 0 else centre - half, 1.0 if share == 1 else centre + half


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
