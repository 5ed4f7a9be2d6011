"""A choice of subspaces, with the two k and the radii that work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns, with_tolerance
from pandas_outlier._subspace.objectives import Objective, Quality, margin
from pandas_outlier._subspace.profile import Profile, evaluate
from pandas_outlier._subspace.scaled_problem import ScaledProblem


@dataclass(frozen=True, eq=False)
class ChosenSubspace:
    """`explains` and `contested` are counted at the radius, apart from how it was chosen."""

    columns: Columns
    radius: float
    margin: float
    explains: np.ndarray  # A mask of the outliers.
    contested: np.ndarray  # Normal rows of the space.
    counts: np.ndarray  # Of each contested row.


@dataclass(frozen=True, eq=False)
class Solution:
    subspaces: tuple[ChosenSubspace, ...]  # The one that explains most comes first.
    k_normal: int
    k_outlier: int
    quality: Quality

    @property
    def columns(self) -> list[Columns]:
        return sorted(subspace.columns for subspace in self.subspaces)

    def beats(self, other: "Solution | None", objective: Objective) -> bool:
        """Full ties go to the first columns by name, and then to the smaller k."""
        if other is None:
            return True
        mine, theirs = objective.key(self.quality), objective.key(other.quality)
        if mine != theirs:
            return mine > theirs
        return (self.columns, self.k_outlier) < (other.columns, other.k_outlier)


def solve_alone(problem: ScaledProblem, profile: Profile) -> Solution | None:
    """The best description that uses only this subspace."""
    evaluation = evaluate(problem, profile.bounds)
    if not evaluation.works[0]:
        return None
    picks = [(profile, int(evaluation.quality.contested[0]))]
    return build_solution(problem, picks, int(evaluation.k_normal[0]), int(evaluation.k_outlier[0]))


def build_solution(
    problem: ScaledProblem, picks: Sequence[tuple[Profile, int]], k_normal: int, k_outlier: int
) -> Solution:
    """Make the most of these subspaces, each contesting so many of its sparsest rows."""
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
    """Any radius from `low` up to, but not including, `high` works. Take the one midway."""
    radius = (low + high) / 2
    if high == np.inf:  # An outlier in a tiny context group is explained at every radius.
        radius = max(2 * low, low + profile.tolerance)
    if problem.grid is not None:
        reaches = with_tolerance(problem.grid, profile.tolerance)
        working = problem.grid[(low <= reaches) & (reaches < high)]
        radius = working[np.abs(working - radius).argmin()]
    within = with_tolerance(radius, profile.tolerance)
    # A profile comes from the real values of every row, so a row outside it is dense.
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
