"""Read a Series of any dtype as a `Column` of floats or category codes."""

import datetime as dt
from collections.abc import Hashable, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import are_whole, middle, present
from pandas_outlier._common.warnings import Notices, quoted
from pandas_outlier._table import text, times
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field, Storage, TextFormat, level_text
from pandas_outlier._table.lossless import LOOKS_LIKE_LABELS
from pandas_outlier._table.reading import Reading, choose_reading, read_as

# A float holds every whole number below this.
EXACT_INTEGERS = 2**53
# Subtracting numbers of up to a few million leaves an error of at most this many machine epsilons.
_RESIDUE_ROUNDINGS = 2**22
# Such an error has at most this many significant bits, while a small measurement has all 53.
_RESIDUE_BITS = 8
# pandas, numpy and Arrow raise these for cells that they cannot convert.
UNREADABLE = (ArithmeticError, NotImplementedError, TypeError, ValueError)

_UNREADABLE = "Left out {}: the cells could not be read. Convert them to numbers, dates or text."
_UNUSABLE = (
    "Left out {}: the cells hold lists, dicts or complex numbers. Flatten them into columns with "
    "one number or text in each cell to use them."
)
_INFINITE = (
    "Infinite values in {} are treated as missing. To use them, clip them to a finite value."
)
_IF_LABELS = 'If the values are labels and not amounts, use .astype("category") to keep them so.'
_PLAIN_TEXT = {
    "number": "Cast {} from text to numbers. " + _IF_LABELS,
    "date": "Cast {} from text to dates. To avoid this warning, convert with pd.to_datetime first.",
}
_FORMATTED_TEXT = (
    "Cast {} from text. If that format is wrong, convert the text first. " + _IF_LABELS
)
_UNPARSEABLE = {
    "number": (
        "Cast {} to numbers. Cells that are not numbers, or that have another unit or format than "
        "the rest, are treated as missing. Correct them first to keep their values. " + _IF_LABELS
    ),
    "date": (
        "Cast {} to dates. Cells that are not dates in the column's format are treated as missing. "
        "Correct them first to keep their values."
    ),
}
_NOT_CAST = "Kept {} as text: "
_NEAR_LEVELS = (
    "Categories in {} differ only by case or spaces, and are treated as different. "
    "If they are the same, clean the column with .str.strip().str.lower()."
)
# These only say how a column's categories are treated, which is of no interest if it is left out.
CATEGORY_NOTICES = (_NOT_CAST + LOOKS_LIKE_LABELS, _NEAR_LEVELS)


def read_column(
    label: Hashable, series: pd.Series, notices: Notices, cast_to: TextFormat | None = None
) -> Column | None:
    """Return a Series as a column, or None, with a notice, if its cells cannot be used.

    Infinity becomes missing, and rounding error becomes 0. Text is read in the format `cast_to`
    if that is given, and else in the one that its own cells show.
    """
    column = read_as_written(label, series, notices, cast_to)
    if column is None or column.kind != "number":
        return column
    field, values = column.field, column.values
    sizes = np.abs(values)
    if (infinite := sizes == np.inf).any():
        notices.add(_INFINITE, label)
        field, values[infinite] = replace(field, lost_cells=True), np.nan
    values[_rounding_residue(sizes, field)] = 0
    return replace(column, field=replace(field, is_year=not field.offset and _are_years(values)))


def read_as_written(
    label: Hashable, series: pd.Series, notices: Notices, cast_to: TextFormat | None = None
) -> Column | None:
    """Return what `read_column` does, but keep infinity and rounding error, as databases do."""
    try:
        column = _read(label, series, notices, cast_to)
    except UNREADABLE as error:
        notices.add(_UNREADABLE, label, f"{type(error).__name__}: {error}"[:120])
        return None
    if column is not None:
        note_near_levels(column, notices)
    return column


def _rounding_residue(sizes: np.ndarray, field: Field) -> np.ndarray:
    """Return the rows that hold mere rounding error, such as the result of 0.1 + 0.2 - 0.3.

    Unlike a small measurement, such a residue has only a few binary digits.
    """
    largest = _RESIDUE_ROUNDINGS * field.epsilon if field.digits > 7 else 8 * field.epsilon
    small = np.flatnonzero((sizes < min(largest, 1e-6)) & (sizes > field.epsilon**1.5))
    return small[np.frexp(sizes[small])[0] * 2**_RESIDUE_BITS % 1 == 0]


def _are_years(values: np.ndarray) -> bool:
    """Return whether the values are whole, and most lie close together between 1000 and 2200."""
    if not are_whole(values) or not len(known := present(values)):
        return False
    # An area or a price may have the same median, but is spread more widely.
    low, high = np.quantile(known[:: 1 + len(known) // 10_000], [0.1, 0.9], method="nearest")
    return bool(low >= 1_000 and high <= 2_200 and high - low < 600)


def read_category(label: Hashable, series: pd.Series) -> Column:
    """Return a Series of any dtype as categories."""
    return _category(label, *distinct_values(series))


def distinct_values(series: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's position among the distinct values, or -1 if missing, and those values."""
    try:
        codes, distinct = pd.factorize(plain(series))
    except (TypeError, NotImplementedError) as error:
        raise ValueError(
            f"Column {series.name!r} holds lists or dicts, but needs one plain value in each cell."
        ) from error
    if distinct.dtype.kind == "u":  # By way of numpy, Arrow's largest would turn into floats.
        return codes, distinct.to_numpy(dtype=np.uint64).astype(object)
    return codes, np.asarray(distinct.astype(object))


def plain(series: pd.Series) -> pd.Series:
    """Return the Series in a dtype that all pandas functions accept. The index may be lost.

    Sparse and big-endian arrays become ordinary ones, and periods become their start times. Arrow
    numbers stay as they are, and other Arrow types become their pandas or Python equivalents.
    """
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return pd.Series(np.asarray(series), name=series.name)
    if isinstance(dtype, pd.PeriodDtype):
        return times.period_starts(series)
    if isinstance(dtype, np.dtype) and not dtype.isnative:
        return pd.Series(series.to_numpy().astype(dtype.newbyteorder("=")), name=series.name)
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow

        if str(dtype).startswith(("dictionary", "timestamp", "duration")):
            return pyarrow.array(series).to_pandas().rename(series.name)
        if dtype.kind not in "iuf":
            return pd.Series(pyarrow.array(series).to_pylist(), dtype=object, name=series.name)
    return series


def take_rows(frame: pd.DataFrame, rows: Sequence[int]) -> pd.DataFrame:
    """Return a copy of some rows, even of dtypes that `take` refuses, such as Arrow's views."""
    frame = frame.copy(deep=False)
    for j, dtype in enumerate(frame.dtypes):
        is_big_endian = isinstance(dtype, np.dtype) and not dtype.isnative
        if is_big_endian or str(dtype).endswith("_view[pyarrow]"):
            frame.isetitem(j, plain(frame.iloc[:, j]).to_numpy())
    return frame.take(list(rows))


def float_type(series: pd.Series) -> type[np.floating]:
    """Return the precision that the values are stored in, or float64 if they are not floats."""
    dtype = plain(series.iloc[:0]).dtype
    if dtype.kind != "f":
        return np.float64
    return np.dtype(f"f{min(dtype.itemsize, 8)}").type  # type: ignore[union-attr]


def _read(
    label: Hashable, series: pd.Series, notices: Notices, cast_to: TextFormat | None
) -> Column | None:
    """Return the column as the reader for its dtype gives it, or None if it cannot be used.

    Only text and Python objects need a look at their cells.
    """
    if isinstance(series.dtype, pd.PeriodDtype):
        return times.read_times(label, plain(series)).with_field(storage="periods")
    series = plain(series)
    kind = series.dtype.kind
    if kind in "iuf":
        return _numbers(label, series)
    if kind in "Mm":
        return times.read_times(label, series)
    try:
        codes, distinct = distinct_values(series)
    except ValueError:
        notices.add(_UNUSABLE, label)
        return None
    if kind == "b" or isinstance(series.dtype, pd.CategoricalDtype):
        return _category(label, codes, distinct)
    return _objects(label, codes, distinct, notices, cast_to)


def _numbers(label: Hashable, series: pd.Series) -> Column:
    """Return a Series of integers or floats as a column that remembers their precision."""
    values = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if series.dtype.kind in "iu" and (np.abs(values) >= EXACT_INTEGERS).any():
        codes, distinct = distinct_values(series)
        return _per_row(_integers(label, distinct), codes)
    epsilon = float(np.finfo(float_type(series)).eps)
    return Column(Field(label, "number", epsilon=epsilon), values)


def _integers(label: Hashable, distinct: np.ndarray) -> Column:
    """Return integers as floats, less an offset if they are too large for a float to hold.

    The offset is their median, so that one huge value costs the others no digit.
    """
    whole = np.array([int(value) for value in distinct], dtype=object)
    offset = middle(whole) if abs(middle(whole)) >= EXACT_INTEGERS else 0
    return Column(Field(label, "number", offset=offset), (whole - offset).astype(float))


def _per_row(column: Column, codes: np.ndarray) -> Column:
    """Expand a column with a value for each distinct cell to one with a value for each row."""
    return Column(column.field, np.append(column.values, np.nan)[codes])


def _objects(
    label: Hashable,
    codes: np.ndarray,
    distinct: np.ndarray,
    notices: Notices,
    cast_to: TextFormat | None,
) -> Column | None:
    """Return text or Python objects as numbers, dates, durations or categories, or else None.

    Only the `distinct` cells are read, and `codes` has each row's position among them. Text that
    stands for numbers or dates but cannot be read safely is left out, unless it has so few values
    that they make useful categories.
    """
    types = set(map(type, distinct))
    if any(issubclass(found, complex | np.complexfloating | tuple | frozenset) for found in types):
        notices.add(_UNUSABLE, label)
        return None
    if types and types <= {bool, np.bool_}:
        return _category(label, codes, distinct)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    if (column := _of_one_type(label, distinct, counts, types)) is not None:
        return _per_row(_with_storage(column), codes)
    texts = text.Texts(distinct, counts)
    found = choose_reading(texts) if cast_to is None else read_as(cast_to, distinct)
    if isinstance(found, Reading):
        column = _per_row(_with_storage(_cast(label, found, texts, notices)), codes)
        unparsed = text.unparsed(distinct, ~found.is_read)
        return replace(column, unparsed=None if unparsed is None else unparsed[codes])
    if found is not None:
        if not found.is_category and len(distinct) > text.FEW_LEVELS:
            notices.add("Left out {}: " + found.cause, label, found.example)
            return None
        notices.add(_NOT_CAST + found.cause, label, found.example)
    return _category(label, codes, distinct)


def _of_one_type(
    label: Hashable, distinct: np.ndarray, counts: np.ndarray, types: set[type]
) -> Column | None:
    """Return a value for each distinct cell if all are numbers, dates, durations or times."""

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if types and all_are(Integral):
        return _integers(label, distinct)
    if all_are(Real, Decimal) and np.timedelta64 not in types:
        return Column(Field(label, "number"), distinct.astype(float))
    if all_are(dt.timedelta, np.timedelta64):
        return times.read_duration_objects(label, distinct)
    if all_are(dt.date, np.datetime64):
        return times.read_date_objects(label, distinct)
    return times.read_times_of_day(label, distinct, counts) if all_are(dt.time) else None


def _with_storage(column: Column) -> Column:
    """Return the column with a note of whether `astype` can convert its original cells."""
    field = column.field
    is_huge = field.kind == "number" and field.offset
    is_other = column.missing.any() or field.is_formatted or field.zone or field.is_clock or is_huge
    return column.with_field(storage="other" if is_other else "objects")


def _cast(label: Hashable, reading: Reading, texts: text.Texts, notices: Notices) -> Column:
    """Return the distinct cells as they were read, and note the format and any unread cell."""
    kind, unparseable = reading.format.kind, texts.first(~reading.is_read)
    if not reading.format.is_plain:
        notices.add_subject(_FORMATTED_TEXT, f"{quoted([label])} ({reading.format.words})")
    elif unparseable is None:
        notices.add(_PLAIN_TEXT[kind], label)
    if unparseable is not None:
        notices.add(_UNPARSEABLE[kind], label, unparseable)
    if kind == "number":
        cast = Column(Field(label, "number"), reading.values.astype(float))
    else:
        cast = times.read_date_objects(label, reading.values)
    return cast.with_field(text_format=reading.format, lost_cells=unparseable is not None)


def note_near_levels(column: Column, notices: Notices) -> None:
    """Add a notice if two levels differ only by case or spaces, and quote the first such pair."""
    if len(column.field.levels) > max(1_000, len(column.values) / 2):  # These are identifiers.
        return
    seen: dict[str, str] = {}
    for level in filter(None, column.field.level_texts):
        first = seen.setdefault(" ".join(level.split()).casefold(), level)
        if first != level:
            notices.add(_NEAR_LEVELS, column.label, (first, level))
            return


def _category(label: Hashable, codes: np.ndarray, distinct: np.ndarray) -> Column:
    """Return a column of categories, whose levels are sorted by their text with missing last.

    The number 7 and the text "7" are one level, which the text stands for.
    """
    values = list(distinct)
    if (codes < 0).any():
        values.append(None)  # Code -1 picks this last entry.
    texts = [level_text(value) for value in values]
    pairs = [(text, value) for text, value in zip(texts, values, strict=True) if text]
    written = {text: value for text, value in pairs if isinstance(value, str)}
    by_text = dict(pairs) | written
    ordered = [*sorted(by_text), *([None] if None in texts else [])]
    position = {text: j for j, text in enumerate(ordered)}
    lookup = np.array([position[text] for text in texts], dtype=np.int32)
    levels = tuple(by_text[text] if text else None for text in ordered)
    has_blanks = None in texts[: len(distinct)]
    storage: Storage = "objects" if 0 < len(written) < len(pairs) else "native"
    field = Field(label, "category", levels, storage=storage, lost_cells=has_blanks)
    vars(field)["level_texts"] = tuple(ordered)  # This fills the cache, which is slow to compute.
    return Column(field, lookup[codes])
