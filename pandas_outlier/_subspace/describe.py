"""Solve a problem: try its objectives in turn, choose the budget, and recount the answer."""

import importlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._subspace.description import Description, Status
from pandas_outlier._subspace.objectives import Objective, Quality, f1_score
from pandas_outlier._subspace.options import SolverName
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.cache import SearchCache
from pandas_outlier._subspace.search.frontier import BudgetSearch
from pandas_outlier._subspace.search.screen import is_small, load_kernels
from pandas_outlier._subspace.search.search import Search
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers.cover import load_solver

# Large budgets take longest, so each gets up to this many times an even share of the time left.
_HEAD_START = 3
# A second choice of the budget must promise this much more F1, since it takes a second search.
_WORTH_A_SEARCH = 0.01


def load_libraries(solver: SolverName | None, shape: tuple[int, int], max_features: int) -> None:
    """Import the solver and SciPy, and compile the kernels if a table of this shape needs them.

    Call this before the clock starts, so that a first call has as much time as any later one.
    """

    def load() -> None:
        if solver is not None:
            load_solver(solver)
        importlib.import_module("scipy.spatial")
        if not is_small(*shape, max_features):
            load_kernels()

    # Ctrl-C does not reach a thread, and an interrupted import of numba cannot be repeated.
    Run().wait_for(load)


def describe(problem: Problem, run: Run, to_match: Description | None = None) -> Description:
    """Return the best description that can be found before the run's deadline.

    With `to_match`, the search may stop as soon as it is clear whether some solution is as good as
    that one. The status then means nothing. Permutation tests need no more than this.
    """
    problem.budget(problem.objectives[-1])  # This refuses a bad budget, even if time is up.
    try:
        cache = SearchCache(problem, run)
    except OutOfTime:
        return _unknown(problem, problem.budget(problem.objectives[-1]))
    if problem.options.max_contested == "auto":
        return _describe_with_best_budget(cache, run, to_match)
    return _describe(cache, run, to_match)


def describe_each(problem: Problem, budgets: Sequence[int], run: Run) -> list[Description]:
    """Return a description for each of these ascending budgets."""
    try:
        return _describe_each(SearchCache(problem, run), budgets, run)
    except OutOfTime:
        return [_unknown(problem, budget) for budget in budgets]


def budget_grid(top: int) -> list[int]:
    """Return the budgets 0, 1, 2, 5, 10, 20, 50... up to `top`."""
    budgets = (step * 10**power for power in range(len(str(top))) for step in (1, 2, 5))
    return [0, *(budget for budget in budgets if budget <= top)]


def _unknown(problem: Problem, budget: int) -> Description:
    *strict, objective = problem.objectives
    return Description(objective, budget, "unknown", None, "unknown" if strict else None)


def _describe_with_best_budget(
    cache: SearchCache, run: Run, to_match: Description | None
) -> Description:
    """Return the description at the budget that gives the best F1.

    `BudgetSearch` finds the best of all budgets for a single subspace. On a large table it does not
    test every subspace, so the winner at that budget may be new to it. If that winner does clearly
    better at another budget, the problem is solved again there. For several subspaces, the budgets
    of `budget_grid` up to the number of outliers are solved too, which is a heuristic.
    """
    problem, outliers = cache.problem, len(cache.problem.outlier_rows)
    is_single = problem.options.n_subspaces == 1
    least_f1 = (to_match.f1 or 0.0) if to_match and is_single else 0.0

    def best_of(*budgets: int) -> Description:
        rated = [
            replace(each, f1=f1_score(len(each.explained), len(each.contested), outliers))
            for each in _describe_each(cache, sorted(set(budgets)), run)
        ]
        best = max(rated, key=lambda each: each.merit)
        return best if best.solution else rated[-1]

    budget_search = BudgetSearch(cache, problem.objectives[-1], least_f1)
    frontier = budget_search.explore(run.share(schedule.CHOOSING_THE_BUDGET))
    others = [] if is_single else budget_grid(min(frontier.largest_budget, outliers))
    best = best_of(frontier.best_budget, *others)
    frontier = budget_search.explore(run, [each.columns for each in best.subspaces], thorough=False)
    if frontier.best_f1 > (best.f1 or 0) + _WORTH_A_SEARCH:
        best = max(best, best_of(frontier.best_budget), key=lambda each: each.merit)
    # What is best under a budget is also best under the part of it that it uses.
    return replace(best, budget=len(best.contested)) if best.solution and best.is_proved else best


def _describe_each(cache: SearchCache, budgets: Sequence[int], run: Run) -> list[Description]:
    """Return a description for each of these ascending budgets, solving the largest first.

    Its k-distances serve the smaller budgets. A smaller budget only removes solutions, so a proved
    optimum that fits within it is optimal there too, and infeasibility carries over.
    """
    found: list[Description] = []
    for left in range(len(budgets), 0, -1):
        budget, larger = budgets[left - 1], found[-1] if found else None
        if larger and larger.is_proved and len(larger.contested) <= budget:
            found.append(replace(larger, budget=budget))
        else:
            found.append(
                _describe_at(cache, budget, run.share(_HEAD_START / (left + _HEAD_START - 1)))
            )
    return found[::-1]


def _describe_at(cache: SearchCache, budget: int, run: Run) -> Description:
    """Return the description under one of a series of budgets.

    Few of these explain every outlier, so "auto" solves coverage first. If that is worth less
    than all the outliers would be at the highest price, the gap objective is infeasible.
    """
    *strict, objective = cache.problem.objectives
    found = _solve(cache, objective, budget, run)
    if not strict:
        return found
    if not found.is_proved:
        return replace(found, strict_status="unknown")
    costliest = objective.value(cache.scaled(strict[0], budget).weakest)
    if found.solution is None or objective.value(found.solution.quality) < costliest:
        return replace(found, strict_status="infeasible")
    complete = _solve(cache, strict[0], budget, run)
    return complete if complete.solution else replace(found, strict_status=complete.status)


def _describe(cache: SearchCache, run: Run, to_match: Description | None) -> Description:
    """Return the description of the first objective that has a solution, or else of the last.

    An objective that has a fallback gets only a share of the time to find its first solution.
    """
    problem, objectives = cache.problem, cache.problem.objectives
    strict_status: Status | None = None
    for objective in objectives:
        if strict_status and problem.chooses_fallback_budget:
            return _describe_with_best_budget(cache, run, to_match)
        patience = 1.0 if objective == objectives[-1] else schedule.STRICT_OBJECTIVE
        target = None
        if to_match and to_match.solution and to_match.f1 is None:
            target = to_match.solution.quality if to_match.objective == objective else None
        found = _solve(cache, objective, problem.budget(objective), run, patience, target)
        found = replace(found, strict_status=strict_status)
        if found.solution or target:
            break
        strict_status = found.status
    return found


def _solve(
    cache: SearchCache,
    objective: Objective,
    budget: int,
    run: Run,
    patience: float = 1.0,
    target: Quality | None = None,
) -> Description:
    """Run one search, and return its outcome. `Search` explains the last two arguments."""
    scaled, solver = cache.scaled(objective, budget), load_solver(cache.problem.options.solver)
    solution, proof = Search(scaled, solver, run, patience, target, cache).solve()
    found = Description(
        objective, budget, proof.status, proof.bound, None, solution, cache.geometry
    )
    return with_rows(found, cache.problem, scaled, run) if solution else found


def with_rows(found: Description, problem: Problem, scaled: ScaledProblem, run: Run) -> Description:
    """Return the description with its explained and contested rows, as positions in the frame.

    Both are counted at the reported radii. Raise RuntimeError if they contradict the budget or the
    quality that the search claimed.
    """
    assert found.solution is not None
    explained = np.any([subspace.explains for subspace in found.subspaces], axis=0)
    contested = _contested_for_review(scaled, found.solution, run.within(np.inf))
    within_budget = len(contested) <= scaled.budget and (contested >= 0).all()
    if not within_budget or explained.sum() != found.solution.quality.explained:
        raise RuntimeError("The description fails its recount. This is a bug in pandas_outlier.")
    return replace(
        found, explained=problem.outlier_rows[explained], contested=problem.rows[contested]
    )


def _contested_for_review(scaled: ScaledProblem, solution: Solution, run: Run) -> np.ndarray:
    """Return the contested rows with the likeliest unlabelled outliers first.

    Rows are sorted by their lowest neighbor count in any subspace, and then by the largest distance
    to the nearest other normal row there. The paper's formulation 3 hands these rows to an expert.
    """
    keys = []
    for subspace in solution.subspaces:
        neighbors = Neighbors(scaled.space, subspace.columns, scaled.normal_count, 2, run)
        # Single precision makes distances tie that differ only by rounding error.
        nearest = neighbors.distances(subspace.contested)[:, 1].astype(np.float32)
        keys.append([subspace.contested, -nearest, subspace.counts])
    stacked = np.hstack(keys)
    return pd.unique(stacked[0, np.lexsort(stacked)].astype(int))
