"""Write a rule as a reader sees it, such as `Torque * Tool wear > 11,000 and Type = L`."""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from pandas_outlier._display.values import show_column, show_level, show_value
from pandas_outlier._rules.conditions import Among, Bound, Condition, Conditions, Missing, Term
from pandas_outlier._table.field import FINEST_DECIMALS, Field, level_text


def rule_text(rule: Conditions) -> str:
    return " and ".join(map(condition_text, rule))


def term_text(term: Term) -> str:
    return f" {term.operation} ".join(map(show_column, term.labels))


def condition_text(condition: Condition) -> str:
    name = term_text(condition.term)
    if isinstance(condition, Bound):
        return f"{name} {condition.sign} {threshold_text(condition)}"
    if isinstance(condition, Missing) or condition.levels == (None,):
        return f"{name} is {'not ' * condition.is_negated}missing"
    return f"{name} {_levels_text(condition)}"


def _levels_text(condition: Among) -> str:
    texts = [show_level(level_text(level)) for level in condition.levels]
    if len(texts) == 1:
        return f"{'!=' if condition.is_negated else '='} {texts[0]}"
    listed = ", ".join(repr(text) if "," in text else text for text in texts)
    return f"{'not ' * condition.is_negated}in ({listed})"


def threshold_text(bound: Bound) -> str:
    """Return a bound's threshold in the user's units, with all its digits."""
    field, value = threshold_as_value(bound)
    if field.kind != "number":
        return show_value(field, value, FINEST_DECIMALS[field.kind])
    exact = Decimal(number_text(bound.threshold))
    text = f"{exact:,f}" if not exact or 1e-6 <= abs(exact) < 1e20 else f"{exact:g}"
    return text.replace(",", "") if field.is_year else text


def threshold_as_value(bound: Bound) -> tuple[Field, float]:
    """Return a field and a stored value that stand for the threshold, so that it can be shown."""
    term = bound.term
    field = Field(None, term.kind) if term.operation else term.fields[0]
    offset = math.floor(bound.threshold) if field.kind == "date" else 0
    return replace(field, offset=offset), float(bound.threshold - offset)


def number_text(number: Fraction) -> str:
    """Return a number as text that Python reads back as the same integer or float."""
    is_whole = number.denominator == 1 and abs(number) < 2**64
    return str(number.numerator) if is_whole else repr(float(number))
