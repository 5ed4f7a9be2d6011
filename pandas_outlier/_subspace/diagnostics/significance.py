"""Test by permutation whether random rows get as good a description from the same search."""

import math
from dataclasses import replace

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.describe import describe, load_libraries
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.objectives import Key
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.labels import Labels


def permutation_test(
    problem: Problem, permutations: int, seed: int, run: Run
) -> tuple[float, tuple[int, Key], int]:
    """Return the p-value, the merit of the real labels, and how many shuffles were not tried.

    This is a Monte Carlo permutation test, with `p = (1 + b) / (1 + permutations)` where b shuffles
    do at least as well as the real labels. The null hypothesis is that the labels are exchangeable
    among all labelled rows, even across context groups. The statistic is the merit of a whole
    search, so the test allows for the choice of columns, k and radius.

    The real labels are searched again with the same time as each shuffle, which keeps the
    comparison fair if searches are cut short. A shuffle that had no turn counts as doing as well,
    which can only raise p. The paper has no such test.
    """
    # More workers than cores would each get only a part of the time that they are promised.
    workers = run.cores
    run = run.with_workers(workers)
    # A search may overrun a little, so each is given somewhat less than its share.
    seconds = max(run.remaining, 0) * 0.85 / math.ceil((1 + permutations) / workers)
    seeds = np.random.SeedSequence(seed).spawn(permutations)
    run.stage("Permutations", permutations + 1)
    # The real labels run beside shuffles, or they alone would have the machine to themselves.
    tasks = [(problem, s, None, seconds, run.quiet()) for s in [None, *seeds[: workers - 1]]]
    real, *others = run.map(_search, tasks)
    run.advance(len(tasks))
    if real is None or real.solution is None:
        return 1.0, (0, ()), 0
    for start in range(workers - 1, permutations, 4 * workers):
        batch = seeds[start : start + 4 * workers]
        others += run.map(_search, [(problem, s, real, seconds, run.quiet()) for s in batch])
        run.advance(len(batch))
    # A shuffle that did not get its turn cannot count against chance.
    as_good = sum(other is None or other.merit >= real.merit for other in others)
    return (1 + as_good) / (1 + permutations), real.merit, others.count(None)


def _search(
    problem: Problem,
    shuffle: np.random.SeedSequence | None,
    to_match: Description | None,
    seconds: float,
    run: Run,
) -> Description | None:
    """Return the description of labels shuffled with this seed, or of the real ones for None.

    Return None if less than the promised `seconds` is left.
    """
    load_libraries(
        problem.options.solver,
        (len(problem.rows), len(problem.columns)),
        problem.options.max_features,
    )  # This may be a new process.
    if run.remaining < seconds:
        return None
    if shuffle is not None:
        known = problem.labels.known
        outlier = np.zeros_like(known)
        outlier[known] = np.random.default_rng(shuffle).permutation(problem.labels.outlier[known])
        problem = replace(problem, labels=Labels(outlier, known & ~outlier))
    return describe(problem, run.within(seconds), to_match)
