"""The parts that a status rests on, each held to a plain count."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import tables

from pandas_outlier._run import Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import COVERAGE, Criterion, Quality
from pandas_outlier._subspace.search import screen
from pandas_outlier._subspace.search.bars import MustExplain
from pandas_outlier._subspace.search.check import examine
from pandas_outlier._subspace.solvers.cover import load_solver
from pandas_outlier._subspace.solvers.request import Offer, Request


def attempt_on(frame, **options):
    problem = frame.outliers.describe_subspace("bad", max_features=1, **options)._problem
    return Attempt(
        problem, COVERAGE, problem.space(problem.fit_geometry(Run()), Run()), problem.catalog
    )


def totals(picks):
    explained = np.any([offer.cost <= paid for offer, paid in picks], axis=0).sum()
    contested = {row for offer, paid in picks for row in offer.rows[:paid]}
    return Quality(explained, sum(offer.size for offer, _ in picks), 0, len(contested), 0)


@pytest.mark.parametrize("solver", ["cp-sat", "python-constraint"])
@pytest.mark.parametrize("seed", range(40))
def test_a_solver_makes_the_best_choice_within_every_limit(seed, solver):
    rng = np.random.default_rng(seed)
    offers = [
        Offer(
            SimpleNamespace(columns=range(rng.integers(1, 4))),
            np.append(rng.choice([0, 1, 2, 9, 9, 9, 9], 7), 0),
            rng.permutation(5)[:3],
        )
        for _ in range(5)
    ]
    most, demand = 1 + seed % 2, Quality(rng.integers(1, 6), rng.integers(2, 7), 0, seed % 3, 0)
    goal = (Criterion.EXPLAINED, Criterion.EXPLAINED, Criterion.FEATURES)[seed // 2 % 3]
    choices = [(offer, paid) for offer in offers for paid in range(demand.contested + 1)]
    every_way = (totals(p) for n in range(1, most + 1) for p in combinations(choices, n))
    allowed = [
        way.signed(goal)
        for way in every_way
        if all(way.signed(criterion) >= demand.signed(criterion) for criterion in Criterion)
    ]
    picks = load_solver(solver)(Request(offers, most, demand, goal), Run()).picks
    assert len(picks) <= most
    assert (totals(picks).signed(goal) if picks else None) == max(allowed, default=None)


def test_screening_bounds_enclose_the_true_distances():
    """Rows far out in the last column have their neighbors far away in the stem."""
    frame = tables.noise(3_000, 3)
    frame["c"] = np.random.default_rng(1).standard_cauchy(3_000).clip(-60, 60)
    attempt, family = attempt_on(frame, k_max=5), Family((0,), np.array([1, 2]))
    rows = np.argsort(-np.abs(attempt.space.values[2]))[:200]
    lower, upper = screen._bounds(attempt, family, rows, Run())
    exact = np.array([attempt.neighbors((0, j), Run()).distances(rows) for j in (1, 2)])
    assert (lower <= exact + 1e-12).all()
    assert (exact <= upper + 1e-12).all()
    assert (lower < upper).any()


@pytest.mark.parametrize("contested", [0, 7])
def test_a_profile_holds_the_sparsest_of_all_the_normal_rows(contested):
    frame = tables.shifted(2_000, 3)
    attempt = attempt_on(frame, objective="coverage", max_contested=contested, k_max=6)
    profile, passed = examine(attempt, (0, 2), MustExplain(1), Run())
    points = attempt.space.values[[0, 2], : attempt.normal_count].T
    nearest = np.sort(np.abs(points[:, None] - points).sum(axis=2), axis=1)[:, :6]
    assert passed
    np.testing.assert_allclose(profile.sparse, -np.sort(-nearest, axis=0)[: contested + 1])
