"""The clusters' statistics, and how far any row is from them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import difference, mean_and_sd, median_and_mad, present
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._table.clusters import NOISE, ClusterNames
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DOUBLE_EPSILON
from pandas_outlier._table.schema import Schema, schema_of

Chosen = Sequence[Sequence[int]]  # For each cluster, its features as positions in the schema.


class Deviation(NamedTuple):
    """Rows on one feature. For a category, these are of each row's own 0/1 indicator."""

    difference: np.ndarray
    center: np.ndarray | float
    spread: np.ndarray | float

    @property
    def normed(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where(self.difference == 0, 0.0, self.difference / self.spread)


class NumberStatistics(NamedTuple):
    """One numeric column in one cluster."""

    center: float
    spread: float

    def deviation(self, values: np.ndarray) -> Deviation:
        away = difference(values, self.center)
        if self.spread == 0:
            away[np.abs(away) <= 2 * DOUBLE_EPSILON * abs(self.center)] = 0
        return Deviation(away, self.center, self.spread)


class LevelStatistics(NamedTuple):
    """One category in one cluster: the levels that it holds, in order, and their rows."""

    codes: np.ndarray
    counts: np.ndarray
    known: int  # Levels in the whole table. Higher codes are new.
    robust: bool = False

    def deviation(self, values: np.ndarray) -> Deviation:
        slot = np.searchsorted(self.codes, values).clip(max=len(self.codes) - 1)
        count, rows = np.where(self.codes[slot] == values, self.counts[slot], 0), self.counts.sum()
        if len(self.codes) > 1:
            count[values >= self.known] = self.counts.min()  # A new level counts as the rarest.
        share = count / rows
        spread = np.sqrt(share * (1 - share) * rows / (rows - 1))
        # So that an ordinary level is about 1 away, however many levels there are.
        spread *= np.sqrt(max(1, len(self.codes) - 1))
        # An indicator's MAD is 0 unless the rows split exactly in half, so its spread stays.
        center = (np.sign(share - 0.5) + 1) / 2 if self.robust else share
        return Deviation(1 - center, center, spread)


Statistics = NumberStatistics | LevelStatistics


@dataclass(frozen=True, eq=False)
class FittedClusters:
    """It holds no rows. Statistics go by (cluster, column), for clusters of more than one row."""

    schema: Schema
    scalings: tuple[Scaling, ...]  # Of the whole table.
    # A row alone in its cluster would be at distance 0, so another cluster stands in for it.
    stand_in: np.ndarray
    statistics: Mapping[tuple[int, int], Statistics]
    robust_statistics: Mapping[tuple[int, int], Statistics]  # Of the chosen features only.

    @property
    def non_singletons(self) -> list[int]:
        return np.flatnonzero(self.stand_in == np.arange(len(self.stand_in))).tolist()

    def reference_clusters(
        self, columns: Sequence[Column], codes: np.ndarray, run: Run
    ) -> np.ndarray:
        """The cluster that each row is measured against. Rows left out keep their code."""
        reference_clusters = np.where(
            codes >= 0, self.stand_in.astype(codes.dtype)[codes.clip(0)], codes
        )
        noise = np.flatnonzero(codes == NOISE)
        if len(noise):
            reference_clusters[noise] = self.nearest(
                [column.values[noise] for column in columns], run
            )
        return reference_clusters

    def nearest(self, values: Sequence[np.ndarray], run: Run) -> np.ndarray:
        """By the whole table's scale: by its own, a diffuse cluster would be near to everything."""
        rows = len(values[0])
        nearest, least = np.full(rows, self.non_singletons[0]), np.full(rows, np.inf)
        for cluster in self.non_singletons:
            total = np.zeros(rows)
            for j, scaling in enumerate(self.scalings):
                run.check()
                statistics = self.statistics[cluster, j]
                if isinstance(statistics, LevelStatistics):
                    total += statistics.deviation(values[j]).difference
                    continue
                if not np.isnan(statistics.center):
                    scaling = replace(scaling, center=statistics.center)
                total += np.nan_to_num(scaling(values[j])) ** 2
            nearest[total < least] = cluster
            least = np.minimum(least, total)
        return nearest


@dataclass(frozen=True, eq=False)
class ChosenClusters:
    """Fitted clusters with their names and chosen features: all that it takes to measure a row."""

    fitted: FittedClusters
    names: ClusterNames
    chosen: Chosen
    positions: tuple[int, ...]  # Where each covariate was in the frame.
    outlier: Hashable  # The score's column, or None.
    # The numeric covariates whose center and spread would reveal an identifier. A file before
    # version 4 does not say, and has None.
    identifying: frozenset[int] | None = frozenset()

    @property
    def used(self) -> list[int]:
        """The covariates that some cluster chose, in the frame's order."""
        return sorted(set().union(*self.chosen), key=self.positions.__getitem__)


def fit_clusters(clustering: Clustering, run: Run) -> FittedClusters:
    statistics = {}
    for cluster in clustering.non_singletons.tolist():
        for j, column in enumerate(clustering.columns):
            run.check()
            own = column.take(clustering.members[cluster])
            statistics[cluster, j] = _statistics(own, robust=False)
    stand_in, singletons = np.arange(len(clustering.members)), clustering.singletons
    stand_in[singletons] = clustering.non_singletons[0]  # For now: it marks them as not larger.
    schema = schema_of(clustering.columns)
    fitted = FittedClusters(schema, clustering.scalings, stand_in, statistics, {})
    if len(singletons):
        rows = np.concatenate([clustering.members[cluster] for cluster in singletons])
        stand_in[singletons] = fitted.nearest(
            [column.values[rows] for column in clustering.columns], run
        )
    return fitted


def with_robust_statistics(
    fitted: FittedClusters, clustering: Clustering, chosen: Chosen
) -> FittedClusters:
    """Medians are slow, so they are taken only once the features are chosen."""
    needed = {(int(fitted.stand_in[c]), j) for c, features in enumerate(chosen) for j in features}
    robust = {
        (cluster, j): _statistics(clustering.columns[j].take(clustering.members[cluster]), True)
        for cluster, j in sorted(needed)
    }
    return replace(fitted, robust_statistics=robust)


def _statistics(own: Column, robust: bool) -> Statistics:
    if own.is_category:
        codes, counts = np.unique(own.values, return_counts=True)
        return LevelStatistics(codes, counts, len(own.field.levels), robust)
    return NumberStatistics(*(median_and_mad if robust else mean_and_sd)(present(own.values), 1))
