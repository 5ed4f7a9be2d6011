"""Rows that come together, as the lines of one order do, and so are no independent draws."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._table.column import Column, combined_codes

# A column marks clumps if two rows of one day share its value so many times as often as any two
# rows do, and yet a day that has the column has several such values.
_CLUMPED, _CLUMPS_IN_A_DAY = 3, 5


def find_clumps(columns: Sequence[Column], days: np.ndarray, is_old: np.ndarray) -> np.ndarray:
    """A code for each row, by the column that makes the largest clumps in the history."""
    alone = np.arange(len(days))
    best, most, in_days = alone, 0.0, _agreement(days[is_old])
    for column in columns:
        values = combined_codes([column.values, np.where(column.missing, alone, -1)])
        codes = combined_codes([days, values])
        within = _agreement(codes[is_old]) / in_days if in_days else 0
        if within > max(most, _CLUMPED * _agreement(values[is_old])):
            known = is_old & ~column.missing
            if _CLUMPS_IN_A_DAY * _agreement(codes[known]) < _agreement(days[known]):
                best, most = codes, within
    return best


def _agreement(codes: np.ndarray) -> float:
    """The share of all pairs of rows that have the same code."""
    counts = np.bincount(codes)
    return float(counts @ (counts - 1.0)) / len(codes) ** 2
