"""Word what a row shares with the known outliers, with counts over the whole table."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._display.values import quote_value, show_column, show_list
from pandas_outlier._similar.shared import Condition


def reason(conditions: Sequence[Condition], row: int, is_known: np.ndarray) -> str:
    """Return the sentence for a row that meets `conditions`. `is_known` masks the outliers."""
    if not conditions:
        return "None of its values is more typical of the known outliers than of the other rows."
    meets = np.logical_and.reduce([condition.holds(slice(None)) for condition in conditions])
    known, hits = np.count_nonzero(is_known), np.count_nonzero(meets & is_known)
    whom = f"{hits:,} of the {known:,} known outliers {'has' if hits == 1 else 'have'}"
    if hits == known:
        whom = "the known outlier has" if known == 1 else f"all {known:,} known outliers have"
    values = [
        f"{show_column(column.label)} is {quote_value(column.field, column.values[row], decimals)}"
        for column, _, _, decimals in conditions
    ]
    return (
        f"{show_list(values)}; {whom} {show_list(list(map(_show, conditions)))}, against "
        f"{np.count_nonzero(meets) - hits:,} of the {len(is_known) - known:,} ranked rows."
    )


def _show(condition: Condition) -> str:
    """Return a condition as text, such as "torque at most 93"."""
    column, low, high, decimals = condition
    field, name = column.field, show_column(column.label)
    if low == high or np.isnan(low):
        value = quote_value(field, low, decimals)
        return f"{name} {value}" if value.startswith("missing") else f"{name} = {value}"
    bounds = [quote_value(field, end, decimals) for end in (low, high) if np.isfinite(end)]
    if not bounds:
        return f"{name} not missing"
    up_to, from_on = ("until", "from") if field.kind == "date" else ("at most", "at least")
    words = "between" if len(bounds) == 2 else from_on if np.isfinite(low) else up_to
    return f"{name} {words} {' and '.join(bounds)}"
