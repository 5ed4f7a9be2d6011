"""What it takes to weigh an answer: chance, each feature's part, and what stood in the way."""

import math

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._statistics import equal_to, mean_and_sd, present, spaced_sample
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.counting import Counter
from pandas_outlier._subspace.describe import Answer, Region
from pandas_outlier._subspace.problem import Problem, Question, build_catalog
from pandas_outlier._subspace.profile import examine
from pandas_outlier._subspace.quality import most_explained
from pandas_outlier._subspace.space import can_be_logged
from pandas_outlier._table.column import context_codes

_SKEWED = 3.0
_SAMPLED_ROWS = 20_000


def explained_by_chance(question: Question, answer: Answer, run: Run) -> float:
    """How many of as many random normal rows these subspaces would explain."""
    assert answer.k_outlier is not None
    rows = answer.contested
    # Only a contested row can have so few neighbors, since k_outlier <= k_normal.
    if not len(rows):
        return 0.0
    counts = [Counter(question, r, answer.k_outlier, run).capped(rows) for r in answer.regions]
    share = (np.min(counts, axis=0) < answer.k_outlier).sum() / question.normal_count
    return float(share * question.labels.outlier.sum())


def count_subspaces(question: Question) -> int:
    catalog = build_catalog(question)
    return catalog.count(catalog.sizes)


def explained_by_searching(question: Question, answer: Answer, subspaces: int) -> int:
    """Roughly how many random rows the luckiest of all the subspaces could explain."""
    from scipy.stats import binom

    outliers = len(question.rows) - question.normal_count
    budget = question.options.budget(answer.objective, question.normal_count)
    # A random row is explained if it is sparser than all normal rows but the contested ones.
    chance = min(1.0, (budget + len(answer.regions)) / (question.normal_count + 1))
    tries = min(2 * subspaces, 10**7) ** min(len(answer.regions), 2)
    return int(binom.isf(0.1 / tries, outliers, chance))


def gain_by_feature(question: Question, answer: Answer, region: Region, run: Run) -> dict[int, int]:
    """How many fewer outliers are explained without each feature, at the best radius and k.

    Outliers that another subspace explains anyway do not count.
    """
    elsewhere = [row for other in answer.regions if other is not region for row in other.outliers]
    own = len(np.setdiff1d(region.outliers, elsewhere))
    if len(region.columns) == 1:
        return {region.columns[0]: own}
    everything = tuple(range(len(region.columns)))
    catalog = Catalog(len(everything), len(everything), (), ())
    problem = Problem(question, answer.objective, question.space(region.columns, run), catalog)
    problem.outliers = problem.outliers[~np.isin(question.rows[problem.outliers], elsewhere)]
    gains = {}
    for j, less in zip(region.columns, catalog.without_one(everything), strict=True):
        evidence = examine(problem, less, None, run)[0].evidence
        gains[j] = max(0, own - int(most_explained(problem, evidence, 0)[0]))
    return gains


def comes_easily_by_chance(question: Question, subspaces: int) -> bool:
    """Whether there are so many subspaces that some would single out any rows.

    In a subspace of noise, one given set of m rows in n is the sparsest 1 time in C(n, m).
    """
    rows = len(question.rows)
    outliers = rows - question.normal_count
    sets = math.lgamma(rows + 1) - math.lgamma(outliers + 1) - math.lgamma(rows - outliers + 1)
    tries = math.log(subspaces) * min(question.options.n_subspaces, outliers)
    return tries - sets > math.log(0.05)


def skewed_columns(question: Question, positive: bool) -> list[int]:
    """Columns whose long tail makes most rows look alike: those that can be logged, or the rest."""
    rows = spaced_sample(np.flatnonzero(question.labels.normal), _SAMPLED_ROWS, 0)
    known, skewed = question.labels.known, []
    for j, column in enumerate(question.columns):
        if column.kind in ("number", "duration"):
            values = present(column.values[rows])
            mean, sd = mean_and_sd(values)
            is_skewed = sd > 0 and (((values - mean) / sd) ** 3).mean() > _SKEWED
            if is_skewed and can_be_logged(column.take(known)) == positive:
                skewed.append(j)
    return skewed


def outliers_with_copies(question: Question, among: np.ndarray) -> np.ndarray:
    """Of the first few hundred of these outliers, those that equal a normal row throughout."""
    found = []
    others = np.flatnonzero(question.labels.normal)
    for row in among[: min(500, max(5, 20_000_000 // len(others)))]:
        same = others
        for column in (*question.columns, *question.context):
            same = same[equal_to(column.values[same], column.values[row])]
            if not len(same):
                break
        else:
            found.append(row)
    return np.array(found, dtype=int)


def small_context_groups(question: Question) -> int:
    groups = context_codes(question.context)
    if groups is None:
        return 0
    sizes = np.bincount(groups[question.labels.known])
    return int((sizes[sizes > 0] < question.options.k_max).sum())
