"""Find what a row has in common with the known outliers, as a few conditions on its columns.

Conditions are rated by a binomial log-likelihood ratio: how much likelier it is that so many known
outliers meet them at the outliers' own rate, than at the rate of the other rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import equal_to, median_and_mad, present
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import recorded_decimals, round_down, round_up

# A sentence with more conditions than this is hard to read.
_MOST_CONDITIONS = 3
# A further condition must raise the log-likelihood ratio by this much, as must a second bound.
_LEAST_GAIN = 2.0
# About this share of the other rows may be hidden outliers, so a rarer condition gains little.
_HIDDEN_SHARE = 0.01
# Bounds are tried at this many quantiles of the known outliers' values.
_QUANTILES = 11


class Condition(NamedTuple):
    """Say that a column lies between two bounds, which may be infinite and are included.

    For a level or a missing value, both bounds are that value. Bounds have `decimals` decimals.
    """

    column: Column
    low: float
    high: float
    decimals: int = 0

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return which rows meet the condition, comparing in the column's own precision."""
        values, field = self.column.values[rows], self.column.field
        low, high = field.stored(self.low), field.stored(self.high)
        return equal_to(values, low) | ((low <= values) & (values <= high))


def shared_conditions(
    columns: Sequence[Column], rows: np.ndarray, known: np.ndarray, sample: np.ndarray
) -> list[list[Condition]]:
    """Return, for each of `rows`, the conditions that best tie it to the `known` outliers.

    Each column offers its best condition, and greedy forward selection joins them. `sample` stands
    for the other rows. The list is empty if no condition is commoner among the known outliers.
    """
    offers = [_best_conditions(column, rows, known, sample) for column in columns]
    return [_select(conditions, known, sample) for conditions in zip(*offers, strict=True)]


def _evidence(hits: np.ndarray, known: int, others: np.ndarray, sampled: int) -> np.ndarray:
    """Return the log-likelihood ratio of `hits` among the known outliers, or 0 if that is few."""
    from scipy.special import rel_entr

    share, usual = hits / known, _HIDDEN_SHARE + (1 - _HIDDEN_SHARE) * others / sampled
    ratio = known * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
    return np.where(share > usual, ratio, 0)


def _best_conditions(
    column: Column, rows: np.ndarray, known: np.ndarray, sample: np.ndarray
) -> list[Condition]:
    """Return, for each of `rows`, the condition on one column with the most evidence.

    For a number, the candidates are the ranges between the known outliers' values, open at one
    end or at none, and widened to include the row. The bounds are then rounded outward.
    """
    values = column.values[rows]
    outliers, others = (np.sort(present(column.values[own] * 1.0)) for own in (known, sample))
    if column.is_category or not len(outliers):
        return [Condition(column, value, value) for value in values]
    ends = np.unique(np.quantile(outliers, np.linspace(0, 1, _QUANTILES), method="nearest"))
    if not column.field.is_clock:  # A time of day has no open end.
        ends = np.r_[-np.inf, ends, np.inf]
    first, last = np.triu_indices(len(ends))
    lows, highs = np.minimum(ends[first], values[:, None]), np.maximum(ends[last], values[:, None])
    hits, usual = (
        v.searchsorted(highs, "right") - v.searchsorted(lows) for v in (outliers, others)
    )
    evidence = _evidence(hits, len(known), usual, len(sample))
    best = (evidence - _LEAST_GAIN * (np.isfinite(lows) & np.isfinite(highs))).argmax(axis=1)
    field, seen = column.field, np.append(outliers, others)
    decimals = recorded_decimals(field, seen, median_and_mad(seen)[1] or 1)
    return [
        Condition(
            column, round_down(field, low, decimals), round_up(field, high, decimals), decimals
        )
        for low, high in zip(*(b[np.arange(len(rows)), best] for b in (lows, highs)), strict=True)
    ]


def _select(offers: Sequence[Condition], known: np.ndarray, sample: np.ndarray) -> list[Condition]:
    """Return the conditions that greedy forward selection joins, the most telling first."""
    hits, others = (np.array([offer.holds(rows) for offer in offers]) for rows in (known, sample))
    second_bounds = _LEAST_GAIN * np.array([0 < each.high - each.low < np.inf for each in offers])
    chosen, needed = list[Condition](), 0.0
    for _ in range(_MOST_CONDITIONS):
        evidence = _evidence(hits.sum(axis=1), len(known), others.sum(axis=1), len(sample))
        best = int(np.where(evidence > needed, evidence - second_bounds, -np.inf).argmax())
        if evidence[best] <= needed:
            break
        chosen.append(offers[best])
        hits, others = hits[:, hits[best]], others[:, others[best]]
        needed = evidence[best] + _LEAST_GAIN
    return chosen
