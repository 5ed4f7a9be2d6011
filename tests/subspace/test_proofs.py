"""The parts that a status rests on, each held to a plain count."""

from itertools import combinations
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import tables
from test_fast_paths import mixed

from pandas_outlier._geometry.sorted_columns import Lines
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import COVERAGE, Criterion, Quality
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search import exhaustive, screen
from pandas_outlier._subspace.search.pool import Pool
from pandas_outlier._subspace.search.proof import Proof
from pandas_outlier._subspace.search.pruning import Floors, MustExplain
from pandas_outlier._subspace.search.verify import examine
from pandas_outlier._subspace.solvers import cpsat
from pandas_outlier._subspace.solvers.cover import load_solver
from pandas_outlier._subspace.solvers.request import Offer, Request


def attempt_on(frame, **options):
    problem = frame.outliers.describe_subspace("bad", max_features=1, **options)._problem
    space = problem.space(problem.fit_geometry(Run()), Run())
    return Attempt(problem, COVERAGE, Lines(space, problem.reference), problem.budget(COVERAGE))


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


@pytest.mark.parametrize("metric", ["l1", "l2", "hamming"])
@pytest.mark.parametrize("context", [None, "few"])
@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_a_walk_gives_the_true_distances_or_errs_on_the_safe_side(metric, context):
    attempt, walks = (
        attempt_on(mixed(600, 1), k_max=5, metric=metric, context=context),
        screen.walks(),
    )
    arrays, normal = attempt.lines.of(range(attempt.catalog.width), Run()), attempt.normal_count
    for columns in combinations(range(attempt.catalog.width), 3):
        exact = (
            attempt.neighbors(columns, Run()).distances(np.arange(normal)) ** attempt.space.power
        )
        members, k = np.array([columns]), np.array([5])
        whole, cut = (
            walks.sparse_distances(arrays, members, normal, normal, k, n, np.zeros(1, bool))[0].T
            for n in (700, 40)
        )
        np.testing.assert_allclose(whole, exact, atol=1e-9)
        assert (cut <= exact + 1e-9).all()
        radii = np.quantile(exact.clip(max=99), 0.8, axis=0) + 1e-7
        crowded = walks.are_crowded(arrays, members[0], np.arange(normal), radii, 700)
        assert crowded.tolist() == (exact <= radii).all(axis=1).tolist()


@pytest.mark.parametrize("contested", [0, 7])
def test_a_profile_holds_the_sparsest_of_all_the_normal_rows(contested):
    frame = tables.shifted(2_000, 3)
    attempt = attempt_on(frame, objective="coverage", max_contested=contested, k_max=6)
    profile, passed = examine(attempt, (0, 2), MustExplain(1), Run())
    points = attempt.space.values[[0, 2], : attempt.normal_count].T
    nearest = np.sort(np.abs(points[:, None] - points).sum(axis=2), axis=1)[:, :6]
    assert passed
    np.testing.assert_allclose(profile.sparse, -np.sort(-nearest, axis=0)[: contested + 1])


def pool_of_singles():
    """Two columns explain all the outliers together, and neither does alone."""
    frame = tables.shifted(60, 2).drop(columns="c").assign(a=lambda df: df.a + 20 * (df.index < 2))
    frame.loc[2:3, "b"] = 20
    attempt = attempt_on(frame, objective="coverage", n_subspaces=2, k_max=4)
    pool = Pool(attempt, load_solver("cp-sat"), attempt.weakest)
    for column in range(2):
        pool.add(examine(attempt, (column,), None, Run())[0])
    return pool


def test_only_the_solvers_choice_among_the_whole_pool_proves_anything():
    pool = pool_of_singles()
    pool.attempt.outliers = np.append(pool.attempt.outliers, 0)  # So that none is ideal.
    proof = Proof(pool)
    proof.record_sweep(1)
    assert proof.status == "feasible"
    pool.combine(Run())
    assert (proof.status, pool.best.quality.explained) == ("feasible", 4)
    pool.choose(Run(), [(0,)])
    assert proof.status == "feasible"
    pool.choose(Run())
    assert (proof.status, proof.bound) == ("optimal", 4)


def test_a_sweep_does_not_return_if_a_worker_ran_out_of_time(monkeypatch):
    attempt = attempt_on(tables.shifted(60, 3))
    monkeypatch.setattr(exhaustive, "examine", Mock(side_effect=OutOfTime))
    with pytest.raises(OutOfTime):
        exhaustive.sweep(
            attempt, 1, lambda: MustExplain(1), print, Floors(attempt), frozenset(), Run()
        )


def test_a_solver_that_is_cut_short_has_not_finished(monkeypatch):
    offers = [Offer(SimpleNamespace(columns=(0,)), np.zeros(2, dtype=int), np.arange(1))]
    request = Request(offers, 1, Quality(1, 1, 0, 0, 0), Criterion.EXPLAINED)
    monkeypatch.setattr(cpsat, "solve", lambda *_, **__: (None, cpsat.cp_model.UNKNOWN))
    assert not cpsat.choose_cover(request, Run()).finished


def test_a_subspace_inherits_floors_from_its_own_parts_only():
    floors = Floors(attempt_on(tables.shifted(60, 5), k_max=2))
    for columns, floor in {(0, 1): 1.0, (0, 2): 2.0, (3, 4): 9.0, (4,): 5.0}.items():
        floors.learn(columns, np.full(2, floor))
    assert floors.of(Family((0, 1), np.array([2, 3, 4])))[:, 0].tolist() == [2, 1, 5]
