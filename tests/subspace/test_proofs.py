"""The parts that a status rests on, each held to a plain count."""

from itertools import combinations
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import tables
from test_fast_paths import mixed

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import COVERAGE, Criterion, Quality
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search import exhaustive, screen
from pandas_outlier._subspace.search.pool import Pool
from pandas_outlier._subspace.search.proof import Proof
from pandas_outlier._subspace.search.pruning import MustExplain, RadiusBounds
from pandas_outlier._subspace.search.verify import verify
from pandas_outlier._subspace.solvers import cpsat
from pandas_outlier._subspace.solvers.cover import load_solver
from pandas_outlier._subspace.solvers.request import Candidate, Request


def scaled_problem_of(frame, **options):
    problem = frame.outliers.describe_subspace("bad", max_features=1, **options)._problem
    space = problem.space(problem.fit_geometry(Run()), Run())
    return ScaledProblem(
        problem, COVERAGE, SortedColumns(space, problem.reference), problem.budget(COVERAGE)
    )


def totals(picks):
    explained = np.any([candidate.cost <= paid for candidate, paid in picks], axis=0).sum()
    contested = {row for candidate, paid in picks for row in candidate.rows[:paid]}
    return Quality(explained, sum(candidate.size for candidate, _ in picks), 0, len(contested), 0)


@pytest.mark.parametrize("solver", ["cp-sat", "python-constraint"])
@pytest.mark.parametrize("seed", range(24))
def test_a_solver_makes_the_best_choice_within_every_limit(seed, solver):
    rng = np.random.default_rng(seed)
    candidates = [
        Candidate(
            SimpleNamespace(columns=range(rng.integers(1, 4))),
            np.append(rng.choice([0, 1, 2, 9, 9, 9, 9], 7), 0),
            rng.permutation(5)[:3],
        )
        for _ in range(5)
    ]
    most, required = 1 + seed % 2, Quality(rng.integers(1, 6), rng.integers(2, 7), 0, seed % 3, 0)
    goal = (Criterion.EXPLAINED, Criterion.EXPLAINED, Criterion.FEATURES)[seed // 2 % 3]
    choices = [
        (candidate, paid) for candidate in candidates for paid in range(required.contested + 1)
    ]
    every_way = (totals(p) for n in range(1, most + 1) for p in combinations(choices, n))
    allowed = [
        way.signed(goal)
        for way in every_way
        if all(way.signed(criterion) >= required.signed(criterion) for criterion in Criterion)
    ]
    picks = load_solver(solver)(Request(candidates, most, required, goal), Run()).picks
    assert len(picks) <= most
    assert (totals(picks).signed(goal) if picks else None) == max(allowed, default=None)


@pytest.mark.parametrize("metric", ["l1", "l2", "hamming"])
@pytest.mark.parametrize("context", [None, "few"])
@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_a_scan_gives_the_true_distances_or_errs_on_the_safe_side(metric, context):
    problem, kernels = (
        scaled_problem_of(mixed(600, 1), k_max=5, metric=metric, context=context),
        screen.load_kernels(),
    )
    arrays, normal = (
        problem.sorted_columns.of(range(problem.catalog.width), Run()),
        problem.normal_count,
    )
    for columns in combinations(range(problem.catalog.width), 3):
        exact = (
            problem.neighbors(columns, Run()).distances(np.arange(normal)) ** problem.space.power
        )
        members, k = np.array([columns]), np.array([5])
        whole, cut = (
            kernels.sparse_distances(arrays, members, normal, normal, k, n, np.zeros(1, bool))[0].T
            for n in (700, 40)
        )
        np.testing.assert_allclose(whole, exact, atol=1e-9)
        assert (cut <= exact + 1e-9).all()


@pytest.mark.parametrize("contested", [0, 7])
def test_a_profile_holds_the_sparsest_of_all_the_normal_rows(contested):
    frame = tables.shifted(2_000, 3)
    problem = scaled_problem_of(frame, objective="coverage", max_contested=contested, k_max=6)
    profile, passed = verify(problem, (0, 2), MustExplain(1), Run())
    points = problem.space.values[[0, 2], : problem.normal_count].T
    nearest = np.sort(np.abs(points[:, None] - points).sum(axis=2), axis=1)[:, :6]
    assert passed
    np.testing.assert_allclose(profile.normal_dist, -np.sort(-nearest, axis=0)[: contested + 1])


def pool_of_singles():
    """Two columns explain all the outliers together, and neither does alone."""
    frame = tables.shifted(60, 2).drop(columns="c").assign(a=lambda df: df.a + 20 * (df.index < 2))
    frame.loc[2:3, "b"] = 20
    problem = scaled_problem_of(frame, objective="coverage", n_subspaces=2, k_max=4)
    pool = Pool(problem, load_solver("cp-sat"), problem.weakest)
    for column in range(2):
        pool.add(verify(problem, (column,), None, Run())[0])
    return pool


def test_only_the_solvers_choice_among_the_whole_pool_proves_anything():
    pool = pool_of_singles()
    pool.problem.outliers = np.append(pool.problem.outliers, 0)  # So that none is ideal.
    proof = Proof(pool)
    proof.enumerated = 1
    assert proof.status == "feasible"
    pool.combine(Run())
    assert (proof.status, pool.best.quality.explained) == ("feasible", 4)
    pool.choose(Run(), [(0,)])
    assert proof.status == "feasible"
    pool.choose(Run())
    assert (proof.status, proof.bound) == ("optimal", 4)


def test_an_enumeration_does_not_return_if_a_worker_ran_out_of_time(monkeypatch):
    problem = scaled_problem_of(tables.shifted(60, 3))
    monkeypatch.setattr(exhaustive, "verify", Mock(side_effect=OutOfTime))
    with pytest.raises(OutOfTime):
        exhaustive.enumerate_size(
            problem, 1, lambda: MustExplain(1), print, RadiusBounds(problem), frozenset(), Run()
        )


def test_a_solver_that_is_cut_short_has_not_finished(monkeypatch):
    candidates = [Candidate(SimpleNamespace(columns=(0,)), np.zeros(2, dtype=int), np.arange(1))]
    request = Request(candidates, 1, Quality(1, 1, 0, 0, 0), Criterion.EXPLAINED)
    monkeypatch.setattr(cpsat, "solve", lambda *_, **__: (None, cpsat.cp_model.UNKNOWN))
    assert not cpsat.choose_cover(request, Run()).finished


def test_a_subspace_inherits_radius_bounds_from_its_own_parts_only():
    min_radii = RadiusBounds(scaled_problem_of(tables.shifted(60, 5), k_max=2))
    for columns, min_radius in {(0, 1): 1.0, (0, 2): 2.0, (3, 4): 9.0, (4,): 5.0}.items():
        min_radii.update(columns, np.full(2, min_radius))
    assert min_radii.of(Family((0, 1), np.array([2, 3, 4])))[:, 0].tolist() == [2, 1, 5]
