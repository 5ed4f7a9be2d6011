"""Hold scaled rows, and compute the distances between them in any subspace."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._table.column import Column

Metric = Literal["l1", "l2", "hamming"]
# A subspace is a tuple of column positions.
Columns = tuple[int, ...]
Rows = np.ndarray | slice

# Distances this close, relative to their size, differ by rounding error alone.
RELATIVE_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Geometry:
    """Define the distance between any two rows: a scaling for each column, and a metric."""

    scalings: tuple[Scaling, ...]
    metric: Metric
    mismatch: float = 1.0  # The distance between two levels, or from a value to a missing one.

    def select(self, columns: Sequence[int]) -> "Geometry":
        return replace(self, scalings=tuple(self.scalings[j] for j in columns))


class Space:
    """Hold rows in the coordinates of a geometry.

    `values` has shape (n_columns, n_rows). Callers put the reference rows first, so that a slice
    selects them. A distance is `sum(d ** power) ** (1 / power)` over the columns of a subspace,
    where d is:

    - the absolute difference of two scaled numbers;
    - `mismatch` for two different categories, and 0 for equal ones;
    - for a missing and a present number, `mismatch` plus the present one's distance from the
      center.

    The Hamming metric treats every column as a category. No d is negative, so adding a column never
    shortens a distance, which the subspace search relies on.

    `repeats` is empty unless the caller fills it, with codes as `repeated_readings` returns them.
    Two rows that repeat a reading in any column of a subspace are then infinitely far apart in it.
    """

    def __init__(
        self,
        geometry: Geometry,
        columns: Sequence[Column],
        rows: Rows,
        run: Run,
        groups: np.ndarray | None = None,
    ) -> None:
        """Scale these `rows` of the columns.

        `groups` has a context code for each row of the frame. Rows with different codes are
        infinitely far apart.
        """
        by_equality = geometry.metric == "hamming"
        self.power = 2 if geometry.metric == "l2" else 1
        self.mismatch = geometry.mismatch
        self.groups = None if groups is None else groups[rows]
        self.values = np.empty((len(columns), len(columns[0].values[rows])))
        self.is_category = np.array([column.is_category or by_equality for column in columns])
        tolerances = [scaling.tolerance for scaling in geometry.scalings]
        self.tolerances = np.where(self.is_category, Scaling().tolerance, tolerances)
        self.missing: dict[int, np.ndarray] = {}
        self.repeats: dict[int, np.ndarray] = {}
        for j, column in enumerate(columns):
            run.check()
            values = column.values[rows]
            if not column.is_category:
                values = geometry.scalings[j](values)
                if by_equality:
                    values = _equal_value_codes(values, tolerances[j])
                elif (missing := np.isnan(values)).any():
                    self.missing[j], values[missing] = missing, 0.0
            self.values[j] = values

    def excerpt(self, columns: Columns, rows: np.ndarray) -> "Space":
        """Return a space of only these rows and columns, with the columns renumbered from 0."""
        part, chosen = copy.copy(self), np.array(columns)
        part.values = self.values[np.ix_(chosen, rows)]
        part.is_category, part.tolerances = self.is_category[chosen], self.tolerances[chosen]
        part.missing, part.repeats = (
            {i: by_column[j][rows] for i, j in enumerate(columns) if j in by_column}
            for by_column in (self.missing, self.repeats)
        )
        part.groups = None if self.groups is None else self.groups[rows]
        return part

    def centered_in_groups(self, reference: np.ndarray) -> "Space":
        """Return a space without context, whose numbers are offsets from their group's median.

        The medians are those of the `reference` rows. A group that has none is not moved.
        """
        if self.groups is None:
            return self
        pooled = copy.copy(self)
        pooled.values, pooled.groups = self.values.copy(), None
        for j in np.flatnonzero(~self.is_category).tolist():
            values = pd.Series(self.values[j]).mask(self.missing.get(j, np.isnan(self.values[j])))
            medians = values.iloc[reference].groupby(self.groups[reference]).median()
            pooled.values[j] = (values - medians.reindex(self.groups).fillna(0).array).fillna(0)
        return pooled

    def tolerance(self, columns: Columns) -> float:
        """Return how far rounding error may have moved a distance in this subspace."""
        return float(self.tolerances[list(columns)].sum())

    def term(self, j: int, a: np.ndarray, b: Rows) -> np.ndarray:
        """Return column j's term `d ** power` between rows `a` and `b`, which broadcast."""
        values = self.values[j]
        if self.is_category[j]:
            return (values[a] != values[b]) * self.mismatch**self.power
        term = values[a] - values[b]
        np.abs(term, out=term)
        if j in self.missing:
            term += (self.missing[j][a] != self.missing[j][b]) * self.mismatch
        return term if self.power == 1 else np.square(term, out=term)

    def summed(self, columns: Columns, a: np.ndarray, b: Rows) -> np.ndarray:
        """Return the distances between rows `a` and `b`, raised to the metric's power.

        These sort as the distances do, and save taking a root. `root` turns them into distances.
        """
        if columns:
            total = self.term(columns[0], a, b)
        else:
            total = np.zeros(np.broadcast_shapes(a.shape, self.values[0, b].shape))
        for j in columns[1:]:
            total += self.term(j, a, b)
        if self.groups is not None:
            total[self.groups[a] != self.groups[b]] = np.inf
        if self.has_repeats(columns):
            others = np.arange(self.values.shape[1])[b] if isinstance(b, slice) else b
            total[self.share_a_reading(columns, a, others) & (a != others)] = np.inf
        return total

    def has_repeats(self, columns: Columns) -> bool:
        return not self.repeats.keys().isdisjoint(columns)

    def share_a_reading(self, columns: Columns, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return where rows `a` and `b` hold the same repeated reading in one of the columns."""
        codes = [self.repeats[j] for j in columns if j in self.repeats]
        return np.any([(own[a] == own[b]) & (own[a] >= 0) for own in codes], axis=0)

    def root(self, summed: np.ndarray) -> np.ndarray:
        return summed if self.power == 1 else np.sqrt(summed)


def with_tolerance(radius: np.ndarray | float, tolerance: np.ndarray | float) -> np.ndarray:
    """Return the largest distance that counts as within the radius, given rounding error."""
    return np.asarray(radius * (1 + RELATIVE_TOLERANCE) + tolerance)


def smallest(distances: np.ndarray, k: int) -> np.ndarray:
    """Return the k smallest values along the last axis, ascending and padded with infinity.

    The input is reordered in place.
    """
    if distances.shape[-1] > 8 * k:
        distances.partition(k - 1, axis=-1)
        distances = distances[..., :k]
    distances.sort(axis=-1)
    lacking = k - distances.shape[-1]
    if lacking > 0:
        padding = np.full((*distances.shape[:-1], lacking), np.inf)
        return np.concatenate([distances, padding], axis=-1)
    return distances[..., :k].copy()


def _equal_value_codes(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Return integer codes that are equal for values within `tolerance` of the next.

    Each NaN gets the same code, which no number has.
    """
    distinct, codes = np.unique(values, return_inverse=True)
    return np.append(0, np.cumsum(~(np.diff(distinct) <= tolerance)))[codes]
