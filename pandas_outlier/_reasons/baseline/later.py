"""That tomorrow's dates are later than all of a baseline's is no oddity.

So the checks see such a row moved back into the history, by whole years or weeks. Dates that go
together, such as those of an order and its shipping, move together and keep their distance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._reasons.baseline.followers import Clock, following
from pandas_outlier._reasons.case import Rows
from pandas_outlier._statistics import present
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, YEAR

# A date that is later still is more likely a slip than the day of a job that was never refitted.
_HORIZON = 5 * YEAR
# Dates go together if their ranks agree so well.
_TOGETHER = 0.9
# The history ends here, since its very last dates may be slips themselves.
_END = 0.99
# So a history spans a year or a week if what is left of it spans this share of one.
_NEARLY = 0.95
_WEEK = 7 * DAY
_FARTHEST = 1e15  # Seconds that numpy's calendar can count.


def moved_back(history: Rows, new: Rows) -> Rows:
    """`new` itself, if nothing moves."""
    old, own, width = history.features, list(new.features), len(new.features)
    if history.time is not None and new.time is not None and history.time.kind == "date":
        old, own = (*old, history.time), [*own, new.time]
    clocks: list[Clock] = []
    groups = _dates_that_go_together(old)
    for group in groups:
        way = _way_of(group, old, own, width)
        for j in reversed(group):
            dates, is_year = own[j].values, own[j].field.is_year
            own[j] = Column(own[j].field, dates - (np.round(way / YEAR) if is_year else way))
            if not is_year:
                is_late = (way > 0) | ((dates > _ends(old[j])[1]) & (j == width))
                clocks.append(Clock(old[j], dates, own[j].values, is_late))
    for j in set(range(width)).difference(*groups):
        own[j] = following(clocks, old[j], own[j])
    return new if tuple(own[:width]) == new.features else replace(new, features=tuple(own[:width]))


def _way_of(
    group: list[int], old: Sequence[Column], own: Sequence[Column], width: int
) -> np.ndarray:
    """The time is not judged, so it sets no way back. Years only follow, if they have dates."""
    judged = [j for j in group if j < width]
    if leaders := [j for j in judged if old[j].kind == "date"] or judged:
        return _way_back([old[j] for j in leaders], [own[j] for j in leaders])
    return np.zeros(len(own[0].values))


def is_far_off(history: Column, new: Column) -> np.ndarray:
    """A mask of the new dates that lie years before the history, or beyond the horizon."""
    start, end = _ends(history)
    return (new.values < start - _HORIZON) | (new.values > end + _HORIZON)


def _ends(column: Column) -> np.ndarray:
    if column.missing.all():
        return np.full(2, np.nan)
    return np.quantile(present(column.values), [1 - _END, _END], method="nearest")


def _dates_that_go_together(columns: Sequence[Column]) -> list[list[int]]:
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
    agreement = np.where(is_year | is_year[:, None], by_year.rank().corr(), by_value.rank().corr())
    is_linked = (agreement > _TOGETHER) | np.eye(len(dated), dtype=bool)
    groups = np.linalg.matrix_power(is_linked, len(dated)).argmax(axis=1)
    return [np.array(dated)[groups == group].tolist() for group in np.unique(groups)]


def _days(column: Column) -> np.ndarray:
    seconds = (column.values + column.field.offset).clip(-_FARTHEST, _FARTHEST)
    return (seconds // DAY).astype("M8[D]")


def _years(column: Column) -> np.ndarray:
    if column.field.is_year:
        return column.values
    return np.where(column.missing, np.nan, _days(column).astype("M8[Y]").astype(np.int64))


def _way_back(history: Sequence[Column], new: Sequence[Column]) -> np.ndarray:
    """For each new row, in seconds. A date that is far later than its partners stays too late."""
    lateness, span = [], np.inf
    for old, own in zip(history, new, strict=True):
        unit = YEAR if old.field.is_year else 1
        start, end = _ends(old)
        with np.errstate(over="ignore"):
            lateness.append((own.values - end) * unit)
            span = min(span, (end - start) * unit)
    is_in_step = np.array(lateness) <= np.fmin.reduce(lateness) + span / 2
    late = np.where(is_in_step, lateness, 0).max(axis=0)
    late = np.where((late > 0) & (late <= _HORIZON), late, 0)
    if new[0].field.is_year or span < _NEARLY * DAY:
        return late
    if span >= _NEARLY * YEAR:
        return _calendar_years(np.ceil(late / YEAR), new[0])
    cycle = _WEEK if span >= _NEARLY * _WEEK else DAY
    return np.ceil(late / cycle) * cycle


def _calendar_years(years: np.ndarray, dates: Column) -> np.ndarray:
    """In seconds, back to the same day of the same month, so that a column of months still fits."""
    month = _days(dates).astype("M8[M]")
    earlier = month - (12 * years).astype("m8[M]")
    days = (month.astype("M8[D]") - earlier.astype("M8[D]")).astype(np.int64)
    return np.where(dates.missing, np.round(years * YEAR / DAY), days) * DAY
