"""How much of a description chance alone could give."""

import math

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.counting import Counter
from pandas_outlier._subspace.problem import Problem


def explained_by_chance(problem: Problem, description: Description, run: Run) -> float:
    """How many of as many random normal rows these subspaces would explain."""
    # Only a contested row can have so few neighbors, since k_outlier <= k_normal.
    solution, rows = description.solution, description.contested
    if solution is None or not len(rows):
        return 0.0
    counts = [
        Counter(problem, description.geometry, subspace, solution.k_outlier, run).capped(rows)
        for subspace in solution.subspaces
    ]
    share = (np.min(counts, axis=0) < solution.k_outlier).sum() / problem.normal_count
    return float(share * len(problem.outlier_rows))


def explained_by_searching(problem: Problem, description: Description) -> int:
    """Roughly how many random rows the luckiest of all the subspaces could explain."""
    from scipy.stats import binom

    budget, chosen = description.budget, len(description.subspaces)
    # A random row is explained if it is sparser than all normal rows but the contested ones.
    chance = min(1.0, (budget + chosen) / (problem.normal_count + 1))
    tries = min(2 * problem.catalog.count(problem.catalog.sizes), 10**7) ** min(chosen, 2)
    return int(binom.isf(0.1 / tries, len(problem.outlier_rows), chance))


def comes_easily_by_chance(problem: Problem) -> bool:
    """Whether there are so many subspaces that some would single out any rows.

    In a subspace of noise, one given set of m rows in n is the sparsest 1 time in C(n, m).
    """
    rows, outliers = len(problem.rows), len(problem.outlier_rows)
    sets = math.lgamma(rows + 1) - math.lgamma(outliers + 1) - math.lgamma(rows - outliers + 1)
    subspaces = problem.catalog.count(problem.catalog.sizes)
    tries = math.log(subspaces) * min(problem.options.n_subspaces, outliers)
    return tries - sets > math.log(0.05)
