"""Derive seasonal cycles from dates, and recognize columns that restate a part of a date."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import DAY, YEAR

# Times are measured in seconds.
_HOUR = 3_600
# The period of a weekly cycle.
_WEEK = 7 * DAY
# The mean length of a month is the period of a monthly cycle.
_MONTH = YEAR / 12
# These parts of a date are attributes of a DatetimeIndex.
_PLAIN_PARTS = ("year", "quarter", "month", "day", "day_of_year", "hour", "day_of_week")
# The seconds that a table must span to show every value of a part, for the parts that do not
# repeat yearly. Any table is assumed to cover the hours of a day and the days of a week.
_CYCLES = {
    **dict.fromkeys(("hour", "day_of_week", "weekday from 1"), 0),
    "day": _MONTH - 2 * DAY,
    **dict.fromkeys(("year", "YYYYMM", "YYYYMMDD"), np.inf),
}
# Multiplying by this shifts a number by two digits, to build YYYYMM and YYYYMMDD.
_TWO_DIGITS = 100
# A day also has a phase for each quarter of an hour.
_MINUTES_IN_A_PHASE = 15
# A cycle must come round twice, or nearly, since months and years differ in length.
_LEAST_ROUNDS = 1.9
# The hours by which time zones differ from UTC.
_ZONES = np.arange(-14, 15)
# So many rows are enough to tell a part of the date.
_SAMPLED_ROWS = 300
# A year touches at most this many weeks, which bounds the levels of a calendar category.
_MOST_WEEKS = 54
# A year has at most this many days, which bounds the values of a calendar number.
_MOST_DAYS = 366
# A column is a part of the date if it equals one in this share of the rows. Some may be wrong.
_NEARLY_ALL = 0.9
# This matches labels such as "month", "fiscal_year", "day of the week" and "week_no".
_CALENDAR_LABEL = re.compile(
    r"(?i)^((iso|fiscal|calendar)[\W_]?)?(year|quarter|month|week|weekday|day|dow|hour)"
    r"([\W_]?(of[\W_]?(the[\W_]?)?[a-z]+|name|num|number|no))?$"
)


def cycles_of(time: Column) -> list[tuple[str, np.ndarray, float]]:
    """Return `(name, phase of each row, period in seconds)` for each usable calendar cycle.

    A cycle is usable if the dates span about two periods, the median interval between them is at
    most half a period (the Nyquist limit), and the rows fall in more than one phase. Phases are
    integer codes in local time. A name can occur twice, with two definitions of its phases.
    """
    if time.kind != "date":
        return []
    dates = local_dates(time)
    distinct = np.unique(np.floor(time.values))
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else np.inf
    days = dates.tz_localize(None).normalize()
    cycles: list[tuple[str, list[Any], float]] = [
        ("hour", [dates.hour], DAY),
        ("hour", [dates.hour, dates.minute // _MINUTES_IN_A_PHASE], DAY),
        ("weekday", [dates.day_of_week], _WEEK),
        ("weekday", [dates.day_of_week, dates.hour], _WEEK),
        ("month's end", [dates.is_month_end], _MONTH),
        ("month's end", [days + pd.offsets.BMonthEnd(0) == days], _MONTH),
        ("day of the month", [dates.day], _MONTH),
        ("season", [dates.month], YEAR),
    ]
    span = float(distinct[-1] - distinct[0]) + step
    return [
        (name, phases, period)
        for name, keys, period in cycles
        if 2 * step <= period <= span / _LEAST_ROUNDS and (phases := combined_codes(keys)).any()
    ]


def _parts(wall: np.ndarray) -> dict[str, pd.Index]:
    """Return each calendar part, by name, of times given in seconds on the local clock."""
    dates = pd.DatetimeIndex(wall.astype("M8[s]"))
    parts = {name: getattr(dates, name) for name in _PLAIN_PARTS}
    parts["YYYYMM"] = _TWO_DIGITS * dates.year.astype(np.int64) + dates.month
    parts["YYYYMMDD"] = _TWO_DIGITS * parts["YYYYMM"] + dates.day
    parts["week"] = pd.Index(dates.isocalendar().week.astype(float))
    return parts | {"weekday from 1": dates.day_of_week + 1}


class DatePart(NamedTuple):
    """Name the part of a date that a column restates, after a time zone shift of `hours`."""

    name: str
    hours: int

    @property
    def cycle(self) -> float:
        """Return the seconds that a table must span to contain every value of this part."""
        return _CYCLES.get(self.name, YEAR - _WEEK)

    def of(self, time: Column) -> np.ndarray:
        """Return this part of each date."""
        return np.asarray(_parts(wall_seconds(time) + _HOUR * self.hours)[self.name])


def part_of_the_date(time: Column, values: np.ndarray) -> DatePart | None:
    """Return the part of the date that over 90% of the values equal, or None.

    Every part is tried under every whole-hour time zone shift, on a sample of the rows. The best
    part must also make at most half as many mistakes as guessing the most common value. Where
    several shifts match equally well, the middle one is returned.
    """
    some = slice(None, None, 1 + len(values) // _SAMPLED_ROWS)
    values = values[some]
    if time.kind != "date" or not len(values) or np.mean(values % 1 == 0) <= _NEARLY_ALL:
        return None
    wall = wall_seconds(time.take(some)) + _HOUR * _ZONES[:, None]
    parts = _parts(wall.ravel())
    matches = np.array(list(parts.values())).reshape(len(parts), *wall.shape) == values
    # Accept two adjacent shifts, because daylight saving time alternates between them.
    shares = (matches[:, 1:] | matches[:, :-1]).mean(axis=2).max(axis=1)
    # A quantity that is mostly 1 equals the quarter until March, but a constant does as well.
    constant = np.unique(values, return_counts=True)[1].max() / len(values)
    if shares.max() <= _NEARLY_ALL or shares.max() < (1 + constant) / 2:
        return None
    exact = matches[shares.argmax()].mean(axis=1)
    best = _ZONES[exact == exact.max()]
    return DatePart(list(parts)[shares.argmax()], int(best[len(best) // 2]))


def is_named_for_the_calendar(column: Column) -> bool:
    """Return whether the label, such as "month", and the values suggest a calendar part.

    Unlike `part_of_the_date`, this needs no date column to compare with.
    """
    found = _CALENDAR_LABEL.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(column.label)))
    if found is None or column.kind not in ("number", "category"):
        return False
    if column.is_category:
        return len(column.field.levels) <= _MOST_WEEKS
    values = column.values[~column.missing]
    return (
        not ((values % 1 > 0) | (values < 0) | (values > _MOST_DAYS)).any() or column.field.is_year
    )


def wall_seconds(time: Column) -> np.ndarray:
    """Return the seconds since 1970 on the local clock. No date may be missing."""
    return local_dates(time).tz_localize(None).to_numpy().astype("M8[s]").astype(np.int64)


def local_dates(time: Column) -> pd.DatetimeIndex:
    """Return the dates in their own time zone, to the whole second. No date may be missing."""
    seconds = np.floor(time.values).astype(np.int64) + time.field.offset
    dates = pd.DatetimeIndex(seconds.view("M8[s]"))
    zone = time.field.zone
    return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)
