"""Scaled rows, and the distances between them in any subspace."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._statistics import is_constant, mean_and_sd, median_and_mad, present
from pandas_outlier._table.column import Column

Columns = tuple[int, ...]
Rows = np.ndarray | slice

# Distances this close, relative to their size, differ by rounding error alone.
RELATIVE_TOLERANCE = 1e-11
_FARTHEST = 1e100


@dataclass(frozen=True)
class Scaling:
    """Turns a numeric column into coordinates, with the normal rows' median at 0."""

    center: float = 0.0
    unit: float = 1.0
    logged: bool = False
    tolerance: float = 1e-13  # How much rounding may have changed a difference of coordinates.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            scaled = (np.log(values.clip(0)) if self.logged else values) - self.center
            scaled /= self.unit
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)


def can_be_logged(column: Column) -> bool:
    is_amount = column.kind in ("number", "duration") and not column.field.offset
    return is_amount and not (column.values <= 0).any()


def fit_scaling(
    column: Column, normal: np.ndarray, known: np.ndarray, scale: str | None
) -> Scaling:
    if column.is_category:
        return Scaling()
    logged = scale == "log" and can_be_logged(column.take(known))
    values = present(column.values[normal])
    basis = values if len(values) and not is_constant(values) else present(column.values[known])
    if logged:
        values, basis = np.log(values), np.log(basis)
    center = float(np.median(values if len(values) else basis))
    robust = scale == "robust" and len(basis) == len(values)
    spread = (median_and_mad if robust else mean_and_sd)(basis)[1] or max(abs(center), 1e-300)
    unit = 1.0 if scale is None else spread
    return Scaling(
        center, unit, logged, _rounding_error(column, basis, center, spread, logged) / unit
    )


def _rounding_error(
    column: Column, values: np.ndarray, center: float, spread: float, logged: bool
) -> float:
    """Of a difference of two values. It goes by the bulk, so that one huge value blurs nothing."""
    sample = values[:: max(1, len(values) // 20_000)]
    deviations = np.sort(np.abs(sample[sample != center] - center))
    if not len(deviations):
        deviations = np.array([spread])
    typical, large = (float(deviations[int(q * (len(deviations) - 1))]) for q in (0.5, 0.99))
    # Whole numbers are stored exactly. Others are off by epsilon, times their size.
    exact = not logged and abs(center) + large < 2 / column.field.epsilon and _all_whole(values)
    stored = 0.0 if exact else 1.5 * column.field.epsilon * (abs(center) + large + logged)
    return min(stored + 1e-13 * large, 1e-3 * typical)


def _all_whole(values: np.ndarray) -> bool:
    return not (values[:20] % 1).any() and bool((values == np.rint(values)).all())


class Space:
    """Coordinates as (columns, rows). Normal rows come first, so that slices reach them."""

    def __init__(
        self,
        columns: Sequence[Column],
        scalings: Sequence[Callable[[np.ndarray], np.ndarray]],
        tolerances: Sequence[float],
        rows: np.ndarray,
        metric: str,
        run: Run,
        groups: np.ndarray | None = None,
        mismatch: float = 1.0,
    ) -> None:
        """`groups` are the contexts: rows of different ones are infinitely far apart."""
        self.power = 2 if metric == "l2" else 1
        self.mismatch = mismatch
        self.groups = None if groups is None else groups[rows]
        self.values = np.empty((len(columns), len(rows)))
        self.is_category = np.array([c.is_category or metric == "hamming" for c in columns])
        self.tolerances = np.where(self.is_category, Scaling().tolerance, tolerances)
        self.missing: dict[int, np.ndarray] = {}
        for j, column in enumerate(columns):
            run.check()
            values = column.values[rows]
            if not column.is_category:
                values = scalings[j](values)
                if metric == "hamming":
                    values = _equal_value_codes(values, tolerances[j])
                elif (missing := np.isnan(values)).any():
                    self.missing[j], values[missing] = missing, 0.0
            self.values[j] = values

    def excerpt(self, columns: Columns, rows: np.ndarray) -> "Space":
        """These rows, with these columns as 0, 1, ..."""
        part, chosen = copy.copy(self), np.array(columns)
        part.values = self.values[np.ix_(chosen, rows)]
        part.is_category, part.tolerances = self.is_category[chosen], self.tolerances[chosen]
        part.missing = {
            i: self.missing[j][rows] for i, j in enumerate(columns) if j in self.missing
        }
        part.groups = None if self.groups is None else self.groups[rows]
        return part

    def tolerance(self, columns: Columns) -> float:
        return float(self.tolerances[list(columns)].sum())

    def term(self, j: int, a: np.ndarray, b: Rows) -> np.ndarray:
        """Column j's part of the distance, raised to the power. `a` and `b` broadcast."""
        values = self.values[j]
        if self.is_category[j]:
            return (values[a] != values[b]) * self.mismatch**self.power
        term = values[a] - values[b]
        np.abs(term, out=term)
        if j in self.missing:
            term += (self.missing[j][a] != self.missing[j][b]) * self.mismatch
        return term if self.power == 1 else np.square(term, out=term)

    def terms(self, columns: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """`term` for many columns at once, along a new first axis."""
        index = columns.reshape(-1, *[1] * max(a.ndim, b.ndim))
        flat, starts = self.values.reshape(-1), index * self.values.shape[1]
        terms = flat.take(starts + a) - flat.take(starts + b)
        np.abs(terms, out=terms)
        if self.power == 2:
            np.square(terms, out=terms)
        for slot, j in enumerate(columns.tolist()):
            if self.is_category[j] or j in self.missing:
                terms[slot] = self.term(j, a, b)
        return terms

    def summed(self, columns: Columns, a: np.ndarray, b: Rows) -> np.ndarray:
        """The distance raised to the power. Sums of these order rows as distances do."""
        if columns:
            total = self.term(columns[0], a, b)
        else:
            total = np.zeros(np.broadcast_shapes(a.shape, self.values[0, b].shape))
        for j in columns[1:]:
            total += self.term(j, a, b)
        if self.groups is not None:
            total[self.groups[a] != self.groups[b]] = np.inf
        return total

    def root(self, summed: np.ndarray) -> np.ndarray:
        return summed if self.power == 1 else np.sqrt(summed)


def stretched(radius: np.ndarray | float, tolerance: np.ndarray | float) -> np.ndarray:
    """The largest distance that counts as within the radius."""
    return np.asarray(radius * (1 + RELATIVE_TOLERANCE) + tolerance)


def smallest(distances: np.ndarray, k: int) -> np.ndarray:
    """The k smallest along the last axis, in order, padded with infinity. Reorders its input."""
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
    distinct, codes = np.unique(values, return_inverse=True)
    return np.append(0, np.cumsum(~(np.diff(distinct) <= tolerance)))[codes]
