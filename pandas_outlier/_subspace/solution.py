"""Turn a choice of subspaces and of both k into a solution with radii."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns, with_tolerance
from pandas_outlier._subspace.objectives import Objective, Quality, margin
from pandas_outlier._subspace.profile import Profile, evaluate
from pandas_outlier._subspace.scaled_problem import ScaledProblem


@dataclass(frozen=True, eq=False)
class ChosenSubspace:
    """Hold one subspace of a solution, with its radius.

    `explains` and `contested` are counted afresh at that radius, so they can check the search.
    """

    columns: Columns
    radius: float
    margin: float
    explains: np.ndarray  # A mask of the outliers.
    contested: np.ndarray  # Normal rows of the space.
    counts: np.ndarray  # The neighbor count of each contested row.


@dataclass(frozen=True, eq=False)
class Solution:
    """Hold subspaces that share both k, as in the paper's formulation 2, and their quality."""

    subspaces: tuple[ChosenSubspace, ...]  # The one that explains most comes first.
    k_normal: int
    k_outlier: int
    quality: Quality

    @property
    def columns(self) -> list[Columns]:
        return sorted(subspace.columns for subspace in self.subspaces)

    def beats(self, other: "Solution | None", objective: Objective) -> bool:
        """Return whether this solution is better. Full ties go by columns, then by k_outlier."""
        if other is None:
            return True
        mine, theirs = objective.key(self.quality), objective.key(other.quality)
        if mine != theirs:
            return mine > theirs
        return (self.columns, self.k_outlier) < (other.columns, other.k_outlier)


def solve_alone(problem: ScaledProblem, profile: Profile) -> Solution | None:
    """Return the best solution that uses only this subspace, or None if it has none."""
    evaluation = evaluate(problem, profile.bounds)
    if not evaluation.works[0]:
        return None
    picks = [(profile, int(evaluation.quality.contested[0]))]
    return build_solution(problem, picks, int(evaluation.k_normal[0]), int(evaluation.k_outlier[0]))


def build_solution(
    problem: ScaledProblem, picks: Sequence[tuple[Profile, int]], k_normal: int, k_outlier: int
) -> Solution:
    """Return the solution that these picks allow at these two k.

    A pick `(profile, n)` contests the n sparsest normal rows of that subspace. A row that is
    contested in one subspace is excused in all, which may lower the least radius of the others.
    Each outlier is assigned to the subspace that explains it with the widest margin, and a subspace
    without outliers is dropped. If the assignment needs fewer contested rows than were picked, the
    solution is built again with those.
    """
    profiles = [profile for profile, _ in picks]
    normal_dist = np.array([profile.normal_dist[:, k_normal - 1] for profile in profiles])
    rows = np.array([profile.rows[:, k_normal - 1] for profile in profiles])
    outlier_dist = np.array([profile.outlier_dist[:, k_outlier - 1] for profile in profiles])
    radius_limit = problem.radius_limit(
        outlier_dist, np.array([[profile.tolerance] for profile in profiles])
    )

    # A row contested in one subspace is excused in all of them.
    contested = np.unique(np.concatenate([rows[s, :n] for s, (_, n) in enumerate(picks)]))
    low = np.where(np.isin(rows, contested), 0, normal_dist).max(axis=1)
    # Each outlier is assigned to the subspace that explains it with the widest margin.
    margins = np.where(low[:, None] <= radius_limit, margin(low[:, None], outlier_dist), -np.inf)
    assigned = np.where(margins.max(axis=0) > -np.inf, margins.argmax(axis=0), -1)

    used = [s for s in range(len(picks)) if (assigned == s).any()]
    needs = [int((normal_dist[s] > radius_limit[s, assigned == s].min()).sum()) for s in used]
    needed = np.unique(np.concatenate([rows[s, :n] for s, n in zip(used, needs, strict=True)]))
    if len(needed) < len(contested):
        leaner = [(profiles[s], n) for s, n in zip(used, needs, strict=True)]
        return build_solution(problem, leaner, k_normal, k_outlier)

    subspaces = [
        _at_radius(
            problem, profiles[s], low[s], outlier_dist[s, assigned == s].min(), k_normal, k_outlier
        )
        for s in used
    ]
    subspaces.sort(key=lambda subspace: (-subspace.explains.sum(), subspace.columns))
    quality = Quality(
        explained=int((assigned >= 0).sum()),
        features=sum(len(subspace.columns) for subspace in subspaces),
        gap=k_normal - k_outlier,
        contested=len(contested),
        margin=min(subspace.margin for subspace in subspaces),
    )
    return Solution(tuple(subspaces), k_normal, k_outlier, quality)


def _at_radius(
    problem: ScaledProblem, profile: Profile, low: float, high: float, k_normal: int, k_outlier: int
) -> ChosenSubspace:
    """Return the subspace with a radius in `[low, high)`, and count its rows at that radius.

    Every radius in that interval works. The midpoint is taken, or the nearest grid value that
    works.
    """
    radius = (low + high) / 2
    if high == np.inf:  # An outlier in a tiny context group is explained at every radius.
        radius = max(2 * low, low + profile.tolerance)
    if problem.grid is not None:
        reaches = with_tolerance(problem.grid, profile.tolerance)
        working = problem.grid[(low <= reaches) & (reaches < high)]
        radius = working[np.abs(working - radius).argmin()]
    within = with_tolerance(radius, profile.tolerance)
    # A profile lists more rows than may be contested, so every row outside it is dense.
    is_beyond = profile.normal_dist[:, :k_normal] > within
    contested = profile.rows[is_beyond[:, -1], k_normal - 1]
    lacking = np.bincount(profile.rows[:, :k_normal].T[is_beyond.T] + 1, minlength=1)
    return ChosenSubspace(
        profile.columns,
        float(radius),
        float(margin(low, high)),
        explains=(profile.outlier_dist <= within).sum(axis=1) < k_outlier,
        contested=contested,
        counts=k_normal - lacking[contested + 1],
    )
