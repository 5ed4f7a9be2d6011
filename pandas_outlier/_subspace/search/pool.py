"""The subspaces that passed on all rows, and the best solution among them."""

from collections.abc import Iterable

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.profile import Profile, most_explained
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.pruning import Bar, MustBeat, MustExplain
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.solvers.cover import Covering
from pandas_outlier._subspace.solvers.greedy import choose_greedily
from pandas_outlier._subspace.solvers.request import Solver

# The pool's profiles may take about 800 MB.
_MOST_DISTANCES = 100_000_000


class Pool:
    """`best` is the best solution known by any means, and sets the bar for further subspaces.

    `chosen` is the best that the covering model gave, and only that is ever reported.
    """

    def __init__(self, attempt: Attempt, solver: Solver, demand: Quality) -> None:
        """Only solutions that meet the `demand` are of interest."""
        self.attempt, self._solver, self._demand = attempt, solver, demand
        self.profiles: dict[Columns, Profile] = {}
        self.best: Solution | None = None
        self.chosen: Solution | None = None
        self.is_settled = True  # No choice among the profiles has a better objective than `best`.
        self._is_exhausted = True  # Nor better tie-breaks.

    def could_use(self, features: int) -> bool:
        """Whether a solution with so many features could be as good as the best."""
        if self.best is None:
            return True
        value, best = self.attempt.objective.value, self.best.quality
        # Among solutions of equal value, every objective prefers fewer features.
        return (value(self.attempt.ideal(features)), -features) >= (value(best), -best.features)

    def bar(self, size: int, swept: int = 0) -> Bar:
        """What a subspace must pass. All useful ones of up to `swept` features are in the pool."""
        attempt, best = self.attempt, self.best
        if attempt.n_subspaces == 1:
            return MustBeat() if best is None else MustBeat(best.quality, best.columns[0])
        needed = attempt.needed_to_tie(None if best is None else best.quality, size)
        least = 1
        if not attempt.objective.explains_all:
            # Beside others, a subspace that does not pay for its features is better left out.
            least = min(needed.explained, attempt.objective.price * size + 1)
        if self.could_use(size + swept + 1):
            return MustExplain(least, needed.gap)
        # The partners that it could have are all known, so it must explain what they cannot.
        room = sum(self.could_use(size + more) for more in range(1, swept + 1))
        partners = [p for columns, p in self.profiles.items() if len(columns) <= room]
        counts = [most_explained(attempt, p.evidence, needed.gap)[0] for p in partners]
        by_partners = sum(sorted(counts, reverse=True)[: min(attempt.n_subspaces - 1, room)])
        return MustExplain(max(least, needed.explained - by_partners), needed.gap)

    def add(self, profile: Profile) -> None:
        room = _MOST_DISTANCES / (profile.reach.size + 2 * profile.sparse.size)
        if len(self.profiles) > room:
            self._drop_overtaken()
        if len(self.profiles) > room:
            raise OutOfTime  # Out of room, which cuts the search short in the same way.
        self.profiles[profile.columns] = profile
        self.is_settled = self._is_exhausted = False
        alone = solve_alone(self.attempt, profile)
        if alone is not None and alone.beats(self.best, self.attempt.objective):
            self.best = alone

    def combine(self, run: Run, among: Iterable[Columns] | None = None) -> None:
        """A quick look for a better combination of the profiles, or of some. It proves nothing."""
        if self.attempt.n_subspaces > 1 and not self._is_exhausted:
            self._cover(choose_greedily, among, run)

    def choose(self, run: Run, among: Iterable[Columns] | None = None) -> None:
        """Have the solver make the best choice among the profiles, or among some."""
        if not self._is_exhausted:
            self.combine(run, among)
            self._cover(self._solver, among, run)
            self._is_exhausted = among is None

    def catch_up(self, run: Run) -> None:
        """If the solver's turn was cut short, let it choose among just the best's subspaces."""
        if self.best is None or self.best is self.chosen:
            return
        profiles = [self.profiles[columns] for columns in self.best.columns]
        covering, value = (
            Covering(self.attempt, profiles, None, self._solver),
            self.attempt.objective.value,
        )
        covering.confirm(self.best, run)
        if covering.best and value(covering.best.quality) == value(self.best.quality):
            self.chosen = covering.best
        else:
            self._cover(self._solver, self.best.columns, run)

    def unexplained_by(self, columns: Iterable[Columns], pair: tuple[int, int]) -> np.ndarray:
        left = np.ones(len(self.attempt.outliers), dtype=bool)
        for profile in map(self.profiles.__getitem__, columns):
            limit = self.attempt.limit(profile.reach[:, pair[1] - 1], profile.tolerance)
            left &= profile.sparse[-1, pair[0] - 1] > limit
        return left

    def _cover(self, solver: Solver, among: Iterable[Columns] | None, run: Run) -> None:
        wanted = self.profiles if among is None else among
        profiles = [self.profiles[columns] for columns in wanted if columns in self.profiles]
        covering = Covering(self.attempt, profiles, self.chosen, solver)
        try:
            covering.solve(self._demand, run, breaks_ties=solver is self._solver)
        finally:
            self.chosen = covering.best
            if self.chosen and not (
                self.best and self.best.beats(self.chosen, self.attempt.objective)
            ):
                self.best = self.chosen
            if solver is self._solver and among is None and covering.objective_settled:
                self.is_settled = True

    def _drop_overtaken(self) -> None:
        held = self.best.columns if self.best else []
        for columns, profile in list(self.profiles.items()):
            passes = self.bar(len(columns)).passes(self.attempt, profile.evidence, columns)[0]
            if not passes and columns not in held:
                del self.profiles[columns]
