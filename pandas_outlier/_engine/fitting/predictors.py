"""Build candidate regression terms: linear, log, hinge, indicator and difference terms."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from pandas_outlier._common.statistics import median, present
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import AMOUNT, MODE, Coding, Scale, fit_coding
from pandas_outlier._engine.group_statistics import DECIMALS, robust_spread
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# Fewer rows show neither a slope nor a spread.
LEAST_FITTED_ROWS = 20
# A level needs this many rows for an indicator, or its coefficient would be noise.
LEAST_LEVEL_ROWS = 6
# Only this many of the most common levels get an indicator, to keep the design matrix small.
MOST_LEVELS = 10
# Wider tables get only each column's line, or the predictors would not fit in memory.
_MOST_COLUMNS_WITH_HINGES = 200
# Hinges sit in the middle of each fifth of a column, if each fifth has enough rows to fit.
_HINGES = 5
# Above this correlation, forward selection misses the difference of two columns.
_ALIKE = 0.9
# More of those would take too long.
_MOST_DIFFERENCES = 100


class Predictor(NamedTuple):
    """Describe one regression term. A "hinge" is `max(0, x - at)` or its mirror, as in MARS."""

    column: int
    shape: Literal["line", "hinge", "equals", "difference"]
    # The knot of a hinge, the value that an indicator marks, or a difference's slope on the other.
    at: float = 0.0
    scale: Scale | None = None
    other: int | None = None  # The second column of a difference.

    @property
    def columns(self) -> tuple[int, int]:
        """Return the two columns that it reads, which differ only for a difference."""
        return self.column, self.column if self.other is None else self.other

    def values(self, cells: Cells) -> np.ndarray:
        """Return the term's value in each row, which is one column of the design matrix.

        Missing and unknown cells give 0, the column's center. So does the mode in a hinge or a log
        term, since the mode has an indicator of its own.
        """
        j, scale = self.column, self.scale
        if self.other is not None:
            return np.nan_to_num(_logs(cells, j) - self.at * _logs(cells, self.other))
        if scale is None:  # This is an indicator.
            return (cells.values(j) == self.at).astype(float)
        if self.shape == "hinge":
            # It opens toward the nearer end, so that few rows rest on it.
            amounts = cells.amount(j)
            return np.fmax(amounts - self.at if self.at >= 0 else self.at - amounts, 0)
        is_used = (cells.state(j) == AMOUNT) if scale.is_log else cells.has_number(j)
        return np.where(is_used, cells.scaled(j, scale), 0)


def list_predictors(cells: Cells, j: int) -> Iterator[Predictor]:
    """Yield the candidate terms of feature j.

    A category gives indicators of its common levels. A number gives a linear term on each of its
    scales, an indicator of its mode, and hinges. In a wide table it gives one linear term.
    """
    counts = np.bincount(cells.state(j), minlength=MODE + 1)
    coding = cells.codings[j]
    if cells.columns[j].is_category:
        common = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
        yield from (Predictor(j, "equals", c) for c in common if counts[c] >= LEAST_LEVEL_ROWS)
    elif len(cells.columns) > _MOST_COLUMNS_WITH_HINGES:
        yield Predictor(j, "line", scale=coding.scale)
    else:
        yield from (Predictor(j, "line", scale=scale) for scale in coding.scales)
        if counts[MODE] >= LEAST_LEVEL_ROWS:
            yield Predictor(j, "equals", coding.mode)
        yield from _hinges(cells, j)


def list_differences(cells: Cells) -> Iterator[Predictor]:
    """Yield the residual of one column on another, for each highly correlated pair.

    That can say what neither column does, as a height and a width do of a shape, or two dates of
    the length of a stay.
    """
    numbers = [j for j, column in enumerate(cells.columns) if not column.is_category]
    if not 1 < len(numbers) <= _MOST_COLUMNS_WITH_HINGES:
        return
    amounts = np.nan_to_num([_logs(cells, j) for j in numbers])
    sizes, correlations = amounts.std(axis=1), np.nan_to_num(np.corrcoef(amounts)).round(DECIMALS)
    is_alike = np.triu((np.abs(correlations) > _ALIKE) & (np.abs(correlations) < 1))
    for a, b in np.argwhere(is_alike)[:_MOST_DIFFERENCES].tolist():
        slope = correlations[a, b] * sizes[a] / sizes[b]
        yield Predictor(numbers[a], "difference", slope, other=numbers[b])


def _logs(cells: Cells, j: int) -> np.ndarray:
    """Return the standardized values, on a log scale if the column has one."""
    return cells.amount(j, max(cells.codings[j].scales, key=lambda scale: scale.is_log))


def _hinges(cells: Cells, j: int) -> list[Predictor]:
    """Return hinge terms with knots at the column's 10th, 30th, 50th, 70th and 90th percentiles."""
    amounts = np.sort(present(cells.amount(j)))
    if len(amounts) < _HINGES * LEAST_FITTED_ROWS:
        return []
    knots = np.unique(
        amounts[np.arange(1, 2 * _HINGES, 2) * len(amounts) // (2 * _HINGES)]
    ).tolist()
    scale = cells.codings[j].scale
    return [Predictor(j, "hinge", at, scale) for at in knots if amounts[0] < at < amounts[-1]]


def time_between(cells: Cells, j: int, anchor: int) -> np.ndarray:
    """Return column j minus the anchor column, with NaN where the anchor is unknown."""
    return cells.values(j) - origin_of(cells, j, anchor)


def origin_of(cells: Cells, j: int, anchor: int) -> np.ndarray:
    """Return the anchor's dates relative to the offset of feature j, with NaN if unknown."""
    shift = cells.columns[anchor].field.offset - cells.columns[j].field.offset
    return np.where(cells.has_number(anchor), cells.values(anchor) + shift, np.nan)


def find_anchor(cells: Cells, j: int) -> tuple[int, Coding] | None:
    """Return the date column that date j follows most closely, and the coding of their lag.

    Return None unless the lag has under half the robust spread of date j itself.
    """

    def spread(values: np.ndarray) -> float:
        values = values[np.isfinite(values)]
        return (
            robust_spread(values - median(values)) if len(values) >= LEAST_FITTED_ROWS else np.inf
        )

    dates = [k for k, column in enumerate(cells.columns) if column.kind == "date"]
    if j not in dates or len(dates) < 2:
        return None
    closest, anchor = min((spread(time_between(cells, j, k)), k) for k in dates if k != j)
    if not closest < spread(cells.values(j)) / 2:
        return None
    between = present(time_between(cells, j, anchor))
    return anchor, fit_coding(Column(Field(None, "duration"), between))
