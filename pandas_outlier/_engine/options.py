"""Options of `explain`, `find`, `fit` and `report`."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, get_args

from pandas_outlier._audit.accept.options import Review
from pandas_outlier._audit.user_checks.options import UserChecks
from pandas_outlier._common.arguments import one_of, store, whole
from pandas_outlier._common.options import ColumnLabels

ReasonLayout = Literal["rows", "long"]
LookFor = Literal["values", "rows"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ReasonOptions:
    """What the engine may blame, and what it compares a row with."""

    about: ColumnLabels = None
    context: ColumnLabels = None
    time: Hashable = None
    max_features: int = 5
    seed: int

    def __post_init__(self) -> None:
        store(self, max_features=whole("max_features", self.max_features, 1))


@dataclass(frozen=True)
class ExplainOptions:
    layout: ReasonLayout
    n_reasons: int

    def __post_init__(self) -> None:
        one_of("layout", self.layout, get_args(ReasonLayout))
        store(self, n_reasons=whole("n_reasons", self.n_reasons, 1))


@dataclass(frozen=True)
class FindOptions:
    top: float | None
    look_for: LookFor
    n_reasons: int
    review: Review = field(default_factory=Review)

    def __post_init__(self) -> None:
        one_of("look_for", self.look_for, get_args(LookFor))
        store(self, n_reasons=whole("n_reasons", self.n_reasons, 1))


@dataclass(frozen=True)
class ReportOptions:
    title: str | None
    finding: FindOptions  # With labels, only its `n_reasons` counts.
    has_labels: bool
    user_checks: UserChecks

    def __post_init__(self) -> None:
        if not isinstance(self.title, str | None):
            raise ValueError(f"title must be text; got {self.title!r}.")
        if self.has_labels and self.finding.look_for != "values":
            raise ValueError("look_for contradicts outlier_col, which says what rows to report on.")
