"""The history in periods, which show how much real days differ from each other."""

import math
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.fitting.calendar import (
    is_named_for_the_calendar,
    part_of_the_date,
    wall_seconds,
)
from pandas_outlier._table.column import Column, group_rows
from pandas_outlier._table.field import DAY

_LEAST_PERIODS, _MOST_PERIODS = 5, 120
# A figure is expected to go on as in so many of the last periods: two weeks, or over a year.
RECENT = 14


class Expectation(NamedTuple):
    center: float
    spread: float  # Between periods, beyond what sampling explains.


class Batch:
    """The new rows of a case, beside its history."""

    def __init__(self, case: Case) -> None:
        self.case, self.rows = case, case.rows
        self.old, self.new = np.flatnonzero(case.reference), np.flatnonzero(case.is_new)
        dates = [case.rows.time] if case.rows.time else case.rows.features
        self.dates = [c for c in dates if c.kind == "date" and c.missing[self.old].mean() < 0.1]
        self.periods = _periods(self.dates[0].take(self.old)) if self.dates else []

    def columns(self) -> list[int]:
        """Those to compare. The calendar moves on, and so does what follows it."""
        rows, judged, kept = self.rows, self.case.judged, []
        for j in [*range(len(rows.features)), *rows.context_positions]:
            column = rows.columns[j]
            if column.kind == "date" or column.field.is_year or is_named_for_the_calendar(column):
                continue
            was_moved = not np.array_equal(
                column.values[self.new], judged.columns[j].values[self.new], equal_nan=True
            )
            if not was_moved and not self._restates_a_date(column):
                kept.append(j)
        return kept

    def _restates_a_date(self, column: Column) -> bool:
        if not self.dates:
            return False
        rows = self.old[~(column.missing | self.dates[0].missing)[self.old]]
        values = column.values[rows]
        varies = not column.is_category and len(rows) > 0 and values.min() < values.max()
        return bool(varies and part_of_the_date(self.dates[0].take(rows), values))

    def expect(self, figures: np.ndarray, variances: np.ndarray) -> Expectation | None:
        """From a figure of each period, and what sampling adds to its variance."""
        known = np.isfinite(figures + variances)
        figures, variances = figures[known], variances[known]
        if len(figures) < _LEAST_PERIODS:
            return None
        centers = [
            np.median(figures[max(0, at - RECENT) : max(at, RECENT)])
            for at in range(len(figures) + 1)
        ]
        # One period in ten may be a storm or a holiday.
        spread = np.quantile(np.abs(figures - centers[:-1]), 0.9) / 1.645 * (1 + 4 / len(figures))
        return Expectation(float(centers[-1]), math.sqrt(max(0, spread**2 - np.median(variances))))


def _periods(dates: Column) -> list[np.ndarray]:
    """The rows of each day that has any, in order. Days are joined if they hold few rows."""
    rows = np.flatnonzero(~dates.missing)
    days, slots = np.unique(wall_seconds(dates.take(rows)) // DAY, return_inverse=True)
    joined = max(1, round(10 * len(days) / max(1, len(rows))))
    slots, count = slots // joined, (len(days) - 1) // joined + 1
    periods = [rows[own] for own in group_rows(slots, count)[-_MOST_PERIODS:]]
    return periods if len(periods) >= _LEAST_PERIODS else []


def normal_surprise(deviation: float) -> float:
    """Of so many spreads either way, for a figure whose tails are somewhat heavy."""
    return 10.5 * math.log1p(min(abs(deviation), 1e100) ** 2 / 20)


def count_surprise(count: int, rows: int, share: float) -> float:
    """Chernoff's bound on so many, or so few, among these rows."""
    own, share = count / rows, min(max(share, 1e-12), 1 - 1e-12)
    return rows * sum(p * math.log(p / q) for p, q in ((own, share), (1 - own, 1 - share)) if p)
