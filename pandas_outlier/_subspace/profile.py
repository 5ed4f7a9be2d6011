"""What is known of a subspace: how sparse its normal rows are, and how isolated its outliers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Quality, margin
from pandas_outlier._subspace.scaled_problem import ScaledProblem


class DistanceBounds(NamedTuple):
    """What is known about some subspaces of one size. The last axis is k.

    It may be partial, as long as it errs in a subspace's favor: `sparse` too low, `reach` too
    high, and outliers left out. What fails on such evidence fails on all rows.
    """

    size: int
    tolerance: np.ndarray  # (subspaces,)
    normal_dist: np.ndarray  # (subspaces, rows, k): the normal rows' largest distances, descending.
    outlier_dist: np.ndarray  # (subspaces, outliers, k): the outliers' distances.


@dataclass(frozen=True, eq=False)
class Profile:
    """All that a search needs to know about a subspace. The last axis is k.

    `sparse` holds, for each k, the largest k-th neighbor distances among normal rows: one more
    than may be contested, in descending order. `rows` says whose they are.
    """

    columns: Columns
    tolerance: float
    normal_dist: np.ndarray
    rows: np.ndarray
    outlier_dist: np.ndarray  # The outliers' neighbor distances.

    @property
    def budget(self) -> int:
        return len(self.normal_dist) - 1

    def within(self, budget: int) -> "Profile":
        """The same under a smaller budget."""
        return replace(
            self, normal_dist=self.normal_dist[: budget + 1], rows=self.rows[: budget + 1]
        )

    @property
    def bounds(self) -> DistanceBounds:
        tolerance = np.array([self.tolerance])
        return DistanceBounds(
            len(self.columns), tolerance, self.normal_dist[None], self.outlier_dist[None]
        )


class Evaluation(NamedTuple):
    works: np.ndarray
    quality: Quality
    k_normal: np.ndarray
    k_outlier: np.ndarray


def most_explained(problem: ScaledProblem, bounds: DistanceBounds, gap: int) -> np.ndarray:
    """How many outliers each subspace can explain with at least this gap."""
    k_normal, k_outlier = np.array(problem.pairs(gap), dtype=int).reshape(-1, 2).T
    radius_limit = problem.radius_limit(
        bounds.outlier_dist[:, :, k_outlier - 1], bounds.tolerance[:, None, None]
    )
    explained = (
        (bounds.normal_dist[:, -1:, k_normal - 1] <= radius_limit)
        .sum(axis=1)
        .max(axis=1, initial=0)
    )
    return explained + len(problem.outliers) - bounds.outlier_dist.shape[1]


def explained_by_budget(problem: ScaledProblem, bounds: DistanceBounds) -> np.ndarray:
    """How many outliers one subspace can explain with 0, 1, 2... contested rows."""
    limits = np.sort(problem.radius_limit(bounds.outlier_dist[0].T, bounds.tolerance[0]))
    unexplained = [
        limits[k_outlier - 1].searchsorted(bounds.normal_dist[0, :, k_normal - 1])
        for k_normal, k_outlier in problem.pairs(0)
    ]
    return len(problem.outliers) - np.min(unexplained, axis=0)


def evaluate(problem: ScaledProblem, bounds: DistanceBounds) -> Evaluation:
    """Each subspace's best description on its own.

    The radius needs no search. With w contested rows allowed, it must reach the (w + 1)-th
    largest k_normal-th neighbor distance of a normal row, and stay below the k_outlier-th
    neighbor distance of every outlier that is to be explained.
    """
    normal_dist, k_outlier = bounds.normal_dist, problem.k_outliers
    each, outliers = np.arange(len(normal_dist)), len(problem.outliers)
    outlier_dist = bounds.outlier_dist[:, :, k_outlier - 1]
    if not problem.objective.explains_all:
        explained = most_explained(problem, bounds, 0)
        skipped = outliers - explained
        padded = np.pad(
            np.sort(outlier_dist, axis=1), [(0, 0), (0, 1), (0, 0)], constant_values=np.inf
        )
        high = padded[each, skipped]
    else:
        explained = np.full(len(normal_dist), outliers)
        high = outlier_dist.min(axis=1, initial=np.inf)
    radius_limit = problem.radius_limit(high, bounds.tolerance[:, None])
    # Distances grow with k, so counting those that fit finds the largest k_normal.
    k_normal = (normal_dist[:, -1, None, :] <= radius_limit[:, :, None]).sum(axis=2)
    works = (k_normal >= problem.k_normal_for(k_outlier, 0)) & (explained > 0)[:, None]
    at_k = np.take_along_axis(normal_dist, (k_normal - 1)[:, None, :], axis=2)
    contested = (at_k[:, :-1] > radius_limit[:, None, :]).sum(axis=1)
    low = np.take_along_axis(at_k, contested[:, None, :], axis=1)[:, 0]
    margins, gap = margin(np.where(works, low, 0), high), k_normal - k_outlier
    best = each, np.lexsort((-margins, contested, -gap, ~works))[:, 0]
    size = np.full(len(normal_dist), bounds.size)
    quality = Quality(explained, size, gap[best], contested[best], margins[best])
    return Evaluation(works[best], quality, k_normal[best], k_outlier[best[1]])
