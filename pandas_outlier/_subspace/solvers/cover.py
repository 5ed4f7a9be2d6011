"""Choose among the subspaces that were checked (Kuo and Davidson's formulations 1 to 3).

With both k fixed, a subspace explains an outlier at the cost of contesting so many of its
sparsest rows. That leaves a covering problem, which a solver is asked one criterion at a time.
"""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._options.subspace import SolverName
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.objectives import MARGIN_DECIMALS, Criterion, Quality
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.solution import Solution, settle
from pandas_outlier._subspace.solvers.request import Offer, Reply, Request, Solver

Pair = tuple[int, int]  # k_normal and k_outlier.

# The least difference between margins that their rounding cannot undo.
_MARGIN_STEP = 2 * 10**-MARGIN_DECIMALS


def load_solver(name: SolverName) -> Solver:
    if name == "python-constraint":
        from pandas_outlier._subspace.solvers import csp

        return csp.choose_cover
    from pandas_outlier._subspace.solvers import cpsat

    return cpsat.choose_cover


class Covering:
    """Improves `best` in place, so that it is there when time runs out."""

    def __init__(
        self, attempt: Attempt, profiles: Sequence[Profile], best: Solution | None, solver: Solver
    ) -> None:
        self.best = best
        self.objective_settled = False
        self._attempt, self._solver = attempt, solver
        # Requests that failed. One that is as hard in every way would fail too.
        self._refused = np.empty((0, 2 + len(Criterion)))
        self._profiles = sorted(profiles, key=lambda p: (len(p.columns), p.columns))
        self._sizes = np.array([len(profile.columns) for profile in self._profiles])
        self._tolerance = np.array([[profile.tolerance] for profile in self._profiles])
        self._floors = np.array([profile.sparse[-1] for profile in self._profiles])
        self._reach = np.array([profile.reach for profile in self._profiles])

    def solve(self, demand: Quality, run: Run) -> None:
        """Each criterion is optimized with those before it held at their best."""
        objective = self._attempt.objective
        if self._profiles:
            self._optimize(objective.goal, demand, run)
        self.objective_settled = True
        if self.best is None or not self._profiles:
            return
        held = objective.goal
        for criterion in objective.tie_breaks:
            demand = demand.having(held, self.best.quality.get(held))
            self._optimize(criterion, demand, run)
            held = criterion
        self._lower_k(demand, run)

    def _optimize(self, criterion: Criterion, demand: Quality, run: Run) -> None:
        if criterion is Criterion.GAP:
            self._widen_gap(demand, run)
            return
        pairs = self._promising_first(demand)
        for pair in pairs:
            if criterion is Criterion.MARGIN:
                while self._ask(
                    pair, self._beyond_best(demand, criterion, _MARGIN_STEP), None, run
                ):
                    pass
            else:
                # Asking other pairs for a tie finds those that the tie-breaks need not try.
                step = criterion.sign if pair == pairs[0] else 0
                self._ask(pair, self._beyond_best(demand, criterion, step), criterion, run)

    def _widen_gap(self, demand: Quality, run: Run) -> None:
        """Whatever works with one gap works with a smaller one, so bisect."""
        low = max(self._attempt.min_gap, demand.gap)
        if self.best is not None:
            low = self.best.quality.gap + 1
        gap = high = self._attempt.largest_gap
        while low <= high:
            if any(self._ask(pair, demand, None, run) for pair in self._attempt.pairs(gap)):
                low = gap + 1
            else:
                high = gap - 1
            gap = (low + high) // 2

    def _lower_k(self, demand: Quality, run: Run) -> None:
        """Of solutions that tie in everything, take the one with the smallest k."""
        tied = self._beyond_best(demand, Criterion.MARGIN, -_MARGIN_STEP)
        for pair in self._attempt.pairs(demand.gap):
            if self.best is not None and pair[1] < self.best.k_outlier:
                self._ask(pair, tied, None, run)

    def _beyond_best(self, demand: Quality, criterion: Criterion, step: float) -> Quality:
        if self.best is None:
            return demand
        return demand.having(criterion, self.best.quality.get(criterion) + step)

    def _promising_first(self, demand: Quality) -> list[Pair]:
        """A good early answer lets simple counting refuse most of the later requests."""
        pairs = self._attempt.pairs(demand.gap)
        if self.best is None:
            return sorted(
                pairs, key=lambda pair: -self._explains(pair, demand)[0].sum(axis=1).max()
            )
        near = self.best.k_outlier
        return sorted(pairs, key=lambda pair: abs(pair[1] - near))

    def _ask(self, pair: Pair, demand: Quality, goal: Criterion | None, run: Run) -> bool:
        """Whether the solver improved on `best`."""
        run.check()
        hardness = np.array([pair[0], -pair[1], *map(demand._replace(gap=0).signed, Criterion)])
        if (self._refused <= hardness).all(axis=1).any():
            return False
        offers = self._offers(pair, demand)
        request = Request(offers, self._attempt.n_subspaces, demand, goal)
        reply = self._solver(request, run) if offers else Reply([])
        improved = False
        if reply.picks:
            found = settle(self._attempt, [(o.profile, paid) for o, paid in reply.picks], *pair)
            if found.beats(self.best, self._attempt.objective):
                self.best, improved = found, True
        else:
            self._refused = np.vstack([self._refused, hardness])
        if not reply.finished:
            raise OutOfTime
        return improved

    def _explains(self, pair: Pair, demand: Quality) -> tuple[np.ndarray, np.ndarray]:
        """(subspaces, outliers): whether one can explain the other, and the largest radius then."""
        k_normal, k_outlier = pair
        reach = self._reach[:, :, k_outlier - 1]
        limit = self._attempt.limit(reach, self._tolerance)
        if demand.margin > 0:
            limit = np.minimum(limit, (1 - demand.margin) * np.minimum(reach, 1e300))
        floors = self._floors[:, k_normal - 1]
        if demand.contested < self._attempt.budget:
            floors = np.array([p.sparse[demand.contested, k_normal - 1] for p in self._profiles])
        return (floors[:, None] <= limit) & (self._sizes <= demand.features)[:, None], limit

    def _offers(self, pair: Pair, demand: Quality) -> list[Offer]:
        """Leaves out those that simple counting shows to be of no use."""
        if demand.contested < 0 or demand.margin > 1:
            return []
        explains, limit = self._explains(pair, demand)
        counts, others = explains.sum(axis=1), self._attempt.n_subspaces - 1
        from_others = np.sort(counts)[::-1][:others].sum()
        useful = np.flatnonzero((counts > 0) & (counts + from_others >= demand.explained))
        if explains[useful].any(axis=0).sum() < demand.explained:
            return []
        if demand.contested == 0:
            # Of those that explain the same outliers, the first has the fewest features.
            packed = np.packbits(explains[useful], axis=1)
            useful = useful[np.sort(np.unique(packed, axis=0, return_index=True)[1])]
        offers = []
        for s in useful:
            profile = self._profiles[s]
            cost = np.searchsorted(-profile.sparse[:, pair[0] - 1], -limit[s])
            offers.append(Offer(profile, cost, profile.rows[:, pair[0] - 1]))
        return offers
