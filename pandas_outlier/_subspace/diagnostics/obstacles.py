"""Find what in the data may stand in the way of a description."""

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import mean_and_sd, present, spaced_sample
from pandas_outlier._geometry.scaling import can_be_logged
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.column import combined_codes, context_codes

# An exponential distribution has a skewness of 2, and still describes well.
_SKEWED = 3.0
# This many rows are enough to tell a strong skew.
_SAMPLED_ROWS = 20_000


def skewed_columns(problem: Problem, positive: bool) -> list[int]:
    """Return the columns whose skewness among the normal rows is above `_SKEWED`.

    Standardizing such a column makes most rows look alike. `positive` selects those that can be
    logged, or else those that cannot.
    """
    rows = spaced_sample(np.flatnonzero(problem.labels.normal), _SAMPLED_ROWS, 0)
    known, skewed = problem.labels.known, []
    for j, column in enumerate(problem.columns):
        if column.kind in ("number", "duration"):
            values = present(column.values[rows])
            mean, sd = mean_and_sd(values)
            is_skewed = sd > 0 and (((values - mean) / sd) ** 3).mean() > _SKEWED
            if is_skewed and can_be_logged(column.take(known)) == positive:
                skewed.append(j)
    return skewed


def outliers_with_copies(problem: Problem, outliers: np.ndarray) -> np.ndarray:
    """Return those of these outliers that equal a normal row. Missing equals missing."""
    columns, normal = problem.columns + problem.context, np.flatnonzero(problem.labels.normal)
    for column in columns:
        # Most rows drop out at the first column with many values.
        normal = normal[pd.Index(column.values[normal]).isin(column.values[outliers])]
    if not len(normal):
        return normal
    codes = combined_codes([column.values[np.append(outliers, normal)] for column in columns])
    return outliers[np.isin(codes[: len(outliers)], codes[len(outliers) :])]


def small_context_groups(problem: Problem, k: int) -> int:
    """Return how many context groups have normal rows, but too few rows for a count of k."""
    groups = context_codes(problem.context)
    if groups is None:
        return 0
    sizes = np.bincount(groups[problem.rows[: problem.reference]])
    return int((sizes[np.unique(groups[problem.labels.normal])] < k).sum())
