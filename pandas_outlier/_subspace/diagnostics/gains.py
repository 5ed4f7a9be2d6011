"""What each feature adds to a description."""

import numpy as np

from pandas_outlier._geometry.sorted_columns import Lines
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import most_explained
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.verify import examine
from pandas_outlier._subspace.solution import ChosenSubspace


def gain_by_feature(
    problem: Problem, description: Description, subspace: ChosenSubspace, run: Run
) -> dict[int, int]:
    """How many fewer outliers are explained without each feature, at the best radius and k.

    Outliers that another subspace explains anyway do not count.
    """
    elsewhere = np.zeros_like(subspace.explains)
    for other in description.subspaces:
        if other is not subspace:
            elsewhere |= other.explains
    own, size = int((subspace.explains & ~elsewhere).sum()), len(subspace.columns)
    if size == 1:
        return {subspace.columns[0]: own}
    catalog = Catalog(size, size, (), ())
    space = problem.space(description.geometry, run, subspace.columns)
    lines = Lines(space, problem.reference)
    attempt = Attempt(problem, description.objective, lines, description.budget)
    attempt.outliers = attempt.outliers[~elsewhere]
    gains = {}
    for j, less in zip(subspace.columns, catalog.without_one(tuple(range(size))), strict=True):
        evidence = examine(attempt, less, None, run)[0].evidence
        gains[j] = max(0, own - int(most_explained(attempt, evidence, 0)[0]))
    return gains
