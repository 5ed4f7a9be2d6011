"""The presolve never takes away the best choice of candidates."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from pandas_outlier._subspace.objectives import Criterion, Quality
from pandas_outlier._subspace.solvers.presolve import prune_candidates
from pandas_outlier._subspace.solvers.request import Candidate, Request

BUDGET = 5


def best_value(candidates, most):
    steps, best = (
        [(candidate, cost) for candidate in candidates for cost in candidate.steps(BUDGET)],
        -np.inf,
    )
    for picks in itertools.chain(*(itertools.combinations(steps, n + 1) for n in range(most))):
        contested = {row for candidate, cost in picks for row in candidate.rows[:cost]}
        if len(contested) <= BUDGET and len({id(candidate) for candidate, _ in picks}) == len(
            picks
        ):
            explained = np.any([candidate.cost <= cost for candidate, cost in picks], axis=0).sum()
            best = max(best, explained - sum(candidate.size for candidate, _ in picks))
    return best


@pytest.mark.parametrize("seed", range(30))
def test_the_best_value_stays_within_reach(seed):
    rng, most = np.random.default_rng(seed), 2 + seed % 3
    candidates = [
        Candidate(
            SimpleNamespace(columns=range(rng.integers(1, 4))),
            rng.choice([0, 2, 4, 9, 9, 9, 9], 25),
            rng.permutation(9)[:6],
        )
        for _ in range(6)
    ]
    best = best_value(candidates, most)
    request = Request(candidates, most, Quality(1, 12, 0, BUDGET, 0), Criterion.EXPLAINED, 1, best)
    assert best_value(prune_candidates(request), most) == best
    assert prune_candidates(request._replace(least_value=60)) == []
