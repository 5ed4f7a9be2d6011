"""Rows that are equal in every column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column, combined_codes


def count_identical(columns: Sequence[Column], rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each of `rows`, how many of `among` equal it throughout. Missing equals missing."""
    for column in columns:
        # Most rows drop out at the first column with many values.
        among = among[pd.Index(column.values[among]).isin(column.values[rows])]
    if not len(among):
        return np.zeros(len(rows), dtype=int)
    codes = combined_codes([column.values[np.append(rows, among)] for column in columns])
    return np.bincount(codes[len(rows) :], minlength=codes.max() + 1)[codes[: len(rows)]]
