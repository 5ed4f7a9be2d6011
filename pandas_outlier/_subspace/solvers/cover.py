"""Choose among the verified subspaces (Kuo and Davidson's formulations 1 to 3).

With both k fixed, a subspace explains an outlier at the cost of contesting some number of its
sparsest rows. That leaves a set cover problem with one shared budget, whose size does not depend on
the number of pairs of rows. It is solved for each pair of k, one criterion at a time.
"""

import importlib
import math
from collections.abc import Sequence

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._subspace.objectives import MARGIN_STEP, Criterion, Quality
from pandas_outlier._subspace.options import SolverName
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import Pair, ScaledProblem
from pandas_outlier._subspace.solution import Solution, build_solution
from pandas_outlier._subspace.solvers.request import Candidate, Reply, Request, Solver


def load_solver(name: SolverName) -> Solver:
    """Import and return the named solver, or raise an ImportError that says what to do."""
    if name == "python-constraint":
        from pandas_outlier._subspace.solvers import csp

        return csp.choose_cover
    try:
        cpsat = importlib.import_module("pandas_outlier._subspace.solvers.cpsat")
    except (ImportError, OSError, RuntimeError) as error:
        raise ImportError(
            f"OR-Tools could not be loaded: {error}. It clashes with highspy, which cvxpy loads, "
            "so run `import ortools.sat.python.cp_model` before either. Or pass "
            'solver="python-constraint", which needs no OR-Tools.'
        ) from error
    return cpsat.choose_cover


class Covering:
    """Optimize lexicographically over a fixed list of profiles.

    `best` is improved in place, so that it is there when time runs out. `is_objective_proved` is
    set once the objective's value is optimal, even if the tie-breaks are then cut short.
    """

    def __init__(
        self,
        problem: ScaledProblem,
        profiles: Sequence[Profile],
        best: Solution | None,
        solver: Solver,
    ) -> None:
        """Stack the profiles with the smallest subspaces first, and start from `best`."""
        self.best = best
        self.is_objective_proved = False
        self._problem, self._solver = problem, solver
        # Each row describes a request that failed. One that is as hard in every way would fail too.
        self._nogoods = np.empty((0, 3 + len(Criterion)))
        self._profiles = sorted(profiles, key=lambda p: (len(p.columns), p.columns))
        self._sizes = np.array([len(profile.columns) for profile in self._profiles])
        self._tolerance = np.array([[profile.tolerance] for profile in self._profiles])
        self._min_radii = np.array([profile.normal_dist[-1] for profile in self._profiles])
        self._outlier_dist = np.array([profile.outlier_dist for profile in self._profiles])

    def solve(self, required: Quality, run: Run, breaks_ties: bool = True) -> None:
        """Optimize the objective and then each tie-break, with the earlier ones held fixed."""
        objective = self._problem.objective
        if self._profiles and objective.price and objective.explains_all:
            self._widen_priced_gap(required, run)
        elif self._profiles:
            self._optimize(objective.goal, required, run)
        self.is_objective_proved = True
        if self.best is None or not self._profiles or not breaks_ties:
            return
        held, tie_breaks = objective.goal, objective.tie_breaks
        if objective.price:
            # Of solutions with the same value, those with fewer features reach less of the goal.
            if not objective.explains_all:
                self._optimize(Criterion.FEATURES, required, run)
            required = required._replace(features=self.best.quality.features)
            tie_breaks = tuple(each for each in tie_breaks if each is not Criterion.FEATURES)
        for criterion in tie_breaks:
            required = required.having(held, self.best.quality.get(held))
            self._optimize(criterion, required, run)
            held = criterion
        self._lower_k(required, run)

    def _optimize(self, criterion: Criterion, required: Quality, run: Run) -> None:
        """Improve `best` in one criterion as far as possible, over all pairs of k.

        The gap is found by bisection. The margin is not an integer, so the solver is asked for a
        slightly wider one until it fails. The solver optimizes the other criteria itself.
        """
        if criterion is Criterion.GAP:
            self._widen_gap(required, self.best.quality.gap + 1 if self.best else required.gap, run)
            return
        pairs = self._promising_first(required)
        for pair in pairs:
            if criterion is Criterion.MARGIN:
                while self._solve_pair(
                    pair, self._beyond_best(required, criterion, MARGIN_STEP), None, run
                ):
                    pass
            else:
                # The other pairs are asked only for a tie. One that fails even that becomes a
                # nogood, which the tie-breaks can skip.
                step = criterion.sign if pair == pairs[0] else 0
                if criterion is Criterion.EXPLAINED:
                    self._solve_pair(pair, required, criterion, run, gain=step)
                else:
                    self._solve_pair(
                        pair, self._beyond_best(required, criterion, step), criterion, run
                    )

    def _widen_priced_gap(self, required: Quality, run: Run) -> None:
        """Maximize `gap - price * features`, with one bisection for each number of features.

        Each starts at the least gap that would beat `best`, so ties go to the fewest features.
        """
        problem, most = self._problem, np.sort(self._sizes)[-self._problem.n_subspaces :].sum()
        easiest = problem.pairs(required.gap)
        if self.best is None and not any(
            self._solve_pair(pair, required, None, run) for pair in easiest
        ):
            return
        for features in range(self._sizes.min(), min(required.features, most) + 1):
            low = required.gap
            if self.best is not None:
                best = self.best.quality
                low = best.gap + problem.objective.price * (features - best.features)
                low += features >= best.features
            self._widen_gap(required._replace(features=features), low, run)

    def _widen_gap(self, required: Quality, low: int, run: Run) -> None:
        """Find the widest feasible gap of at least `low`, by bisection.

        Whatever works with one gap works with a smaller one. The widest is tried first.
        """
        low = max(self._problem.min_gap, low)
        gap = high = self._problem.largest_gap
        while low <= high:
            if any(
                self._solve_pair(pair, required, None, run) for pair in self._problem.pairs(gap)
            ):
                low = gap + 1
            else:
                high = gap - 1
            gap = (low + high) // 2

    def _lower_k(self, required: Quality, run: Run) -> None:
        """Among solutions that tie in every criterion, find the one with the smallest k_outlier."""
        tied = self._beyond_best(required, Criterion.MARGIN, -MARGIN_STEP)
        for pair in self._problem.pairs(required.gap):
            if self.best is not None and pair[1] < self.best.k_outlier:
                self._solve_pair(pair, tied, None, run)

    def _beyond_best(self, required: Quality, criterion: Criterion, step: float) -> Quality:
        """Return the required quality, with this criterion set to that of `best` plus `step`."""
        if self.best is None:
            return required
        return required.having(criterion, self.best.quality.get(criterion) + step)

    def _promising_first(self, required: Quality) -> list[Pair]:
        """Return the pairs of k, starting near that of `best`, or where one subspace explains most.

        A good early solution lets counting refute most of the later requests without the solver.
        """
        pairs = self._problem.pairs(required.gap)
        if self.best is None:
            return sorted(
                pairs, key=lambda pair: -self._explains(pair, required)[0].sum(axis=1).max()
            )
        near = self.best.k_outlier
        return sorted(pairs, key=lambda pair: abs(pair[1] - near))

    def _solve_pair(
        self, pair: Pair, required: Quality, goal: Criterion | None, run: Run, gain: int = 0
    ) -> bool:
        """Solve the covering problem at one pair of k, and return whether `best` improved.

        Under coverage, a solution must exceed the value of `best` by `gain`. A request is skipped
        if an earlier one failed that was no harder in either k, in value or in any criterion
        (nogood learning). Raise OutOfTime if the solver was cut short, after keeping what it found.
        """
        run.check()
        objective, price, least_value = self._problem.objective, 0, -math.inf
        if not objective.explains_all:
            price = objective.price
            least_value = objective.value(self.best.quality) + gain if self.best else least_value
        signed = map(required._replace(gap=0).signed, Criterion)
        hardness = np.array([pair[0], -pair[1], least_value, *signed])
        if (self._nogoods <= hardness).all(axis=1).any():
            return False
        request = Request([], self._problem.n_subspaces, required, goal, price, least_value)
        candidates = self._candidates(pair, request)
        request = request._replace(candidates=candidates)
        reply = self._solver(request, run) if candidates else Reply([])
        improved = False
        if reply.picks:
            found = build_solution(
                self._problem, [(o.profile, paid) for o, paid in reply.picks], *pair
            )
            if found.beats(self.best, self._problem.objective):
                self.best, improved = found, True
            if goal is Criterion.EXPLAINED and reply.finished:
                hardness[2] = objective.value(found.quality) + 1
                self._nogoods = np.vstack([self._nogoods, hardness])
        else:
            self._nogoods = np.vstack([self._nogoods, hardness])
        if not reply.finished:
            raise OutOfTime
        return improved

    def _explains(self, pair: Pair, required: Quality) -> tuple[np.ndarray, np.ndarray]:
        """Return which subspace can explain which outlier, and the limit on the radius for that.

        Both have shape (n_subspaces, n_outliers). Each subspace is allowed all the contested rows
        that `required` permits, so the mask is optimistic for a combination.
        """
        k_normal, k_outlier = pair
        outlier_dist = self._outlier_dist[:, :, k_outlier - 1]
        radius_limit = self._problem.radius_limit(outlier_dist, self._tolerance)
        if required.margin > 0:
            radius_limit = np.minimum(
                radius_limit, (1 - required.margin) * np.minimum(outlier_dist, 1e300)
            )
        min_radii = self._min_radii[:, k_normal - 1]
        if required.contested < self._problem.budget:
            min_radii = np.array(
                [p.normal_dist[required.contested, k_normal - 1] for p in self._profiles]
            )
        is_affordable = self._sizes[:, None] <= required.features
        return (min_radii[:, None] <= radius_limit) & is_affordable, radius_limit

    def _candidates(self, pair: Pair, request: Request) -> list[Candidate]:
        """Return the subspaces as candidates, without those that counting shows to be useless.

        A subspace is dropped if it falls short even with the best partners, assuming no overlap
        among them. With no rows to contest, subspaces that explain the same outliers are
        interchangeable, so only the smallest is kept.
        """
        required = request.required
        if required.contested < 0 or required.margin > 1:
            return []
        explains, radius_limit = self._explains(pair, required)
        counts = explains.sum(axis=1)
        values = counts - request.price * self._sizes
        is_useful = counts > 0
        for own, needed in [(counts, required.explained), (values, request.least_value)]:
            is_useful &= own + np.sort(own.clip(0))[::-1][: request.most - 1].sum() >= needed
        useful = np.flatnonzero(is_useful)
        if explains[useful].any(axis=0).sum() < required.explained:
            return []
        if required.contested == 0:
            # Of those that explain the same outliers, the first has the fewest features.
            packed = np.packbits(explains[useful], axis=1)
            useful = useful[np.sort(np.unique(packed, axis=0, return_index=True)[1])]
        candidates = []
        for s in useful:
            profile = self._profiles[s]
            cost = np.searchsorted(-profile.normal_dist[:, pair[0] - 1], -radius_limit[s])
            candidates.append(Candidate(profile, cost, profile.rows[:, pair[0] - 1]))
        return candidates
