"""Define the covering problem that a solver is given, and the answer that it returns."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.objectives import Criterion, Quality
from pandas_outlier._subspace.profile import Profile


class Candidate(NamedTuple):
    """Hold a subspace with both k fixed, as one of the sets of a covering problem.

    `rows` lists its sparsest normal rows, sparsest first. Contesting the first c of them lets the
    radius shrink enough to explain every outlier whose `cost` is at most c.
    """

    profile: Profile
    # There is one cost for each outlier. It exceeds the budget if the outlier cannot be explained.
    cost: np.ndarray
    rows: np.ndarray

    @property
    def size(self) -> int:
        return len(self.profile.columns)

    def steps(self, budget: int) -> list[int]:
        """Return the distinct costs within the budget, which are the only ones worth paying."""
        return np.unique(self.cost[self.cost <= budget]).tolist()


class Request(NamedTuple):
    """Ask for at most `most` candidates, each at one cost, that reach the `required` quality.

    This is a budgeted maximum coverage problem. The explained outliers and the contested rows are
    each the union over the picks, and the features are the sum. The gap and the margin are already
    built into the costs. If there is a `goal`, it is optimized.
    """

    candidates: list[Candidate]
    most: int
    required: Quality
    goal: Criterion | None
    # A choice's value is `explained - price * features`, and must reach `least_value`. That value
    # is what is maximized if the goal is to explain the most.
    price: int = 0
    least_value: float = -math.inf


class Reply(NamedTuple):
    """Hold a solver's picks. Optimality or infeasibility is proved only if it has `finished`."""

    # Each comes with the cost paid. It is empty if none was found.
    picks: list[tuple[Candidate, int]]
    finished: bool = True


Solver = Callable[[Request, Run], Reply]
