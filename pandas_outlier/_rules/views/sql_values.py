"""Write columns and literals as SQL expressions, for the conditions of a rule."""

import datetime as dt
import math
from collections.abc import Hashable
from fractions import Fraction
from functools import reduce
from numbers import Integral

import numpy as np
from sqlglot import exp

from pandas_outlier._display.query import Inexpressible, refuse_formatted
from pandas_outlier._rules.views.text import number_text
from pandas_outlier._table.field import Field, level_text

# Python's `str.strip` removes these code points. The last is the ideographic space, U+3000.
_WHITESPACE = [code for code in range(0x3001) if chr(code).isspace()]
# DuckDB reads a literal as a decimal and then rounds it again, which changes a longer one.
_EXACT_DIGITS = 15


def column(field: Field) -> exp.Column:
    """Return the quoted name of a column, or raise if SQL would not read it as pandas does."""
    if not isinstance(field.label, str | Integral) or "\0" in str(field.label) or field.label == "":
        raise Inexpressible(f"{field.label!r} is not a valid name for a column. Rename it first.")
    refuse_formatted(field)
    if field.storage == "periods" or (field.was_text and field.lost_cells):
        raise Inexpressible(
            f"{field.label!r} holds periods, or text that is not all readable. Convert it with "
            ".dt.to_timestamp(), pd.to_numeric or pd.to_datetime first."
        )
    return exp.column(str(field.label), quoted=True)


def stripped(field: Field, dialect: str | None) -> exp.Expression:
    """Return the column as text without surrounding whitespace.

    A plain TRIM would leave tabs, line ends and no-break spaces. The cast is for PostgreSQL,
    which does not trim an enum.
    """
    text, codes = exp.cast(column(field), "TEXT"), map(exp.Literal.number, _WHITESPACE)
    if dialect == "sqlite":
        return call("TRIM", text, call("CHAR", *codes))
    characters = (call("CHR", code) for code in codes)
    joined = reduce(lambda left, right: exp.DPipe(this=left, expression=right), characters)
    return exp.Trim(this=text, expression=joined)


def cell(field: Field, dialect: str | None) -> exp.Expression:
    """Return a column of numbers or dates. If it is text, it is stripped and a blank is NULL."""
    if not field.was_text:
        return column(field)
    return exp.Nullif(this=stripped(field, dialect), expression=exp.Literal.string(""))


def number(value: Fraction) -> exp.Expression:
    """Return a literal that a database reads as the same integer or double."""
    text = number_text(abs(value))
    if "." in text and "e" not in text and len(text) > _EXACT_DIGITS + 1:
        text += "e0"  # An exponent marks it as a double.
    literal = exp.Literal(this=text, is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def level(value: Hashable, field: Field) -> exp.Expression:
    """Return a category as a literal. A column that holds any text is text in a database."""
    if (field.holds_text or type(value) is dt.date) and "\0" not in str(value):
        return exp.Literal.string(value if isinstance(value, str) else level_text(value))
    if isinstance(value, bool | np.bool_):
        return exp.Boolean(this=bool(value))
    if isinstance(value, Integral):
        return number(Fraction(int(value)))
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return number(Fraction(float(value)))
    raise Inexpressible(
        f"there is no literal for {value!r}. Convert the column with .astype(str) first."
    )


def call(function: str, *arguments: exp.Expression) -> exp.Expression:
    """Return a call that sqlglot writes as it is, without translating the function's name."""
    return exp.Anonymous(this=function, expressions=list(arguments))
