"""Integer arithmetic that does not wrap around, whatever the dtype of the columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

# Half of the range of int64, which leaves room for the rounding error of an estimate in floats.
_SAFE_SIZE = 2**62


def widened(series: pd.Series) -> pd.Series:
    """Return integers as signed 64-bit ones, or as Python's if they do not fit."""
    if series.dtype.kind == "u" and (series > np.uint64(_SAFE_SIZE)).any():
        return _as_python_integers(series)
    return series.astype("int64" if isinstance(series.dtype, np.dtype) else "Int64")


def without_overflow(function: Callable[..., Any], *values: Any) -> Any:
    """Return `function(*values)`, with an exact result where int64 would overflow.

    The result is first estimated in floats. Only if that is near the limit of int64 is it
    calculated with Python's integers, which are exact but slow.
    """
    if not all(map(_holds_integers, values)):
        return function(*values)
    estimate = function(*map(as_floats, values))
    sizes = np.abs(np.asarray(estimate, dtype=float))
    if np.isinf(sizes).any():  # Such as a huge power, whose digits would fill the memory.
        return estimate
    is_large = (sizes >= _SAFE_SIZE).any() or any(map(is_beyond_int64, values))
    return function(*(map(_as_python_integers, values) if is_large else values))


def is_beyond_int64(value: Any) -> bool:
    """Return whether a value holds Python's integers, which numpy cannot divide or take logs of."""
    if isinstance(value, pd.Series):
        return value.dtype == object and _holds_integers(value)
    return isinstance(value, int) and abs(value) >= _SAFE_SIZE


def as_floats(value: Any) -> Any:
    """Return a Series or a scalar of numbers as float64, with NaN for missing values."""
    if isinstance(value, pd.Series):
        return pd.Series(value.to_numpy(float, na_value=np.nan), value.index)
    return np.float64(value)


def as_objects(series: pd.Series) -> pd.Series:
    """Return Python's own values, with NaN for missing ones, since None and NA do not calculate."""
    cells = np.where(series.isna(), np.nan, series.astype(object).to_numpy())
    return pd.Series(cells, series.index, dtype=object, name=series.name)


def _holds_integers(value: Any) -> bool:
    if isinstance(value, pd.Series):
        return infer_dtype(value) == "integer"
    return isinstance(value, int | np.integer)


def _as_python_integers(value: Any) -> Any:
    return as_objects(value) if isinstance(value, pd.Series) else int(value)
