"""A permutation test: do random rows get as good a description from the same search?"""

import math
from dataclasses import replace

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.describe import Answer, describe
from pandas_outlier._subspace.problem import Question
from pandas_outlier._subspace.quality import Key
from pandas_outlier._table.labels import Labels


def permutation_test(
    question: Question, permutations: int, seed: int, run: Run
) -> tuple[float, tuple[int, Key]]:
    """The p-value, and the merit that the real labels reached with the same effort."""
    workers = run.workers
    # A search may overrun a little, so each is given somewhat less than its share.
    seconds = max(run.remaining, 0) * 0.85 / math.ceil((1 + permutations) / workers)
    seeds = np.random.SeedSequence(seed).spawn(permutations)
    run.stage("Permutations", permutations + 1)
    # The real labels run beside shuffles, or they alone would have the machine to themselves.
    tasks = [(question, s, None, seconds, run.quiet()) for s in [None, *seeds[: workers - 1]]]
    real, *others = run.map(_search, tasks)
    run.advance(len(tasks))
    if real is None or real.quality is None:
        return 1.0, (0, ())
    for start in range(workers - 1, permutations, 4 * workers):
        batch = seeds[start : start + 4 * workers]
        others += run.map(_search, [(question, s, real, seconds, run.quiet()) for s in batch])
        run.advance(len(batch))
    # A shuffle that did not get its turn cannot count against chance.
    as_good = sum(other is None or other.merit >= real.merit for other in others)
    return (1 + as_good) / (1 + permutations), real.merit


def _search(
    question: Question,
    shuffle: np.random.SeedSequence | None,
    to_match: Answer | None,
    seconds: float,
    run: Run,
) -> Answer | None:
    if run.remaining < seconds:
        return None
    if shuffle is not None:
        known = question.labels.known
        outlier = np.zeros_like(known)
        outlier[known] = np.random.default_rng(shuffle).permutation(question.labels.outlier[known])
        question = replace(question, labels=Labels(outlier, known & ~outlier))
    return describe(question, run.within(seconds), to_match)
