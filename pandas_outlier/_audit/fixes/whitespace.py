"""Find and strip leading and trailing whitespace in a column of any dtype."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import plain


def is_padded(value: object) -> bool:
    """Return whether a value is text that starts or ends with whitespace."""
    return isinstance(value, str) and value != value.strip()


def strip(value: Any) -> Any:
    """Return text without leading and trailing whitespace, and any other value as it is."""
    return value.strip() if is_padded(value) else value


def padded_cells(series: pd.Series) -> dict[int, str]:
    """Return the cells that start or end with whitespace, by their position.

    Python's definition of whitespace is used for every dtype, so that the result does not depend
    on how the text is stored.
    """
    if series.dtype.kind in "biufcmM":
        return {}
    values = plain(series).to_numpy(dtype=object).tolist()
    return {row: value for row, value in enumerate(values) if is_padded(value)}


def with_stripped_categories(series: pd.Series) -> pd.Series:
    """Return a categorical column with its categories stripped, in their order.

    Categories that become equal are merged, in the place of the first of them.
    """
    categories = series.cat.categories
    if not any(map(is_padded, categories)):
        return series
    merged, stripped = pd.Index(list(map(strip, categories)), dtype=categories.dtype).factorize()
    codes = np.append(merged, -1)[series.cat.codes]  # The code of a missing value is -1.
    values = pd.Categorical.from_codes(codes, stripped, series.cat.ordered)
    return pd.Series(values, series.index, name=series.name)
