"""Whether what some columns say of another changes over time, as a timetable does."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._reasons.protocol import Training
from pandas_outlier._table.column import combined_codes

# Fewer groups that change may each have a lasting error.
_LEAST_CHANGES = 4


def drifts(training: Training, target: int, given: Sequence[int]) -> bool:
    """Errors part rows that are close in time as often as those far apart. A change does not."""
    rows = training.raw.rows
    dates = [rows.time] if rows.time else [c for c in rows.features if c.kind == "date"]
    dates = dates or [c for c in rows.features if c.field.is_year]
    if not dates or min(target, *given) < 0:
        return False
    groups = training.raw.once(
        ("codes", *given), lambda: combined_codes([rows.columns[j].values for j in given])
    )
    if groups.max() < _LEAST_CHANGES:
        return False
    order = training.raw.once(("by date", *given), lambda: np.lexsort((dates[0].values, groups)))
    order = order[~rows.columns[target].missing[order]]
    groups, values, sizes = (
        groups[order],
        rows.columns[target].values[order],
        np.bincount(groups[order]),
    )
    differ = []
    for lags in (np.ones_like(groups), sizes[groups] // 2):
        ends = (np.arange(len(order)) + lags).clip(max=len(order) - 1)
        is_pair = (groups[ends] == groups) & (sizes[groups] >= 6)
        differ.append(is_pair & (values[ends] != values))
        differ[-1] = differ[-1] / max(1, is_pair.sum())
    near, far = differ

    return bool(far.sum() > 2.5 * near.sum() and len(np.unique(groups[far > 0])) >= _LEAST_CHANGES)
