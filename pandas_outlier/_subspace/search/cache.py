"""Share work between the searches of one problem, whatever their objective and budget."""

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Objective
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.beam import BeamScores
from pandas_outlier._subspace.search.pruning import RadiusBounds


class SearchCache:
    """Hold the scaled rows, and the beam scores, profiles and radius bounds found so far.

    What is found under one budget serves every smaller one, so budgets should be solved from the
    largest down.
    """

    def __init__(self, problem: Problem, run: Run) -> None:
        self.problem, self.geometry = problem, problem.fit_geometry(run)
        self._sorted_columns = SortedColumns(problem.space(self.geometry, run), problem.reference)
        self.beam_scores: BeamScores = {}
        self.profiles: dict[Columns, Profile] = {}  # These subspaces passed on all rows.
        # At this budget, every subspace that could be part of a best solution has a profile.
        self.exhausted_budget: int | None = None
        self._radius_bounds: RadiusBounds | None = None
        self._bounds_budget = 0

    def scaled(self, objective: Objective, budget: int) -> ScaledProblem:
        return ScaledProblem(self.problem, objective, self._sorted_columns, budget)

    def radius_bounds(self, scaled: ScaledProblem) -> RadiusBounds:
        """Return the shared bounds, or new ones if the budget has grown and made them invalid."""
        if self._radius_bounds is None or scaled.budget > self._bounds_budget:
            self._radius_bounds = RadiusBounds(scaled)
        self._bounds_budget = scaled.budget
        return self._radius_bounds

    def profiles_within(self, budget: int) -> list[Profile]:
        """Return the known profiles that cover this budget, cut down to it."""
        return [each.within(budget) for each in self.profiles.values() if each.budget >= budget]
