"""Unwrap times of day that are written as HHMM, so that 0005 comes just after 2359."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._table.column import Column

# In HHMM, an hour adds this to the number.
_HOUR = 100
# The last two digits of a time are below this.
_MINUTES = 60
# Midnight may also be written as this.
_WHOLE_DAY = 2_400
# This share of the values must be times. The others may be wrong.
_NEARLY_ALL = 0.99
# With fewer distinct values, it may be chance that none has 60 minutes or more.
_LEAST_VALUES = 40
# So many of them must be after noon, or they may be minutes and seconds.
_LEAST_AFTER_NOON = 10
# The day is taken to start at the quietest of the hours before this one.
_MORNING = 7


def unwrap_midnight(columns: Sequence[Column], reference: np.ndarray) -> tuple[Column, ...]:
    """Return the columns, with 2400 added to the small hours in those that hold HHMM times."""
    unwrapped = list(columns)
    for j, column in enumerate(columns):
        if (start := _start_of_day(column, reference)) is not None:
            is_early = (column.values >= 0) & (column.values < _HOUR * start)
            values = np.where(is_early, column.values + _WHOLE_DAY, column.values)
            unwrapped[j] = replace(column, values=values)
    return tuple(unwrapped)


def _start_of_day(column: Column, reference: np.ndarray) -> int | None:
    """Return the early hour with the fewest reference rows, or None if the column is not HHMM.

    A column is HHMM if nearly all its values are valid times, and they are too varied for that to
    be chance. Where several hours are equally quiet, the middle one is returned.
    """
    if column.kind != "number" or column.field.offset:
        return None
    values = present(column.values[reference])
    times = values[(values >= 0) & (values <= _WHOLE_DAY) & (values == values.round())]
    times = times[times % _HOUR < _MINUTES]
    distinct = np.unique(times)
    if (
        len(times) < _NEARLY_ALL * len(values)
        or np.count_nonzero(distinct % _HOUR > 0) < _LEAST_VALUES
    ):
        return None
    if np.count_nonzero(distinct > _WHOLE_DAY / 2) < _LEAST_AFTER_NOON:
        return None
    hours = np.bincount((times // _HOUR).astype(int), minlength=_MORNING)[:_MORNING]
    quietest = np.flatnonzero(hours == hours.min())
    return max(1, int(quietest[len(quietest) // 2]))
