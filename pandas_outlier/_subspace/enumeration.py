"""List every subspace that explains all outliers, which is the paper's mode with no objective."""

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._subspace.objectives import GAP
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.search.cache import SearchCache
from pandas_outlier._subspace.search.exhaustive import enumerate_size
from pandas_outlier._subspace.search.pruning import MustExplain, RadiusBounds
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.solvers.cover import Covering, load_solver


def list_subspaces(problem: Problem, run: Run) -> tuple[list[Solution], int | None]:
    """Return the best solution of each feasible subspace, and the size at which time ran out.

    The solutions are sorted by the gap objective, best first. The size is None if the list is
    complete. The paper would list every feasible k and radius of each subspace too.
    """
    found: list[Solution] = []
    catalog = problem.catalog
    size = catalog.sizes[0]

    def keep(profile: Profile) -> None:
        # There is nothing to choose among, so a solver runs only where it was asked for by name.
        if problem.options.solver == "python-constraint":
            covering = Covering(scaled, [profile], None, load_solver(problem.options.solver))
            covering.solve(scaled.weakest, run)
            solution = covering.best
        else:
            solution = solve_alone(scaled, profile)
        if solution is not None:
            found.append(solution)

    try:
        scaled = SearchCache(problem, run).scaled(GAP, problem.budget(GAP))
        if not len(scaled.k_outliers):
            return [], None
        pruning_rule, radius_bounds = MustExplain(len(scaled.outliers)), RadiusBounds(scaled)
        for size in catalog.sizes:
            enumerate_size(
                scaled, size, lambda: pruning_rule, keep, radius_bounds, frozenset(), run
            )
        cut_at = None
    except OutOfTime:
        cut_at = size
    found.sort(key=lambda solution: solution.columns)
    return sorted(found, key=lambda solution: GAP.key(solution.quality), reverse=True), cut_at
