"""Index one column by its sorted values, to select and count rows by range."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_outlier._common.statistics import difference, equal_to, median_and_mad, present
from pandas_outlier._engine.findings.comparison import Cell, Condition
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import (
    recorded_decimals,
    round_down,
    round_up,
    rounded,
    usual_decimals,
)
from pandas_outlier._table.field import DAY

# For speed, windows are sized on this many rows near the row. Counts are always of all rows.
POOL = 5_000
# Dates and durations are often recorded in whole days, hours or minutes, given here in seconds.
_STEPS = DAY, 3_600, 60
# A width is enlarged by this factor, so that the row which set it lies within despite rounding.
_SLACK = 1 + 1e-9


class SortedColumn:
    """Answer range queries on a column's counted rows, and know how its values are rounded."""

    def __init__(self, column: Column, reference: np.ndarray, counted: np.ndarray) -> None:
        self.field, self.values = column.field, column.values
        self._reference, self._counted = reference, counted

    @cached_property
    def spread(self) -> float:
        """Return a positive unit of distance: the reference rows' MAD, or the next best thing."""
        for rows in (self._reference, self._counted):
            values = present(self.values[rows] * 1.0)
            if (spread := median_and_mad(values)[1]) > 0:
                return spread
        return float(np.abs(values).max(initial=0)) or 1.0

    @cached_property
    def is_flag(self) -> bool:
        """Return whether the column has at most two values, so that windows on it are pointless."""
        return len(np.unique(present(self._sorted))) <= 2

    @cached_property
    def _decimals(self) -> int:
        if self.field.is_category:
            return 0
        return recorded_decimals(self.field, present(self.values[self._counted]), self.spread)

    @cached_property
    def whole_step(self) -> int | None:
        """Return the seconds in a day, hour or minute, if all the times are multiples of that."""
        if self.field.kind not in ("date", "duration"):
            return None
        values = present(self.values[self._counted])
        return next((step for step in _STEPS if not (values % step).any()), None)

    @cached_property
    def _order(self) -> np.ndarray:
        """Return the positions of the counted rows, sorted by value, with missing ones last."""
        rows = np.flatnonzero(self._counted).astype(np.int32)
        return rows[np.argsort(self.values[rows])]

    @cached_property
    def _sorted(self) -> np.ndarray:
        return self.values[self._order] * 1.0

    def _rank(self, value: float, after: bool) -> int:
        """Return how many counted rows are below the value, or with `after`, up to it."""
        return int(self._sorted.searchsorted(value, "right" if after else "left"))

    def cell(self, row: int) -> Cell:
        """Return a row's cell, with the decimals to which it is compared with other values.

        Those are the column's, unless the row is new and has more. In a column that spans many
        orders of magnitude, a small recorded value keeps up to three significant digits.
        """
        value = float(self.values.item(row))
        decimals = self._decimals
        if math.isfinite(value) and rounded(value, decimals) != value:
            if not self._counted.item(row):
                own = recorded_decimals(self.field, np.array([value]), self.spread)
                decimals = max(decimals, own)
            if abs(value) < 10.0 ** (1 - decimals) and self.field.kind == "number":
                recorded = usual_decimals(self.field, np.array([value])) or 0
                decimals = max(decimals, min(recorded, 2 - math.floor(math.log10(abs(value)))))
        return Cell(self.field, value, decimals)

    def ends(self, condition: Condition) -> tuple[float, float]:
        """Return the least and the greatest stored value that meet the condition."""
        if condition.low is None or condition.high is None:
            value = math.nan if math.isnan(condition.cell.value) else condition.cell.value
            return value, value
        return self.field.stored(condition.low), self.field.stored(condition.high)

    def rows(self, condition: Condition) -> np.ndarray:
        """Return the positions of the counted rows that meet the condition, by binary search."""
        low, high = self.ends(condition)
        return self._order[self._rank(low, False) : self._rank(high, True)]

    def meets(self, rows: np.ndarray | slice, condition: Condition) -> np.ndarray:
        """Return a mask of those `rows` that meet the condition."""
        low, high = self.ends(condition)
        values = self.values[rows]
        return np.isnan(values) if math.isnan(low) else (values >= low) & (values <= high)

    def holds_for_all(self, condition: Condition) -> bool:
        """Return whether every counted row meets the condition."""
        return len(self.rows(condition)) == len(self._order)

    def nearest(self, value: float) -> np.ndarray:
        """Return about `POOL` counted rows whose ranks are nearest to that of the value."""
        if len(self._order) <= POOL:
            return self._order
        start = min(max(0, self._rank(value, False) - POOL // 2), len(self._order) - POOL)
        low, high = self.values[self._order[[start, start + POOL - 1]]].tolist()
        # With all the ties at each end, so that the order of the rows does not matter.
        return self._order[self._rank(min(value, low), False) : self._rank(max(value, high), True)]

    def distance(self, rows: np.ndarray, cell: Cell, is_near: bool) -> np.ndarray:
        """Return distances in spreads if `is_near`, or else 0 for equal values and infinity."""
        if not is_near:
            return np.where(equal_to(self.values[rows], cell.value), 0, np.inf)
        with np.errstate(over="ignore"):
            distances = np.abs(self.values[rows] - cell.value) / self.spread
        return np.where(np.isnan(distances), np.inf, distances)

    def window(self, rows: np.ndarray, cell: Cell, width: float) -> Condition:
        """Return the range of those `rows` that lie within `width` spreads of the cell."""
        values = self.values[rows]
        inside = values[np.abs(difference(values, cell.value)) <= width * self.spread * _SLACK]
        return self.around(cell, inside.min(initial=cell.value), inside.max(initial=cell.value))

    def around(self, cell: Cell, low: float, high: float) -> Condition:
        """Return a condition for the range rounded outward, or for equality if it is one value."""
        if low == high == self.field.stored(rounded(cell.value, cell.decimals)):
            return Condition(cell)
        decimals = cell.decimals
        return Condition(
            cell, round_down(self.field, low, decimals), round_up(self.field, high, decimals)
        )

    def between(self, cell: Cell, above: float, below: float, may_equal: bool) -> Condition:
        """Return a condition for the values over `above` and under (or equal to) `below`.

        An interval that is open at one end is worded as "above", "below" or "present", provided
        that rounding its ends takes in no further rows.
        """
        rows = self._order[self._rank(above, True) : self._rank(below, may_equal)]
        ends = [cell.value, *self.values[rows[:: max(1, len(rows) - 1)]].tolist()]
        condition = replace(self.around(cell, min(ends), max(ends)), form="class")
        if condition.low is None or len(self.rows(condition)) != len(rows):
            return condition
        if below == math.inf:
            return replace(condition, form="present" if above == -math.inf else "above", mark=above)
        if above == -math.inf and not may_equal:
            return replace(condition, form="below", mark=below)
        return condition

    @cached_property
    def _is_never_negative(self) -> bool:
        is_amount = self.field.kind != "date" and not self.field.offset
        return is_amount and not (self.values[self._reference] < 0).any()

    def within_sign(self, estimates: np.ndarray) -> np.ndarray:
        """Return the estimates clipped at 0 if no reference value is negative, as for prices."""
        return estimates.clip(0) if self._is_never_negative else estimates
