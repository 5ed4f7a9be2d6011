"""A part of the date that has not yet come round in the history says nothing of a new row.

The history may hold one day of September, and no October at all. So the checks see all of its
months as one.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.baseline.followers import Clock
from pandas_outlier._reasons.case import Rows
from pandas_outlier._table.column import Column


def seen_once(history: Rows) -> list[int]:
    """The positions of such features."""
    no_rows = np.empty(0)
    clocks = [
        Clock(column, no_rows, no_rows, no_rows > 0)
        for column in history.columns
        if column.kind == "date" and not column.missing.all()
    ]
    return [
        j
        for j, column in enumerate(history.features)
        if clocks and min(clocks, key=lambda each: each.changes(column)).has_seen_once(column)
    ]


def as_one_season(rows: Rows, features: Collection[int], reference: np.ndarray) -> Rows:
    """Gaps stay, and so do values beyond those of the reference rows."""
    columns = list(rows.features)
    for j in features:
        values, is_known = columns[j].values, ~columns[j].missing
        low, high = values[reference & is_known].min(), values[reference & is_known].max()
        is_seen = is_known & (values >= low) & (values <= high)
        columns[j] = Column(columns[j].field, np.where(is_seen, low, values))
    return replace(rows, features=tuple(columns)) if features else rows
