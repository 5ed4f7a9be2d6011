"""Rules as a WHERE clause. sqlglot quotes names and values, and spells each dialect."""

import datetime as dt
import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import reduce
from numbers import Integral
from typing import cast

import numpy as np
from sqlglot import Dialect, ErrorLevel, exp, parse_one
from sqlglot.errors import UnsupportedError

from pandas_outlier._render.query import Inexpressible, refuse_formatted
from pandas_outlier._render.rules.query import safe_threshold
from pandas_outlier._render.rules.text import (
    condition_text,
    number_text,
    threshold_as_value,
    threshold_text,
)
from pandas_outlier._render.values import as_pandas
from pandas_outlier._statistics import LARGEST
from pandas_outlier._table.conditions import Among, Bound, Condition, Conditions, Missing, Term
from pandas_outlier._table.field import DAY, Field, level_text

_SIGNS = {">": exp.GT, ">=": exp.GTE, "<": exp.LT, "<=": exp.LTE}
# Without a dialect, the spelling is PostgreSQL's, which keeps close to the standard.
_STANDARD = "postgres"
# Dialects have no common way to subtract dates, nor all a type for durations.
_HAVE_EPOCH = (None, "duckdb", "postgres")
_HAVE_TIMESTAMP_DIFF = ("bigquery", "databricks", "mysql", "snowflake")
_DATETIME = ("bigquery", "mysql", "tsql")  # There TIMESTAMP is not a date without a zone.
_MIND_CASE = ("oracle", "postgres", "snowflake")  # In a quoted name.
_TRIM_WHOLE_STRINGS = ("doris", "mysql", "starrocks")  # Not a set of characters.
_SPACES = [code for code in range(0x3001) if chr(code).isspace()]  # As Python strips them.
_MICROSECONDS = 10**6  # In a second.
# ISO 8601 has more spellings than a database reads. Each of these respells the text :t.
_TWO_DIGIT_HOUR = (
    "CASE WHEN :t LIKE '____________:%' THEN SUBSTR(:t, 1, 11) || '0' || SUBSTR(:t, 12) ELSE :t END"
)
_COLON_IN_OFFSET = (
    "CASE WHEN :t LIKE '%+____' OR :t LIKE '%:%-____' "
    "THEN SUBSTR(:t, 1, LENGTH(:t) - 2) || ':' || SUBSTR(:t, -2) ELSE :t END"
)
_NO_SPACE_BEFORE_OFFSET = "REPLACE(REPLACE(REPLACE(:t, ' +', '+'), ' -', '-'), ' Z', 'Z')"
# A database would take a date without an offset to be in its own zone.
_UTC_BY_DEFAULT = (
    "CASE WHEN :t LIKE '%+%' OR :t LIKE '%:%-%' OR :t LIKE '%Z' THEN :t "
    "WHEN :t LIKE '%:%' THEN :t || '+00:00' ELSE :t || ' 00:00:00+00:00' END"
)
# SQLite holds dates as text, which sorts rightly once all are written to the microsecond.
_TO_THE_MICROSECOND = (
    "SUBSTR(REPLACE(:t, 'T', ' ') || SUBSTR('0000-00-00 00:00:00.000000', LENGTH(:t) + 1), 1, 26)"
)
_EXACT_DIGITS = 15  # A longer decimal must be marked as a float, or DuckDB rounds it twice.


def rules_sql(rules: Sequence[Conditions], dialect: str | None) -> str:
    dialect = _dialect_name(dialect)
    spelling = Dialect.get_or_raise(dialect or _STANDARD)
    parts = [exp.and_(*(_condition(c, dialect) for c in rule)) for rule in rules]
    clause = exp.or_(*parts) if parts else exp.Literal.number(1).eq(0)
    # In brackets, so that `AND ...` can be added to it.
    clause = exp.paren(clause) if isinstance(clause, exp.Or) else clause
    if dialect == "sqlite":
        # It takes an unknown name in double quotes for a string, but not one in backticks.
        for name in list(clause.find_all(exp.Identifier)):
            name.replace(exp.var(f"`{name.name.replace('`', '``')}`"))
    try:
        return clause.sql(spelling, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise Inexpressible(
            f"The dialect {dialect!r} cannot express these rules: {error}"
        ) from None


def _dialect_name(dialect: object) -> str | None:
    if not (dialect is None or isinstance(dialect, str)):
        raise ValueError(f'dialect must be a name, such as "duckdb", or None; got {dialect!r}.')
    return dialect.lower().replace("postgresql", "postgres") if dialect else None


def _condition(condition: Condition, dialect: str | None) -> exp.Condition:
    try:
        for field in condition.term.fields:
            if field.clashes_by_case and dialect not in _MIND_CASE:
                raise Inexpressible(
                    f"another column's name differs from {field.label!r} only by case. Rename one."
                )
        if isinstance(condition, Among):
            return _among(condition, dialect)
        if isinstance(condition, Missing):
            return _missing(condition, dialect)
        guards = [_is_finite(field) for field in condition.term.fields if field.lost_cells]
        left, right = _sides(condition, dialect)
        return exp.and_(_SIGNS[condition.sign](this=left, expression=right), *guards)
    except Inexpressible as error:
        language = "SQL" if dialect is None else f"The dialect {dialect!r}"
        raise Inexpressible(
            f"{language} cannot express {condition_text(condition)!r}: {error}"
        ) from None


def _column(field: Field) -> exp.Column:
    if not isinstance(field.label, str | Integral) or "\0" in str(field.label) or field.label == "":
        raise Inexpressible(f"the label {field.label!r} is no name for a column. Rename it first.")
    refuse_formatted(field)
    if field.storage == "periods" or (field.was_text and field.lost_cells):
        raise Inexpressible(
            f"{field.label!r} holds periods, or text that is not all readable. Convert it with "
            ".dt.to_timestamp(), pd.to_numeric or pd.to_datetime first."
        )
    return exp.column(str(field.label), quoted=True)


def _trimmed(text: exp.Expression, dialect: str | None) -> exp.Expression:
    """A plain TRIM would leave tabs, line ends and no-break spaces."""
    if dialect in _TRIM_WHOLE_STRINGS:
        return _call(
            "REGEXP_REPLACE", text, *map(exp.Literal.string, ["^[[:space:]]+|[[:space:]]+$", ""])
        )
    codes = list(map(exp.Literal.number, _SPACES))
    if dialect == "sqlite":
        return _call("TRIM", text, _call("CHAR", *codes))
    spaces = (_call("NCHAR" if dialect == "tsql" else "CHR", code) for code in codes)
    return exp.Trim(
        this=text, expression=reduce(lambda a, b: exp.DPipe(this=a, expression=b), spaces)
    )


def _cell(field: Field, dialect: str | None) -> exp.Expression:
    """A number or a date. As text it may be padded, and a blank is missing."""
    if not field.was_text:
        return _column(field)
    trimmed = _trimmed(exp.cast(_column(field), "TEXT"), dialect)
    return exp.Nullif(this=trimmed, expression=exp.Literal.string(""))


def _among(condition: Among, dialect: str | None) -> exp.Condition:
    field = condition.term.fields[0]
    named = [_level(level, field) for level in condition.levels if level is not None]
    has_missing, column = len(named) < len(condition.levels), _column(field)
    parts: list[exp.Condition] = []
    if len(named) == 1:
        parts.append(column.neq(named[0]) if condition.is_negated else column.eq(named[0]))
    elif named:
        parts.append(exp.not_(column.isin(*named)) if condition.is_negated else column.isin(*named))
    if has_missing and field.holds_text:  # A blank is missing too.
        trimmed = _trimmed(column.copy(), dialect)
        parts.append(trimmed.neq("") if condition.is_negated else trimmed.eq(""))
    is_null = column.is_(exp.null())
    if has_missing and condition.is_negated:
        return exp.and_(*parts) if parts else exp.not_(is_null)
    # SQL finds NULL neither in a list nor outside it.
    return exp.or_(*parts, is_null) if has_missing or condition.is_negated else parts[0]


def _level(level: Hashable, field: Field) -> exp.Expression:
    if (field.holds_text or type(level) is dt.date) and "\0" not in str(level):
        return exp.Literal.string(level if isinstance(level, str) else level_text(level))
    if isinstance(level, bool | np.bool_):
        return exp.Boolean(this=bool(level))
    if isinstance(level, Integral):
        return _number(Fraction(int(level)))
    if isinstance(level, float | np.floating) and math.isfinite(level):
        return _number(Fraction(float(level)))
    raise Inexpressible(
        f"it has no value like {level!r}. Convert the column with .astype(str) first."
    )


def _missing(condition: Missing, dialect: str | None) -> exp.Condition:
    field = condition.term.fields[0]
    is_null = _cell(field, dialect).is_(exp.null())
    if not field.lost_cells:
        return exp.not_(is_null) if condition.is_negated else is_null
    return (
        _is_finite(field) if condition.is_negated else exp.or_(is_null, exp.not_(_is_finite(field)))
    )


def _is_finite(field: Field) -> exp.Condition:
    return exp.Abs(this=_column(field)) <= _number(Fraction(LARGEST))


def _number(number: Fraction) -> exp.Expression:
    text = number_text(abs(number))
    if "." in text and "e" not in text and len(text) > _EXACT_DIGITS + 1:
        text += "e0"
    literal = exp.Literal(this=text, is_string=False)
    return exp.Neg(this=literal) if number < 0 else literal


def _sides(bound: Bound, dialect: str | None) -> tuple[exp.Expression, exp.Expression]:
    term, field = bound.term, bound.term.fields[0]
    if field.kind == "date":
        return _date_difference(bound, dialect) if term.operation else _date(bound, dialect)
    if field.is_clock:
        return _column(field), exp.Literal.string(threshold_text(bound))
    if field.kind == "duration":
        if dialect not in _HAVE_EPOCH or (bound.threshold * _MICROSECONDS).denominator > 1:
            raise Inexpressible(
                "it has no such duration. Convert the column with .dt.total_seconds() first."
            )
        return _epoch(_column(field)), _number(bound.threshold)
    return _number_term(term, dialect), _number(safe_threshold(bound))


def _number_term(term: Term, dialect: str | None) -> exp.Expression:
    if term.operation is None and not term.fields[0].was_text:
        return _column(term.fields[0])
    # Whole numbers would overflow, and would be divided without a remainder.
    first, *others = (exp.cast(_cell(each, dialect), "DOUBLE") for each in term.fields)
    if term.operation is None:
        return first
    if term.operation == "/":
        divisor = exp.Nullif(this=others[0], expression=exp.Literal.number(0))
        return exp.Div(this=first, expression=divisor, typed=True)
    return first - others[0] if term.operation == "-" else first * others[0]


def _date(bound: Bound, dialect: str | None) -> tuple[exp.Expression, exp.Expression]:
    field, value = threshold_as_value(bound)
    column, moment = _as_date(field, dialect), as_pandas(field, np.array([value]))[0]
    text = exp.Literal.string(str(moment).removesuffix(" 00:00:00"))
    if dialect is None and not field.was_text:
        return column, text
    if dialect != "sqlite":
        return column, exp.cast(text, _date_type(field, dialect))
    if field.zone is None:
        whole = moment.isoformat(sep=" ", timespec="microseconds")
        return _respelt(column, _TO_THE_MICROSECOND), exp.Literal.string(whole)
    _require_milliseconds(bound)
    return _call("JULIANDAY", column), _call("JULIANDAY", text)


def _date_type(field: Field, dialect: str | None) -> str:
    return "TIMESTAMPTZ" if field.zone else "DATETIME" if dialect in _DATETIME else "TIMESTAMP"


def _as_date(field: Field, dialect: str | None) -> exp.Expression:
    cell = _cell(field, dialect)
    if not field.was_text:
        return cell
    if dialect == "sqlite":
        cell = _respelt(cell, _TWO_DIGIT_HOUR)
        return _respelt(cell, _COLON_IN_OFFSET) if field.zone else cell
    if field.zone:
        cell = _respelt(_respelt(cell, _UTC_BY_DEFAULT), _NO_SPACE_BEFORE_OFFSET)
    return exp.cast(cell, _date_type(field, dialect))


def _respelt(text: exp.Expression, template: str) -> exp.Expression:
    return cast(exp.Expression, exp.replace_placeholders(parse_one(template), t=text))


def _date_difference(bound: Bound, dialect: str | None) -> tuple[exp.Expression, exp.Expression]:
    later, earlier = (_as_date(field, dialect) for field in bound.term.fields)
    if dialect in _HAVE_EPOCH:
        seconds = exp.cast(_epoch(later) - _epoch(earlier), "DECIMAL(18, 6)")
        return seconds, exp.Literal.number(f"{float(bound.threshold):.6f}".rstrip("0").rstrip("."))
    if dialect in _HAVE_TIMESTAMP_DIFF:
        difference = exp.TimestampDiff(this=later, expression=earlier, unit=exp.var("MICROSECOND"))
        return difference, _number(bound.threshold * _MICROSECONDS)
    if dialect != "sqlite":
        raise Inexpressible(
            "its way to subtract dates is not known. Make a column of the difference, or pass "
            "arithmetic=False."
        )
    _require_milliseconds(bound)
    days = _call("JULIANDAY", later) - _call("JULIANDAY", earlier)
    return _call("ROUND", days * DAY, exp.Literal.number(3)), _number(bound.threshold)


def _require_milliseconds(bound: Bound) -> None:
    if (bound.threshold * 1_000).denominator > 1:
        raise Inexpressible(
            "it works out dates to the millisecond. Round them with .dt.round first."
        )


def _epoch(column: exp.Expression) -> exp.Expression:
    return exp.Extract(this=exp.var("EPOCH"), expression=column)


def _call(function: str, *arguments: exp.Expression) -> exp.Expression:
    return exp.Anonymous(this=function, expressions=list(arguments))
