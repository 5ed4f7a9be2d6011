"""Hold and check the keywords of `score`, `selectfeatures` and `interpret`."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from pandas_outlier._common.arguments import flag, one_of
from pandas_outlier._common.options import ColumnChoice, PerRow

ScoreMethod = Literal["distance", "mahalanobis", "percentile"]
Heuristic = Literal["discriminating", "pred_outlier", "least_variance"]
DistanceLayout = Literal["pairs", "wide", "long"]
FeatureOrder = Literal["selected", "distance"]


@dataclass(frozen=True, eq=False)
class ClusterColumns:
    """Say where the labels, the score and the covariates are. `outlier=None` means no score."""

    cluster: PerRow
    outlier: PerRow
    noise: Any
    covariates: ColumnChoice


@dataclass(frozen=True, eq=False)
class SelectionOptions:
    n_out: int | None  # Checked once the covariates are counted.
    heuristic: Heuristic
    skip_constant: bool
    seed: int

    def __post_init__(self) -> None:
        one_of("heuristic", self.heuristic, get_args(Heuristic))
        flag("skip_constant", self.skip_constant)


@dataclass(frozen=True)
class DistanceOptions:
    normed: bool = True
    layout: DistanceLayout = "pairs"
    robust: bool = False
    order: FeatureOrder = "selected"

    def __post_init__(self) -> None:
        flag("normed", self.normed)
        flag("robust", self.robust)
        one_of("order", self.order, get_args(FeatureOrder))
        one_of("layout", self.layout, get_args(DistanceLayout))
