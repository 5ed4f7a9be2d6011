"""Read new rows the way the first ones were read, without needing those."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import read_category, read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, Field
from pandas_outlier._table.fillers import note_fillers
from pandas_outlier._table.names import Names
from pandas_outlier._warnings import Notices, quoted

Schema = tuple[Field, ...]

_NEW_LEVELS = "New categories in {}: no original row has them, so they count as the rarest."
_BOOLEANS = {"1": "True", "true": "True", "0": "False", "false": "False"}


def schema_of(columns: Iterable[Column]) -> Schema:
    return tuple(column.field for column in columns)


def read_new_rows(frame: pd.DataFrame, schema: Iterable[Field]) -> list[Column]:
    """A column for each field. New levels follow the known ones."""
    names, notices, columns = Names(frame), Notices(), []
    for field in schema:
        series = frame.iloc[:, names.position("The new rows lack a column", field.label)]
        read = _read_levels if field.is_category else _read_numeric
        columns.append(read(series, field, notices))
        note_fillers(columns[-1], notices)
    notices.emit()
    return columns


def _read_numeric(series: pd.Series, field: Field, notices: Notices) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    if series.dtype.kind == "b":
        series = series.astype("Float64")
    column = read_column(field.label, series, notices, field.kind if field.was_text else None)
    if column is not None and column.missing.all():
        return Column(field, np.full(len(series), np.nan))
    if column is None or column.kind != field.kind:
        raise ValueError(
            f"Column {field.label!r} held {field.kind}s, but the new rows hold values "
            f"such as {quoted(series.dropna().head(3))}. Convert it first."
        )
    if (column.field.zone is None) != (field.zone is None):
        raise ValueError(
            f"Column {field.label!r} has a time zone in only one of the two tables. "
            "Use .dt.tz_localize(...) to make them agree."
        )
    shift = column.field.offset - field.offset
    values = column.values + float(shift) if shift else column.values
    return Column(field, values % DAY if field.is_clock else values)


def _read_levels(series: pd.Series, field: Field, notices: Notices) -> Column:
    column = read_category(field.label, series)
    texts = column.field.level_texts
    if set(field.level_texts) <= {"True", "False", None}:
        texts = tuple(_BOOLEANS.get(str(text).strip().lower(), text) for text in texts)
    position, levels = {text: j for j, text in enumerate(field.level_texts)}, list(field.levels)
    for text, level in zip(texts, column.field.levels, strict=True):
        if text not in position:
            position[text] = len(levels)
            levels.append(level)
    if len(levels) > len(field.levels):
        example = levels[len(field.levels)]
        notices.add(_NEW_LEVELS, field.label, "a missing value" if example is None else example)
        field = replace(field, levels=tuple(levels))
    lookup = np.array([position[text] for text in texts], dtype=np.int32)
    return Column(field, lookup[column.values])
