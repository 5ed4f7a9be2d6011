"""Test whether the relation between columns changes over time, as a timetable does."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._engine.protocol import Training
from pandas_outlier._table.column import Column, combined_codes

# With fewer groups that change, each change could be one lasting error.
_LEAST_CHANGES = 4
# A smaller group cannot tell a change from an isolated error.
_LEAST_ROWS = 6
# With a change, rows far apart in time differ so many times as often as neighbors do.
_TIMES_AS_OFTEN = 2.5


def drifts(training: Training, target: int, given: Sequence[int]) -> bool:
    """Return whether the target's value changes over time within groups of the given columns.

    This compares two points of a variogram. With each group sorted by time, it measures how often
    values differ one row apart, and half the group apart. Independent errors make the two rates
    equal, while a lasting change makes the second much higher.
    """
    cells, columns = training.raw, training.raw.rows.columns
    if (date_column := cells.rows.date_column) is None or min(target, *given) < 0:
        return False
    groups, order = cells.cached(
        ("by date", *given), lambda: _in_order([columns[j] for j in given], date_column)
    )
    order = order[~columns[target].missing[order]]
    groups, values = groups[order], columns[target].values[order]
    sizes = np.bincount(groups)[groups]

    def differ(lags: np.ndarray | int) -> np.ndarray:
        """Return, for each pair of rows at this lag, its group if they differ, or else -1."""
        ends = (np.arange(len(order)) + lags).clip(max=len(order) - 1)
        return np.where(values[ends] != values, groups, -1)[
            (groups[ends] == groups) & (sizes >= _LEAST_ROWS)
        ]

    near = differ(1)
    far = differ(sizes // 2)
    if len(np.unique(far[far >= 0])) < _LEAST_CHANGES:
        return False
    return bool(np.mean(far >= 0) > _TIMES_AS_OFTEN * np.mean(near >= 0))


def _in_order(given: Sequence[Column], date_column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's group code, and the row positions sorted by group and time."""
    groups = combined_codes([column.values for column in given])
    return groups, np.lexsort((date_column.values, groups))
