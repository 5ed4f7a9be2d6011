"""The presolve never takes away the best choice of offers."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from pandas_outlier._subspace.objectives import Criterion, Quality
from pandas_outlier._subspace.solvers.presolve import needed_offers
from pandas_outlier._subspace.solvers.request import Offer, Request

BUDGET = 5


def best_value(offers, most):
    steps, best = [(offer, cost) for offer in offers for cost in offer.steps(BUDGET)], -np.inf
    for picks in itertools.chain(*(itertools.combinations(steps, n + 1) for n in range(most))):
        contested = {row for offer, cost in picks for row in offer.rows[:cost]}
        if len(contested) <= BUDGET and len({id(offer) for offer, _ in picks}) == len(picks):
            explained = np.any([offer.cost <= cost for offer, cost in picks], axis=0).sum()
            best = max(best, explained - sum(offer.size for offer, _ in picks))
    return best


@pytest.mark.parametrize("seed", range(30))
def test_the_best_value_stays_within_reach(seed):
    rng, most = np.random.default_rng(seed), 2 + seed % 3
    offers = [
        Offer(
            SimpleNamespace(columns=range(rng.integers(1, 4))),
            rng.choice([0, 2, 4, 9, 9, 9, 9], 25),
            rng.permutation(9)[:6],
        )
        for _ in range(6)
    ]
    best = best_value(offers, most)
    request = Request(offers, most, Quality(1, 12, 0, BUDGET, 0), Criterion.EXPLAINED, 1, best)
    assert best_value(needed_offers(request), most) == best
    assert needed_offers(request._replace(least_value=60)) == []
