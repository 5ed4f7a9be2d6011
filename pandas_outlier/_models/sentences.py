"""Why a model flags a row, as a sentence."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from pandas_outlier._display.values import show_cell, show_column, show_count, show_list


def model_sentence(
    old: Mapping[Hashable, Any],
    new: Mapping[Hashable, Any],
    top: int | None,
    is_cleared: bool,
    common: Sequence[Hashable],
    is_marginal: bool,
) -> str:
    """`common` names the columns whose old value is common in the table."""
    if not new:
        return "No change that was tried makes the model find it less odd."
    before, after = _cells(old), _cells(new)
    if not is_cleared:
        stay = "still be flagged" if top is None else f"stay in the top {top:,}"
        cells = show_count(len(new), "cell")
        return (
            f"No change that was tried clears it. The best has {cells}: "
            f"with {after} instead of {before} it would {stay}."
        )
    text = f"The model flags it for {before}; with {after} it would "
    text += "not." if top is None else f"leave the top {top:,}."
    if common:
        named = _cells({label: old[label] for label in common})
        text += f" But {named} {'is' if len(common) == 1 else 'are'} common in the table."
    return text + " It is so near the cutoff that almost any change clears it." * is_marginal


def _cells(cells: Mapping[Hashable, Any]) -> str:
    return show_list([f"{show_column(label)} {_equals(value)}" for label, value in cells.items()])


def _equals(value: Any) -> str:
    text = show_cell(value)
    if isinstance(value, float | np.floating) and np.isfinite(value):
        text = f"{float(text):.{max(6, len(str(int(value))))}g}"
    return text if text == "missing" and not isinstance(value, str) else f"= {text}"
