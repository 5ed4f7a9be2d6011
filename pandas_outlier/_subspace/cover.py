"""Choose several subspaces from those checked (formulations 2 and 3).

With both k fixed, a subspace explains an outlier at the price of contesting so many of its
sparsest rows. That leaves a covering problem, which a solver is asked one criterion at a time.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.quality import CRITERIA, MARGIN_DECIMALS, SIGN, Quality
from pandas_outlier._subspace.solution import Solution, settle


class Offer(NamedTuple):
    profile: Profile
    price: (
        np.ndarray
    )  # By outlier: how many of `rows` must be contested. Over budget if it can't be.
    rows: np.ndarray

    @property
    def size(self) -> int:
        return len(self.profile.columns)

    def steps(self, budget: int) -> list[int]:
        """The prices worth paying."""
        return np.unique(self.price[self.price <= budget]).tolist()


class Request(NamedTuple):
    """Pick at most `most` offers that meet the demand, and optimize `goal` if there is one."""

    offers: list[Offer]
    most: int
    demand: Quality
    goal: str | None


class Reply(NamedTuple):
    picks: list[tuple[Offer, int]]  # With the price paid. Empty if none meet the demand.
    finished: bool = True


Solver = Callable[[Request, Run], Reply]


class Covering:
    """Improves `best` in place, so that it is there when time runs out."""

    def __init__(
        self, problem: Problem, profiles: Sequence[Profile], best: Solution | None, solver: Solver
    ) -> None:
        self.best = best
        self.objective_settled = False
        self._problem, self._solver = problem, solver
        self._refused = np.empty((0, 7))  # Requests that failed; harder ones would too.
        self._profiles = sorted(profiles, key=lambda p: (len(p.columns), p.columns))
        self._sizes = np.array([len(profile.columns) for profile in self._profiles])
        self._tolerance = np.array([[profile.tolerance] for profile in self._profiles])
        self._floors = np.array([profile.sparse[-1] for profile in self._profiles])
        self._reach = np.array([profile.reach for profile in self._profiles])

    def solve(self, run: Run) -> None:
        problem = self._problem
        outliers = 1 if problem.objective == "coverage" else len(problem.outliers)
        demand = Quality(
            outliers, problem.n_subspaces * problem.catalog.width, 0, problem.budget, 0
        )
        for criterion in CRITERIA[problem.objective] if self._profiles else ():
            if criterion == "gap":
                self._widen_gap(demand, run)
            else:
                self._improve(criterion, demand, run)
            self.objective_settled = True
            if self.best is None:
                break
            if criterion != "margin":
                demand = demand._replace(**{criterion: getattr(self.best.quality, criterion)})
        self.objective_settled = True

    def _widen_gap(self, demand: Quality, run: Run) -> None:
        """Whatever works with one gap works with a smaller one, so bisect."""
        low = self._problem.min_gap if self.best is None else self.best.quality.gap + 1
        gap = high = self._problem.largest_gap
        while low <= high:
            if any(self._ask(pair, demand, None, run) for pair in self._problem.pairs(gap)):
                low = gap + 1
            else:
                high = gap - 1
            gap = (low + high) // 2

    def _improve(self, criterion: str, demand: Quality, run: Run) -> None:
        def beyond_best(step: float) -> Quality:
            if self.best is None:
                return demand
            return demand._replace(**{criterion: getattr(self.best.quality, criterion) + step})

        near = 0 if self.best is None else self.best.k_outlier
        for pair in sorted(self._problem.pairs(demand.gap), key=lambda pair: abs(pair[1] - near)):
            if criterion == "margin":
                while self._ask(pair, beyond_best(2 * 10**-MARGIN_DECIMALS), None, run):
                    pass
            else:
                # Asking other pairs for a tie finds those that the tie-breaks need not try.
                step = SIGN[criterion] if pair[1] == near else 0
                self._ask(pair, beyond_best(step), criterion, run)

    def _ask(self, pair: tuple[int, int], demand: Quality, goal: str | None, run: Run) -> bool:
        """Whether the solver improved on `best`."""
        run.check()
        hardness = np.array([pair[0], -pair[1], *demand._replace(gap=0).key("coverage")])
        if (self._refused <= hardness).all(axis=1).any():
            return False
        offers = self._offers(*pair, demand)
        request = Request(offers, self._problem.n_subspaces, demand, goal)
        reply = self._solver(request, run) if offers else Reply([])
        if not reply.picks:
            self._refused = np.vstack([self._refused, hardness])
        improved, objective = False, self._problem.objective
        if reply.picks:
            found = settle(self._problem, [(o.profile, paid) for o, paid in reply.picks], *pair)
            if self.best is None or found.quality.key(objective) > self.best.quality.key(objective):
                self.best, improved = found, True
        if not reply.finished:
            raise OutOfTime
        return improved

    def _offers(self, k_normal: int, k_outlier: int, demand: Quality) -> list[Offer]:
        """Leaves out those that simple counting shows to be of no use."""
        if demand.contested < 0 or demand.margin > 1:
            return []
        reach = self._reach[:, :, k_outlier - 1]
        limit = self._problem.limit(reach, self._tolerance)
        if demand.margin:
            limit = np.minimum(limit, (1 - demand.margin) * np.minimum(reach, 1e300))
        floors = self._floors[:, k_normal - 1]
        if demand.contested < self._problem.budget:
            floors = np.array([p.sparse[demand.contested, k_normal - 1] for p in self._profiles])
        explains = (floors[:, None] <= limit) & (self._sizes <= demand.features)[:, None]
        counts, others = explains.sum(axis=1), self._problem.n_subspaces - 1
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
            price = np.searchsorted(-profile.sparse[:, k_normal - 1], -limit[s])
            offers.append(Offer(profile, price, profile.rows[:, k_normal - 1]))
        return offers


def choose_greedily(request: Request, run: Run) -> Reply:
    """A quick first answer. An empty reply from here proves nothing."""
    demand = request.demand
    tries = [
        _greedy_picks(request, thrift, run)
        for thrift in (True, False)[: 1 + (demand.contested > 0)]
    ]
    explained, picks = max(tries, key=lambda found: found[0])
    return Reply(picks if explained >= demand.explained else [])


def _greedy_picks(request: Request, thrift: bool, run: Run) -> tuple[int, list[tuple[Offer, int]]]:
    """With `thrift`, each pick leaves the later ones their share of the contested rows."""
    demand, slots = request.demand, min(request.most, len(request.offers))
    explained = np.zeros(len(request.offers[0].price), dtype=bool)
    contested, picks, features = np.empty(0, dtype=int), [], 0
    for slot in range(slots):
        run.check()
        budget = demand.contested * (slot + 1) // slots if thrift else demand.contested
        best: tuple[int, Offer, int] | None = None
        for offer in request.offers:
            if features + offer.size > demand.features:
                continue
            extra = np.cumsum(~np.isin(offer.rows[:budget], contested)) if budget else np.empty(0)
            gained = ~explained & (offer.price <= (extra <= budget - len(contested)).sum())
            if gained.sum() > (best[0] if best else 0):
                best = int(gained.sum()), offer, int(offer.price[gained].max())
        if best:
            _, offer, paid = best
            picks.append((offer, paid))
            explained |= offer.price <= paid
            contested, features = np.union1d(contested, offer.rows[:paid]), features + offer.size
    return int(explained.sum()), picks
