"""A permutation test: do random rows get as good a description from the same search?"""

import math
from dataclasses import replace

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.describe import Answer, describe
from pandas_outlier._subspace.problem import Question
from pandas_outlier._table.labels import Labels


def permutation_test(
    question: Question, permutations: int, seed: int, run: Run
) -> tuple[float, Answer]:
    """The p-value, and what the real labels reached with the effort that each shuffle got."""
    rounds = 1 + math.ceil(permutations / run.workers)
    # A search may overrun a little, so each is given somewhat less than its share.
    seconds = max(run.remaining, 0) * 0.85 / rounds
    run.stage("Permutations", permutations + 1)
    real = describe(question, run.quiet().within(seconds))
    run.advance()
    if real.quality is None:
        return 1.0, real
    seeds = np.random.SeedSequence(seed).spawn(permutations)
    as_good, workers = 0, run.workers
    batch = 4 * workers
    for start in range(0, permutations, batch):
        tasks = [(question, real, s, seconds, run.quiet()) for s in seeds[start : start + batch]]
        for outcome in run.map(_does_as_well, tasks):
            as_good += outcome
            run.advance()
    return (1 + as_good) / (1 + permutations), real


def _does_as_well(
    question: Question, real: Answer, seed: np.random.SeedSequence, seconds: float, run: Run
) -> bool:
    if run.remaining < seconds:
        return True  # Without its full turn a shuffle cannot count against chance.
    known = question.labels.known
    outlier = np.zeros_like(known)
    outlier[known] = np.random.default_rng(seed).permutation(question.labels.outlier[known])
    shuffled = replace(question, labels=Labels(outlier, known & ~outlier))
    return describe(shuffled, run.within(seconds), to_match=real).merit >= real.merit
