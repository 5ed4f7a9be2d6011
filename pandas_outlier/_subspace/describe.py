"""From a problem to a description that has been recounted on the real values."""

from dataclasses import replace

import numpy as np

from pandas_outlier import _limits
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.description import Description, Status
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.search import Search
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers.cover import load_solver


def describe(problem: Problem, run: Run, to_match: Description | None = None) -> Description:
    """With `to_match`, the search may stop once it is clear whether it does as well."""
    solver, objectives = load_solver(problem.options.solver), problem.objectives
    check_size_for_solver(problem)
    problem.budget(objectives[-1])  # Refuses a bad one, even if time is up.
    try:
        geometry = problem.fit_geometry(run)
        space = problem.space(geometry, run)
    except OutOfTime:
        return Description(objectives[-1], "unknown", None, "unknown" if objectives[1:] else None)
    strict_status: Status | None = None
    for objective in objectives:
        attempt = Attempt(problem, objective, space, problem.catalog)
        patience = 1.0 if objective == objectives[-1] else schedule.STRICT_ATTEMPT
        rival = None
        if to_match and to_match.solution and to_match.objective.name == objective.name:
            rival = to_match.solution.quality
        solution, proof = Search(attempt, solver, run, patience, rival).solve()
        found = Description(objective, proof.status, proof.bound, strict_status, solution, geometry)
        if solution is not None:
            explained, contested = _recount(attempt, solution)
            contested = _rank_for_review(attempt, solution, contested, run.within(np.inf))
            return replace(
                found, explained=problem.outlier_rows[explained], contested=problem.rows[contested]
            )
        if rival is not None:
            break
        strict_status = proof.status
    return found


def check_size_for_solver(problem: Problem) -> None:
    if problem.options.solver != "python-constraint":
        return
    fix = 'Use solver="cp-sat", or a smaller table.'
    rows, subspaces = len(problem.rows), problem.catalog.count(problem.catalog.sizes)
    _limits.refuse_above(_limits.PYTHON_CONSTRAINT_ROWS, rows, "rows for python-constraint", fix)
    what, fix = "subspaces for python-constraint", 'Use solver="cp-sat", or lower max_features.'
    _limits.refuse_above(_limits.PYTHON_CONSTRAINT_SUBSPACES, subspaces, what, fix)


def _recount(attempt: Attempt, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """The explained outliers as a mask, and the contested rows, at the radii that are reported."""
    explained = np.logical_or.reduce([subspace.explains for subspace in solution.subspaces])
    contested = np.unique(np.concatenate([subspace.contested for subspace in solution.subspaces]))
    within_budget = len(contested) <= attempt.budget and (contested >= 0).all()
    if not within_budget or explained.sum() != solution.quality.explained:
        raise RuntimeError("pandas_outlier found a description that fails its recount: a bug.")
    return explained, contested


def _rank_for_review(
    attempt: Attempt, solution: Solution, rows: np.ndarray, run: Run
) -> np.ndarray:
    """By lowest count, then farthest from the nearest normal row, in each row's worst subspace."""
    if len(rows) < 2:
        return rows
    worst = [(solution.k_normal, 0.0)] * len(rows)
    for subspace in solution.subspaces:
        neighbors = attempt.neighbors(subspace.columns, run)
        counts = neighbors.capped_counts(rows, subspace.radius)
        if attempt.reference > attempt.normal_count:
            neighbors = Neighbors(attempt.space, subspace.columns, attempt.normal_count, 2, run)
        nearest = neighbors.distances(rows)[:, 1].astype(np.float32)
        worst = list(map(min, worst, zip(counts.tolist(), (-nearest).tolist(), strict=True)))
    return rows[sorted(range(len(rows)), key=worst.__getitem__)]
