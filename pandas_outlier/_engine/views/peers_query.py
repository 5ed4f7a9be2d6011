"""Write the comparable rows of a reason as text for `DataFrame.query`."""

from pandas_outlier._display.query import (
    Inexpressible,
    compare,
    is_in,
    is_missing,
    is_present,
    literal,
    name,
    values,
)
from pandas_outlier._engine.findings.comparison import Comparison, Condition


def peers_query(comparison: Comparison) -> str | None:
    """Return a query that selects the peers among the reference rows, or None if none can."""
    field = comparison.target.field
    try:
        parts = [_condition(condition) for condition in comparison.conditions]
        if comparison.has_missing:
            parts.append(is_present(field))
        return " and ".join(parts) or f"{name(field)}.notna() or {name(field)}.isna()"
    except Inexpressible:
        return None


def _condition(condition: Condition) -> str:
    """Return one condition as query text."""
    cell, field = condition.cell, condition.cell.field
    if cell.is_missing:
        return is_missing(field)
    if field.is_category:
        return is_in(field, [field.levels[int(cell.value)]])
    if condition.low is None or condition.high is None:
        return compare(values(field), "==", literal(field, cell.value), field.kind == "duration")
    low, high = (literal(field, field.stored(end)) for end in (condition.low, condition.high))
    ends = (">=", low), ("<=", high)
    return " and ".join(compare(values(field), *end, field.kind == "duration") for end in ends)
