"""What a subspace must pass to be worth keeping."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import MARGIN_STEP, Quality
from pandas_outlier._subspace.profile import DistanceBounds, evaluate, most_explained
from pandas_outlier._subspace.scaled_problem import ScaledProblem

_MOST_PAIR_BOUNDS = 5e6


class Requirements(NamedTuple):
    """A subspace can pass only if, at one of these pairs of k, it explains so many outliers."""

    k_normal: np.ndarray
    k_outlier: np.ndarray
    explained: np.ndarray
    radius_ratio: np.ndarray  # Each must reach this many times as far as the normal rows need.


class PruningRule(Protocol):
    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        """What screening can test. Every subspace that passes meets one of them."""

    def passes(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns = ()
    ) -> np.ndarray:
        """A mask of the subspaces in the evidence."""

    def after(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns
    ) -> "PruningRule":
        """The bar once this subspace has passed on all rows."""


def _requirements(problem: ScaledProblem, ways: Iterable[tuple[int, int, float]]) -> Requirements:
    """Each way to pass is a gap, a number of outliers and a stretch."""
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
    """Passes a subspace that could beat the rival on its own. Full ties go to the first by name."""

    incumbent: Quality | None = None
    incumbent_columns: Columns | None = None

    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        incumbent, least = self.incumbent, problem.needed_to_tie(self.incumbent, size).explained
        if incumbent is None:
            return _requirements(problem, [(0, least, 1.0)])
        ways, key, gaps = [], problem.objective.key, range(problem.largest_gap + 1)
        for explained in (least, least + 1):
            # With the fewest contested rows and the rival's margin, which gap would be ahead?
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
    """Passes a subspace that could explain so many outliers with this gap."""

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
    """Adding a column never shortens a distance."""

    def __init__(self, problem: ScaledProblem) -> None:
        width = problem.catalog.width
        self._singles = np.zeros((width, problem.k))
        fits = width**2 * problem.k < _MOST_PAIR_BOUNDS
        self._pairs = np.zeros((width, width, problem.k)) if fits else None

    def of(self, family: Family) -> np.ndarray:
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
        if len(columns) == 1:
            self._singles[columns] = np.maximum(self._singles[columns], min_radius)
        elif len(columns) == 2 and self._pairs is not None:
            min_radius = np.maximum(self._pairs[columns], min_radius)
            self._pairs[columns] = self._pairs[columns[::-1]] = min_radius
