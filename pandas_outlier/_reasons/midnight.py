"""Times of day that are written as HHMM. For the checks, 0005 comes just after 2359."""

from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.case import Rows
from pandas_outlier._statistics import present
from pandas_outlier._table.column import Column

_WHOLE_DAY = 2_400
# With fewer distinct values, it may be chance that none has 60 minutes or more.
_LEAST_VALUES = 40
# The day is cut open at the quietest of the hours before this one.
_MORNING = 7


def past_midnight(rows: Rows, reference: np.ndarray) -> Rows | None:
    """The rows with the small hours counted on from 2400, or None if no column has any."""
    features = list(rows.features)
    for j, column in enumerate(features):
        if (cut := _quiet_hour(column, reference)) is not None:
            is_early = (column.values >= 0) & (column.values < 100 * cut)
            features[j] = replace(column, values=column.values + _WHOLE_DAY * is_early)
    return None if tuple(features) == rows.features else replace(rows, features=tuple(features))


def _quiet_hour(column: Column, reference: np.ndarray) -> int | None:
    if column.kind != "number" or column.field.offset or (column.values[:20] % 1 > 0).any():
        return None
    values = present(column.values[reference])
    times = values[(values >= 0) & (values <= _WHOLE_DAY) & (values % 100 < 60) & (values % 1 == 0)]
    distinct = np.unique(times)
    if len(times) < 0.99 * len(values) or np.count_nonzero(distinct % 100 > 0) < _LEAST_VALUES:
        return None
    if np.count_nonzero(distinct > 1_200) < _LEAST_VALUES / 4:
        return None
    hours = np.bincount((times // 100).astype(int), minlength=24)[:_MORNING]
    quietest = np.flatnonzero(hours == hours.min())
    return max(1, int(quietest[len(quietest) // 2]))
