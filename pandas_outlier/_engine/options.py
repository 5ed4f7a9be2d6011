"""The options that `explain`, `find`, `fit` and `report` pass to the engine."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from pandas_outlier._common.arguments import store, whole
from pandas_outlier._common.options import ColumnLabels

LookFor = Literal["values", "rows"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ReasonOptions:
    """Say what the engine may blame, and what it compares a row with."""

    about: ColumnLabels = None
    context: ColumnLabels = None
    time: Hashable = None
    max_features: int = 5
    seed: int

    def __post_init__(self) -> None:
        store(self, max_features=whole("max_features", self.max_features, 1))


@dataclass(frozen=True)
class Ranking:
    """Say which rows `find_rows` returns. By default, those with a clearly wrong value."""

    top: float | None = None  # A count of rows, or a share below 1.
    look_for: LookFor = "values"
    # If the caller will drop accepted findings, spare rows are returned, so that `top` are left.
    is_reviewed: bool = False
