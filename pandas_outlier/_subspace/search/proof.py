"""Track what a search has proved. Every status and bound comes from here."""

import math

from pandas_outlier._subspace.description import Status
from pandas_outlier._subspace.search.pool import Pool


class Proof:
    """Hold a lower and an upper bound on the best objective value.

    The lower bound is the incumbent's value, or minus infinity without one. Any other solution is
    of one of three kinds:

    - It has a refuted subspace, so it does no better than the incumbent or than itself without that
      subspace.
    - All its subspaces are in the pool, so it does no better once the pool is solved.
    - It has a subspace of a size that is not yet enumerated, so it is at best ideal for that size.

    The upper bound covers the last two kinds. A status is proved when the bounds meet.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool, self._problem = pool, pool.problem
        self.enumerated = 0  # Every subspace of up to this size is in the pool or refuted.
        self.pairwise_bound = math.inf  # It holds for whatever beats the incumbent.

    @property
    def sizes_left(self) -> list[int]:
        """Return the sizes that are not enumerated, and could at least tie with the incumbent."""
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
        """Return a value that no solution exceeds."""
        problem = self._problem
        if not len(problem.k_outliers):
            return -math.inf
        sizes = self.sizes_left if self._pool.is_solved else problem.catalog.sizes
        unchecked = problem.objective.value(problem.ideal(sizes[0])) if sizes else -math.inf
        return max(self.lower, min(unchecked, self.pairwise_bound))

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
        """Return the upper bound in the goal's own units, or None if the problem is infeasible.

        Where features have a price, it holds for solutions with no more features than the
        incumbent.
        """
        if self.upper == -math.inf:
            return None
        problem, best = self._problem, self._pool.best
        features = (problem.weakest if best is None else best.quality).features
        goal, bound = problem.objective.goal, self.upper + problem.objective.price * features
        return goal.sign * int(min(bound, problem.ideal(1).signed(goal)))
