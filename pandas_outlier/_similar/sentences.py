"""Word what a row shares with the known outliers, with counts over the whole table."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._display.values import quote_value, show_column, show_list, show_value
from pandas_outlier._similar.shared import Condition


def reason(conditions: Sequence[Condition], row: int, is_known: np.ndarray) -> str:
    """Return the sentence for a row that meets `conditions`. `is_known` masks the outliers."""
    if not conditions:
        return "None of its values is more typical of the known outliers than of the other rows."
    meets = np.logical_and.reduce([condition.holds(slice(None)) for condition in conditions])
    known, hits = np.count_nonzero(is_known), np.count_nonzero(meets & is_known)
    whom = "the known outlier" if known == 1 else f"{hits:,} of the {known:,} known outliers"
    return (
        f"Like {whom}, it has {show_list([_show(condition, row) for condition in conditions])}. "
        f"That holds for {np.count_nonzero(meets) - hits:,} of the {len(is_known) - known:,} "
        "ranked rows."
    )


def _show(condition: Condition, row: int) -> str:
    """Return a condition as text. A range is followed by the row's own value, in parentheses."""
    column, low, high, decimals = condition
    field, name, value = column.field, show_column(column.label), column.values[row]
    if column.take(np.array([row])).missing[0]:
        return f"{name} {show_value(field, value, decimals)}"
    if low == high:
        return f"{name} = {quote_value(field, low, decimals)}"
    bounds = [quote_value(field, end, decimals) for end in (low, high) if np.isfinite(end)]
    up_to, from_on = ("until", "from") if field.kind == "date" else ("at most", "at least")
    words = "between" if len(bounds) == 2 else from_on if np.isfinite(low) else up_to
    own = quote_value(field, value, decimals)
    if not bounds:
        return f"{name} not missing ({own})"
    return f"{name} {words} {' and '.join(bounds)} ({own})"
