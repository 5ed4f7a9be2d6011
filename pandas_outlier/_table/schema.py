"""Read new rows the way the first ones were read, without needing those."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import Notices, quoted
from pandas_outlier._table.cells import read_as_written, read_category, read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, Field, level_text
from pandas_outlier._table.fillers import note_fillers
from pandas_outlier._table.names import Names
from pandas_outlier._table.recovery import format_of_text, known_spellings, with_durations
from pandas_outlier._table.redacted import with_recognized_levels

Schema = tuple[Field, ...]

_NEW_LEVELS = (
    "New categories in {} did not occur in the original rows, so they count as the rarest ones. "
    "If they are known categories in another spelling, correct them first."
)
# A column of booleans may come back from a file or database in these spellings.
_BOOLEANS = {"1": "True", "true": "True", "0": "False", "false": "False"}


def schema_of(columns: Iterable[Column]) -> Schema:
    return tuple(column.field for column in columns)


def read_new_rows(
    frame: pd.DataFrame, schema: Iterable[Field], warns_of_levels: bool = True
) -> list[Column]:
    """Return a column for each field. Levels that are new come after the known ones."""
    notices, columns = Notices(), []
    for field, series in _series(frame, schema):
        columns.append(_read_as(field, series, notices, warns_of_levels))
        note_fillers(columns[-1], notices)
    notices.emit()
    return columns


def why_unreadable(frame: pd.DataFrame, field: Field) -> str | None:
    """Return the error that `read_new_rows` would raise for a column that the frame has."""
    try:
        _read_as(*next(_series(frame, [field])), Notices(), False)
    except ValueError as error:
        return str(error)
    return None


def _read_as(field: Field, series: pd.Series, notices: Notices, warns_of_levels: bool) -> Column:
    """Return one column of new rows in the levels, offset and precision of its field."""
    if field.is_category:
        field, column = with_recognized_levels(field, series), read_category(field.label, series)
        texts = known_spellings(field, column.field.levels)
        return _in_levels_of(field, column, texts, notices if warns_of_levels else Notices())
    if field.levels:
        return _read_ordered_levels(series, field)
    column = _read_numeric(series, field, read_column, notices)
    return replace(_rebased(_in_precision_of(field, column), field), unparsed=column.unparsed)


def read_new_identifiers(frame: pd.DataFrame, field: Field) -> Column:
    """Return the identifiers of new rows, as missing values if they are absent or unreadable."""

    def read(series: pd.Series) -> Column:
        if field.is_category:
            return _read_levels_as_written(series, field)
        return _rebased(_read_numeric(series, field, read_column, Notices()), field)

    with suppress(KeyError, ValueError):
        return read(next(_series(frame, [field]))[1])
    return read(pd.Series(np.full(len(frame), np.nan)))


def read_rows_as_written(
    frame: pd.DataFrame, schema: Iterable[Field], notices: Notices
) -> dict[Hashable, Column]:
    """Return new rows for the conditions of a rule, which must select what pandas and SQL do.

    So levels are taken as they are written, and numbers keep their own precision and offset.
    """
    return {
        field.label: _read_levels_as_written(series, field)
        if field.is_category
        else from_midnight(_read_numeric(series, field, read_as_written, notices))
        for field, series in _series(frame, schema)
    }


def from_midnight(column: Column) -> Column:
    """Return a time of day as seconds since midnight. Any other column stays as it is."""
    return _rebased(column, replace(column.field, offset=0)) if column.field.is_clock else column


def _series(frame: pd.DataFrame, schema: Iterable[Field]) -> Iterator[tuple[Field, pd.Series]]:
    """Yield each field with the frame's column of that label, or raise KeyError."""
    names = Names(frame)
    for field in schema:
        yield field, frame.iloc[:, names.position("The new rows lack a column", field.label)]


def _read_numeric(
    series: pd.Series, field: Field, read: Callable[..., Column | None], notices: Notices
) -> Column:
    """Read new numbers, dates or durations with `read`, and raise if they are of another kind."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    series = with_durations(series, field, notices)
    if series.dtype.kind == "b":
        series = series.astype("Float64")
    column = read(field.label, series, notices, format_of_text(series, field))
    if column is not None and column.missing.all():
        return Column(field, np.full(len(series), np.nan), column.unparsed)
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
    return column


def _in_precision_of(field: Field, column: Column) -> Column:
    """Return new values in the first table's precision, so that 68.2 equals a float32 68.2."""
    coarsest = max(field, column.field, key=lambda each: each.epsilon)
    if field.epsilon == column.field.epsilon:
        return column
    with np.errstate(over="ignore"):
        coarse = column.values.astype(coarsest.float_type)
    if coarsest is field:
        return Column(column.field, np.where(np.isinf(coarse), column.values, coarse))
    distinct, codes = np.unique(coarse, return_inverse=True)
    return Column(column.field, distinct.astype(str).astype(float)[codes])


def _read_ordered_levels(series: pd.Series, field: Field) -> Column:
    """Read a `time` that is an ordered category. New levels must come later in its order."""
    column, known = read_category(field.label, series), field.level_texts
    if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered:
        order = series.cat.categories
        last = max((i for i, level in enumerate(order) if level_text(level) in known), default=-1)
        field = replace(field, levels=field.levels + tuple(order[last + 1 :]))
    position = {text: float(j) for j, text in enumerate(field.level_texts)} | {None: np.nan}
    if unplaced := [text for text in column.field.level_texts if text not in position]:
        raise ValueError(
            f"The time {field.label!r} has new values ({quoted(unplaced, 3)}) that have no place "
            "in its order. Make it an ordered category, with those after the known ones."
        )
    lookup = np.array([position[text] for text in column.field.level_texts])
    return Column(field, lookup[column.values])


def _rebased(column: Column, field: Field) -> Column:
    """Return the column with this field, and its values shifted to that field's offset."""
    shift = column.field.offset - field.offset
    values = column.values + float(shift) if shift else column.values
    return Column(field, values % DAY if field.is_clock else values)


def _read_levels_as_written(series: pd.Series, field: Field) -> Column:
    column = read_category(field.label, series)
    return _in_levels_of(field, column, column.field.level_texts, Notices())


def _in_levels_of(
    field: Field, column: Column, texts: Sequence[str | None], notices: Notices
) -> Column:
    """Return new categories numbered as in the first table, with new levels added last.

    `texts` has the text under which each of the column's own levels is looked up.
    """
    if field.is_boolean:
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
