"""Summarize a subspace by its k-distances, and compute the best that it can do alone.

With w rows contested, the radius must reach the (w + 1)-th largest k_normal-distance among the
normal rows. It explains the outliers whose k_outlier-distance is larger still. So the radius needs
no search, whereas the paper searches a grid.

In every array of distances, position `k - 1` of the last axis holds the k-distance.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Quality, margin
from pandas_outlier._subspace.scaled_problem import ScaledProblem


class DistanceBounds(NamedTuple):
    """Hold optimistic bounds on the k-distances in some subspaces of one size.

    `normal_dist` may be too low, `outlier_dist` may be too high, and outliers may be left out. Each
    of these can only make a subspace look better, so one that fails on the bounds also fails on all
    rows.
    """

    size: int
    tolerance: np.ndarray  # (subspaces,)
    normal_dist: np.ndarray  # (subspaces, budget + 1, k), descending along the middle axis.
    outlier_dist: np.ndarray  # (subspaces, outliers, k)


@dataclass(frozen=True, eq=False)
class Profile:
    """Hold the k-distances of one subspace that decide what it can explain.

    `normal_dist` has shape (budget + 1, k). For each k it lists the largest k-distances among the
    normal rows in descending order, so its last row is the least radius that keeps within the
    budget. `rows` has the same shape and says whose they are, with -1 for an entry that is no
    contestable row. `outlier_dist` has shape (n_outliers, k).
    """

    columns: Columns
    tolerance: float
    normal_dist: np.ndarray
    rows: np.ndarray
    outlier_dist: np.ndarray  # The k-distances of every outlier.

    @property
    def budget(self) -> int:
        return len(self.normal_dist) - 1

    def within(self, budget: int) -> "Profile":
        """Return the profile under a smaller budget."""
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
    """Hold each subspace's best result. Where `works` is False, the rest means nothing."""

    works: np.ndarray
    quality: Quality
    k_normal: np.ndarray
    k_outlier: np.ndarray


def most_explained(problem: ScaledProblem, bounds: DistanceBounds, gap: int) -> np.ndarray:
    """Return how many outliers each subspace can explain with at least this gap.

    The whole budget is used, and outliers that the bounds leave out count as explained. The result
    has shape (n_subspaces,).
    """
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
    """Return how many outliers the first subspace can explain with 0, 1, 2... contested rows."""
    limits = np.sort(problem.radius_limit(bounds.outlier_dist[0].T, bounds.tolerance[0]))
    unexplained = [
        limits[k_outlier - 1].searchsorted(bounds.normal_dist[0, :, k_normal - 1])
        for k_normal, k_outlier in problem.pairs(0)
    ]
    return len(problem.outliers) - np.min(unexplained, axis=0)


def evaluate(problem: ScaledProblem, bounds: DistanceBounds) -> Evaluation:
    """Return the best solution of each subspace on its own, or an upper bound on it.

    First the number of outliers to explain is fixed: all, or under coverage as many as possible.
    For each k_outlier, the least isolated of those limits the radius. That limit gives the largest
    k_normal within the budget, then the fewest contested rows, and then the margin. Finally the
    k_outlier with the best of these, in that order, is taken.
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
