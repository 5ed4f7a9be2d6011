"""The paper's mode without an objective: every subspace that explains all the outliers."""

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.objectives import GAP
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.search.cache import Groundwork
from pandas_outlier._subspace.search.exhaustive import sweep
from pandas_outlier._subspace.search.pruning import Floors, MustExplain
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.solvers.cover import Covering, load_solver


def list_subspaces(problem: Problem, run: Run) -> tuple[list[Solution], int | None]:
    """The solutions, best first, and the size of subspace at which time ran out, if it did."""
    found: list[Solution] = []
    catalog = problem.catalog
    size = catalog.sizes[0]

    def keep(profile: Profile) -> None:
        # There is nothing to choose among, so a solver runs only where it was asked for by name.
        if problem.options.solver == "python-constraint":
            covering = Covering(attempt, [profile], None, load_solver(problem.options.solver))
            covering.solve(attempt.weakest, run)
            solution = covering.best
        else:
            solution = solve_alone(attempt, profile)
        if solution is not None:
            found.append(solution)

    try:
        attempt = Groundwork(problem, run).attempt(GAP, problem.budget(GAP))
        if not len(attempt.k_outliers):
            return [], None
        bar, floors = MustExplain(len(attempt.outliers)), Floors(attempt)
        for size in catalog.sizes:
            sweep(attempt, size, lambda: bar, keep, floors, frozenset(), run)
        cut_at = None
    except OutOfTime:
        cut_at = size
    found.sort(key=lambda solution: solution.columns)
    return sorted(found, key=lambda solution: GAP.key(solution.quality), reverse=True), cut_at
