"""Fit each cluster's statistics, and measure how far any row lies from them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from pandas_outlier._clusters.clustering import Clustering, Day, day_around
from pandas_outlier._clusters.membership import NOISE, ClusterNames
from pandas_outlier._clusters.spreads import resistant_moments, scored_clusters
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import difference, mean_and_sd, median_and_mad, present
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DOUBLE_EPSILON
from pandas_outlier._table.schema import Schema, schema_of

Chosen = Sequence[Sequence[int]]  # For each cluster, its features as positions in the schema.
# No z-score of a level is capped below this, so levels of a fifth of the rows or more keep theirs.
_LEAST_CAP = 2


class Deviation(NamedTuple):
    """Hold the rows' differences from a cluster's center in one column, with center and spread.

    For a category, all three are those of the 0/1 indicator of each row's own level.
    """

    difference: np.ndarray
    center: np.ndarray | float
    spread: np.ndarray | float

    @property
    def normed(self) -> np.ndarray:
        """Return z-scores. Without spread, they are 0 at the center and infinite elsewhere."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where(self.difference == 0, 0.0, self.difference / self.spread)


class NumberStatistics(NamedTuple):
    """Describe one numeric column in one cluster. Times of day are first unwrapped into `day`."""

    center: float
    spread: float
    day: Day = Day()

    def deviation(self, values: np.ndarray) -> Deviation:
        away = difference(self.day.unwrap(values), self.center)
        if self.spread == 0:  # Rounding error must not become an infinite distance.
            away[np.abs(away) <= 2 * DOUBLE_EPSILON * abs(self.center)] = 0
        return Deviation(away, self.day.wrap(self.center), self.spread)


class LevelStatistics(NamedTuple):
    """Describe one category in one cluster by the sorted codes of its levels, and their counts."""

    codes: np.ndarray
    counts: np.ndarray
    known: int  # The whole table had this many levels, so a higher code is a new level.
    robust: bool = False
    absent_count: float = 0  # A level that the cluster lacks counts as this many rows.
    is_capped: bool = False  # Whether a rare level's z-score is limited, as it is for `score`.

    def deviation(self, values: np.ndarray) -> Deviation:
        """Compare the indicator of each row's level, which is 1, with its mean in the cluster.

        The spread is the indicator's standard deviation times `sqrt(levels - 1)`. That makes the
        mean squared z-score about 1, as for a number, however many levels there are. If `robust`,
        the center is the indicator's median. Its MAD is nearly always 0, so the spread stays.

        For a level with a small share p, that z-score is about `1 / sqrt(p)`, so one blank cell in
        a thousand would outrank nearly any number. If `is_capped`, it is at most `-log(p)`, which
        is about that of an equally rare number in an exponential tail.
        """
        slot = np.searchsorted(self.codes, values).clip(max=len(self.codes) - 1)
        count = np.where(self.codes[slot] == values, self.counts[slot], self.absent_count)
        if len(self.codes) > 1:
            count[values >= self.known] = self.counts.min()  # A new level counts as the rarest.
        rows = self.counts.sum()
        share = count / rows
        spread = np.sqrt(share * (1 - share) * rows / (rows - 1) * max(1, len(self.codes) - 1))
        if self.is_capped:
            spread = np.maximum(spread, (1 - share) / np.maximum(-np.log(share), _LEAST_CAP))
        center = (np.sign(share - 0.5) + 1) / 2 if self.robust else share
        return Deviation(1 - center, center, spread)


Statistics = NumberStatistics | LevelStatistics
ByClusterAndColumn = Mapping[tuple[int, int], Statistics]


@dataclass(frozen=True, eq=False)
class FittedClusters:
    """Hold the statistics of every cluster that has more than one row, and none of the rows."""

    schema: Schema
    scalings: tuple[Scaling, ...]  # They give the z-scores of the whole table.
    # For each cluster, the one that `interpret` measures it against. That is itself, unless it is a
    # singleton, whose row would be at distance 0.
    stand_in: np.ndarray
    statistics: ByClusterAndColumn  # The note's means and standard deviations.
    robust_statistics: ByClusterAndColumn  # Medians and MADs, of the chosen features only.
    score_statistics: ByClusterAndColumn  # Those of `spreads.py`. Tiny clusters have none.

    @cached_property
    def non_singletons(self) -> list[int]:
        return sorted({cluster for cluster, _ in self.statistics})

    @cached_property
    def scored(self) -> list[int]:
        """Return the clusters that `score` measures rows against."""
        return sorted({cluster for cluster, _ in self.score_statistics})

    def reference_clusters(
        self, columns: Sequence[Column], codes: np.ndarray, among: list[int], run: Run
    ) -> np.ndarray:
        """Return the cluster that each row is measured against. Rows left out keep their code.

        That is the row's own cluster or its stand-in. If the row is noise, or if that cluster is
        not `among` the given ones, it is the nearest one that is.
        """
        found = np.where(codes >= 0, self.stand_in.astype(codes.dtype)[codes.clip(0)], codes)
        others = np.flatnonzero((found >= NOISE) & ~np.isin(found, among))
        if len(others):
            found[others] = self.nearest([column.values[others] for column in columns], among, run)
        return found

    def nearest(self, values: Sequence[np.ndarray], among: list[int], run: Run) -> np.ndarray:
        """Return the cluster, `among` those given, whose centroid is nearest to each row.

        The distance is Euclidean, in the whole table's standard deviations. In its own, a diffuse
        cluster would be near to every row. A category adds the share of the cluster that has
        another level, and a missing value adds nothing.
        """
        rows = len(values[0])
        nearest, least = np.full(rows, among[0]), np.full(rows, np.inf)
        for cluster in among:
            total = np.zeros(rows)
            for j, scaling in enumerate(self.scalings):
                run.check()
                statistics = self.statistics[cluster, j]
                if isinstance(statistics, LevelStatistics):
                    total += statistics.deviation(values[j]).difference
                    continue
                if not np.isnan(statistics.center):
                    scaling = replace(scaling, center=statistics.center)
                total += np.nan_to_num(scaling(statistics.day.unwrap(values[j]))) ** 2
            nearest[total < least] = cluster
            least = np.minimum(least, total)
        return nearest


@dataclass(frozen=True, eq=False)
class ChosenClusters:
    """Hold fitted clusters with their names and chosen features. This is what a file stores."""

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
        """Return the covariates that some cluster chose, in the frame's order."""
        return sorted(set().union(*self.chosen), key=self.positions.__getitem__)


def fit_clusters(clustering: Clustering, run: Run) -> FittedClusters:
    """Return every column's mean and standard deviation, or its level counts, in each cluster."""
    statistics, clusters = {}, clustering.non_singletons
    for cluster in clusters:
        for j in range(len(clustering.columns)):
            run.check()
            statistics[cluster, j] = _statistics(clustering, cluster, j, robust=False)
    stand_in, schema = np.arange(len(clustering.members)), schema_of(clustering.columns)
    fitted = FittedClusters(schema, clustering.scalings, stand_in, statistics, {}, {})
    if len(clustering.singletons):
        rows = np.concatenate([clustering.members[cluster] for cluster in clustering.singletons])
        values = [column.values[rows] for column in clustering.columns]
        stand_in[clustering.singletons] = fitted.nearest(values, clusters, run)
    return fitted


def with_score_statistics(
    fitted: FittedClusters, clustering: Clustering, run: Run
) -> FittedClusters:
    """Return the clusters with the centers and spreads that `score` uses.

    The noise rows go along as one more group, since they too show how far a column varies.
    """
    clusters, found = scored_clusters(clustering.members), {}
    groups = [*(clustering.members[c] for c in clusters), np.flatnonzero(clustering.codes == NOISE)]
    for j, column in enumerate(clustering.columns):
        run.check()
        if column.is_category:
            for cluster in clusters:
                counts = cast(LevelStatistics, fitted.statistics[cluster, j])
                found[cluster, j] = finite(counts._replace(is_capped=True), 0)
            continue
        samples = [present(column.values[rows]) for rows in groups]
        days = [day_around(sample, clustering.day_lengths[j]) for sample in samples]
        moments = resistant_moments(list(map(Day.unwrap, days, samples)))
        for cluster, own, day in zip(clusters, moments, days, strict=False):
            found[cluster, j] = finite(NumberStatistics(*own, day), fitted.scalings[j].unit)
    return replace(fitted, score_statistics=found)


def finite(statistics: Statistics, table_sd: float) -> Statistics:
    """Return the statistics, changed only where they would give an infinite z-score.

    A number without spread gets that of the whole table. A level that the cluster lacks counts as
    half a row, which is the usual continuity correction.
    """
    if isinstance(statistics, LevelStatistics):
        return statistics._replace(absent_count=0.5)
    return statistics._replace(spread=statistics.spread or table_sd)


def with_robust_statistics(
    fitted: FittedClusters, clustering: Clustering, chosen: Chosen
) -> FittedClusters:
    """Return the clusters with medians and MADs. Those are slow, so only features get them."""
    needed = {(int(fitted.stand_in[c]), j) for c, features in enumerate(chosen) for j in features}
    robust = {pair: _statistics(clustering, *pair, robust=True) for pair in sorted(needed)}
    return replace(fitted, robust_statistics=robust)


def _statistics(clustering: Clustering, cluster: int, j: int, robust: bool) -> Statistics:
    own = clustering.columns[j].take(clustering.members[cluster])
    if own.is_category:
        codes, counts = np.unique(own.values, return_counts=True)
        return LevelStatistics(codes, counts, len(own.field.levels), robust)
    day = day_around(own.values, clustering.day_lengths[j])
    center_and_spread = median_and_mad if robust else mean_and_sd
    return NumberStatistics(*center_and_spread(day.unwrap(present(own.values)), 1), day)
