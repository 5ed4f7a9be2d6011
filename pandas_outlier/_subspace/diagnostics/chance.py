"""Estimate how much of a description chance alone could give, without searching again."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.problem import Problem


def isolated_normal_rows(problem: Problem, description: Description, run: Run) -> int:
    """Return how many normal rows have a count below k_outlier in some subspace.

    Their share is the chance that these subspaces explain a random row, with no correction for the
    search.
    """
    # Only a contested row can have so few neighbors, since k_outlier <= k_normal.
    solution, rows = description.solution, description.contested
    if solution is None or not len(rows):
        return 0
    k_outlier = solution.k_outlier
    counts = [
        NeighborCounter(problem, description.geometry, subspace, k_outlier, run).capped(rows)
        for subspace in solution.subspaces
    ]
    return int((np.min(counts, axis=0) < k_outlier).sum())


def explained_by_searching(problem: Problem, description: Description) -> int:
    """Return roughly how many random rows the best of all subspaces would explain.

    A subspace explains the rows that are more isolated than all normal rows but the contested ones.
    If rows are exchangeable, their number is an exceedance statistic, which has a beta-binomial
    distribution. The result is its upper quantile at the level 0.05, with a Bonferroni correction
    for the number of subspaces. As a heuristic, that number is squared if several are chosen.
    """
    from scipy.stats import betabinom

    outliers, chosen = len(problem.outlier_rows), len(description.subspaces)
    rank = min(description.budget + chosen, problem.normal_count)
    exceedances = betabinom(outliers, rank, problem.normal_count + 1 - rank)
    at_least = exceedances.pmf(np.arange(outliers, 0, -1)).cumsum()
    tests = problem.catalog.count(problem.catalog.sizes) ** min(chosen, 2)
    return int((at_least > 1 / (20 * tests)).sum())
