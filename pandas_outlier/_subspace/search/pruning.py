"""Define what a subspace must achieve to be kept, and the lower bounds that help to refute it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import MARGIN_STEP, Quality
from pandas_outlier._subspace.profile import DistanceBounds, evaluate, most_explained
from pandas_outlier._subspace.scaled_problem import ScaledProblem

# Bounds for pairs of columns are stored only if they take under 40 MB.
_MOST_PAIR_BOUNDS = 5e6


class Requirements(NamedTuple):
    """List alternative necessary conditions, with one entry of each array for each.

    A subspace meets one if, at that pair of k, it explains that many outliers, and their
    k-distances are `radius_ratio` times the least radius or more. A ratio above 1 stands for a
    required margin.
    """

    k_normal: np.ndarray
    k_outlier: np.ndarray
    explained: np.ndarray
    radius_ratio: np.ndarray  # It is 1 / (1 - margin).


class PruningRule(Protocol):
    """Decide which subspaces can still matter.

    A rule must be monotone: better k-distances never turn a pass into a failure. That makes it safe
    to refute a subspace on optimistic bounds.
    """

    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        """Return conditions for screening, at least one of which every passing subspace meets."""

    def passes(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns = ()
    ) -> np.ndarray:
        """Return a mask of the subspaces in `bounds` that pass."""

    def after(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns
    ) -> "PruningRule":
        """Return the rule to use once this subspace has passed on all rows."""


def _requirements(problem: ScaledProblem, ways: Iterable[tuple[int, int, float]]) -> Requirements:
    """Expand each (gap, outliers to explain, radius ratio) to all its undominated pairs of k."""
    rows = [
        (*pair, explained, radius_ratio)
        for gap, explained, radius_ratio in ways
        for pair in problem.pairs(gap)
        if explained <= len(problem.outliers)
    ]
    *whole, radius_ratio = np.array(rows, dtype=float).reshape(-1, 4).T
    k_normal, k_outlier, explained = (part.astype(np.int64) for part in whole)
    return Requirements(k_normal, k_outlier, explained, radius_ratio)


@dataclass(frozen=True)
class MustBeat:
    """Pass a subspace that could beat the incumbent on its own.

    A full tie passes if its columns sort first, so that the order of testing does not affect the
    result. Without `incumbent_columns` every tie passes, and without an incumbent every feasible
    subspace does.
    """

    incumbent: Quality | None = None
    incumbent_columns: Columns | None = None

    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        """Return the ways in which a subspace of this size could be ahead of the incumbent.

        It may explain just enough outliers to tie, or more, each with the least gap that would then
        put it ahead. If it has the incumbent's size, it may also equal it in all but the margin.
        """
        incumbent, least = self.incumbent, problem.needed_to_tie(self.incumbent, size).explained
        if incumbent is None:
            return _requirements(problem, [(0, least, 1.0)])
        ways, key, gaps = [], problem.objective.key, range(problem.largest_gap + 1)
        for explained in (least, least + 1):
            # Find the least gap that is ahead, given no contested rows and the incumbent's margin.
            ahead = (
                g
                for g in gaps
                if key(Quality(explained, size, g, 0, incumbent.margin)) > key(incumbent)
            )
            ways.append((next(ahead, len(gaps)), explained, 1.0))
        if size == incumbent.features:
            radius_ratio = 1 / (1 - incumbent.margin + MARGIN_STEP)
            ways.append((incumbent.gap, incumbent.explained, max(1, radius_ratio)))
        return _requirements(problem, ways)

    def passes(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns = ()
    ) -> np.ndarray:
        """Return a mask of the subspaces whose best key is lexicographically ahead."""
        needed = problem.needed_to_tie(self.incumbent, bounds.size)
        can_tie = most_explained(problem, bounds, needed.gap) >= needed.explained
        if self.incumbent is None or not can_tie.any():
            return can_tie
        evaluation, key = evaluate(problem, bounds), problem.objective.key
        ahead = np.full(
            len(evaluation.works),
            self.incumbent_columns is None or columns < self.incumbent_columns,
        )
        for mine, theirs in zip(
            key(evaluation.quality)[::-1], key(self.incumbent)[::-1], strict=True
        ):
            ahead = (mine > theirs) | ((mine == theirs) & ahead)
        return evaluation.works & ahead

    def after(self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns) -> "MustBeat":
        quality = evaluate(problem, bounds).quality
        return MustBeat(Quality(*(part.item() for part in quality)), columns)


@dataclass(frozen=True)
class MustExplain:
    """Pass a subspace that could explain this many outliers with this gap."""

    outliers: int
    gap: int = 0

    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        return _requirements(problem, [(self.gap, self.outliers, 1.0)])

    def passes(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns = ()
    ) -> np.ndarray:
        return most_explained(problem, bounds, self.gap) >= self.outliers

    def after(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns
    ) -> "MustExplain":
        return self


class RadiusBounds:
    """Hold lower bounds on the least radius of each subspace, for each k_normal.

    Adding a column never shortens a distance, so a subspace needs at least the radius of any of its
    subsets. Bounds are stored for single columns and for pairs. They hold under the budget that
    they were found with, and under any smaller one.
    """

    def __init__(self, problem: ScaledProblem) -> None:
        width = problem.catalog.width
        self._singles = np.zeros((width, problem.k))
        fits = width**2 * problem.k < _MOST_PAIR_BOUNDS
        self._pairs = np.zeros((width, width, problem.k)) if fits else None

    def of(self, family: Family) -> np.ndarray:
        """Return the largest bound among each member's subsets, with shape (n_members, k)."""
        prefix = list(family.prefix)
        min_radii = np.maximum(
            self._singles[family.extensions], self._singles[prefix].max(0, initial=0)
        )
        if self._pairs is not None:
            for j in prefix:
                min_radii = np.maximum(min_radii, self._pairs[j, family.extensions])
                min_radii = np.maximum(min_radii, self._pairs[j, prefix].max(axis=0))
        return min_radii

    def update(self, columns: Columns, min_radius: np.ndarray) -> None:
        """Record a lower bound of shape (k,), if the subspace has one or two columns."""
        if len(columns) == 1:
            self._singles[columns] = np.maximum(self._singles[columns], min_radius)
        elif len(columns) == 2 and self._pairs is not None:
            min_radius = np.maximum(self._pairs[columns], min_radius)
            self._pairs[columns] = self._pairs[columns[::-1]] = min_radius
