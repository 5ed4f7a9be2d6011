"""Move the dates of new rows back into the history's range, so that being later is no outlier.

Dates move by whole years, weeks or days, which preserves the season, weekday or hour. Correlated
dates, such as those of an order and its shipping, move together and keep their distance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.date_dependent import DateAxis, adjust_to_date
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, YEAR

# A date later than this is more likely an entry error than a sign of an old baseline.
_LONGEST_PAUSE = 5 * YEAR
# Two date columns move together if their rank correlation is above this.
_LEAST_CORRELATION = 0.9
# The history ends at this quantile, since its very last dates may be entry errors.
_END_QUANTILE = 0.99
# That trims the history, so this share of a year or a week counts as a whole one.
_NEARLY_A_CYCLE = 0.95
_WEEK = 7 * DAY
# Seconds are clipped to this, which numpy's calendar can still count.
_FARTHEST = 1e15


def shift_into_history(history: Rows, new: Rows) -> Rows:
    """Return the new rows with their dates, and the columns that depend on them, moved back.

    Each group of correlated dates moves by one shift for each row. Every date column then serves as
    a `DateAxis`, against which the remaining features are adjusted. The `time` column is never
    checked, so it is not moved, but other columns may depend on it. If nothing moves, `new` itself
    is returned.
    """
    old, moved, n_features = history.features, list(new.features), len(new.features)
    if history.time is not None and new.time is not None and history.time.kind == "date":
        old, moved = (*old, history.time), [*moved, new.time]
    axes: list[DateAxis] = []
    groups = _correlated_dates(old)
    for group in groups:
        # The group's dates set the shift, or else its years. The time column has no say.
        judged = [j for j in group if j < n_features]
        leaders = [j for j in judged if old[j].kind == "date"] or judged
        shift = _shift_of_dates([(old[j], moved[j]) for j in leaders]) if leaders else 0
        for j in reversed(group):
            dates, is_year = moved[j].values, moved[j].field.is_year
            moved[j] = Column(
                moved[j].field, dates - (np.round(shift / YEAR) if is_year else shift)
            )
            if not is_year:
                # The time column, which comes after the features, may be late without being moved.
                is_late = (shift > 0) | ((dates > _ends(old[j])[1]) & (j == n_features))
                axes.append(DateAxis(old[j], dates, moved[j].values, is_late))
    for j in set(range(n_features)).difference(*groups):
        moved[j] = adjust_to_date(axes, old[j], moved[j])
    return (
        new
        if tuple(moved[:n_features]) == new.features
        else replace(new, features=tuple(moved[:n_features]))
    )


def is_far_off(history: Column, new: Column) -> np.ndarray:
    """Return a mask of the new dates that lie years before or after the history."""
    start, end = _ends(history)
    return (new.values < start - _LONGEST_PAUSE) | (new.values > end + _LONGEST_PAUSE)


def _ends(column: Column) -> np.ndarray:
    """Return the start and end of a column as quantiles, which ignore a few wrong dates."""
    if column.missing.all():
        return np.full(2, np.nan)
    return np.quantile(present(column.values), [1 - _END_QUANTILE, _END_QUANTILE], method="nearest")


def _correlated_dates(columns: Sequence[Column]) -> list[list[int]]:
    """Return the positions of the date and year columns, in groups that are correlated.

    Two columns are linked if their rank correlation is high. The groups are the connected
    components of those links.
    """
    dated = [
        j
        for j, column in enumerate(columns)
        if (column.kind == "date" or column.field.is_year) and not column.missing.all()
    ]
    if not dated:
        return []
    # A column of years agrees with its date's year, but only roughly with the date itself.
    by_value = pd.DataFrame({j: columns[j].values for j in dated})
    by_year = pd.DataFrame({j: _years(columns[j]) for j in dated})
    is_year = np.array([columns[j].field.is_year for j in dated])
    correlation = np.where(
        is_year | is_year[:, None], by_year.rank().corr(), by_value.rank().corr()
    )
    is_linked = (correlation > _LEAST_CORRELATION) | np.eye(len(dated), dtype=bool)
    # This power links all columns that a path joins. Each group is named by its first column.
    groups = np.linalg.matrix_power(is_linked, len(dated)).argmax(axis=1)
    return [np.array(dated)[groups == group].tolist() for group in np.unique(groups)]


def _calendar_days(column: Column) -> np.ndarray:
    """Return each date's day in UTC."""
    seconds = (column.values + column.field.offset).clip(-_FARTHEST, _FARTHEST)
    return (seconds // DAY).astype("M8[D]")


def _years(column: Column) -> np.ndarray:
    """Return each row's year on a scale that keeps their order, or NaN where it is missing."""
    if column.field.is_year:
        return column.values
    return np.where(column.missing, np.nan, _calendar_days(column).astype("M8[Y]").astype(np.int64))


def _shift_of_dates(columns: Sequence[tuple[Column, Column]]) -> np.ndarray:
    """Return the seconds by which each new row must move back to lie within the history.

    `columns` pairs each date column of the history with that of the new rows.

    The shift is the row's distance past the end of the history, rounded up to the longest cycle
    that the history spans: a year, a week or a day. A date that is far later than the row's other
    dates does not set the shift, and a row that is over five years late does not move, so both can
    still be reported.

    The distance is not rounded for a column of years, or for a history that is shorter than a day.
    """
    lateness, span = [], np.inf
    for old, new in columns:
        unit = YEAR if old.field.is_year else 1
        start, end = _ends(old)
        with np.errstate(over="ignore"):
            lateness.append((new.values - end) * unit)
            span = min(span, (end - start) * unit)
    is_in_step = np.array(lateness) <= np.fmin.reduce(lateness) + span / 2
    late = np.where(is_in_step, lateness, 0).max(axis=0)
    late = np.where((late > 0) & (late <= _LONGEST_PAUSE), late, 0)
    first = columns[0][1]
    if first.field.is_year or span < _NEARLY_A_CYCLE * DAY:
        return late
    if span >= _NEARLY_A_CYCLE * YEAR:
        return _calendar_years(np.ceil(late / YEAR), first)
    cycle = _WEEK if span >= _NEARLY_A_CYCLE * _WEEK else DAY
    return np.ceil(late / cycle) * cycle


def _calendar_years(years: np.ndarray, dates: Column) -> np.ndarray:
    """Return the seconds back to the same day and month, this many years before each date.

    `years` has a whole number for each row. Where the date is missing, years of average length are
    used, since the other dates of its group must still move.
    """
    month = _calendar_days(dates).astype("M8[M]")
    earlier = month - (12 * years).astype("m8[M]")
    days = (month.astype("M8[D]") - earlier.astype("M8[D]")).astype(np.int64)
    return np.where(dates.missing, np.round(years * YEAR / DAY), days) * DAY
