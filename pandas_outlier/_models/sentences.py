"""Word the answer for one flagged row. Cells are given as `{column label: value}`."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pandas_outlier._display.values import show_cell, show_column, show_count, show_list

Cells = Mapping[Hashable, Any]

OUT_OF_TIME = "The time ran out before a change was found for this row."
# A number is rounded to a whole one, with commas between thousands, if its size is in this range.
_LARGE = (1e4, 1e15)
# A sentence stays short by listing at most so many contributions, or columns that follow.
_MOST_LISTED = 3


def cleared(
    old: Cells, new: Cells, top: int | None, common: Cells, others: Cells, is_marginal: bool
) -> str:
    """Return the sentence for a row that the model no longer flags once it has the values `new`.

    `old` has the cells to blame, and the other columns of `new` only follow them. Caveats may be
    added: that the cells `common` are ordinary in the table, and that this is not the only change
    that clears the row, since the flag is marginal or each of the cells `others` would do too.
    """
    outcome = "not" if top is None else f"leave the top {top:,}"
    text = f"The model flags it for {_show_cells(old)}; "
    text += f"with {_show_cells({label: new[label] for label in old})} it would {outcome}."
    if following := [show_column(label) for label in new if label not in old]:
        is_short = len(following) <= _MOST_LISTED
        tied = show_list(following) if is_short else f"{len(following)} other columns"
        text += f" To keep the row consistent, {tied} would change too."
    if common:
        verb = "is" if len(common) == 1 else "are"
        text += f" But {_show_cells(common)} {verb} common in the table, and so not odd as such."
    if is_marginal:
        text += " It is so near the cutoff that almost any change clears it."
    elif others:
        cells = [_show_cell(*cell) for cell in others.items()][:_MOST_LISTED]
        text += f" Changing only {show_list(cells, 'or')} would also clear it."
    return text


def not_cleared(largest: Cells, most: int) -> str:
    """Return the sentence for a row that stays flagged, given its largest contributions."""
    text = f"No change of up to {show_count(most, 'cell')} was found that clears it."
    if not largest:
        return text
    quoted = dict(list(largest.items())[:_MOST_LISTED])
    return f"{text} Its score is raised most by {_show_cells(quoted)}."


def _show_cells(cells: Cells) -> str:
    return show_list([_show_cell(label, value) for label, value in cells.items()])


def _show_cell(label: Hashable, value: Any) -> str:
    """Return a cell as "km = 412", or as "km missing"."""
    text = show_cell(value)
    if text == "missing" and not isinstance(value, str):
        return f"{show_column(label)} missing"
    if isinstance(value, int | float | np.floating) and _LARGE[0] <= abs(float(value)) < _LARGE[1]:
        text = f"{value:,.0f}"
    elif isinstance(value, float | np.floating):
        text = f"{value:g}"
    return f"{show_column(label)} = {text}"
