"""The record of a table-level finding, and the significance level that it must reach."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from pandas_outlier._engine.findings.comparison import Cell, Part
from pandas_outlier._table.field import Field

# The evidence of a finding that is just significant corresponds to a p-value of 1 in this many.
RARELY = 2_000
# This share of the history's periods, and at least one, may have been faulty themselves.
BROKEN = 0.02
# A batch must exceed the largest ordinary error by this factor, since records do get broken.
MARGIN = 1.25
# A sentence lists this many items and counts the rest.
_LISTED = 3


@dataclass(frozen=True)
class TableFinding:
    """A finding about a whole table or batch, as opposed to one about a single cell."""

    kind: Literal["share", "shift", "count", "repeat", "gap"]
    columns: tuple[int, ...]  # The first is the subject. It is empty for whole rows.
    neg_log_p: float  # Minus the natural log of the p-value.
    words: str  # The sentence, with placeholders for `parts`. A float is shown as a share.
    parts: Mapping[str, Part]
    covers: Literal["gaps", "values", None] = None  # The findings of single cells that it explains.
    _: KW_ONLY
    key: str  # With its column and kind, it names the issue and its direction on any day's table.
    figure: float = math.nan  # The statistic that was measured.
    usual: float = 0.0  # Its usual value.
    rows: Sequence[int] = ()  # The rows of the case that are to blame, if any are.


def listed(words: str, items: Sequence[Cell | Field], parts: dict[str, Part]) -> str:
    """Return `words` with a placeholder for the first few items in place of {}.

    The items are added to `parts` under that placeholder's name. Without items, the result is
    empty.
    """
    if not items:
        return ""
    name, more = f"list{len(parts)}", len(items) - _LISTED
    parts[name] = tuple(items[:_LISTED])
    return words.replace("{}", f"{{{name}}} ({more:,} more)" if more > 0 else f"{{{name}}}")
