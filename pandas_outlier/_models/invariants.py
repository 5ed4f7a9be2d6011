"""Learn what holds in every unflagged row, so that changed rows can keep it.

There are two kinds of invariant. Parts are *tied* if an equation or a functional dependency links
them, as with shares that sum to 100 or a city and its state. Tied parts take their values from the
same donor, which keeps the link whatever its form. An *order*, such as start <= end, only rules
out the changes that would break it.

A flagged row that already breaks an invariant is not held to it, since that may be its fault.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pandas_outlier._models.donors import Donors

Change = tuple[int, int]  # A part, and the donor that gives its new value.
Changes = tuple[Change, ...]  # Sorted, so that equal sets compare equal.
Tie = tuple[np.ndarray, np.ndarray]  # The parts that are linked, and a mask of the rows that obey.

# A dependency or order is real only if shuffling one column would break it in so many rows.
_LEAST_EVIDENCE = 10
# A number is taken as a code that may determine other columns if it has this many rows per value.
_ROWS_PER_CODE = 20
# An equation leaves at most this share of a column's variance, however coarsely it is rounded.
_MOST_UNEXPLAINED = 0.02
# An equation may miss by this share of its terms, since it may have been computed in float32.
_PRECISION = 1e-5
# A column is a term of an equation if its coefficient has at least this t statistic.
_LEAST_T = 5
# This ridge lets a singular correlation matrix be inverted, and is far below the precision.
_RIDGE = 1e-11


class Invariants:
    """Hold the ties and orders of a pool of rows.

    `groups` has shape `(n_rows, n_parts)`. Within a row, tied parts have the same number.
    """

    def __init__(self, donors: Donors) -> None:
        """Find the invariants among the donors, and merge ties that share a part."""
        self._numbers = np.where(np.isinf(donors.numbers), np.nan, donors.numbers)
        self._orders = list(_orders(self._numbers[: donors.count]))
        self.groups = np.indices(donors.codes.shape)[1]
        for members, obeys in (*_equations(self._numbers, donors), *_dependencies(donors)):
            for part in members:
                joins = obeys[:, None] & (self.groups == self.groups[:, [part]])
                self.groups = np.where(joins, self.groups[:, members[:1]], self.groups)
        is_missing = np.isnan(donors.numbers)
        self._is_lacking = is_missing & (is_missing[: donors.count].mean(axis=0) <= 0.5)

    def changeable(self, row: int, allowed: Sequence[int]) -> list[int]:
        """Return those of the `allowed` parts that are not tied to a part which must stay."""
        fixed = set(np.delete(self.groups[row], allowed))
        return [part for part in allowed if self.groups[row, part] not in fixed]

    def sources(self, trials: Sequence[tuple[int, Changes]]) -> np.ndarray:
        """Return the row that each part comes from, with shape `(n_trials, n_parts)`.

        A trial is a row and its changes. The parts that are tied to a changed one follow it.
        """
        rows = np.array([row for row, _ in trials], dtype=int)
        sources = rows[:, None].repeat(self.groups.shape[1], axis=1)
        cells = [(slot, *change) for slot, (_, changes) in enumerate(trials) for change in changes]
        slots, parts, donors = np.array(cells, dtype=int).reshape(-1, 3).T
        changed = rows[slots]
        cell, tied = np.nonzero(self.groups[changed] == self.groups[changed, parts][:, None])
        sources[slots[cell], tied] = donors[cell]
        return sources

    def are_broken(self, sources: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return whether each changed row breaks an invariant that its original in `rows` keeps.

        It does so if it breaks an order, or if it loses a number that most rows have.
        """
        broken = (np.take_along_axis(self._is_lacking, sources, 0) & ~self._is_lacking[rows]).any(
            axis=1
        )
        for low, high in self._orders:
            lows, highs = self._numbers[:, low], self._numbers[:, high]
            broken |= (lows[sources[:, low]] > highs[sources[:, high]]) & (lows <= highs)[rows]
        return broken


def _shuffled(values: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(values)


def _orders(numbers: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the pairs of columns where the first never exceeds the second, and not by chance."""
    for low, values in enumerate(numbers.T):
        highs = np.flatnonzero(~(values[:, None] > numbers).any(axis=0))
        violations = (_shuffled(values)[:, None] > numbers[:, highs]).sum(axis=0)
        yield from ((low, high) for high in highs[violations >= _LEAST_EVIDENCE] if high != low)


def _dependencies(donors: Donors) -> Iterator[Tie]:
    """Yield the functional dependencies: pairs of parts where one's level fixes the other's value.

    Levels that only one donor has are no evidence, since they fix any column.
    """
    codes, count = donors.codes, donors.count
    for part, levels in enumerate(codes.T):
        # Codes count up in order of appearance, so the donors have all those below their largest.
        first_rows = np.unique(levels, return_index=True)[1][levels]
        sizes = np.bincount(levels[:count])
        if len(sizes) * _ROWS_PER_CODE > count and np.isfinite(donors.numbers[:, part]).any():
            continue
        obeys, repeated = codes == codes[first_rows], np.flatnonzero(sizes[levels[:count]] > 1)
        for other in np.flatnonzero(obeys[:count].all(axis=0)):
            values = codes[repeated, other]
            if other != part and (_shuffled(values) != values).sum() >= _LEAST_EVIDENCE:
                yield np.array([part, other]), obeys[:, other]


def _equations(numbers: np.ndarray, donors: Donors) -> Iterator[Tie]:
    """Yield the equations that the donors obey, to within the columns' rounding.

    Linear equations are sought among the values (sums), their logarithms (products and ratios)
    and their ranks (a column beside an increasing or decreasing function of it).
    """
    count = donors.count
    gaps = np.diff(np.sort(numbers[:count], axis=0), axis=0)
    steps = np.min(gaps, axis=0, where=gaps > 0, initial=np.inf)
    positive = np.where(numbers > 0, numbers, np.nan)
    yield from _linear_equations(numbers, steps, count)
    yield from _linear_equations(np.log(positive), steps / positive, count)
    yield from _linear_equations(donors.normal_scores, np.zeros_like(steps), count)


def _linear_equations(values: np.ndarray, steps: np.ndarray, count: int) -> Iterator[Tie]:
    """Yield a tie for each column that is a linear function of others in the first `count` rows.

    Each column is regressed on all the others at once, through the inverse of their correlation
    matrix. Rows are weighted down by their largest robust z-score, so that no far row decides a
    fit. An equation holds if every residual is within the `steps` that its terms are rounded to.
    A row that lacks one of the terms is taken to obey it.
    """
    columns, rows = _complete_block(values[:count])
    freedom = len(rows) - len(columns)
    if len(columns) < 2 or freedom <= _LEAST_T**2:
        return
    values, steps = values[:, columns], np.nan_to_num(steps[..., columns])
    is_missing, values = np.isnan(values), np.nan_to_num(values - np.median(values[rows], axis=0))
    sizes = pd.DataFrame(np.abs(values[rows]))
    spreads = sizes[sizes > 0].median().fillna(1).to_numpy()
    weights = 1 / np.abs(values / spreads).max(axis=1, initial=1, keepdims=True)
    scaled = weights * (values - np.average(values[rows], 0, weights[rows, 0] ** 2)) / spreads
    units = np.sqrt(np.square(scaled[rows]).mean(axis=0)).clip(_PRECISION)
    scaled /= units
    correlations = scaled[rows].T @ scaled[rows] / len(rows)
    precision = np.linalg.inv(correlations + _RIDGE * np.eye(len(columns)))
    own = np.abs(precision.diagonal())
    slack = weights * steps / spreads / units + _PRECISION * (1 + np.abs(scaled))
    is_term = precision**2 / np.outer(own, own) * freedom > _LEAST_T**2
    obeys = (np.abs(scaled @ precision) <= slack @ np.abs(precision)) | is_missing @ is_term
    for j in np.flatnonzero(obeys[rows].all(axis=0) & (1 / own < _MOST_UNEXPLAINED)):
        yield columns[is_term[j]], obeys[:, j]


def _complete_block(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return as many varying columns as leave half the rows complete, and those rows."""
    is_known = ~np.isnan(values)
    varying = np.flatnonzero(pd.DataFrame(values).nunique() > 1)
    columns = varying[np.argsort(-is_known[:, varying].sum(axis=0), kind="stable")]
    complete = np.logical_and.accumulate(is_known[:, columns], axis=1)
    columns = columns[complete.mean(axis=0) >= 0.5]
    return columns, np.flatnonzero(is_known[:, columns].all(axis=1))
