"""What a solver is asked, and what it answers: the seam that any solver plugs into."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.objectives import Criterion, Quality
from pandas_outlier._subspace.profile import Profile


class Candidate(NamedTuple):
    """A subspace, with both k fixed. It explains an outlier at the cost of its sparsest rows."""

    profile: Profile
    # By outlier: how many of `rows` must be contested. Over the budget if no number will do.
    cost: np.ndarray
    rows: np.ndarray

    @property
    def size(self) -> int:
        return len(self.profile.columns)

    def steps(self, budget: int) -> list[int]:
        """The costs worth paying."""
        return np.unique(self.cost[self.cost <= budget]).tolist()


class Request(NamedTuple):
    """Pick at most `most` offers that meet the demand, and optimize `goal` if there is one."""

    candidates: list[Candidate]
    most: int
    required: Quality
    goal: Criterion | None
    # The explained outliers, less this for each feature, must come to `least_value`. If the goal
    # is to explain most, that is what is optimized.
    price: int = 0
    least_value: float = -math.inf


class Reply(NamedTuple):
    picks: list[tuple[Candidate, int]]  # With the cost paid. Empty if none meet the demand.
    finished: bool = True


Solver = Callable[[Request, Run], Reply]
