"""Whether what some columns say of another changes over time, as a timetable does."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._reasons.protocol import Training
from pandas_outlier._table.column import Column, combined_codes

# Fewer groups that change may each have a lasting error. A smaller group shows no change.
_LEAST_CHANGES, _LEAST_ROWS = 4, 6
# With a change, rows far apart in time differ so many times as often as neighbors do.
_TIMES_AS_OFTEN = 2.5


def drifts(training: Training, target: int, given: Sequence[int]) -> bool:
    """Errors part rows that are close in time as often as those far apart. A change does not."""
    cells, columns = training.raw, training.raw.rows.columns
    if (clock := cells.rows.clock) is None or min(target, *given) < 0:
        return False
    groups, order = cells.once(
        ("by date", *given), lambda: _in_order([columns[j] for j in given], clock)
    )
    order = order[~columns[target].missing[order]]
    groups, values = groups[order], columns[target].values[order]
    sizes = np.bincount(groups)[groups]

    def differ(lags: np.ndarray | int) -> np.ndarray:
        """Of each row with a partner so many rows on: its group if they differ, else -1."""
        ends = (np.arange(len(order)) + lags).clip(max=len(order) - 1)
        return np.where(values[ends] != values, groups, -1)[
            (groups[ends] == groups) & (sizes >= _LEAST_ROWS)
        ]

    near, far = differ(1), differ(sizes // 2)
    if len(np.unique(far[far >= 0])) < _LEAST_CHANGES:
        return False
    return bool(np.mean(far >= 0) > _TIMES_AS_OFTEN * np.mean(near >= 0))


def _in_order(given: Sequence[Column], clock: Column) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, and the rows by group and time."""
    groups = combined_codes([column.values for column in given])
    return groups, np.lexsort((clock.values, groups))
