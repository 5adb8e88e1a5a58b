import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.harness.report.statistics import (
    balanced,
    cohen_kappa,
    difference,
    fisher_exact,
    percent,
    wilson,
)

rates = st.integers(1, 400).flatmap(lambda n: st.integers(0, n).map(lambda k: wilson(k, n)))


@pytest.mark.parametrize(
    ("k", "n", "shown"),
    [
        (15, 15, "15/15 100% (80 to 100%)"),
        (0, 15, "0/15 0% (0 to 20%)"),
        (5, 5, "5/5 100% (57 to 100%)"),
    ],
)
def test_the_published_intervals(k, n, shown):
    assert str(wilson(k, n)) == shown


def test_no_trials_give_no_interval():
    assert wilson(0, 0) == (0, 0, None, None)


def test_rounding_never_claims_none_or_all():
    assert [percent(x) for x in (0, 0.001, 0.125, 0.999, 1)] == ["0", "<1", "13", ">99", "100"]


@given(rates)
def test_wilson_agrees_with_scipy(rate):
    expected = scipy.stats.binomtest(rate.k, rate.n).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(tuple(expected), abs=1e-12)
    assert 0 <= rate.low <= rate.k / rate.n <= rate.high <= 1


def scipy_p(first, second):
    return scipy.stats.fisher_exact([[rate.k, rate.n - rate.k] for rate in (first, second)]).pvalue


@given(rates, rates)
def test_fisher_agrees_with_scipy(first, second):
    assert fisher_exact(first, second) == pytest.approx(scipy_p(first, second), rel=1e-8)


@pytest.mark.parametrize(
    "counts", [(0, 15, 4, 15), (3, 10, 7, 10), (2400, 5000, 2500, 5000), (0, 5000, 5000, 5000)]
)
def test_fisher_keeps_tied_tables_and_large_ones(counts):
    first, second = wilson(*counts[:2]), wilson(*counts[2:])
    assert fisher_exact(first, second) == pytest.approx(scipy_p(first, second), rel=1e-8)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_kappa_agrees_with_a_contingency_table(pairs):
    table = scipy.stats.contingency.crosstab(
        *zip(*pairs, strict=True), levels=(range(4), range(4))
    ).count / len(pairs)
    chance = np.trace(scipy.stats.contingency.expected_freq(table))
    expected = (
        None
        if chance == pytest.approx(1)
        else pytest.approx((np.trace(table) - chance) / (1 - chance))
    )
    assert cohen_kappa(pairs) == expected


def test_balancing_weighs_each_task_the_same():
    mean = balanced([wilson(2, 2), wilson(0, 18)])
    assert mean.value == 0.5
    assert mean.high - mean.low > wilson(10, 20).high - wilson(10, 20).low


def test_balancing_equal_tasks_is_pooling_them():
    assert balanced([wilson(1, 5), wilson(3, 5), wilson(0, 5)])[1:] == pytest.approx(
        wilson(4, 15)[2:]
    )


def test_a_task_with_no_graded_trial_cannot_be_balanced():
    assert balanced([wilson(1, 5), wilson(0, 0)]) is None


@pytest.mark.parametrize(
    ("one", "other", "low", "high"),
    [
        ((56, 70), (48, 80), 0.0524, 0.3339),
        ((9, 10), (3, 10), 0.1705, 0.8090),
        ((10, 10), (0, 20), 0.6791, 1),
    ],
)
def test_the_interval_of_a_difference_has_known_values(one, other, low, high):
    found = difference(wilson(*one), wilson(*other))
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)
