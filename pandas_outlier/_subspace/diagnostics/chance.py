"""Estimate how much of a description chance alone could give, without searching again."""

import math

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.problem import Problem


def isolated_normal_rows(problem: Problem, description: Description, run: Run) -> int:
    """Return how many normal rows have a count below k_outlier in some subspace.

    Their share is the chance that these subspaces explain a random row, with no allowance for the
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

    If rows are exchangeable, a subspace explains each with a probability of about `(budget +
    n_chosen) / (n_normal + 1)`. The result is the upper quantile of that binomial at the level 0.1,
    with a Bonferroni correction. The number of tests is a heuristic: twice the number of subspaces,
    at most 10 million, and squared if several are chosen.
    """
    from scipy.stats import binom

    budget, chosen = description.budget, len(description.subspaces)
    # A random row is explained if it is sparser than all normal rows but the contested ones.
    chance = min(1.0, (budget + chosen) / (problem.normal_count + 1))
    tries = min(2 * problem.catalog.count(problem.catalog.sizes), 10**7) ** min(chosen, 2)
    return int(binom.isf(0.1 / tries, len(problem.outlier_rows), chance))


def comes_easily_by_chance(problem: Problem) -> bool:
    """Return whether there are so many subspaces that some would single out any rows.

    In a subspace of noise, a given set of m rows in n is the sparsest with probability 1 / C(n, m).
    This tests whether the union bound over all choices of subspaces exceeds 0.05.
    """
    rows, outliers = len(problem.rows), len(problem.outlier_rows)
    sets = math.lgamma(rows + 1) - math.lgamma(outliers + 1) - math.lgamma(rows - outliers + 1)
    subspaces = problem.catalog.count(problem.catalog.sizes)
    tries = math.log(subspaces) * min(problem.options.n_subspaces, outliers)
    return tries - sets > math.log(0.05)
