"""The record of a table-level finding, and the significance level that it must reach."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from pandas_outlier._display.values import show_list

# The evidence of a finding that is just significant corresponds to a p-value of 1 in this many.
EVIDENCE_ODDS = 2_000
# This share of the history's periods, and at least one, may have been faulty themselves.
FAULTY_PERIODS = 0.02
# A batch must exceed the largest ordinary error by this factor, as chance sets new records.
MARGIN = 1.25
# A sentence lists this many items and counts the rest.
_LISTED = 3


@dataclass(frozen=True)
class TableFinding:
    """A finding about a whole table or batch, as opposed to one about a single cell."""

    kind: Literal["share", "shift", "count", "repeat", "gap"]
    columns: tuple[int, ...]  # The first is the subject. It is empty for whole rows.
    neg_log_p: float  # Minus the natural log of the p-value.
    text: str  # The sentences that users read.
    # The findings about single cells of its columns that it explains: those about missing
    # cells, all of them, or those in its `rows`.
    covers: Literal["missing", "values", "rows", None] = None
    _: KW_ONLY
    key: str  # With its column and kind, it names the issue and its direction on any day's table.
    figure: float = math.nan  # The statistic that was measured.
    usual: float = 0.0  # Its usual value.
    rows: Sequence[int] = ()  # The rows of the case that are to blame, if any are.


def show_some(items: Sequence[Any], show: Callable[[Any], str]) -> str:
    """Return the first few items in words, and count the others: "a, b and c (4 more)"."""
    more = f" ({len(items) - _LISTED:,} more)" if len(items) > _LISTED else ""
    return show_list([show(item) for item in items[:_LISTED]]) + more
