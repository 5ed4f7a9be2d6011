"""Write expressions for `DataFrame.query` that work on the frame as the user holds it."""

import datetime as dt
import keyword
import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import lru_cache
from numbers import Integral

import numpy as np
import pandas as pd

from pandas_outlier._display.values import as_pandas
from pandas_outlier._table.field import Field, level_text

# Python objects and plain text of each kind are cast to this dtype before a comparison.
_CASTS = {"number": "float", "date": "datetime64[us]", "duration": "timedelta64[ns]"}
# These methods of a Series compare as the signs do.
_METHODS = {">": "gt", ">=": "ge", "<": "lt", "<=": "le", "==": "eq"}


class Inexpressible(ValueError):
    """A query or a SQL dialect has no way to write this column or value."""


def name(field: Field) -> str:
    """Return the column's name, in backticks if it needs them. Raise if no name would do."""
    if not isinstance(field.label, str) or (text := _name(field.label)) is None:
        raise Inexpressible(
            f"DataFrame.query has no way to name the column {field.label!r}. Rename it first."
        )
    if field.clashes_in_query:
        raise Inexpressible(
            f"DataFrame.query would take {field.label!r} for another column whose name differs "
            "only by spaces or underscores. Rename one of them first."
        )
    return text


@lru_cache(maxsize=1_000)
def _name(label: str) -> str | None:
    """Return the quoted label, or None. Versions of pandas differ in that, so it is tried out."""
    is_plain = label.isascii() and label.isidentifier() and not keyword.iskeyword(label)
    text = label if is_plain else f"`{label.replace('`', '``')}`"
    try:
        found = pd.DataFrame({label: ["a", "b"]}).query(f"""{text} != 'a' and {text} != "c" """)
    except Exception:  # The parser raises errors of many kinds.
        return None
    return text if found.index.tolist() == [1] else None


def values(field: Field) -> str:
    """Return an expression for the column as numbers, dates or durations."""
    refuse_formatted(field)
    if field.storage == "other":
        raise Inexpressible(
            f"DataFrame.query cannot compare the cells of {field.label!r} in their present dtype. "
            "Convert the column with pd.to_numeric, pd.to_datetime or pd.to_timedelta first."
        )
    if field.storage == "objects":
        return f"{name(field)}.astype('{_CASTS[field.kind]}')"
    return f"{name(field)}.dt.start_time" if field.storage == "periods" else name(field)


def refuse_formatted(field: Field) -> None:
    """Raise for text such as "$1,200", which a filter would compare as text or cast wrongly."""
    if field.text_format and field.is_formatted:
        raise Inexpressible(
            f"{field.label!r} is text, with {field.text_format.words}, which a filter would "
            "misread. Convert it first, for example by passing its line of "
            "df.outliers.report().fixes to repair, and describe the converted frame."
        )


def literal(field: Field, value: float) -> str:
    """Return a stored number, date or duration as a literal."""
    if field.kind != "number":
        return repr(str(as_pandas(field, np.array([value]))[0]))
    if field.offset:
        return str(field.offset + round(value))
    return number(value)


def compare(values: str, sign: str, literal: str, is_duration: bool) -> str:
    """Return a comparison.

    Durations are compared by a method, since pandas 2.2 would otherwise hand them to numexpr,
    which has no such type.
    """
    return f"{values}.{_METHODS[sign]}({literal})" if is_duration else f"{values} {sign} {literal}"


def number(value: float) -> str:
    return str(int(value)) if abs(value) < 1e15 and value == int(value) else repr(float(value))


def is_in(
    field: Field, levels: Sequence[Hashable], is_negated: bool = False, may_be_mixed: bool = False
) -> str:
    """Return a test for these categories.

    7 and "7" are one category, so both are listed for a column that mixes types. `may_be_mixed`
    asks for that also where the known rows did not, since other rows may.
    """
    column = name(field)
    if any(isinstance(level, pd.Interval) or type(level) is dt.date for level in levels):
        column, levels = f"{column}.astype('str')", [str(level) for level in levels]
    elif (may_be_mixed or field.storage == "objects") and (others := _in_other_types(levels)):
        # A column that Arrow holds can only be compared with values of one type.
        column, levels = f"{column}.astype('object')", [*levels, *others]
    texts = [_level(field, level) for level in levels]
    if len(texts) == 1 and not is_negated:
        return f"{column} == {texts[0]}"
    return f"{column} {'not ' * is_negated}in [{', '.join(texts)}]"


def _in_other_types(levels: Sequence[Hashable]) -> list[Hashable]:
    """Return the values of another type that are the same categories: 7 for "7", and "7" for 7."""
    others: list[Hashable] = [level_text(level) for level in levels if not isinstance(level, str)]
    for text in (level for level in levels if isinstance(level, str)):
        for parse in (int, float, {"True": True, "False": False}.__getitem__):
            with suppress(KeyError, OverflowError, ValueError):
                if math.isfinite(value := parse(text)) and level_text(value) == text:
                    others.append(value)
                    break
    return others


def _level(field: Field, level: Hashable) -> str:
    """Return a category as a literal."""
    if isinstance(level, str):
        return repr(str(level)).replace("`", "\\x60")  # The parser takes a backtick for a quote.
    if isinstance(level, bool | np.bool_):
        return str(level)
    if isinstance(level, Integral):
        return str(int(level))
    if isinstance(level, float | np.floating) and math.isfinite(level):
        return repr(float(level))
    raise Inexpressible(
        f"DataFrame.query cannot write the category {level!r} of {field.label!r}. "
        "Convert the column with .astype(str) first."
    )


def is_missing(field: Field) -> str:
    """Return a test for a missing value. It includes blanks or infinity if the table had any."""
    column = name(field) if field.is_category else values(field)
    if not field.lost_cells:
        return f"{column}.isna()"
    if field.is_category:
        return f"({column}.isna() or {column}.astype('str').str.strip() == '')"
    return f"({column}.isna() or {column}.abs() == inf)"


def is_present(field: Field) -> str:
    """Return the negation of `is_missing`."""
    if field.is_category:
        return f"not {is_missing(field)}" if field.lost_cells else f"{name(field)}.notna()"
    return f"{values(field)}.abs() < inf" if field.lost_cells else f"{values(field)}.notna()"
