"""A description in the making: subspaces, the two k, and the radii that work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.quality import Quality, margin, rate
from pandas_outlier._subspace.space import stretched


@dataclass(frozen=True, eq=False)
class Part:
    """One subspace. Any radius from `low` up to, but not including, `high` works."""

    profile: Profile
    low: float
    high: float

    @property
    def margin(self) -> float:
        return float(margin(self.low, self.high))

    def radius(self, grid: np.ndarray | None) -> float:
        # An outlier in a tiny context group is explained at every radius, so there is no midpoint.
        middle = (
            (self.low + self.high) / 2
            if self.high < np.inf
            else max(2 * self.low, self.low + self.profile.tolerance)
        )
        if grid is None:
            return middle
        within = stretched(grid, self.profile.tolerance)
        working = grid[(self.low <= within) & (within < self.high)]
        return float(working[np.abs(working - middle).argmin()])


@dataclass(frozen=True, eq=False)
class Solution:
    parts: tuple[Part, ...]
    k_normal: int
    k_outlier: int
    quality: Quality


def solve_alone(problem: Problem, profile: Profile) -> Solution | None:
    """The best description that uses only this subspace."""
    rating = rate(problem, profile.evidence)
    if not rating.works[0]:
        return None
    picks = [(profile, int(rating.quality.contested[0]))]
    return settle(problem, picks, int(rating.k_normal[0]), int(rating.k_outlier[0]))


def settle(
    problem: Problem, picks: Sequence[tuple[Profile, int]], k_normal: int, k_outlier: int
) -> Solution:
    """Make the most of these subspaces, each contesting so many of its sparsest rows."""
    profiles = [profile for profile, _ in picks]
    sparse = np.array([profile.sparse[:, k_normal - 1] for profile in profiles])
    rows = np.array([profile.rows[:, k_normal - 1] for profile in profiles])
    reach = np.array([profile.reach[:, k_outlier - 1] for profile in profiles])
    limit = problem.limit(reach, np.array([[profile.tolerance] for profile in profiles]))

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
        return settle(problem, leaner, k_normal, k_outlier)

    parts = tuple(Part(profiles[s], float(low[s]), float(reach[s, home == s].min())) for s in used)
    quality = Quality(
        explained=int((home >= 0).sum()),
        features=sum(len(part.profile.columns) for part in parts),
        gap=k_normal - k_outlier,
        contested=len(contested),
        margin=min(part.margin for part in parts),
    )
    return Solution(parts, k_normal, k_outlier, quality)
