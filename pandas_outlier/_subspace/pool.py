"""The subspaces that passed on all rows, and the best description among them."""

from collections.abc import Iterable

import numpy as np

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.cover import Covering, Solver, choose_greedily
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.quality import Bar, Key, MustBeat, MustExplain, most_explained
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.space import Columns

_MOST_DISTANCES = 100_000_000


class Pool:
    def __init__(self, problem: Problem, solver: Solver | None) -> None:
        """Without a `solver` for covering, only single subspaces are candidates."""
        self.problem, self.solver = problem, solver
        self.profiles: dict[Columns, Profile] = {}
        self.singles: list[Solution] = []
        self.best: Solution | None = None
        self.settled = True  # No choice among the profiles has a better objective than `best`.
        self._exhausted = True  # Nor better tie-breaks.

    @property
    def key(self) -> Key | None:
        return None if self.best is None else self.best.quality.key(self.problem.objective)

    @property
    def ceiling(self) -> int:
        """The signed objective that no description can pass."""
        problem = self.problem
        if problem.objective == "size":
            return -problem.catalog.sizes[0]
        return problem.largest_gap if problem.objective == "gap" else len(problem.outliers)

    def could_use(self, size: int) -> bool:
        """Whether a subspace this large could be part of a description as good as the best."""
        return self._feature_allowance is None or size <= self._feature_allowance

    def bar(self, size: int, swept: int = 0) -> Bar:
        """What a subspace must pass. All useful ones of up to `swept` features are in the pool."""
        problem, best = self.problem, self.best
        if self.solver is None:
            return MustBeat(self.key, None if best is None else best.parts[0].profile.columns)
        needed = len(problem.outliers) if problem.objective != "coverage" else 1
        gap = best.quality.gap if best and problem.objective == "gap" else 0
        needed = best.quality.explained if best else needed
        if problem.n_subspaces == 1:
            return MustExplain(needed, gap)
        if self._feature_allowance is None or self._feature_allowance - size > swept:
            return MustExplain(1, gap)
        # The partners that it could have are all known, so it must explain what they cannot.
        room = self._feature_allowance - size
        partners = [p for columns, p in self.profiles.items() if len(columns) <= room]
        counts = sorted(
            (most_explained(problem, p.evidence, gap)[0] for p in partners), reverse=True
        )
        return MustExplain(max(1, needed - sum(counts[: min(problem.n_subspaces - 1, room)])), gap)

    def add(self, profile: Profile) -> None:
        if len(self.profiles) * (profile.reach.size + 2 * profile.sparse.size) > _MOST_DISTANCES:
            if self.solver is not None:
                raise OutOfTime  # Out of room, which cuts the search short in the same way.
            self.profiles.clear()
            self.singles = [self.best] if self.best else []
        self.profiles[profile.columns] = profile
        if self.solver is not None:
            self.settled = self._exhausted = False
        elif (solution := solve_alone(self.problem, profile)) is not None:
            self.singles.append(solution)
            if self.bar(0).passes(self.problem, profile.evidence, profile.columns)[0]:
                self.best = solution

    def combine(self, run: Run, exactly: bool, among: Iterable[Columns] | None = None) -> None:
        """Look for a better choice among the profiles, or just some of them."""
        if self.solver is None or self._exhausted:
            return
        profiles = [self.profiles[c] for c in (self.profiles if among is None else among)]
        whole = exactly and among is None
        solvers: list[Solver] = [choose_greedily] if self.problem.n_subspaces > 1 else []
        for solver in [*solvers, self.solver] if exactly else solvers:
            covering = Covering(self.problem, profiles, self.best, solver)
            try:
                covering.solve(run)
            finally:
                self.best = covering.best
                self.settled |= whole and solver is self.solver and covering.objective_settled
        self._exhausted = whole

    def unexplained_by(self, columns: Iterable[Columns], pair: tuple[int, int]) -> np.ndarray:
        left = np.ones(len(self.problem.outliers), dtype=bool)
        for profile in map(self.profiles.__getitem__, columns):
            limit = self.problem.limit(profile.reach[:, pair[1] - 1], profile.tolerance)
            left &= profile.sparse[-1, pair[0] - 1] > limit
        return left

    @property
    def _feature_allowance(self) -> int | None:
        """The best description's features, once only fewer features could beat it."""
        if self.best is None or self.key is None:
            return None
        at_ceiling = self.problem.objective == "size" or self.key[0] == self.ceiling
        return self.best.quality.features if at_ceiling else None
