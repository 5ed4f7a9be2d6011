"""What a regression is made of: lines, logs, bends, indicators, and the time between two dates."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.coding import AMOUNT, MODE, Coding, Scale, fit_coding
from pandas_outlier._reasons.partition import robust_spread
from pandas_outlier._statistics import median, present
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# A level needs so many rows for a predictor of its own, and only the commonest get one.
LEAST_ROWS, MOST_LEVELS = 6, 10
# Wider tables get only each column's line, or the predictors would not fit in memory.
_MOST_COLUMNS_WITH_BENDS = 200


class Predictor(NamedTuple):
    column: int
    shape: Literal["line", "bend", "equals", "since"]
    at: float = 0.0  # Where it bends, the value that it marks, or the date that it counts from.
    scale: Scale | None = None

    @property
    def columns(self) -> tuple[int, ...]:
        return (self.column, int(self.at)) if self.shape == "since" else (self.column,)

    def __call__(self, cells: Cells) -> np.ndarray:
        """0, which is about the center, where the cell has no number."""
        j, scale = self.column, self.scale
        if scale is None:
            return (cells.values(j) == self.at).astype(float)
        if self.shape == "since":
            between = time_between(cells, j, int(self.at))
            return np.where(np.isfinite(between), scale(between), 0)
        if self.shape == "bend":
            # It opens toward the nearer end, so that few rows rest on it.
            return np.fmax((cells.amount(j) - self.at) * (1 if self.at >= 0 else -1), 0)
        has_number = cells.state(j) <= (MODE if scale.knee is None else AMOUNT)
        return np.where(has_number, cells.scaled(j, scale), 0)


def evaluate(predictors: Sequence[Predictor], cells: Cells) -> np.ndarray:
    """(predictors, rows)."""
    values = np.empty((len(predictors), len(cells)))
    for slot, predictor in enumerate(predictors):
        values[slot] = cells.once(predictor, lambda own=predictor: own(cells))  # type: ignore[misc]
    return values


def list_predictors(cells: Cells) -> Iterator[Predictor]:
    for j, (column, coding) in enumerate(zip(cells.columns, cells.codings, strict=True)):
        counts = np.bincount(cells.state(j), minlength=coding.states)
        if column.is_category:
            common = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
            yield from (Predictor(j, "equals", c) for c in common if counts[c] >= LEAST_ROWS)
            continue
        if len(cells.columns) > _MOST_COLUMNS_WITH_BENDS:
            yield Predictor(j, "line", scale=coding.scale)
            continue
        yield from (Predictor(j, "line", scale=scale) for scale in coding.scales)
        marked = [coding.mode] * bool(counts[MODE] >= LEAST_ROWS) + list(coding.heaps[:3])
        yield from (Predictor(j, "equals", value) for value in marked)
        if counts[AMOUNT] >= 100:
            amounts, shares = np.sort(cells.amount(j))[: counts[AMOUNT]], [0.1, 0.3, 0.5, 0.7, 0.9]
            bends = np.unique(amounts[(np.array(shares) * len(amounts)).astype(int)]).tolist()
            yield from (
                Predictor(j, "bend", at, coding.scale)
                for at in bends
                if amounts[0] < at < amounts[-1]
            )
        if (anchor := find_anchor(cells, j)) is not None:
            yield from (Predictor(j, "since", anchor[0], scale) for scale in anchor[1].scales)


def time_between(cells: Cells, j: int, anchor: int) -> np.ndarray:
    return cells.values(j) - origin_of(cells, j, anchor)


def origin_of(cells: Cells, j: int, anchor: int) -> np.ndarray:
    """The anchor's dates, as feature j would hold them."""
    shift = cells.columns[anchor].field.offset - cells.columns[j].field.offset
    return np.where(cells.state(anchor) <= MODE, cells.values(anchor) + shift, np.nan)


def find_anchor(cells: Cells, j: int) -> tuple[int, Coding] | None:
    """The date that this one keeps close to, if any, and the coding of the time between them."""

    def spread(values: np.ndarray) -> float:
        values = values[np.isfinite(values)]
        return robust_spread(values - median(values)) if len(values) >= 20 else np.inf

    dates = [k for k, column in enumerate(cells.columns) if column.kind == "date"]
    if j not in dates or len(dates) < 2:
        return None
    closest, anchor = min((spread(time_between(cells, j, k)), k) for k in dates if k != j)
    if not closest < spread(cells.values(j)) / 2:
        return None
    between = present(time_between(cells, j, anchor))
    return anchor, fit_coding(Column(Field(None, "duration"), between))
