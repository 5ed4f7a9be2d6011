"""What a search has proved. Every status and bound comes from here."""

import math

from pandas_outlier._subspace.description import Status
from pandas_outlier._subspace.search.pool import Pool


class Proof:
    """Bounds on the objective's value, where larger is better and minus infinity means none.

    The lower bound is the best solution. Any other is made of subspaces in the pool, or holds one
    that was refuted, or holds one of a size that is not yet swept. The upper bound covers the
    first and the last of these.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool, self._problem = pool, pool.problem
        self.enumerated = 0  # Every subspace of up to so many features is in the pool or refuted.
        self._pairwise_bound = math.inf

    def record_enumerated(self, size: int) -> None:
        self.enumerated = size

    def record_pairwise_bound(self, bound: float) -> None:
        """The pairwise model shows that whatever beats the best solution reaches at most this."""
        self._pairwise_bound = bound

    @property
    def sizes_left(self) -> list[int]:
        """Those that are not swept, and could be part of a solution as good as the best."""
        sizes = self._problem.catalog.sizes
        return [size for size in sizes if size > self.enumerated and self._pool.could_use(size)]

    @property
    def subspaces_left(self) -> int:
        return self._problem.catalog.count(self.sizes_left)

    @property
    def lower(self) -> float:
        best = self._pool.best
        return -math.inf if best is None else self._problem.objective.value(best.quality)

    @property
    def upper(self) -> float:
        problem = self._problem
        if not len(problem.k_outliers):
            return -math.inf
        sizes = self.sizes_left if self._pool.is_solved else problem.catalog.sizes
        unchecked = problem.objective.value(problem.ideal(sizes[0])) if sizes else -math.inf
        return max(self.lower, min(unchecked, self._pairwise_bound))

    @property
    def is_complete(self) -> bool:
        return self.lower == self.upper

    @property
    def status(self) -> Status:
        if self._pool.best is None:
            return "infeasible" if self.is_complete else "unknown"
        return "optimal" if self.is_complete else "feasible"

    @property
    def bound(self) -> int | None:
        """The upper bound in the goal's own terms, or None if there is no solution.

        Where features have a price, it is for as many of them as the best solution has.
        """
        if self.upper == -math.inf:
            return None
        problem, best = self._problem, self._pool.best
        features = (problem.weakest if best is None else best.quality).features
        goal, bound = problem.objective.goal, self.upper + problem.objective.price * features
        return goal.sign * int(min(bound, problem.ideal(1).signed(goal)))
