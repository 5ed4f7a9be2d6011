"""Apply fixes to a copy of a frame, keeping each column's dtype where the new values fit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.results.cells import WrongCell
from pandas_outlier._table.cells import plain, take_rows
from pandas_outlier._table.conversion import converted
from pandas_outlier._table.field import Field


@dataclass(frozen=True, eq=False)
class FixApplier:
    """Holds what each line of `fixes` does, by its key."""

    frame: pd.DataFrame
    cells: list[WrongCell]
    # The position of the column to convert from text, and how it is read.
    conversions: dict[str, tuple[int, Field]] = field(default_factory=dict)
    drops: dict[str, list[int]] = field(default_factory=dict)  # The rows to drop.
    strips: dict[str, list[int]] = field(default_factory=dict)  # The columns to strip.

    def _with_cells(self, cells: Iterable[WrongCell]) -> pd.DataFrame:
        """Return a copy of the frame in which these cells have their suggested values."""
        frame, by_column = self.frame.copy(), defaultdict[int, dict[int, Any]](dict)
        for cell in cells:
            by_column[cell.column][cell.row] = cell.suggested
        for column, values in by_column.items():
            _put(frame, column, _with_values(frame.iloc[:, column], values))
        return frame

    def with_fixes(self, keys: Collection[object], strip_all: bool = False) -> pd.DataFrame:
        """Return a copy of the frame with the fixes that have these keys.

        Cells are fixed first, so that their new values are stripped and converted with the rest
        of their column. Rows are dropped last. `strip_all` strips every column of text.
        """
        frame = self._with_cells(cell for cell in self.cells if cell.fix in keys)
        chosen = [j for key, columns in self.strips.items() if key in keys for j in columns]
        for j in range(frame.shape[1]) if strip_all else chosen:
            # Some padded cells have a line of their own, which the user may have left out.
            kept = {
                c.row: c.found
                for c in self.cells
                if c.column == j and c.is_sure and c.fix not in keys
            }
            _put(frame, j, _with_values(_stripped(frame.iloc[:, j]), kept))
        for column, own in (own for key, own in self.conversions.items() if key in keys):
            frame.isetitem(column, converted(frame.iloc[:, column], own))  # type: ignore[arg-type]
        dropped = [row for key, rows in self.drops.items() if key in keys for row in rows]
        return (
            take_rows(frame, np.delete(np.arange(len(frame)), dropped).tolist())
            if dropped
            else frame
        )


def _put(frame: pd.DataFrame, column: int, series: pd.Series) -> None:
    frame.isetitem(column, series.set_axis(frame.index))  # type: ignore[arg-type]


def _stripped(series: pd.Series) -> pd.Series:
    """Return a column without leading and trailing whitespace in its text."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return with_stripped_categories(series)
    return _with_values(series, {row: text.strip() for row, text in padded_cells(series).items()})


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
