"""Apply fixes to a copy of a frame, keeping each column's dtype where the new values fit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.views.data import FixData, ReportData
from pandas_outlier._table.cells import plain, take_rows
from pandas_outlier._table.conversion import converted


def with_fixes(data: ReportData, fixes: Sequence[FixData], strip_all: bool) -> pd.DataFrame:
    """Return a copy of the report's frame with these fixes applied.

    Cells are fixed first, so that their new values are stripped and converted with the rest of
    their column. Rows are dropped last. `strip_all` strips every column of text.
    """
    frame, keys = data.frame.copy(), {fix.key for fix in fixes}
    # Some padded cells have a line of their own. If the user left it out, they stay as they are.
    new, kept = defaultdict[int, dict](dict), defaultdict[int, dict](dict)
    for cell in data.cells:
        if cell.fix in keys:
            new[cell.column][cell.position] = cell.suggested
        elif cell.repairable:
            kept[cell.column][cell.position] = cell.found
    stripped = {fix.strips for fix in fixes}
    formats = dict(fix.converts for fix in fixes if fix.converts)
    for j in range(frame.shape[1]):
        series = _with_values(frame.iloc[:, j], new[j])
        if strip_all or j in stripped:
            series = _with_values(_stripped(series), kept[j])
        if j in formats:
            series = converted(series, formats[j])
        frame.isetitem(j, series.set_axis(frame.index))  # type: ignore[arg-type]
    dropped = [row for fix in fixes for row in fix.drops]
    return (
        take_rows(frame, np.delete(np.arange(len(frame)), dropped).tolist()) if dropped else frame
    )


def _stripped(series: pd.Series) -> pd.Series:
    """Return a column without leading and trailing whitespace in its text.

    Categories keep their order. Those that become equal are merged, in the place of the first.
    """
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return _with_values(series, {row: own.strip() for row, own in padded_cells(series).items()})
    if not padded_cells(old := pd.Series(series.cat.categories)):
        return series
    merged, categories = _stripped(old).factorize()
    codes = np.append(merged, -1)[series.cat.codes]  # The code of a missing value is -1.
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(categories), series.cat.ordered))


def _with_values(series: pd.Series, by_row: Mapping[int, Any]) -> pd.Series:
    """Return a column with new values at some positions, in the same dtype if the values fit."""
    if not by_row:
        return series
    dtype, values = series.dtype, list(by_row.values())
    if isinstance(dtype, pd.SparseDtype):
        whole = _with_values(plain(series), by_row)
        return whole.astype(dtype) if whole.dtype == dtype.subtype else whole
    known = [value for value in values if value is not None]
    series = _with_room(series, known, has_missing=len(known) < len(values))
    array = series.array.copy()
    array[np.array(list(by_row))] = pd.array(values, dtype=series.dtype)  # type: ignore[arg-type]
    return pd.Series(array, name=series.name, dtype=series.dtype)


def _with_room(series: pd.Series, known: list[Any], has_missing: bool) -> pd.Series:
    """Return the column in a dtype that can hold the `known` new values, and missing ones."""
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return series.cat.add_categories(
            [v for v in dict.fromkeys(known) if v not in dtype.categories]
        )
    if str(dtype).startswith("dictionary") or str(dtype).endswith("_view[pyarrow]"):
        return plain(series).reset_index(drop=True)
    if str(dtype).startswith("decimal"):
        # Arrow fixes the number of decimals, so a value with more needs Python's decimals.
        scale = dtype.pyarrow_dtype.scale  # type: ignore[union-attr]
        return (
            series if all(-v.as_tuple().exponent <= scale for v in known) else series.astype(object)
        )
    return _wide_enough(series, known, has_missing) if dtype.kind in "iu" else series


def _wide_enough(series: pd.Series, known: list[Any], has_missing: bool) -> pd.Series:
    """Return integers as floats if a new value is a fraction, or as nullable if one is missing."""
    is_numpy = isinstance(series.dtype, np.dtype)
    if not all(isinstance(value, int) for value in known):
        return series.astype("float64" if is_numpy else "Float64")
    limits = np.iinfo(getattr(series.dtype, "numpy_dtype", series.dtype))  # type: ignore[type-var]
    if not all(limits.min <= value <= limits.max for value in known):
        return series.astype("Int64")
    return series.convert_dtypes() if has_missing and is_numpy else series


def padded_cells(series: pd.Series) -> dict[int, str]:
    """Return the cells that start or end with whitespace, by their position.

    Python's definition of whitespace is used for every dtype, so that the result does not depend
    on how the text is stored.
    """
    if series.dtype.kind in "biufcmM":
        return {}
    values = plain(series).to_numpy(dtype=object).tolist()
    return {
        row: value
        for row, value in enumerate(values)
        if isinstance(value, str) and value != value.strip()
    }
