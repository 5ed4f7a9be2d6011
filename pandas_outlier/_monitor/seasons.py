"""Hide a calendar column from the checks if the history has not completed its cycle.

The history may hold one day of September and no October at all, which says nothing about what is
usual in those months. The checks therefore see all of its months as one.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.date_dependent import DateAxis
from pandas_outlier._table.column import Column


def incomplete_cycles(history: Rows) -> list[int]:
    """Return the positions of the features that are parts of a date with an incomplete cycle.

    Each feature is compared with the date column in whose order it changes least often.
    """
    no_rows = np.empty(0)
    axes = [
        DateAxis(column, no_rows, no_rows, no_rows > 0)
        for column in history.columns
        if column.kind == "date" and not column.missing.all()
    ]
    return [
        j
        for j, column in enumerate(history.features)
        if axes and min(axes, key=lambda each: each.changes(column)).has_seen_once(column)
    ]


def hide_incomplete_cycles(rows: Rows, features: Collection[int], reference: np.ndarray) -> Rows:
    """Return the rows with each of these features set to one value.

    Missing values are kept, and so are values outside the range of the `reference` rows.
    """
    columns = list(rows.features)
    for j in features:
        values, is_known = columns[j].values, ~columns[j].missing
        low, high = values[reference & is_known].min(), values[reference & is_known].max()
        is_seen = is_known & (values >= low) & (values <= high)
        columns[j] = Column(columns[j].field, np.where(is_seen, low, values))
    return replace(rows, features=tuple(columns)) if features else rows
