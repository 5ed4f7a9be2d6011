"""A finding about a whole table or batch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from pandas_outlier._reasons.facts.comparison import Part

# All of a batch's tests together may raise a false alarm once in so many batches, by chance alone.
RARELY = 2_000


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
