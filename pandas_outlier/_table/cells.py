"""Read a Series of any dtype as a Column."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pandas as pd

from pandas_outlier._table import text
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field, Kind, level_text
from pandas_outlier._warnings import Notices

_UNUSABLE = "Left out {}: cells hold lists, dicts or complex numbers. Flatten them to use them."
_INFINITE = "Infinite values in {} are treated as missing."
_NUMBERS_AS_TEXT = (
    'Cast {} from text to numbers. If they are codes, use .astype("category") to keep them so.'
)
_STRAY_TEXT = (
    "Cast {} to numbers; the cells that are not numbers are treated as missing. If they are "
    "numbers in another format, pass decimal= or thousands= when reading the file. If the column "
    'holds codes, use .astype("category").'
)
_FORMATTED_NUMBERS = (
    "numbers written with separators or symbols cannot be read safely. Pass decimal= or "
    'thousands= when reading the file, strip the symbols, or use .astype("category").'
)
_MIXED_CODES = "Treated {} as categories: a few numbers mixed with words, or long codes."
_DATES_AS_TEXT = "Cast {} from text to dates."
_STRAY_IN_DATES = "Cast {} to dates; the cells that are not dates are treated as missing."
_AMBIGUOUS_DATES = (
    "dates or times written as text cannot be read safely. Convert them with "
    "pd.to_datetime(..., format=...) or pd.to_timedelta."
)
_NEAR_LEVELS = (
    "Categories in {} differ only by case or spaces, and are treated as different. "
    "Clean them with .str.strip().str.lower() if they are the same."
)


def read_column(
    label: Hashable, series: pd.Series, notices: Notices, cast_to: Kind | None = None
) -> Column | None:
    """None, with a notice, where the cells cannot be used. `cast_to` settles what text holds."""
    column = _read(label, series, notices, cast_to)
    if column is not None and column.kind == "number":
        infinite = np.isinf(column.values)
        if infinite.any():
            notices.add(_INFINITE, label)
            values = np.where(infinite, np.nan, column.values)
            return Column(replace(column.field, lost_cells=True), values)
    return column


def read_category(label: Hashable, series: pd.Series) -> Column:
    """Any column as categories."""
    codes, distinct = distinct_values(series)
    return _category(label, codes, distinct)


def distinct_values(series: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the distinct values, -1 if missing, and those values."""
    try:
        codes, distinct = pd.factorize(plain(series))
    except (TypeError, NotImplementedError) as error:
        raise ValueError(
            f"Column {series.name!r} holds lists or dicts; it needs one plain value per cell."
        ) from error
    return codes, np.asarray(distinct.astype(object))


def plain(series: pd.Series) -> pd.Series:
    """Undo sparse and Arrow storage, which only some pandas functions accept."""
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return pd.Series(np.asarray(series), name=series.name)
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.to_timestamp()
    if isinstance(dtype, pd.ArrowDtype):
        if str(dtype).startswith("dictionary"):
            return series.astype(object).astype("category")
        if str(dtype).startswith(("timestamp", "duration")):
            import pyarrow

            return pyarrow.array(series).to_pandas()
        if dtype.kind not in "iuf":
            return series.astype(object)
    return series


def float_type(series: pd.Series) -> type[np.floating]:
    """The precision that the values are stored in, or float64 if they are not floats."""
    if series.dtype.kind != "f":
        return np.float64
    return plain(series.iloc[:0]).to_numpy(na_value=np.nan).dtype.type


def _read(
    label: Hashable, series: pd.Series, notices: Notices, cast_to: Kind | None
) -> Column | None:
    series = plain(series)
    kind = series.dtype.kind
    if kind in "iuf":
        return _numbers(label, series)
    if kind in "Mm":
        return _times(label, series)
    if kind == "c":
        notices.add(_UNUSABLE, label)
        return None
    try:
        codes, distinct = distinct_values(series)
    except ValueError:
        notices.add(_UNUSABLE, label)
        return None
    if kind == "b" or isinstance(series.dtype, pd.CategoricalDtype):
        return _checked_category(label, codes, distinct, notices)
    return _objects(label, codes, distinct, notices, cast_to)


def _numbers(label: Hashable, series: pd.Series) -> Column:
    offset = 0
    if series.dtype.kind in "iu" and series.count():
        low, high = int(series.min()), int(series.max())
        if max(-low, high) > 2**53 and high - low < 2**63:
            offset, series = low, series - series.min()
    values = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    epsilon = float(np.finfo(float_type(series)).eps)
    return Column(Field(label, "number", offset=offset, epsilon=epsilon), values)


def _times(label: Hashable, series: pd.Series) -> Column:
    kind: Kind = "date" if series.dtype.kind == "M" else "duration"
    zone = getattr(series.dtype, "tz", None)
    stamps = (series if zone is None else series.dt.tz_convert(None)).to_numpy()
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[series.dt.unit]
    missing = np.isnat(stamps)
    seconds, rest = np.divmod(np.where(missing, 0, stamps.view(np.int64)), per_second)
    offset = int(seconds[~missing].min()) if kind == "date" and not missing.all() else 0
    values = np.where(missing, np.nan, (seconds - offset) + rest / per_second)
    return Column(Field(label, kind, offset=offset, zone=zone), values)


def _objects(
    label: Hashable, codes: np.ndarray, distinct: np.ndarray, notices: Notices, cast_to: Kind | None
) -> Column | None:
    """Judge text and Python objects by their distinct values, then spread the result to rows."""
    types = set(map(type, distinct))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    def spread(column: Column) -> Column:
        return Column(column.field, np.append(column.values, np.nan)[codes])

    if any(issubclass(found, complex | np.complexfloating | tuple | frozenset) for found in types):
        notices.add(_UNUSABLE, label)
        return None
    if types and all_are(bool, np.bool_):
        return _category(label, codes, distinct)
    if types and all_are(Integral):
        offset = int(min(distinct)) if max(map(abs, distinct)) > 2**53 else 0
        return spread(
            Column(Field(label, "number", offset=offset), (distinct - offset).astype(float))
        )
    if all_are(Real, Decimal) and np.timedelta64 not in types:
        return spread(Column(Field(label, "number"), distinct.astype(float)))
    if all_are(dt.timedelta, np.timedelta64, dt.time):
        spans = [str(v) if isinstance(v, dt.time) else v for v in distinct]
        return spread(_times(label, pd.Series(pd.to_timedelta(spans))))
    if all_are(dt.date, np.datetime64):
        zoned = any(getattr(value, "tzinfo", None) for value in distinct)
        # Microseconds reach the year 9999, which pandas 2's default of nanoseconds does not.
        dates = pd.to_datetime(distinct, utc=True) if zoned else distinct.astype("M8[us]")
        return spread(_times(label, pd.Series(dates)))

    cells = text.Cells(distinct, np.bincount(codes[codes >= 0], minlength=len(distinct)))
    if cast_to is None and cells.mostly(text.NUMBER):
        if (code := cells.code()) is not None:
            notices.add(_MIXED_CODES, label, code)
            return _checked_category(label, codes, distinct, notices)
        cast_to = "number"
    elif cast_to is None and cells.mostly(text.ISO_DATE):
        cast_to = "date"
    if cast_to is not None:
        return spread(_cast_text(label, distinct, cells, cast_to, notices))
    for pattern, cause in (
        (text.ANY_DATE, _AMBIGUOUS_DATES),
        (text.ANY_NUMBER, _FORMATTED_NUMBERS),
    ):
        if cells.mostly(pattern):
            example = cells.first(np.isnan(text.to_numbers(distinct)))
            if len(distinct) > text.FEW_LEVELS:
                notices.add("Left out {}: " + cause, label, example)
                return None
            notices.add("Treated {} as categories: " + cause, label, example)
            break
    return _checked_category(label, codes, distinct, notices)


def _cast_text(
    label: Hashable, distinct: np.ndarray, cells: text.Cells, kind: Kind, notices: Notices
) -> Column:
    if kind == "number":
        cast = Column(Field(label, "number"), text.to_numbers(distinct))
        if_clean, if_stray = _NUMBERS_AS_TEXT, _STRAY_TEXT
    else:
        cast = _times(label, text.to_dates(distinct))
        if_clean, if_stray = _DATES_AS_TEXT, _STRAY_IN_DATES
    stray = cells.first(np.isnan(cast.values))
    notices.add(if_clean if stray is None else if_stray, label, stray)
    return cast.with_field(was_text=True, lost_cells=stray is not None)


def _checked_category(
    label: Hashable, codes: np.ndarray, distinct: np.ndarray, notices: Notices
) -> Column:
    column = _category(label, codes, distinct)
    note_near_levels(column, notices)
    return column


def note_near_levels(column: Column, notices: Notices) -> None:
    seen: dict[str, str] = {}
    for level in filter(None, column.field.level_texts):
        twin = seen.setdefault(" ".join(level.split()).casefold(), level)
        if twin != level:
            notices.add(_NEAR_LEVELS, column.label, (twin, level))
            return


def _category(label: Hashable, codes: np.ndarray, distinct: np.ndarray) -> Column:
    """Levels are sorted by their text, with the missing one last."""
    values = list(distinct)
    if (codes < 0).any():
        values.append(None)  # Code -1 picks this last entry.
    texts = [level_text(value) for value in values]
    by_text = {text: value for text, value in zip(texts, values, strict=True) if text}
    ordered = [*sorted(by_text), *([None] if None in texts else [])]
    position = {text: j for j, text in enumerate(ordered)}
    lookup = np.array([position[text] for text in texts], dtype=np.int32)
    levels = tuple(by_text[text] if text else None for text in ordered)
    return Column(Field(label, "category", levels), lookup[codes])
