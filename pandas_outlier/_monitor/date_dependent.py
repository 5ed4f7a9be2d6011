"""Adjust the date-dependent columns of new rows, such as a month or an invoice number.

`later_dates.py` moves a new row's dates back into the history's range before the row is checked.
Columns that depend on the date must move with it, or every new month and invoice number would be an
outlier.

A calendar column is also hidden from the checks if the history has not completed its cycle. The
history may hold one day of September and no October at all, which says nothing about what is usual
in those months. The checks therefore see all of its months as one.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.fitting.calendar import is_named_for_the_calendar, part_of_the_date
from pandas_outlier._table.column import Column

# A number follows the date if their rank correlation is above this.
_LEAST_CORRELATION = 0.9
# This many rows are enough to estimate that correlation and the trend.
_SAMPLED_ROWS = 2_000
# With fewer rows, a column may follow the date by chance.
_LEAST_ROWS = 20
# Growth may differ from the extrapolated trend by this share without being unusual.
_SLACK = 0.5
# This share of the latest dates may be entry errors, so the trend ends before them.
_WRONG_DATES = 0.02
# Values are divided by this, so that sums of the largest floats do not overflow.
_OVERFLOW_SCALE = 4
# Levels follow one another if the value changes at most this often for each level.
_CHANGES_PER_LEVEL = 1.5
# They must also last this many rows on average, or any column of ids would qualify.
_ROWS_PER_LEVEL = 5
# The last valid value of a calendar column, by the first of these words that its label has.
_LAST_VALUE = {"quarter": 4, "weekday": 7, "day": 31, "week": 53, "month": 12, "hour": 24}


def adjust_to_date(axes: "Sequence[DateAxis]", history: Column, new: Column) -> Column:
    """Return a column of the new rows with its dependence on the date removed.

    A column that restates a part of the date gets its value at the adjusted date. A number that
    rises or falls with the date is detrended. Each case uses the one of the `axes` that the column
    follows best. A column that is only named like a part of the calendar is clipped to the values
    that the history has. Any other column is returned as it is.
    """
    if not axes:
        return _clipped_to_seen_values(history, new) if is_named_for_the_calendar(history) else new
    axis = min(axes, key=lambda each: each.count_changes(history))
    if (moved := axis.at_adjusted_dates(history)) is not None:
        return Column(new.field, np.where(axis.is_late & ~new.missing, moved, new.values))
    if not history.is_category:
        axis = max(axes, key=lambda each: abs(each.correlation(history)))
        if abs(axis.correlation(history)) > _LEAST_CORRELATION:
            return Column(new.field, axis.detrended(history, new.values))
    return _clipped_to_seen_values(history, new) if is_named_for_the_calendar(history) else new


def is_monotonic_in_date(dates: np.ndarray, values: np.ndarray) -> bool:
    """Return whether a number is nearly monotonic in the date, as an invoice number is."""
    rows = spaced_sample(np.arange(len(dates)), _SAMPLED_ROWS, seed=0)
    return abs(_rank_correlation(dates[rows], values[rows])) > _LEAST_CORRELATION


def _rank_correlation(dates: np.ndarray, values: np.ndarray) -> float:
    """Return Spearman's rank correlation, or 0 if there are too few pairs to tell."""
    pairs = pd.DataFrame({"date": dates, "value": values})
    return float(np.nan_to_num(pairs.corr("spearman", _LEAST_ROWS).to_numpy()[0, 1]))


def _clipped_to_seen_values(history: Column, new: Column) -> Column:
    """Replace valid calendar values that the history has not seen by ones that it has.

    A number is clipped to the history's range, and a new name becomes the most common one. An
    impossible number, such as month 13, is kept so that the checks can report it.
    """
    if history.missing.all():
        return new
    known = history.values[~history.missing]
    if history.is_category:
        is_unseen = (new.values >= len(history.field.levels)) & ~new.missing
        return replace(new, values=np.where(is_unseen, np.bincount(known).argmax(), new.values))
    label = str(history.label).lower()
    last = next((end for word, end in _LAST_VALUE.items() if word in label), 0)
    is_valid = (new.values >= 0) & (new.values <= last)
    return replace(
        new, values=np.where(is_valid, new.values.clip(known.min(), known.max()), new.values)
    )


class DateAxis:
    """One date column, against which other columns can be examined and adjusted.

    `history` holds the history's dates. For each new row, `true` is its real date, `adjusted` the
    date to which it was moved back, and `is_late` says whether it lies past the end of the history.

    In the methods, `history` is instead the history's part of the other column, which is examined.
    """

    def __init__(
        self, history: Column, true: np.ndarray, adjusted: np.ndarray, is_late: np.ndarray
    ) -> None:
        """Sort the history by this date, leaving out the rows that lack it."""
        self._order = np.argsort(history.values)[: np.count_nonzero(~history.missing)]
        self._dates = history.take(self._order)
        self._true, self._adjusted, self.is_late = true, adjusted, is_late & ~np.isnan(true)

    def count_changes(self, history: Column) -> int:
        """Return how often the column's value changes when the history is sorted by date."""
        values = history.values[self._order]
        return int(np.count_nonzero(values[1:] != values[:-1]))

    def at_adjusted_dates(self, history: Column) -> np.ndarray | None:
        """Return the column's value at each new row's adjusted date, if the date determines it.

        That holds for a category whose levels follow one another, such as month names, and for a
        number that equals a cyclic part of the date, such as the day of the month. Otherwise return
        None.
        """
        old = history.values[self._order]
        if len(old) < _LEAST_ROWS:
            return None
        if history.is_category:
            slots = np.searchsorted(self._dates.values, self._adjusted).clip(max=len(old) - 1)
            return old[slots] if self._has_consecutive_levels(history) else None
        part = part_of_the_date(self._dates, old)
        if part is None or not part.cycle:
            return None
        dates = Column(self._dates.field, np.fmax(self._adjusted, self._dates.values[0]))
        return part.of(dates).clip(np.nanmin(old), np.nanmax(old))

    def has_incomplete_cycle(self, history: Column) -> bool:
        """Return whether the column is a part of the date whose cycle outlasts the history.

        A category counts if it is named for the calendar and none of its levels has come round
        again. Years have no cycle.
        """
        if len(self._order) < _LEAST_ROWS or history.kind == "date" or history.field.is_year:
            return False
        if history.is_category:
            return is_named_for_the_calendar(history) and self._has_consecutive_levels(history)
        part = part_of_the_date(self._dates, history.values[self._order])
        return bool(part and np.ptp(self._dates.values) < part.cycle)

    def _has_consecutive_levels(self, history: Column) -> bool:
        """Return whether each level of a category fills about one unbroken span of dates.

        In date order the value may change 1.5 times as often as it must, and each run must last
        five rows on average.
        """
        most = _CHANGES_PER_LEVEL * (len(history.field.levels) - 1)
        return 0 < self.count_changes(history) <= most <= len(self._order) / _ROWS_PER_LEVEL

    def correlation(self, history: Column) -> float:
        """Return the rank correlation between the column and the date in the history."""
        return _rank_correlation(*self._sample(history))

    def detrended(self, history: Column, new: np.ndarray) -> np.ndarray:
        """Detrend a column that grows or falls with time, such as an invoice number.

        The slope of the later half of the history is extrapolated to each new row's real date. The
        row's residual from that line is shrunk toward zero by up to half of the expected growth
        (soft thresholding), because the slope is uncertain. It is then added to the history's value
        at the row's adjusted date. Sorting the history's values makes the trend monotonic, and
        robust to a few wrong ones.
        """
        dates, values = self._sample(history)
        values = np.sort(values / _OVERFLOW_SCALE)[:: 1 if self.correlation(history) > 0 else -1]
        middle, end = len(dates) // 2, len(dates) - 1 - int(_WRONG_DATES * len(dates))
        with np.errstate(all="ignore"):
            slope = (values[end] - values[middle]) / (dates[end] - dates[middle])
            growth = np.nan_to_num(slope) * (self._true - dates[end])
            residual, slack = new / _OVERFLOW_SCALE - values[end] - growth, _SLACK * np.abs(growth)
            moved = _OVERFLOW_SCALE * (
                np.interp(self._adjusted, dates, values) + residual - residual.clip(-slack, slack)
            )
        return np.where(np.isfinite(moved) & (self._adjusted != self._true), moved, new)

    def _sample(self, history: Column) -> tuple[np.ndarray, np.ndarray]:
        """Return a sample of the history's dates in order, and the column's values on them."""
        values = history.values[self._order]
        rows = spaced_sample(np.flatnonzero(~np.isnan(values)), _SAMPLED_ROWS, seed=0)
        return self._dates.values[rows], values[rows]


def incomplete_cycles(history: Rows) -> list[int]:
    """Return the positions of the features that are parts of a date with an incomplete cycle.

    Each feature is compared with the date column in whose order it changes least often.
    """
    no_rows = np.empty(0)
    axes = [
        DateAxis(column, no_rows, no_rows, no_rows > 0)
        for column in history.columns
        if column.kind == "date" and not column.missing.all()
    ]
    return [
        j
        for j, column in enumerate(history.features)
        if axes
        and min(axes, key=lambda each: each.count_changes(column)).has_incomplete_cycle(column)
    ]


def hide_incomplete_cycles(rows: Rows, features: Collection[int], reference: np.ndarray) -> Rows:
    """Return the rows with each of these features set to one value.

    Missing values are kept, and so are values outside the range of the `reference` rows.

    `features` holds the positions that `incomplete_cycles` returned. With one value, a column can
    neither look new nor choose the rows that another cell is compared with.
    """
    columns = list(rows.features)
    for j in features:
        values, is_known = columns[j].values, ~columns[j].missing
        low, high = values[reference & is_known].min(), values[reference & is_known].max()
        is_seen = is_known & (values >= low) & (values <= high)
        columns[j] = Column(columns[j].field, np.where(is_seen, low, values))
    return replace(rows, features=tuple(columns)) if features else rows
