"""What the calendar says of each row's time."""

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY

# A column is a part of the date if it equals one in this share of the rows. Some may be wrong.
_NEARLY_ALL = 0.9


def cycles_of(time: Column) -> list[tuple[str, np.ndarray, float]]:
    """Each calendar cycle that the rows span twice and resolve: its name, phases and seconds."""
    if time.kind != "date":
        return []
    dates = _local_dates(time)
    hour, weekday = dates.hour.to_numpy(np.int64), dates.day_of_week.to_numpy(np.int64)
    distinct = np.unique(np.floor(time.values))
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else np.inf
    cycles = [
        ("hour", hour, DAY),
        ("hour", hour * 4 + dates.minute.to_numpy(np.int64) // 15, DAY),
        ("weekday", weekday, 7 * DAY),
        ("weekday", weekday * 24 + hour, 7 * DAY),
        ("month's end", dates.is_month_end.astype(np.int64), 30.4 * DAY),
        ("month's end", _is_last_weekday(dates).astype(np.int64), 30.4 * DAY),
        ("day of the month", dates.day.to_numpy(np.int64), 30.4 * DAY),
        ("season", dates.month.to_numpy(np.int64), 365.25 * DAY),
    ]
    span = float(distinct[-1] - distinct[0]) + step
    return [c for c in cycles if 2 * step <= c[2] <= span / 1.9 and c[1].min() < c[1].max()]


def _is_last_weekday(dates: pd.DatetimeIndex) -> np.ndarray:
    left, weekday = (dates.days_in_month - dates.day).to_numpy(), dates.day_of_week.to_numpy()
    return np.where(weekday == 4, left <= 2, (weekday < 4) & (left == 0))


def is_part_of_the_date(time: Column, values: np.ndarray) -> bool:
    if time.kind != "date" or (values[:20] % 1).any():
        return False
    some = slice(None, None, 1 + len(values) // 500)
    dates, values = _local_dates(time.take(some)), values[some]
    parts = [dates.year, dates.quarter, dates.month, dates.day, dates.day_of_year, dates.hour]
    parts += [dates.day_of_week, dates.day_of_week + 1]
    months = 100 * dates.year.astype(np.int64) + dates.month
    parts += [months, 100 * months + dates.day]
    return any(np.mean(values == part.to_numpy()) > _NEARLY_ALL for part in parts)


def _local_dates(time: Column) -> pd.DatetimeIndex:
    seconds = np.floor(time.values).astype(np.int64) + time.field.offset
    dates, zone = pd.DatetimeIndex(seconds.view("M8[s]")), time.field.zone
    return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)
