"""Measure what each feature adds to a description, by leaving it out."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import most_explained
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.verify import verify
from pandas_outlier._subspace.solution import ChosenSubspace


def gain_by_feature(
    problem: Problem, description: Description, subspace: ChosenSubspace, run: Run
) -> dict[int, int]:
    """Return, for each column of the subspace, how many fewer outliers are explained without it.

    The radius and both k are optimized again under the same budget. Outliers that another subspace
    explains anyway do not count, and a gain is never below 0.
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
    sorted_columns = SortedColumns(space, problem.reference)
    scaled = ScaledProblem(problem, description.objective, sorted_columns, description.budget)
    scaled.outliers = scaled.outliers[~elsewhere]
    gains = {}
    for j, less in zip(subspace.columns, catalog.without_one(tuple(range(size))), strict=True):
        bounds = verify(scaled, less, None, run)[0].bounds
        gains[j] = max(0, own - int(most_explained(scaled, bounds, 0)[0]))
    return gains
