"""How good a description is, and how good a subspace could still turn out to be."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.space import Columns

# Each objective, then its tie-breaks.
CRITERIA = {
    "gap": ("gap", "features", "contested", "margin"),
    "size": ("features", "gap", "contested", "margin"),
    "coverage": ("explained", "features", "gap", "contested", "margin"),
}
SIGN = {"explained": 1, "features": -1, "gap": 1, "contested": -1, "margin": 1}
MARGIN_DECIMALS = 9

Key = tuple[Any, ...]


class Quality(NamedTuple):
    """Numbers for one description, or arrays for many."""

    explained: Any
    features: Any
    gap: Any
    contested: Any
    margin: Any

    def key(self, objective: str) -> Key:
        """Larger is better."""
        return tuple(SIGN[name] * getattr(self, name) for name in CRITERIA[objective])


class Evidence(NamedTuple):
    """What is known about some subspaces of one size. The last axis is k.

    It may be partial, as long as it errs in a subspace's favor: `sparse` too low, `reach` too
    high, and outliers left out. What fails on such evidence fails on all rows.
    """

    size: int
    tolerance: np.ndarray  # (subspaces,)
    sparse: np.ndarray  # (subspaces, rows, k): the normal rows' largest distances, descending.
    reach: np.ndarray  # (subspaces, outliers, k): the outliers' distances.


class Rating(NamedTuple):
    works: np.ndarray
    quality: Quality
    k_normal: np.ndarray
    k_outlier: np.ndarray


def margin(low: Any, high: Any) -> np.ndarray:
    return np.round(1 - low / np.maximum(np.maximum(low, high), 1e-300), MARGIN_DECIMALS)


def most_explained(problem: Problem, evidence: Evidence, gap: int) -> np.ndarray:
    """How many outliers each subspace can explain with at least this gap."""
    k_normal, k_outlier = np.array(problem.pairs(gap), dtype=int).reshape(-1, 2).T
    limit = problem.limit(evidence.reach[:, :, k_outlier - 1], evidence.tolerance[:, None, None])
    explained = (evidence.sparse[:, -1:, k_normal - 1] <= limit).sum(axis=1).max(axis=1, initial=0)
    return explained + len(problem.outliers) - evidence.reach.shape[1]


def rate(problem: Problem, evidence: Evidence) -> Rating:
    """Each subspace's best description on its own.

    The radius needs no search. With w contested rows allowed, it must reach the (w + 1)-th
    largest k_normal-th neighbor distance of a normal row, and stay below the k_outlier-th
    neighbor distance of every outlier that is to be explained.
    """
    sparse, k_outlier = evidence.sparse, problem.k_outliers
    each, outliers = np.arange(len(sparse)), len(problem.outliers)
    reach = evidence.reach[:, :, k_outlier - 1]
    if problem.objective == "coverage":
        explained = most_explained(problem, evidence, 0)
        skipped = outliers - explained
        padded = np.pad(np.sort(reach, axis=1), [(0, 0), (0, 1), (0, 0)], constant_values=np.inf)
        high = padded[each, skipped]
    else:
        explained, high = np.full(len(sparse), outliers), reach.min(axis=1, initial=np.inf)
    limit = problem.limit(high, evidence.tolerance[:, None])
    # Distances grow with k, so counting those that fit finds the largest k_normal.
    k_normal = (sparse[:, -1, None, :] <= limit[:, :, None]).sum(axis=2)
    works = (k_normal >= problem.k_normal_for(k_outlier, 0)) & (explained > 0)[:, None]
    at_k = np.take_along_axis(sparse, (k_normal - 1)[:, None, :], axis=2)
    contested = (at_k[:, :-1] > limit[:, None, :]).sum(axis=1)
    low = np.take_along_axis(at_k, contested[:, None, :], axis=1)[:, 0]
    margins, gap = margin(np.where(works, low, 0), high), k_normal - k_outlier
    best = each, np.lexsort((-margins, contested, -gap, ~works))[:, 0]
    size = np.full(len(sparse), evidence.size)
    quality = Quality(explained, size, gap[best], contested[best], margins[best])
    return Rating(works[best], quality, k_normal[best], k_outlier[best[1]])


@dataclass(frozen=True)
class MustBeat:
    """Passes a subspace that could be the best single one. Full ties go to the first by name."""

    key: Key | None = None
    holder: Columns | None = None

    def least_explained(self, problem: Problem) -> int:
        if problem.objective != "coverage":
            return len(problem.outliers)
        return 1 if self.key is None else self.key[0]

    def passes(self, problem: Problem, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        rating = rate(problem, evidence)
        if self.key is None:
            return rating.works
        ahead = np.full(len(rating.works), self.holder is None or columns < self.holder)
        for mine, theirs in zip(
            rating.quality.key(problem.objective)[::-1], self.key[::-1], strict=True
        ):
            ahead = (mine > theirs) | ((mine == theirs) & ahead)
        return rating.works & ahead

    def after(self, problem: Problem, evidence: Evidence, columns: Columns) -> "MustBeat":
        """The bar once this subspace, which passed on all rows, is the best."""
        key = rate(problem, evidence).quality.key(problem.objective)
        return replace(self, key=tuple(part.item() for part in key), holder=columns)


@dataclass(frozen=True)
class MustExplain:
    """Passes a subspace that could explain so many outliers with this gap."""

    outliers: int
    gap: int = 0

    def least_explained(self, problem: Problem) -> int:
        return self.outliers

    def passes(self, problem: Problem, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        return most_explained(problem, evidence, self.gap) >= self.outliers

    def after(self, problem: Problem, evidence: Evidence, columns: Columns) -> "MustExplain":
        return self


Bar = MustBeat | MustExplain
