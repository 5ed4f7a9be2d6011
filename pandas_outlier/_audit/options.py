"""The options of `find` and `report`."""

from dataclasses import dataclass, field
from typing import get_args

from pandas_outlier._audit.accept.options import Review
from pandas_outlier._audit.user_checks.options import UserChecks
from pandas_outlier._common.arguments import one_of, store, whole
from pandas_outlier._engine.options import LookFor, Ranking


@dataclass(frozen=True)
class FindOptions:
    """The validated keywords that say which findings are returned."""

    top: float | None
    look_for: LookFor
    n_reasons: int
    review: Review = field(default_factory=Review)

    def __post_init__(self) -> None:
        one_of("look_for", self.look_for, get_args(LookFor))
        store(self, n_reasons=whole("n_reasons", self.n_reasons, 1))

    @property
    def ranking(self) -> Ranking:
        return Ranking(self.top, self.look_for, is_reviewed=not self.review.is_empty)


@dataclass(frozen=True)
class ReportOptions:
    """The validated keywords of `report` that `find` does not have, beside those that it has."""

    title: str | None
    finding: FindOptions  # With labels, only its `n_reasons` counts.
    has_labels: bool
    user_checks: UserChecks

    def __post_init__(self) -> None:
        if not isinstance(self.title, str | None):
            raise ValueError(f"title must be text; got {self.title!r}.")
        if self.has_labels and self.finding.look_for != "values":
            raise ValueError("look_for contradicts outlier_col, which says what rows to report on.")
