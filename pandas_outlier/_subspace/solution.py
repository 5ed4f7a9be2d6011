"""A choice of subspaces, with the two k and the radii that work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns, stretched
from pandas_outlier._subspace.objectives import Objective, Quality, margin
from pandas_outlier._subspace.profile import Profile, rate
from pandas_outlier._subspace.scaled_problem import Attempt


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


def solve_alone(attempt: Attempt, profile: Profile) -> Solution | None:
    """The best description that uses only this subspace."""
    rating = rate(attempt, profile.evidence)
    if not rating.works[0]:
        return None
    picks = [(profile, int(rating.quality.contested[0]))]
    return settle(attempt, picks, int(rating.k_normal[0]), int(rating.k_outlier[0]))


def settle(
    attempt: Attempt, picks: Sequence[tuple[Profile, int]], k_normal: int, k_outlier: int
) -> Solution:
    """Make the most of these subspaces, each contesting so many of its sparsest rows."""
    profiles = [profile for profile, _ in picks]
    sparse = np.array([profile.sparse[:, k_normal - 1] for profile in profiles])
    rows = np.array([profile.rows[:, k_normal - 1] for profile in profiles])
    reach = np.array([profile.reach[:, k_outlier - 1] for profile in profiles])
    limit = attempt.limit(reach, np.array([[profile.tolerance] for profile in profiles]))

    # A row contested in one subspace is excused in all of them.
    contested = np.unique(np.concatenate([rows[s, :n] for s, (_, n) in enumerate(picks)]))
    low = np.where(np.isin(rows, contested), 0, sparse).max(axis=1)
    # Each outlier is assigned to the subspace that explains it with the widest margin.
    margins = np.where(low[:, None] <= limit, margin(low[:, None], reach), -np.inf)
    home = np.where(margins.max(axis=0) > -np.inf, margins.argmax(axis=0), -1)

    used = [s for s in range(len(picks)) if (home == s).any()]
    needs = [int((sparse[s] > limit[s, home == s].min()).sum()) for s in used]
    needed = np.unique(np.concatenate([rows[s, :n] for s, n in zip(used, needs, strict=True)]))
    if len(needed) < len(contested):
        leaner = [(profiles[s], n) for s, n in zip(used, needs, strict=True)]
        return settle(attempt, leaner, k_normal, k_outlier)

    subspaces = [
        _at_radius(attempt, profiles[s], low[s], reach[s, home == s].min(), k_normal, k_outlier)
        for s in used
    ]
    subspaces.sort(key=lambda subspace: (-subspace.explains.sum(), subspace.columns))
    quality = Quality(
        explained=int((home >= 0).sum()),
        features=sum(len(subspace.columns) for subspace in subspaces),
        gap=k_normal - k_outlier,
        contested=len(contested),
        margin=min(subspace.margin for subspace in subspaces),
    )
    return Solution(tuple(subspaces), k_normal, k_outlier, quality)


def _at_radius(
    attempt: Attempt, profile: Profile, low: float, high: float, k_normal: int, k_outlier: int
) -> ChosenSubspace:
    """Any radius from `low` up to, but not including, `high` works. Take the one midway."""
    radius = (low + high) / 2
    if high == np.inf:  # An outlier in a tiny context group is explained at every radius.
        radius = max(2 * low, low + profile.tolerance)
    if attempt.grid is not None:
        reaches = stretched(attempt.grid, profile.tolerance)
        working = attempt.grid[(low <= reaches) & (reaches < high)]
        radius = working[np.abs(working - radius).argmin()]
    within = stretched(radius, profile.tolerance)
    # A profile comes from the real values of every row, so a row outside it is dense.
    is_beyond = profile.sparse[:, :k_normal] > within
    contested = profile.rows[is_beyond[:, -1], k_normal - 1]
    lacking = np.bincount(profile.rows[:, :k_normal].T[is_beyond.T] + 1, minlength=1)
    return ChosenSubspace(
        profile.columns,
        float(radius),
        float(margin(low, high)),
        explains=(profile.reach <= within).sum(axis=1) < k_outlier,
        contested=contested,
        counts=k_normal - lacking[contested + 1],
    )
