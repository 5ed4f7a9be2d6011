"""What the calendar says of each row's time."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY

# A column is a part of the date if it equals one in this share of the rows. Some may be wrong.
_NEARLY_ALL = 0.9
_CALENDAR_LABEL = re.compile(
    r"(?i)^((iso|fiscal|calendar)[\W_]?)?(year|quarter|month|week|weekday|day|dow|hour)"
    r"([\W_]?(of[\W_]?(the[\W_]?)?[a-z]+|name|num|number|no))?$"
)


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


def _parts(dates: pd.DatetimeIndex) -> np.ndarray:
    """The hour and the weekday come last."""
    months = 100 * dates.year.astype(np.int64) + dates.month
    parts = [dates.year, dates.quarter, dates.month, dates.day, dates.day_of_year]
    parts += [months, 100 * months + dates.day, pd.Index(dates.isocalendar().week.astype(float))]
    return np.array([*parts, dates.hour, dates.day_of_week, dates.day_of_week + 1])


class DatePart(NamedTuple):
    """A column that restates a date, maybe in another time zone."""

    slot: int
    hours: int

    @property
    def comes_round(self) -> bool:
        """Within a week, so that any history has seen all its values."""
        return self.slot >= 8

    def of(self, time: Column) -> np.ndarray:
        wall = wall_seconds(time) + 3_600 * self.hours
        return _parts(pd.DatetimeIndex(wall.astype("M8[s]")))[self.slot]


def part_of_the_date(time: Column, values: np.ndarray) -> DatePart | None:
    if time.kind != "date" or (values[:20] % 1).any() or not len(values):
        return None
    some = slice(None, None, 1 + len(values) // 300)
    values, hours = values[some], np.arange(-14, 15)
    if not 0 <= np.median(values) < 1e8:
        return None
    wall = wall_seconds(time.take(some)) + 3_600 * hours[:, None]
    parts = _parts(pd.DatetimeIndex(wall.ravel().astype("M8[s]")))
    matches = parts.reshape(len(parts), len(hours), -1) == values
    # Summer time takes in the next hour as well.
    shares = (matches[:, 1:] | matches[:, :-1]).mean(axis=2).max(axis=1)
    if shares.max() <= _NEARLY_ALL:
        return None
    exact = matches[shares.argmax()].mean(axis=1)
    best = hours[exact == exact.max()]
    return DatePart(int(shares.argmax()), int(best[len(best) // 2]))


def is_named_for_the_calendar(column: Column) -> bool:
    """A month or a day by its label, where the table may have no date to tell."""
    found = _CALENDAR_LABEL.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(column.label)))
    if found is None or column.kind not in ("number", "category"):
        return False
    if column.is_category:
        return len(column.field.levels) <= 54
    values = column.values[~column.missing]
    return not ((values % 1 > 0) | (values < 0) | (values > 366)).any() or column.field.is_year


def wall_seconds(time: Column) -> np.ndarray:
    """Since 1970 on the local clock. No date may be missing."""
    return _local_dates(time).tz_localize(None).to_numpy().astype("M8[s]").astype(np.int64)


def _local_dates(time: Column) -> pd.DatetimeIndex:
    seconds = np.floor(time.values).astype(np.int64) + time.field.offset
    dates, zone = pd.DatetimeIndex(seconds.view("M8[s]")), time.field.zone
    return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)
