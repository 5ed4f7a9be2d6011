"""Write rules as a WHERE clause. sqlglot quotes names and values, and spells each dialect.

Engines differ silently in how they treat text, dates and arithmetic. So those are written only
for the engines that the tests run the clause on.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from numbers import Real

from sqlglot import Dialect, exp

from pandas_outlier._common.statistics import LARGEST
from pandas_outlier._display.query import Inexpressible
from pandas_outlier._rules.conditions import Among, Bound, Condition, Conditions, Missing, Term
from pandas_outlier._rules.views.query import safe_threshold
from pandas_outlier._rules.views.sql_dates import time_sides
from pandas_outlier._rules.views.sql_values import cell, column, level, number, stripped
from pandas_outlier._rules.views.text import condition_text
from pandas_outlier._table.field import Field

_SIGNS = {">": exp.GT, ">=": exp.GTE, "<": exp.LT, "<=": exp.LTE}
# None is PostgreSQL's spelling with plain date literals. It is tested on PostgreSQL and DuckDB.
_TESTED = (None, "duckdb", "postgres", "sqlite")
# These engines hold NaN as a value that is greater than every number. To pandas it is missing.
_HOLD_NAN = (None, "duckdb", "postgres")


def rules_sql(rules: Sequence[Conditions], dialect: str | None) -> str:
    """Return a clause that selects the rows that meet any rule, and to which AND can be added."""
    dialect = _dialect_name(dialect)
    spelling = Dialect.get_or_raise(dialect or "postgres")
    parts = [exp.and_(*(_condition(each, dialect) for each in rule)) for rule in rules]
    clause = exp.or_(*parts) if parts else exp.Literal.number(1).eq(0)
    clause = exp.paren(clause) if isinstance(clause, exp.Or) else clause
    if dialect == "sqlite":
        # SQLite takes an unknown name in double quotes for a string, but not one in backticks.
        for name in list(clause.find_all(exp.Identifier)):
            name.replace(exp.var(f"`{name.name.replace('`', '``')}`"))
    return clause.sql(spelling)


def _dialect_name(dialect: object) -> str | None:
    if not (dialect is None or isinstance(dialect, str)):
        raise ValueError(f'dialect must be a name, such as "duckdb", or None; got {dialect!r}.')
    return dialect.lower().replace("postgresql", "postgres") if dialect else None


def _condition(condition: Condition, dialect: str | None) -> exp.Condition:
    """Return one condition, or raise an error that names it and the dialect."""
    try:
        _require_expressible(condition, dialect)
        if isinstance(condition, Among):
            return _among(condition, dialect)
        if isinstance(condition, Missing):
            return _missing(condition, dialect)
        return _bound(condition, dialect)
    except Inexpressible as error:
        language = "SQL" if dialect is None else f"The dialect {dialect!r}"
        raise Inexpressible(
            f"{language} cannot express {condition_text(condition)!r}: {error}"
        ) from None


def _require_expressible(condition: Condition, dialect: str | None) -> None:
    """Raise if the engine might select other rows than `match` does."""
    if dialect not in _TESTED and not _compares_numbers(condition):
        raise Inexpressible(
            "to_sql is not tested on that engine, so there it only compares a numeric column with "
            "numbers. The tested dialects are 'postgres', 'duckdb' and 'sqlite'. For any other, "
            "describe numeric columns with arithmetic=False, or translate the rule by hand."
        )
    for field in condition.term.fields:
        # Of the tested engines, only PostgreSQL tells quoted names apart by their case.
        if field.clashes_by_case and dialect != "postgres":
            raise Inexpressible(
                f"another column's name differs from {field.label!r} only by case. Rename one."
            )


def _compares_numbers(condition: Condition) -> bool:
    """Return whether this only compares a numeric column with numbers, as all engines do alike."""
    if isinstance(condition, Among):
        return not condition.term.fields[0].holds_text and all(map(_is_number, condition.levels))
    return isinstance(condition, Bound) and _is_numeric_column(condition.term)


def _is_numeric_column(term: Term) -> bool:
    return term.kind == "number" and term.operation is None and not term.fields[0].was_text


def _is_number(value: Hashable) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _among(condition: Among, dialect: str | None) -> exp.Condition:
    """Return a test for categories, of which one may be the missing level."""
    field, is_negated = condition.term.fields[0], condition.is_negated
    named = [level(value, field) for value in condition.levels if value is not None]
    has_missing, values = len(named) < len(condition.levels), column(field)
    parts: list[exp.Condition] = []
    if len(named) == 1:
        parts.append(values.neq(named[0]) if is_negated else values.eq(named[0]))
    elif named:
        parts.append(exp.not_(values.isin(*named)) if is_negated else values.isin(*named))
    if has_missing and field.holds_text:  # A blank is missing too.
        text = stripped(field, dialect)
        parts.append(text.neq("") if is_negated else text.eq(""))
    elif has_missing and dialect in _HOLD_NAN and any(map(_is_number, field.levels)):
        parts.append(_as_double(values).neq("NaN") if is_negated else _as_double(values).eq("NaN"))
    is_null = values.is_(exp.null())
    if has_missing and is_negated:
        return exp.and_(*parts) if parts else exp.not_(is_null)
    # SQL finds NULL neither in a list nor outside it.
    return exp.or_(*parts, is_null) if has_missing or is_negated else parts[0]


def _missing(condition: Missing, dialect: str | None) -> exp.Condition:
    """Return a test for a missing number, date or duration.

    Infinity counts as missing in a column that held it when the rules were found.
    """
    field = condition.term.fields[0]
    values = cell(field, dialect)
    if field.lost_cells:
        is_missing = exp.or_(values.is_(exp.null()), exp.not_(_is_finite(field)))
        return _is_finite(field) if condition.is_negated else is_missing
    if _is_numeric_column(condition.term) and dialect in _HOLD_NAN:
        values = _nan_as_null(_as_double(values))
    return exp.not_(values.is_(exp.null())) if condition.is_negated else values.is_(exp.null())


def _bound(bound: Bound, dialect: str | None) -> exp.Condition:
    """Return a comparison with a threshold. It is not true of a missing value."""
    term, may_pass_nan = bound.term, bound.is_lower and dialect in _HOLD_NAN
    guards = [_is_finite(field) for field in term.fields if field.lost_cells]
    if term.kind != "number":
        left, right = time_sides(bound, dialect)
    elif _is_numeric_column(term):
        # The bare column is compared, so that an index serves and a large integer stays exact.
        left, right = column(term.fields[0]), number(safe_threshold(bound))
        if may_pass_nan and not guards:
            guards = [_as_double(left).neq("NaN")]
    else:
        left, right = _computed(term, dialect), number(safe_threshold(bound))
        left = _nan_as_null(left) if may_pass_nan else left
    return exp.and_(_SIGNS[bound.sign](this=left, expression=right), *guards)


def _computed(term: Term, dialect: str | None) -> exp.Expression:
    """Return a term in doubles. Integers would overflow, and would divide without a remainder."""
    first, *others = (_as_double(cell(field, dialect)) for field in term.fields)
    if term.operation is None:
        return first
    if term.operation == "/":
        divisor = exp.Nullif(this=others[0], expression=exp.Literal.number(0))
        return exp.Div(this=first, expression=divisor, typed=True)
    return first - others[0] if term.operation == "-" else first * others[0]


def _as_double(values: exp.Expression) -> exp.Expression:
    return exp.cast(values, "DOUBLE")


def _nan_as_null(doubles: exp.Expression) -> exp.Expression:
    return exp.Nullif(this=doubles, expression=exp.Literal.string("NaN"))


def _is_finite(field: Field) -> exp.Condition:
    return exp.Abs(this=column(field)) <= number(Fraction(LARGEST))
