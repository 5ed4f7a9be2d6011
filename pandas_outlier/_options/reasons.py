"""Options of `explain`."""

from dataclasses import dataclass

from pandas_outlier._arguments import store, whole


@dataclass(frozen=True, eq=False, kw_only=True)
class ReasonOptions:
    max_features: int
    seed: int

    def __post_init__(self) -> None:
        store(self, max_features=whole("max_features", self.max_features, 1))
