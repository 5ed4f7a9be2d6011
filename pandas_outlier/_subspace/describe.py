"""From a problem to a description that has been recounted on the real values."""

import importlib
from dataclasses import replace

import numpy as np

from pandas_outlier._geometry.lines import Lines
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._options.subspace import SolverName
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.description import Description, Status
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.scout import Scouted
from pandas_outlier._subspace.search.screen import is_small, walks
from pandas_outlier._subspace.search.search import Search
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers.cover import load_solver


def load_libraries(solver: SolverName | None, shape: tuple[int, int], max_features: int) -> None:
    """Before the clock starts, so that a first call has as much time as any later one."""
    if solver is not None:
        load_solver(solver)
    importlib.import_module("scipy.spatial")
    if not is_small(*shape, max_features):
        walks()


def describe(problem: Problem, run: Run, to_match: Description | None = None) -> Description:
    """With `to_match`, the search may stop once it is clear whether it does as well."""
    solver, objectives = load_solver(problem.options.solver), problem.objectives
    problem.budget(objectives[-1])  # Refuses a bad one, even if time is up.
    try:
        geometry = problem.fit_geometry(run)
        lines = Lines(problem.space(geometry, run), problem.reference)
    except OutOfTime:
        return Description(objectives[-1], "unknown", None, "unknown" if objectives[1:] else None)
    strict_status: Status | None = None
    scouted: Scouted = {}
    for objective in objectives:
        attempt = Attempt(problem, objective, lines)
        patience = 1.0 if objective == objectives[-1] else schedule.STRICT_ATTEMPT
        rival = None
        if to_match and to_match.solution and to_match.objective.name == objective.name:
            rival = to_match.solution.quality
        solution, proof = Search(attempt, solver, run, patience, rival, scouted).solve()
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
    counts, nearest = np.full(len(rows), solution.k_normal), np.zeros(len(rows), dtype=np.float32)
    for subspace in solution.subspaces:
        neighbors = Neighbors(attempt.space, subspace.columns, attempt.normal_count, 2, run)
        own = neighbors.distances(subspace.contested)[:, 1].astype(np.float32)
        slots = np.searchsorted(rows, subspace.contested)
        is_tied = subspace.counts == counts[slots]
        is_worse = (subspace.counts < counts[slots]) | (is_tied & (own > nearest[slots]))
        counts[slots[is_worse]], nearest[slots[is_worse]] = subspace.counts[is_worse], own[is_worse]
    return rows[np.lexsort((-nearest, counts))]
