"""Read dates, durations and times of day as seconds."""

import datetime as dt
from collections.abc import Hashable

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import middle
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, Field, Kind
from pandas_outlier._table.text import DURATION

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# A day starts at midnight, unless another hour leaves at most this share of the variance.
_CLEARLY_TIGHTER = 0.8


def read_times(label: Hashable, series: pd.Series) -> Column:
    """Return a Series of datetime or timedelta dtype as seconds.

    Dates are counted from their median, which becomes the field's offset, so that a float keeps
    their fractions of a second.
    """
    kind: Kind = "date" if series.dtype.kind == "M" else "duration"
    zone = getattr(series.dtype, "tz", None)
    stamps = (series if zone is None else series.dt.tz_convert(None)).to_numpy()
    per_second, missing = _PER_SECOND[series.dt.unit], np.isnat(stamps)
    seconds, rest = np.divmod(np.where(missing, 0, stamps.view(np.int64)), per_second)
    offset = int(middle(seconds[~missing])) if kind == "date" and not missing.all() else 0
    # A short negative duration is not -1 second plus nearly 1, which would lose its digits.
    borrowed = (seconds == -1) & (kind == "duration")
    values = (seconds - offset + borrowed) + (rest - borrowed * per_second) / per_second
    return Column(Field(label, kind, offset=offset, zone=zone), np.where(missing, np.nan, values))


def period_starts(series: pd.Series) -> pd.Series:
    """Return the start of each period.

    Coarse periods are converted by way of seconds, since pandas 2 would use nanoseconds, which end
    in the year 2262.
    """
    if str(series.dtype).endswith(("ms]", "us]", "ns]")):
        return series.dt.to_timestamp()
    ordinals = pd.PeriodIndex(series).asfreq("s", how="START").asi8
    return pd.Series(ordinals.view("M8[s]"), name=series.name)


def read_date_objects(label: Hashable, distinct: np.ndarray) -> Column:
    """Return Python or numpy dates as seconds.

    If any has a time zone, all are converted to UTC, and those without one are taken to be in UTC.
    """
    offsets = [value.utcoffset() if hasattr(value, "utcoffset") else None for value in distinct]
    wall = [
        value if offset is None else value.replace(tzinfo=None)
        for value, offset in zip(distinct, offsets, strict=True)
    ]
    # Microseconds reach the year 9999, which pandas 2's default of nanoseconds does not.
    stamps = np.array(wall, dtype=object).astype("M8[us]")
    stamps -= np.array([offset or dt.timedelta() for offset in offsets], dtype="m8[us]")
    column = read_times(label, pd.Series(stamps))
    return column.with_field(zone=dt.UTC) if set(offsets) - {None} else column


def read_duration_objects(label: Hashable, distinct: np.ndarray) -> Column:
    """Return Python, numpy or pandas durations as seconds, keeping any nanoseconds."""

    def seconds(span: dt.timedelta | np.timedelta64) -> float:
        exact = span.to_timedelta64() if isinstance(span, pd.Timedelta) else span
        if isinstance(exact, dt.timedelta):
            return exact.total_seconds()
        return float(exact / np.timedelta64(1, "s"))

    return Column(Field(label, "duration"), np.array([seconds(span) for span in distinct]))


def parse_durations(cells: np.ndarray) -> pd.Series:
    """Return the durations that pandas or Python wrote as text, with NaT for any other cell."""
    texts = [str(cell).strip() for cell in cells]
    durations = [text if DURATION.fullmatch(text) else None for text in texts]
    return pd.to_timedelta(pd.Series(durations, dtype=object), errors="coerce")


def read_times_of_day(label: Hashable, distinct: np.ndarray, counts: np.ndarray) -> Column:
    """Return times of day as seconds since the hour at which the day is taken to start.

    Times are circular, and 23:59 should lie next to 00:01 in a night shift. So the day starts at
    the hour that gives them the least variance, if that is clearly less than from midnight.
    `counts` has the number of rows for each distinct time.
    """
    seconds = np.array(
        [t.hour * 3_600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in distinct]
    )
    offsets = [(time.utcoffset() or dt.timedelta()).total_seconds() for time in distinct]
    if len(set(offsets)) > 1:
        seconds -= offsets
    starts = range(0, DAY, 3_600)
    shifted = ((seconds - start) % DAY for start in starts)
    spreads = np.array([np.cov(own, fweights=counts, ddof=0) for own in shifted])
    tightest = np.flatnonzero(spreads <= spreads.min() * (1 + 1e-9))
    start = 0 if spreads.min() >= _CLEARLY_TIGHTER * spreads[0] else starts[middle(tightest)]
    return Column(Field(label, "duration", offset=start, is_clock=True), (seconds - start) % DAY)
