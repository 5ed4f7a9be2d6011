"""Times of day that are written as HHMM. For the checks, 0005 comes just after 2359."""

from dataclasses import replace

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.case import Rows
from pandas_outlier._table.column import Column

# As they are written: an hour, its minutes, and a day.
_HOUR, _MINUTES, _WHOLE_DAY = 100, 60, 2_400
# This share of the values must be times. The others may be wrong.
_NEARLY_ALL = 0.99
# With fewer distinct values, it may be chance that none has 60 minutes or more.
_LEAST_VALUES = 40
# So many of them must be after noon, or they may be minutes and seconds.
_LEAST_AFTER_NOON = 10
# The day is cut open at the quietest of the hours before this one.
_MORNING = 7


def past_midnight(rows: Rows, reference: np.ndarray) -> Rows | None:
    """The rows with the small hours counted on from 2400, or None if no column has any."""
    features = list(rows.features)
    for j, column in enumerate(features):
        if (cut := _quiet_hour(column, reference)) is not None:
            is_early = (column.values >= 0) & (column.values < _HOUR * cut)
            features[j] = replace(
                column, values=np.where(is_early, column.values + _WHOLE_DAY, column.values)
            )
    return None if tuple(features) == rows.features else replace(rows, features=tuple(features))


def _quiet_hour(column: Column, reference: np.ndarray) -> int | None:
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
