"""Find the rows that repeat one reading of a continuous column.

A sensor that holds its value, a duplicated row and a join all copy a measurement into several rows.
These are pseudoreplicates. If they count as each other's neighbors, every old row looks crowded and
every new reading looks isolated, whatever its value. So such rows are left out together, as in
leave-one-group-out cross-validation.
"""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._table.column import Column

# A column with fewer distinct values holds settings or grades, among which a new one is news.
_LEAST_DISTINCT = 20
# A value that more than this share of the rows hold is a real mode, such as an amount of 0.
_MOST_SHARED = 0.1
# Ties must exceed what rounding explains by this share of the rows, which chance seldom gives.
_LEAST_EXCESS = 0.25
# The step of a rounded column is this quantile of its gaps, so that a few stray values do no harm.
_STEP_QUANTILE = 0.1


def repeated_readings(columns: Sequence[Column], rows: np.ndarray) -> dict[int, np.ndarray]:
    """Return a code for each of `rows`, by the position of each column that repeats its readings.

    Rows with the same reading share a code. The code is -1 for a value that is missing, occurs once
    or is a mode.
    """
    found = {}
    for j, column in enumerate(columns):
        if not column.is_category and len(readings := _readings(present(column.values[rows]))):
            slots = np.searchsorted(readings, column.values[rows]).clip(max=len(readings) - 1)
            found[j] = np.where(readings[slots] == column.values[rows], slots, -1)
    return found


def _readings(values: np.ndarray) -> np.ndarray:
    """Return the sorted values that are repeated readings, or none if rounding explains the ties.

    In a column that is merely rounded, a row is about as likely to have another row one step above
    it as at its own value. Copies raise only the second share, so the two are compared.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < _LEAST_DISTINCT:
        return distinct[:0]
    gaps = np.diff(distinct / 2, append=np.inf)  # Halving keeps huge gaps from overflowing.
    step = np.quantile(gaps[:-1], _STEP_QUANTILE, method="lower")
    is_mode = counts > _MOST_SHARED * len(values)
    is_repeated, has_next = (counts > 1) & ~is_mode, (gaps < 1.5 * step) & ~is_mode
    excess = counts[is_repeated].sum() - counts[has_next].sum()
    return distinct[is_repeated & (excess > _LEAST_EXCESS * counts[~is_mode].sum())]
