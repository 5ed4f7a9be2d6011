"""Recognize the moments that a local clock skips or repeats when daylight saving starts or ends."""

import datetime as dt
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from pandas_outlier._engine.fitting.calendar import wall_seconds
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, HOUR

_EPOCH = dt.datetime(1970, 1, 1)
# Daylight saving began after 1900, and Python's dates end in the year 9999.
_FIRST_DAY, _LAST_DAY = -70 * 365, 8_000 * 365


def at_clock_change(moments: Column, series: np.ndarray, step: float) -> np.ndarray:
    """Return a mask of the moments at which the clock of their series changes.

    `series` labels the series of each moment, and `step` is the spacing of a series in seconds.
    Moments with a time zone are looked up in that zone. Without one, each series is taken to be in
    the zone of the IANA database that explains most of its moments. One night therefore excuses a
    single change, although neighboring zones change in successive hours.
    """
    if moments.field.zone is not None:
        reach: float = max(HOUR, round(step))
        before, after = (Column(moments.field, moments.values + by) for by in (-reach, reach))
        return wall_seconds(after) - wall_seconds(before) != 2 * reach
    # With steps of over an hour, a change between two moments may displace the nearer one.
    reach = step / 2 if step > HOUR else 0
    distinct, which = np.unique(wall_seconds(moments), return_inverse=True)
    zones = pd.Series([_zones_changing_at(int(second), reach) for second in distinct], dtype=object)
    pairs = pd.DataFrame({"series": series, "zone": zones.array[which]}).explode("zone").dropna()
    best = pairs.groupby("series").zone.transform(lambda own: own.mode().iloc[0])
    return np.isin(np.arange(len(series)), pairs.index[pairs.zone == best])


def _zones_changing_at(second: int, reach: float) -> list[str]:
    """Return the zones whose clocks skip or repeat this local time, give or take `reach` seconds.

    The end of the skipped or repeated hour counts too, since some series are stamped with the end
    of each interval.
    """
    zones = _zones_changing_on(second // DAY)
    return [zone.key for zone in zones if _changes(zone, second - 1 - reach, second + reach)]


@cache
def _zones_changing_on(day: int) -> list[ZoneInfo]:
    """Return the zones whose clocks change on this day, counted from 1970, or on one beside it."""
    if not _FIRST_DAY < day < _LAST_DAY:
        return []
    start, end = (_EPOCH + dt.timedelta(days=day + more) for more in (-1, 2))
    return [zone for zone in _all_zones() if zone.utcoffset(start) != zone.utcoffset(end)]


def _changes(zone: ZoneInfo, start: float, end: float) -> bool:
    """Return whether the zone's offset from UTC changes between these local times, inclusive.

    In a skipped or repeated hour, `fold=0` gives the offset before the change and `fold=1` the
    offset after it.
    """
    first, last = (_EPOCH + dt.timedelta(seconds=second) for second in (start, end))
    return zone.utcoffset(first) != zone.utcoffset(last.replace(fold=1))


@cache
def _all_zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones())]
