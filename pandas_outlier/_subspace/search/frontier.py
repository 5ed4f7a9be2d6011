"""Find the budget whose description has the best F1, in one pass over the subspaces.

A profile lists a subspace's sparsest normal rows in order. So it shows how many outliers the
subspace explains under its own budget, and under every smaller one. The paper leaves the budget to
the user.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Objective, f1_score
from pandas_outlier._subspace.profile import DistanceBounds, Profile, explained_by_budget
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.beam import beam_search
from pandas_outlier._subspace.search.cache import SearchCache
from pandas_outlier._subspace.search.exhaustive import enumerate_size
from pandas_outlier._subspace.search.pruning import MustExplain, Requirements
from pandas_outlier._subspace.search.verify import verify

# A budget is large from this many contested rows for each outlier, where F1 is below 0.02.
_LARGE_BUDGET = 100
# Testing all subspaces of a size at every budget may take this many neighbor queries, or about half
# a second. Beyond that, a proof or two at single budgets is several times as quick.
_MOST_QUERIES = 50_000


@dataclass(frozen=True, eq=False)
class Frontier:
    """Hold the most outliers that one subspace is known to explain, by size and by budget.

    The *leader* at a budget is the subspace that the objective prefers there, and the budget's F1
    is the leader's. The frontier is also the pruning rule of its own search: a subspace passes if,
    at some budget, it could change the leader in a way that matters to the best F1.
    """

    most: np.ndarray  # It is indexed by [size, budget].
    outliers: int
    objective: Objective
    next_size: int  # The smallest size in which a better subspace may still turn up.
    least_f1: float  # Budgets that cannot reach this F1 are of no interest.

    @property
    def best_f1(self) -> float:
        return self._f1(self._leaders()[1]).max()

    @property
    def best_budget(self) -> int:
        """Return the smallest budget with the best F1, or the largest if none has a solution."""
        f1 = self._f1(self._leaders()[1])
        return int(f1.argmax()) if f1.any() else self.largest_budget

    @property
    def largest_budget(self) -> int:
        """Return the largest budget at which explaining every outlier could tie the best F1."""
        return int(np.count_nonzero(self._needed_to_tie() <= self.outliers)) - 1

    def needed(self, size: int) -> np.ndarray:
        """Return, by budget, how many outliers a subspace of this size must explain to matter.

        It must match the leader's priced value, since it may then win on a tie-break. It must also
        reach the best F1, or come near enough to displace a larger subspace that does. A budget at
        which nothing can matter gets one more than there are outliers.
        """
        sizes, explained = self._leaders()
        price, to_tie = self.objective.price, self._needed_to_tie()
        to_lead = np.where(explained > 0, explained + price * (size - sizes), 1)
        # It also matters if, being cheaper, it takes the lead from a larger one with a better F1.
        for_f1 = to_tie - price * (len(self.most) - 1 - size)
        least = self.outliers if self.objective.explains_all else 1
        needed = np.maximum(to_lead, for_f1).clip(least, self.outliers)
        is_closed = (explained == self.outliers) | (to_tie > self.outliers)
        return np.where(is_closed, self.outliers + 1, needed)

    def requirements(self, problem: ScaledProblem, size: int) -> Requirements:
        return MustExplain(int(self.needed(size).min())).requirements(problem, size)

    def passes(
        self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns = ()
    ) -> np.ndarray:
        needed = self.needed(bounds.size)[: problem.budget + 1]
        return np.array([(explained_by_budget(problem, bounds) >= needed).any()])

    def after(self, problem: ScaledProblem, bounds: DistanceBounds, columns: Columns) -> "Frontier":
        explained, most = explained_by_budget(problem, bounds), self.most.copy()
        if self.objective.explains_all:
            explained[explained < self.outliers] = 0
        known = most[bounds.size, : len(explained)]
        np.maximum(known, explained, out=known)
        return replace(self, most=most)

    def _leaders(self) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each budget, the leader's size and how many outliers it explains."""
        value = self.most - self.objective.price * np.arange(len(self.most))[:, None]
        # A description of every outlier is preferred at any price.
        sizes = np.select([self.most == self.outliers, self.most == 0], [np.inf, -np.inf], value)
        sizes = sizes.argmax(axis=0)
        return sizes, self.most[sizes, np.arange(len(sizes))]

    def _f1(self, explained: np.ndarray) -> np.ndarray:
        return f1_score(explained, np.arange(len(explained)), self.outliers)

    def _needed_to_tie(self) -> np.ndarray:
        """Return, by budget, how many explained outliers tie the F1 that is sure to be reached.

        This solves `F1 = 2 * explained / (outliers + explained + budget)` for `explained`.
        """
        sizes, explained = self._leaders()
        # A smaller subspace may yet take the lead, with fewer outliers.
        at_risk = self.objective.price * (sizes - self.next_size).clip(0)
        sure = np.where(explained == self.outliers, explained, explained - at_risk).clip(0)
        f1 = max(self._f1(sure).max(), self.least_f1)
        # The result is rounded down, so that rounding error cannot rule out a tie.
        return np.floor(f1 * (self.outliers + np.arange(len(sure))) / (2 - f1)).astype(int)


class BudgetSearch:
    """Compute the frontier, which is exact if every subspace could be tested."""

    def __init__(self, cache: SearchCache, objective: Objective, least_f1: float = 0.0) -> None:
        self._cache, self._tried = cache, set[Columns]()
        self._problem = problem = cache.scaled(objective, cache.problem.largest_budget)
        sizes = problem.catalog.sizes
        nothing = np.zeros((sizes[-1] + 1, problem.budget + 1), dtype=int)
        self.frontier = Frontier(nothing, len(problem.outliers), objective, sizes[0], least_f1)

    def explore(self, run: Run, known: Iterable[Columns] = (), thorough: bool = True) -> Frontier:
        """Return the frontier after `known`, a beam search and, if `thorough`, all subspaces."""
        if not len(self._problem.k_outliers):
            return self.frontier
        run.stage("Choosing the budget")
        with suppress(OutOfTime):
            beam = beam_search(self._problem, self._could_use, self._cache.beam_scores, run)
            self._try(chain(known, beam), run)
            if thorough:
                self._enumerate(run)
        return self.frontier

    def _try(self, candidates: Iterable[Columns], run: Run) -> None:
        """Verify each new candidate, and keep it if it could matter to the frontier.

        Large budgets are slow to verify. So while they are open, a candidate is first tried with
        one contested row for each outlier, since a fair F1 there rules them out.
        """
        outliers = self.frontier.outliers
        for columns in candidates:
            if columns not in self._tried and self._could_use(len(columns)):
                if self._narrowed().budget > _LARGE_BUDGET * outliers:
                    trial = self._cache.scaled(self.frontier.objective, outliers)
                    self._keep(verify(trial, columns, None, run)[0])
                problem = self._narrowed()
                profile, passed = verify(problem, columns, self.frontier, run)
                self._cache.radius_bounds(problem).update(columns, profile.normal_dist[-1])
                if passed:
                    self._keep(profile)
                self._tried.add(columns)

    def _enumerate(self, run: Run) -> None:
        """Test every subspace, and tell the cache if all rivals at the best budget are known.

        They are, unless a size was too large to test, or all outliers are explained there. In that
        case the gap decides, which the frontier does not track. Without a deadline, a size is too
        large only if it cannot be enumerated at all.
        """
        catalog, tried = self._problem.catalog, frozenset(self._tried)
        is_exhaustive = self._problem.n_subspaces == 1
        for size in filter(self._could_use, catalog.sizes):
            problem = self._narrowed()
            most = _MOST_QUERIES / (self.frontier.outliers + problem.budget)
            if catalog.count([size]) > (most if run.remaining < np.inf else schedule.ENUMERABLE):
                is_exhaustive = False
                continue
            radius_bounds = self._cache.radius_bounds(problem)
            enumerate_size(
                problem, size, lambda: self.frontier, self._keep, radius_bounds, tried, run
            )
            self.frontier = replace(self.frontier, next_size=size + 1)
        budget = self.frontier.best_budget
        if is_exhaustive and 0 < self.frontier.most[:, budget].max() < self.frontier.outliers:
            self._cache.exhausted_budget = budget

    def _could_use(self, size: int) -> bool:
        return bool(self.frontier.needed(size).min() <= self.frontier.outliers)

    def _narrowed(self) -> ScaledProblem:
        """Return the problem under the largest budget that can still win.

        The fewer rows may be contested, the fewer it takes to refute a subspace.
        """
        budget = min(self._problem.budget, self.frontier.largest_budget)
        self._problem = self._cache.scaled(self.frontier.objective, budget)
        return self._problem

    def _keep(self, profile: Profile) -> None:
        self._cache.profiles[profile.columns] = profile
        self.frontier = self.frontier.after(self._problem, profile.bounds, profile.columns)
