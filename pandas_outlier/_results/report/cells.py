"""The wrong cells of a frame as it holds them, with their suggestions, and the mended frame."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._render.values import as_pandas
from pandas_outlier._table.cells import plain
from pandas_outlier._table.field import DAY, Field


class WrongCell(NamedTuple):
    row: int  # Positions in the frame.
    column: int
    found: Any
    cause: str | None
    is_repairable: bool
    suggested: Any
    pattern: str


def wrong_cells(
    frame: pd.DataFrame,
    rows: Rows,
    by_row: Sequence[Sequence[Reason]],
    positions: Sequence[int],
    patterns: Mapping[Reason, str],
) -> Iterator[WrongCell]:
    """The frame's rows are the last of `rows`. `positions` says where each column is in it."""
    first = len(rows) - len(frame)
    arrays = {
        j: frame.iloc[:, position].array for j, position in enumerate(positions) if position >= 0
    }
    for reasons in by_row:
        row, seen = reasons[0].row - first, set()
        for reason in (reason for reason in reasons if reason.is_clear):
            slip = reason.diagnosis and reason.diagnosis.slip
            for j in [
                reason.columns[0],
                *([slip.partner] if slip and slip.cause == "swap" else []),
            ]:
                if j not in seen and j in arrays:
                    seen.add(j)
                    found = arrays[j][row]
                    suggested = (
                        _as_held(reason.fix[j], rows.columns[j].field, found)
                        if j in reason.fix
                        else None
                    )
                    yield WrongCell(
                        row,
                        positions[j],
                        found,
                        reason.cause,
                        j in reason.fix,
                        suggested,
                        patterns[reason],
                    )


def _as_held(value: float | str, field: Field, like: Any) -> Any:
    """A stored value, in the type of the cell that it replaces."""
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return None
    if field.is_category:
        return field.levels[int(value)]
    if field.kind == "number":
        number = field.offset + int(value) if value.is_integer() else value
        if isinstance(like, str | Decimal):
            return type(like)(str(value if "." in str(like) and not field.offset else number))
        return type(like)(value) if isinstance(like, float | np.floating) else number
    moment = as_pandas(field, np.array([value]))[0]
    if field.is_clock:
        return (dt.datetime.min + moment).time()
    if isinstance(like, pd.Period):
        return moment.to_period(like.freq)
    if isinstance(like, str):
        is_day = len(like.strip()) == 10 and not (value + field.offset) % DAY
        return str(moment.date()) if is_day else moment.isoformat(sep="T" if "T" in like else " ")
    return moment.date() if type(like) is dt.date else moment


def mended(frame: pd.DataFrame, cells: Sequence[WrongCell]) -> pd.DataFrame:
    frame = frame.copy()
    for column in sorted({cell.column for cell in cells}):
        own = [cell for cell in cells if cell.column == column]
        series = frame.iloc[:, column].reset_index(drop=True)
        changed = _with_values(series, [cell.row for cell in own], [cell.suggested for cell in own])
        frame.isetitem(column, changed.set_axis(frame.index))  # type: ignore[arg-type]
    return frame


def _with_values(series: pd.Series, rows: list[int], values: list[Any]) -> pd.Series:
    """In the same dtype if the values fit. Integers become nullable for a gap, or else floats."""
    dtype, known = series.dtype, [value for value in values if value is not None]
    if isinstance(dtype, pd.CategoricalDtype):
        series = series.cat.add_categories(
            [v for v in dict.fromkeys(known) if v not in dtype.categories]
        )
    elif (
        isinstance(dtype, pd.SparseDtype)
        or str(dtype).startswith("dictionary")
        or str(dtype).endswith("_view[pyarrow]")
    ):
        whole = _with_values(plain(series).reset_index(drop=True), rows, values)
        return (
            whole.astype(dtype)
            if len(known) == len(values) and isinstance(dtype, pd.SparseDtype)
            else whole
        )
    elif dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))  # type: ignore[type-var]
        if not all(isinstance(v, int) and limits.min <= v <= limits.max for v in known):
            is_whole = all(isinstance(value, int) for value in known)
            series = series.astype(
                "Int64" if is_whole else "float64" if isinstance(dtype, np.dtype) else "Float64"
            )
        elif len(known) < len(values) and isinstance(dtype, np.dtype):
            series = series.convert_dtypes()
    array = series.array.copy()
    array[np.array(rows)] = pd.array(values, dtype=series.dtype)  # type: ignore[arg-type]
    return pd.Series(array, name=series.name, dtype=series.dtype)
