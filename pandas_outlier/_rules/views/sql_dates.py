"""Write the two sides of a comparison of dates, times of day or durations, as SQL expressions.

PostgreSQL and DuckDB have types for all of these. SQLite has none: it holds dates as text.
"""

from typing import cast

import numpy as np
from sqlglot import exp, parse_one

from pandas_outlier._display.query import Inexpressible
from pandas_outlier._display.values import as_pandas
from pandas_outlier._rules.conditions import Bound
from pandas_outlier._rules.views.sql_values import call, cell, column, number
from pandas_outlier._rules.views.text import threshold_as_value, threshold_text
from pandas_outlier._table.field import DAY, Field

Sides = tuple[exp.Expression, exp.Expression]

# ISO 8601 has more spellings than a database reads. Each of these templates rewrites the text :t.
# SQLite needs "09:30" for "9:30".
_TWO_DIGIT_HOUR = (
    "CASE WHEN :t LIKE '____________:%' THEN SUBSTR(:t, 1, 11) || '0' || SUBSTR(:t, 12) ELSE :t END"
)
# SQLite needs "+02:00" for "+0200".
_COLON_IN_OFFSET = (
    "CASE WHEN :t LIKE '%+____' OR :t LIKE '%:%-____' "
    "THEN SUBSTR(:t, 1, LENGTH(:t) - 2) || ':' || SUBSTR(:t, -2) ELSE :t END"
)
# DuckDB takes what follows a space for the name of a time zone.
_NO_SPACE_BEFORE_OFFSET = "REPLACE(REPLACE(REPLACE(:t, ' +', '+'), ' -', '-'), ' Z', 'Z')"
# A server would take a date without an offset to be in its own time zone.
_UTC_BY_DEFAULT = (
    "CASE WHEN :t LIKE '%+%' OR :t LIKE '%:%-%' OR :t LIKE '%Z' THEN :t "
    "WHEN :t LIKE '%:%' THEN :t || '+00:00' ELSE :t || ' 00:00:00+00:00' END"
)
# Dates held as text sort in the order of time once all are written to the microsecond.
_TO_THE_MICROSECOND = (
    "SUBSTR(REPLACE(:t, 'T', ' ') || SUBSTR('0000-00-00 00:00:00.000000', LENGTH(:t) + 1), 1, 26)"
)


def time_sides(bound: Bound, dialect: str | None) -> Sides:
    """Return the term and the threshold of a bound on anything but numbers."""
    field = bound.term.fields[0]
    if field.kind == "date":
        return _date_difference(bound, dialect) if bound.term.operation else _date(bound, dialect)
    if field.is_clock:
        return column(field), exp.Literal.string(threshold_text(bound))
    if dialect == "sqlite" or _is_finer_than(bound, decimals=6):
        raise Inexpressible(
            "the engine has no durations of that precision. Convert the column with "
            ".dt.total_seconds() first."
        )
    return _seconds(column(field)), number(bound.threshold)


def _date(bound: Bound, dialect: str | None) -> Sides:
    """Return a column of dates and a date. Without a dialect, the date is a plain string."""
    field, value = threshold_as_value(bound)
    dates, moment = _as_dates(field, dialect), as_pandas(field, np.array([value]))[0]
    text = exp.Literal.string(str(moment).removesuffix(" 00:00:00"))
    if dialect is None and not field.was_text:
        return dates, text
    if dialect != "sqlite":
        return dates, _cast_to_date(text, field)
    if field.zone is None:
        in_full = moment.isoformat(sep=" ", timespec="microseconds")
        return _rewritten(dates, _TO_THE_MICROSECOND), exp.Literal.string(in_full)
    _require_milliseconds(bound)
    return call("JULIANDAY", dates), call("JULIANDAY", text)


def _date_difference(bound: Bound, dialect: str | None) -> Sides:
    """Return the seconds between two columns of dates, rounded to the engine's precision."""
    later, earlier = (_as_dates(field, dialect) for field in bound.term.fields)
    if dialect != "sqlite":
        seconds = exp.cast(_seconds(later) - _seconds(earlier), "DECIMAL(18, 6)")
        return seconds, exp.Literal.number(f"{float(bound.threshold):.6f}".rstrip("0").rstrip("."))
    _require_milliseconds(bound)
    days = call("JULIANDAY", later) - call("JULIANDAY", earlier)
    return call("ROUND", days * DAY, exp.Literal.number(3)), number(bound.threshold)


def _as_dates(field: Field, dialect: str | None) -> exp.Expression:
    """Return a column of dates. Text is rewritten to a spelling that the engine reads."""
    dates = cell(field, dialect)
    if not field.was_text:
        return dates
    if dialect == "sqlite":
        dates = _rewritten(dates, _TWO_DIGIT_HOUR)
        return _rewritten(dates, _COLON_IN_OFFSET) if field.zone else dates
    if field.zone:
        dates = _rewritten(_rewritten(dates, _UTC_BY_DEFAULT), _NO_SPACE_BEFORE_OFFSET)
    return _cast_to_date(dates, field)


def _cast_to_date(text: exp.Expression, field: Field) -> exp.Expression:
    return exp.cast(text, "TIMESTAMPTZ" if field.zone else "TIMESTAMP")


def _rewritten(text: exp.Expression, template: str) -> exp.Expression:
    return cast(exp.Expression, exp.replace_placeholders(parse_one(template), t=text))


def _seconds(time: exp.Expression) -> exp.Expression:
    return exp.Extract(this=exp.var("EPOCH"), expression=time)


def _is_finer_than(bound: Bound, decimals: int) -> bool:
    """Return whether the threshold needs more than so many decimals of a second."""
    return (bound.threshold * 10**decimals).denominator > 1


def _require_milliseconds(bound: Bound) -> None:
    if _is_finer_than(bound, decimals=3):
        raise Inexpressible(
            "the engine computes dates only to the millisecond. Round them with .dt.round first."
        )
