"""The facts that the words and pictures of clusters are made from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._clusters.profile import Trait
from pandas_outlier._clusters.scores import FarCell
from pandas_outlier._table.field import Field


@dataclass(frozen=True)
class ClusterOutlier:
    """A row, and the cells that put it far from the cluster that it is measured against."""

    label: Hashable
    cluster: str
    score: float
    cells: list[tuple[Field, FarCell, bool]]  # With whether the cluster selected the column.


@dataclass(frozen=True)
class ClusterData:
    name: str
    size: int
    features: list[tuple[Field, Trait]]
    worst: list[ClusterOutlier]  # The rows with the highest scores. Empty without a score.


@dataclass(frozen=True)
class SelectionData:
    heuristic: str
    clusters: list[ClusterData]
    noise: ClusterData  # It has no features.

    @property
    def rows(self) -> int:
        return self.noise.size + sum(cluster.size for cluster in self.clusters)

    def largest(self, most: int) -> list[ClusterData]:
        """So many of the clusters, in their own order."""
        by_size = np.argsort([-cluster.size for cluster in self.clusters], kind="stable")
        return [self.clusters[c] for c in sorted(by_size[:most])]


@dataclass(frozen=True)
class RowProfile:
    label: Hashable
    cluster: str
    features: list[str]
    distances: np.ndarray
