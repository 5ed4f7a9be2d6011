"""Prepare a problem for one search: its scaled rows, one objective and one budget."""

import numpy as np

from pandas_outlier._common import limits
from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._geometry.space import RELATIVE_TOLERANCE, Columns, with_tolerance
from pandas_outlier._subspace.objectives import Objective, Quality
from pandas_outlier._subspace.problem import Problem

Pair = tuple[int, int]  # (k_normal, k_outlier)


class ScaledProblem:
    """Hold all that a search reads. Rows are positions in the space, normal rows first.

    `k` is the largest allowed k_normal, and so the number of neighbors that are looked up for a
    row. `k_outliers` lists the values of k_outlier that have an allowed k_normal, and may be empty.
    `grid` holds the allowed radii, or is None if any radius will do. `protected` lists the normal
    rows that may not be contested.
    """

    def __init__(
        self, problem: Problem, objective: Objective, sorted_columns: SortedColumns, budget: int
    ) -> None:
        """Work out the allowed values of k, and refuse a problem that needs too much memory."""
        options = problem.options
        self.space, self.sorted_columns = sorted_columns.space, sorted_columns
        self.catalog, self.objective = problem.catalog, objective
        self.n_subspaces, self.grid, self.seed = options.n_subspaces, options.grid, options.seed
        self.normal_count, self.reference = problem.normal_count, problem.reference
        self.outliers = np.arange(self.normal_count, len(problem.rows))
        self.protected = np.flatnonzero(problem.protected[problem.rows[: self.normal_count]])
        self.budget = budget
        self.min_gap, self.has_cp_sat = options.min_gap, options.solver == "cp-sat"
        # Every row counts itself, so a count below 1 is impossible.
        self.k_outliers = np.arange(max(2, options.k_min), options.k_max + 1)
        if options.k_outlier is not None:
            self.k_outliers = self.k_outliers[self.k_outliers == options.k_outlier]
        self.least_k_normal = options.k_normal or options.k_min
        self.k = min(options.k_normal or options.k_max, self.reference)
        self.k_outliers = self.k_outliers[self.k_normal_for(self.k_outliers, 0) <= self.k]
        limits.refuse_above(
            limits.TRACKED_DISTANCES,
            self.k * (len(self.outliers) + self.budget),
            "distances to track (k_max times the outliers and contested rows)",
            "Lower k_max or max_contested, or sample the outliers.",
        )
        self._pairs: dict[int, list[Pair]] = {}

    @property
    def largest_gap(self) -> int:
        return int(self.k - self.k_outliers[0])

    @property
    def weakest(self) -> Quality:
        """Return the quality that every feasible solution reaches."""
        explained = len(self.outliers) if self.objective.explains_all else 1
        return Quality(explained, self.n_subspaces * self.catalog.sizes[-1], 0, self.budget, 0)

    def ideal(self, features: int) -> Quality:
        """Return a quality that no solution with this many features or more can exceed."""
        return Quality(len(self.outliers), features, self.largest_gap, 0, 1)

    def needed_to_tie(self, incumbent: Quality | None, features: int = 1) -> Quality:
        """Return the quality that it takes to match the incumbent's objective value.

        This is for a solution with at least this many `features`, whose price must be made up for.
        Only the goal is constrained, so the result is a necessary condition.
        """
        if incumbent is None:
            return self.weakest
        goal, price = self.objective.goal, self.objective.price
        needed = incumbent.get(goal) + price * (features - incumbent.features)
        return self.weakest.having(goal, max(needed, self.weakest.get(goal)) if price else needed)

    def k_normal_for(self, k_outlier: np.ndarray, gap: int) -> np.ndarray:
        """Return the smallest allowed k_normal, which is the easiest to meet, with this gap."""
        return np.maximum(self.least_k_normal, k_outlier + max(gap, self.min_gap))

    def pairs(self, gap: int) -> list[Pair]:
        """Return the undominated (k_normal, k_outlier) that have at least this gap.

        A smaller k_normal and a larger k_outlier are both easier to meet. So whatever is feasible
        with this gap is feasible at one of these pairs, and no other needs testing.
        """
        if gap not in self._pairs:
            pairs = zip(self.k_normal_for(self.k_outliers, gap), self.k_outliers, strict=True)
            easiest = {int(k_normal): int(k) for k_normal, k in pairs if k_normal <= self.k}
            self._pairs[gap] = list(easiest.items())
        return self._pairs[gap]

    def neighbors(self, columns: Columns, run: Run) -> Neighbors:
        return Neighbors(self.space, columns, self.reference, self.k, run)

    def counting_itself(self, distances: np.ndarray) -> np.ndarray:
        """Return the outliers' k-distances with each outlier as its own first neighbor.

        If outliers are not reference rows, a 0 is put in front and the last distance is dropped.
        """
        if self.reference > self.normal_count:
            return distances
        return np.concatenate([np.zeros_like(distances[..., :1]), distances[..., :-1]], axis=-1)

    def radius_limit(self, outlier_dist: np.ndarray, tolerance: np.ndarray | float) -> np.ndarray:
        """Return the largest k-distance of an uncontested row that lets an outlier be explained.

        `outlier_dist` is an outlier's distance to its k_outlier-th neighbor, and the radius must
        stay below it to explain that outlier. Without a grid, the limit is that distance less the
        rounding tolerance. With one, it is the largest grid value below it plus the tolerance, or
        -1 if there is no such value.
        """
        outlier_dist = np.minimum(outlier_dist, 1e300)
        if self.grid is None:
            # With two tolerances, a radius midway is still one tolerance below the outlier's
            # distance.
            return (outlier_dist - 2 * tolerance) * (1 - 2 * RELATIVE_TOLERANCE)
        slot = np.searchsorted(self.grid, (outlier_dist - tolerance) / (1 + RELATIVE_TOLERANCE)) - 1
        return np.where(slot >= 0, with_tolerance(self.grid[slot], tolerance), -1.0)

    def suspects(self, columns: Columns, count: int, run: Run) -> np.ndarray:
        """Return the `count` normal rows that are likeliest to be sparse in this subspace.

        They have the highest sum of one-column outlier scores, as if the columns were independent.
        """
        if count >= self.normal_count:
            return np.arange(self.normal_count)
        total = self.sorted_columns.of(columns, run).sparseness[list(columns), : self.normal_count]
        total = total.sum(axis=0, dtype=np.int32)
        cutoff = np.partition(total, -count)[-count]
        above = np.flatnonzero(total > cutoff)
        return np.append(above, np.flatnonzero(total == cutoff)[: count - len(above)])
