"""A finding about a whole table or batch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from pandas_outlier._reasons.facts.comparison import Cell, Part
from pandas_outlier._table.field import Field

# All of a batch's tests together may raise a false alarm once in so many batches, by chance alone.
RARELY = 2_000
# Each kind of change, such as those in counts or in shares, may do so once in so many.
_EACH_KIND = 100
_LISTED = 3


@dataclass(frozen=True)
class Overall:
    kind: Literal["share", "shift", "count", "repeat", "gap"]
    columns: tuple[int, ...]  # The first is named. None are for whole rows.
    surprise: float
    words: str  # A template, as in a `Breach`. A float is shown as a share.
    parts: Mapping[str, Part]
    covers: Literal["gaps", "values", None] = None  # The findings of single cells that it explains.
    _: KW_ONLY
    key: str  # With its column and kind, it names the issue and its direction on any day's table.
    figure: float = math.nan  # What was measured, and what that usually is.
    usual: float = 0.0
    rows: Sequence[int] = ()  # The rows of the case that are to blame, if any are.


def beyond_chance(surprise: float, tries: float) -> float:
    """The surprise of a finding that is the best of so many tries, or 0 if chance explains it."""
    excess = surprise - math.log(_EACH_KIND * tries)
    return excess + math.log(RARELY) if excess > 0 else 0.0


def listed(words: str, items: Sequence[Cell | Field], parts: dict[str, Part]) -> str:
    """The words with the first few items in place of {}, or nothing if there are none.

    The items are added to `parts`.
    """
    if not items:
        return ""
    name, more = f"list{len(parts)}", len(items) - _LISTED
    parts[name] = tuple(items[:_LISTED])
    return words.replace("{}", f"{{{name}}} ({more:,} more)" if more > 0 else f"{{{name}}}")
