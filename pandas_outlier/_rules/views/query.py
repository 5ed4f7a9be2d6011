"""Write rules as an expression for `DataFrame.query`."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from pandas_outlier._display import query
from pandas_outlier._rules.conditions import Among, Bound, Condition, Conditions, Missing
from pandas_outlier._rules.views.text import number_text, threshold_as_value, threshold_text
from pandas_outlier._table.field import Field

# Rounded to so many digits, a number stays nearer to its float32 than any other float32 is.
_FLOAT32_DIGITS = 9


def rules_query(rules: Sequence[Conditions]) -> str:
    """Return a query that selects the rows that meet any rule."""
    texts = [" and ".join(map(_condition, rule)) for rule in rules]
    if len(texts) > 1:
        return " or ".join(f"({text})" for text in texts)
    return texts[0] if texts else "index in []"


def safe_threshold(bound: Bound) -> Fraction:
    """Return a threshold that selects the same rows in single and in double precision.

    A float32 68.2 is 68.199997, which pandas finds equal to 68.2 and a database finds smaller.
    """
    meant = float(bound.threshold)
    stored = meant if bound.term.operation else bound.term.fields[0].stored(meant)
    if stored == meant or abs(stored) == float("inf"):
        return bound.threshold
    goes_up = bound.sign in (">", "<=")
    if (stored < meant) == goes_up:
        return bound.threshold
    context = Context(_FLOAT32_DIGITS, ROUND_CEILING if goes_up else ROUND_FLOOR)
    return Fraction(context.create_decimal_from_float(stored))


def _condition(condition: Condition) -> str:
    field = condition.term.fields[0]
    if isinstance(condition, Among):
        return _among(condition, field)
    if isinstance(condition, Missing):
        if field.is_clock:
            return f"{query.name(field)}.{'notna' if condition.is_negated else 'isna'}()"
        return query.is_present(field) if condition.is_negated else query.is_missing(field)
    guards = [query.is_present(field) for field in condition.term.fields if field.lost_cells]
    return " and ".join([_bound(condition), *guards])


def _among(condition: Among, field: Field) -> str:
    """Return a test for categories, of which one may be the missing level."""
    named, name = [level for level in condition.levels if level is not None], query.name(field)
    parts = [query.is_in(field, named, condition.is_negated, field.holds_text)] if named else []
    if len(named) < len(condition.levels):
        parts.append(f"{name}.{'notna' if condition.is_negated else 'isna'}()")
        if field.holds_text:  # A blank is missing too.
            sign = "!=" if condition.is_negated else "=="
            parts.append(f"{name}.astype('str').str.strip() {sign} ''")
    if len(parts) == 1 or condition.is_negated:
        return " and ".join(parts)
    return f"({' or '.join(parts)})"


def _bound(bound: Bound) -> str:
    """Return the comparison of a column, or of arithmetic on two, with a threshold."""
    term, field, sign = bound.term, bound.term.fields[0], bound.sign
    if field.is_clock:
        name = query.name(field)
        return f"{name}.notna() and {name}.astype('str') {sign} {threshold_text(bound)!r}"
    if term.kind == "number":
        threshold = number_text(safe_threshold(bound))
    else:
        threshold = query.literal(*threshold_as_value(bound))
    first, *others = map(query.values, term.fields)
    if term.operation is None:
        return query.compare(first, sign, threshold, field.kind == "duration")
    if field.kind == "date":
        return query.compare(f"{first}.sub({others[0]})", sign, threshold, True)
    # Whole numbers would overflow, and float32 would round differently.
    first, second = (f"{query.name(each)}.astype('float')" for each in term.fields)
    text = f"{first} {term.operation} {second} {sign} {threshold}"
    return f"{text} and {second} != 0" if term.operation == "/" else text
