"""Hold and check the keywords of `score`, `selectfeatures` and `interpret`."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from pandas_outlier._common.arguments import flag, one_of
from pandas_outlier._common.options import ColumnChoice, ColumnLabels, PerRow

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


@dataclass(frozen=True, eq=False)
class SelectingKeywords:
    """Hold the keywords of `selectfeatures` that `interpret` was given. None means left out."""

    outlier: PerRow
    cluster: PerRow
    n_out: int | None
    heuristic: Heuristic | None
    noise: Any
    skip_constant: bool | None
    features: ColumnLabels
    ignore: ColumnLabels

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]

    def columns(self, default_cluster: Hashable, default_outlier: Hashable) -> ClusterColumns:
        return ClusterColumns(
            default_cluster if self.cluster is None else self.cluster,
            default_outlier if self.outlier is None else self.outlier,
            self.noise,
            ColumnChoice(self.features, self.ignore),
        )

    def refuse_all_but(self, *allowed: str) -> None:
        if clashing := [name for name in self.given if name not in allowed]:
            raise ValueError(
                f"selected_features contradicts {' and '.join(clashing)}: the features are already "
                "chosen. Pass such keywords to selectfeatures, or leave out selected_features."
            )
