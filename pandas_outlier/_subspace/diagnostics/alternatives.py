"""Try other settings quickly, so that advice names only what would help this table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.describe import with_rows
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.objectives import f1_score
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.search.cache import SearchCache
from pandas_outlier._subspace.search.frontier import BudgetSearch
from pandas_outlier._subspace.solution import solve_alone


def quick_description(
    problem: Problem,
    run: Run,
    known: Iterable[Columns] = (),
    thorough: bool = False,
    **changes: Any,
) -> Description | None:
    """Return a one-subspace description with a good F1 at any budget, or None if none is found.

    `changes` replace options of the problem. The `known` subspaces and those of a beam search are
    tried, or all subspaces if `thorough`. The result holds on all rows, but is not proved to be the
    best.
    """
    fixed: dict[str, Any] = {"objective": "auto", "n_subspaces": 1, "neighbors": problem.who_counts}
    problem = replace(problem, options=replace(problem.options, **(fixed | changes)))
    objective = problem.objectives[-1]
    try:
        cache = SearchCache(problem, run)
    except OutOfTime:
        return None
    frontier = BudgetSearch(cache, objective).explore(run, known, thorough)
    scaled = cache.scaled(objective, frontier.best_budget)
    solutions = [solve_alone(scaled, each) for each in cache.profiles_within(scaled.budget)]
    best = max(
        filter(None, solutions),
        key=lambda each: (
            f1_score(each.quality.explained, each.quality.contested, frontier.outliers),
            -each.quality.features,
        ),
        default=None,
    )
    if best is None:
        return None
    found = Description(objective, scaled.budget, "feasible", solution=best)
    return with_rows(found, problem, scaled, run)
