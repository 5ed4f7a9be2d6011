"""What the searches of one problem share, whatever their objective and budget."""

from pandas_outlier._geometry.sorted_columns import Lines
from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.objectives import Objective
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.beam import Scouted
from pandas_outlier._subspace.search.pruning import Floors


class Groundwork:
    """What is learnt under one budget serves every smaller one, so budgets should go downward."""

    def __init__(self, problem: Problem, run: Run) -> None:
        self.problem, self.geometry = problem, problem.fit_geometry(run)
        self._lines = Lines(problem.space(self.geometry, run), problem.reference)
        self.scouted: Scouted = {}
        self.profiles: dict[Columns, Profile] = {}  # Of subspaces that passed on all rows.
        self._floors: Floors | None = None
        self._floors_budget = 0

    def attempt(self, objective: Objective, budget: int) -> Attempt:
        return Attempt(self.problem, objective, self._lines, budget)

    def floors(self, attempt: Attempt) -> Floors:
        if self._floors is None or attempt.budget > self._floors_budget:
            self._floors = Floors(attempt)
        self._floors_budget = attempt.budget
        return self._floors

    def profiles_within(self, budget: int) -> list[Profile]:
        """The known profiles that reach as far as this budget, cut down to it."""
        return [each.within(budget) for each in self.profiles.values() if each.budget >= budget]
