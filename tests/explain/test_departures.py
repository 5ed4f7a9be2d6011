"""The score of a single cell, against a plain recount."""

import numpy as np
import pytest
from scipy import stats

from pandas_outlier._explain.departures import departures
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field


def numbers(values):
    return Column(Field("x", "number"), np.array(values, dtype=float))


def test_numbers_match_a_recount_that_leaves_each_row_out():
    rng = np.random.default_rng(0)
    values, groups = rng.lognormal(size=200).round(1), rng.integers(3, size=200)
    reference, rows = rng.random(200) < 0.8, np.arange(200)
    found = departures(numbers(values), reference, rows, groups)
    for row, value in enumerate(values):
        others = values[reference & (groups == groups[row]) & (rows != row)]
        as_far = min(np.sum(others >= value), np.sum(others <= value))
        excess = max(0, value - others.max(), others.min() - value) / np.ptp(others)
        z = abs(value - others.mean()) / others.std(ddof=1)
        by_z = max(2 * stats.t.sf(z, 10), 2 / (len(others) + 1))
        p = np.sqrt(by_z * min(1, 2 * (as_far + 1) / (len(others) + 1)))
        assert found.excess[row] == pytest.approx(excess)
        assert found.score[row] == pytest.approx(-np.log(p) + 2 * np.log1p(10 * excess))


@pytest.mark.parametrize("usual", [np.arange(50), np.zeros(50), np.arange(50) * 1e300])
def test_the_score_keeps_growing_beyond_the_range(usual):
    values = [*usual, *(max(usual.max(), 1) * np.array([1.1, 2, 10, 1e6]))]
    reference, everyone = np.arange(54) < 50, np.ones(54, dtype=bool)
    scores = departures(numbers(values), reference, np.arange(49, 54), known=everyone).score
    assert np.isfinite(scores).all()
    assert (np.diff(scores) > 0).all()


def test_rounding_is_no_departure_from_a_constant():
    found = departures(numbers([0.3] * 20 + [0.1 + 0.2]), np.arange(21) < 20, np.array([20]))
    assert found.score.tolist() == [0]


def test_a_new_level_is_no_surprise_among_one_off_levels():
    field, reference, last = Field("x", "category"), np.arange(101) < 100, np.array([100])
    among_two = departures(Column(field, np.r_[np.arange(100) % 2, 2]), reference, last)
    among_one_offs = departures(Column(field, np.arange(101)), reference, last)
    assert among_two.score > np.log(101)
    assert among_one_offs.score == 0


def test_a_missing_value_is_as_unusual_as_it_is_rare():
    values = [np.nan] * 4 + list(range(95)) + [np.nan]
    found = departures(numbers(values), np.arange(100) < 99, np.array([99]))
    assert found.score == pytest.approx(np.log(100 / 5))
