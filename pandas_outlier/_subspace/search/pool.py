"""Keep the subspaces that passed on all rows, and the best solution among them."""

from collections.abc import Iterable

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.profile import Profile, most_explained
from pandas_outlier._subspace.scaled_problem import Pair, ScaledProblem
from pandas_outlier._subspace.search.pruning import MustBeat, MustExplain, PruningRule
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.solvers.cover import Covering
from pandas_outlier._subspace.solvers.greedy import choose_greedily
from pandas_outlier._subspace.solvers.request import Solver

# The pool's profiles may take about 800 MB.
_MOST_DISTANCES = 100_000_000


class Pool:
    """Hold the verified profiles and the incumbent.

    `best` is the incumbent: the best solution known by any means, which sets the pruning rule.
    The covering model starts from its own last result instead, so the solver always has the last
    word if it finishes.
    """

    def __init__(self, problem: ScaledProblem, solver: Solver, required: Quality) -> None:
        """Start an empty pool, which looks only for solutions of the `required` quality."""
        self.problem, self._solver, self._required = problem, solver, required
        self.profiles: dict[Columns, Profile] = {}
        self.best: Solution | None = None
        self._chosen: Solution | None = None
        # No choice among the profiles has a better objective value than `best`.
        self.is_solved = True
        self._ties_are_broken = True  # No choice has better tie-breaks either.

    def could_use(self, features: int) -> bool:
        """Return whether a solution with this many features could be as good as the incumbent."""
        if self.best is None:
            return True
        value, best = self.problem.objective.value, self.best.quality
        # Among solutions of equal value, every objective prefers fewer features.
        return (value(self.problem.ideal(features)), -features) >= (value(best), -best.features)

    def pruning_rule(self, size: int, enumerated: int = 0) -> PruningRule:
        """Return the test that a subspace of this size must pass to be kept.

        A single subspace must beat the incumbent. One of several must explain an outlier at the gap
        that a tie needs. Under coverage it must also explain more outliers than its features cost,
        or the solution would be as good without it, unless it could tie alone.

        The rule is stricter if no partner of more than `enumerated` features is affordable, since
        every useful partner is then in the pool. Together they explain at most the sum of their own
        counts (a union bound), and the subspace must explain the rest.
        """
        problem, best = self.problem, self.best
        if problem.n_subspaces == 1:
            return MustBeat() if best is None else MustBeat(best.quality, best.columns[0])
        needed = problem.needed_to_tie(None if best is None else best.quality, size)
        least = 1
        if not problem.objective.explains_all:
            # Beside others, a subspace that does not pay for its features is better left out.
            least = min(needed.explained, problem.objective.price * size + 1)
        if self.could_use(size + enumerated + 1):
            return MustExplain(least, needed.gap)
        # The partners that it could have are all known, so it must explain what they cannot.
        room = sum(self.could_use(size + more) for more in range(1, enumerated + 1))
        partners = [p for columns, p in self.profiles.items() if len(columns) <= room]
        counts = [most_explained(problem, p.bounds, needed.gap)[0] for p in partners]
        by_partners = sum(sorted(counts, reverse=True)[: min(problem.n_subspaces - 1, room)])
        return MustExplain(max(least, needed.explained - by_partners), needed.gap)

    def add(self, profile: Profile) -> None:
        """Keep a profile, and make it the incumbent if it is better on its own.

        Raise OutOfTime if the memory for profiles is full.
        """
        size = profile.outlier_dist.size + 2 * profile.normal_dist.size
        if len(self.profiles) * size > _MOST_DISTANCES:
            raise OutOfTime  # A lack of memory cuts the search short in the same way.
        self.profiles[profile.columns] = profile
        self.is_solved = self._ties_are_broken = False
        alone = solve_alone(self.problem, profile)
        if alone is not None and alone.beats(self.best, self.problem.objective):
            self.best = alone

    def combine(self, run: Run, among: Iterable[Columns] | None = None) -> None:
        """Look greedily for a better combination of the profiles, which proves nothing."""
        if self.problem.n_subspaces > 1 and not self._ties_are_broken:
            self._cover(choose_greedily, among, run)

    def choose(self, run: Run, among: Iterable[Columns] | None = None) -> None:
        """Have the solver make the best choice among all profiles, or among some."""
        if not self._ties_are_broken:
            self.combine(run, among)
            self._cover(self._solver, among, run)
            self._ties_are_broken = among is None

    def unexplained_by(self, columns: Iterable[Columns], pair: Pair) -> np.ndarray:
        """Return a mask of the outliers that none of these subspaces explains at this pair of k."""
        left = np.ones(len(self.problem.outliers), dtype=bool)
        for profile in map(self.profiles.__getitem__, columns):
            radius_limit = self.problem.radius_limit(
                profile.outlier_dist[:, pair[1] - 1], profile.tolerance
            )
            left &= profile.normal_dist[-1, pair[0] - 1] > radius_limit
        return left

    def _cover(self, solver: Solver, among: Iterable[Columns] | None, run: Run) -> None:
        """Solve the covering problem, and keep any improvement even if time runs out.

        The pool counts as solved only if the exact solver has proved the objective over all
        profiles.
        """
        wanted = self.profiles if among is None else among
        profiles = [self.profiles[columns] for columns in wanted if columns in self.profiles]
        covering = Covering(self.problem, profiles, self._chosen, solver)
        try:
            covering.solve(self._required, run, breaks_ties=solver is self._solver)
        finally:
            self._chosen = covering.best
            if self._chosen and not (
                self.best and self.best.beats(self._chosen, self.problem.objective)
            ):
                self.best = self._chosen
            if solver is self._solver and among is None and covering.is_objective_proved:
                self.is_solved = True
