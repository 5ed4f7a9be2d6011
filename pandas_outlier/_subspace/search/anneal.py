"""Local search for tables too wide to enumerate. It suggests subspaces and proves nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.scaled_problem import Pair, ScaledProblem
from pandas_outlier._subspace.search.pool import Pool

# A step compares all pairs of these rows for each column that it tries, in about a millisecond.
_ROWS = 100
_OUTLIERS = 24
_COLUMNS_PER_STEP = 48
# Many short descents find more than a few long ones.
_STEPS_PER_FEATURE = 25
_MOST_CACHED = 30_000_000  # Terms, of four bytes each.
_HOT = 0.075
_COLD = 0.006
_SOFTNESS = 0.08  # Distances within this share of each other count as partly violated.


class Goal(NamedTuple):
    start: Columns
    size: int  # At most.
    pair: Pair
    wanted: np.ndarray  # A mask of the outliers to explain.


def choose_goal(pool: Pool, restart: int, size: int, rng: np.random.Generator) -> Goal:
    """Restarts take turns: afresh or from the best so far, and for the largest gap or the next."""
    problem, best = pool.problem, pool.best
    start: Columns = ()
    if best is not None:
        if restart % 2:
            start = best.columns[rng.integers(len(best.columns))]
        if size == best.quality.features and not pool.could_use(size + 1):
            size -= 1  # Only fewer features can still win.
    gap = problem.largest_gap if problem.objective.goal is Criterion.GAP else 0
    if restart % 3:
        gap = min(gap, best.quality.gap + 1 if best else 0)
    pairs = problem.pairs(gap)
    pair = pairs[rng.integers(len(pairs))]
    # With several subspaces, look for one that makes up for what some known ones miss.
    partners = list(pool.profiles) if problem.n_subspaces > 1 else []
    picks = rng.permutation(len(partners))[: rng.integers(problem.n_subspaces)]
    return Goal(start, size, pair, pool.unexplained_by((partners[i] for i in picks), pair))


class Annealer:
    """Heat-bath annealing on a smoothed count of violated rows, in a sample of the table."""

    def __init__(self, problem: ScaledProblem, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        self._normal = rng.choice(problem.normal_count, min(problem.normal_count, _ROWS), False)
        self._outliers = rng.permutation(problem.outliers)[:_OUTLIERS]
        self._rows = np.append(self._normal, self._outliers)
        self._among = self._rows if problem.reference > problem.normal_count else self._normal
        self._terms: dict[int, np.ndarray] = {}
        # A tolerance is about 1e-13 of its column's spread; this keeps terms in float32's range.
        self._unit = float(np.median(problem.space.tolerances)) * 1e13
        self._apart = problem.space.summed((), self._rows[:, None], self._among).astype(np.float32)

    def descend(self, goal: Goal, run: Run) -> Iterator[Columns]:
        """Subspaces that come ever closer to the aim."""
        start, size, pair, wanted = goal
        rng, catalog = self._rng, self._problem.catalog
        targets = np.flatnonzero(wanted[self._outliers - self._problem.normal_count])
        free = [j for j in start if j not in catalog.require]
        slots = size - len(catalog.require)
        if not len(targets) or slots < 1:
            return
        lowest, best = np.inf, None
        for temperature in np.geomspace(_HOT, _COLD, _STEPS_PER_FEATURE * slots):
            run.check()
            rng.shuffle(free)
            # Open a slot, and refill it from a handful of columns, its last holder, or nothing.
            free, removed = free[: slots - 1], free[slots - 1 : slots]
            prefix = (*catalog.require, *free)
            extensions = {
                *rng.permutation(catalog.additions(prefix))[:_COLUMNS_PER_STEP].tolist(),
                *removed,
            }
            moves: list[Columns] = [(j,) for j in sorted(extensions)] + ([()] if prefix else [])
            loss = self._loss(prefix, moves, pair, targets)
            pick = int(np.argmin(np.log(loss + 1e-3) - temperature * rng.gumbel(size=len(loss))))
            free += moves[pick]
            if loss.min() < lowest:
                lowest, best = loss.min(), tuple(sorted(prefix + moves[loss.argmin()]))
                if (
                    lowest < len(self._normal) / 4
                    and len(self._normal) == self._problem.normal_count
                ):
                    yield best
        if best is not None:
            yield best

    def _term(self, j: int) -> np.ndarray:
        if j not in self._terms:
            if len(self._terms) * self._apart.size > _MOST_CACHED:
                self._terms.clear()
            term = self._problem.space.term(j, self._rows[:, None], self._among)
            self._terms[j] = (
                (term / self._unit**self._problem.space.power).clip(max=1e30).astype(np.float32)
            )
        return self._terms[j]

    def _loss(
        self, prefix: Columns, moves: list[Columns], pair: Pair, targets: np.ndarray
    ) -> np.ndarray:
        problem, normal = self._problem, len(self._normal)
        nothing = np.zeros_like(self._apart)
        summed = np.array([self._term(move[0]) if move else nothing for move in moves])
        summed += sum(map(self._term, prefix), self._apart)
        summed.sort(axis=2)
        # In a sample, a proportionally nearer neighbor stands in for the k-th.
        share = normal / problem.normal_count
        k_normal, k_outlier = (min(max(2, round(k * share)), len(self._among)) for k in pair)
        own = len(self._among) > normal
        normal_dist = problem.space.root(summed[:, :normal, k_normal - 1].clip(max=1e30))
        outlier_dist = problem.space.root(
            summed[:, normal + targets, k_outlier - 2 + own].clip(max=1e31)
        )
        excused = int(problem.budget * share)
        if excused:
            normal_dist = np.sort(normal_dist, axis=1)[:, :-excused]
        normal_dist, outlier_dist = normal_dist[:, :, None] + 1e-20, outlier_dist[:, None, :]
        violated = 1 / (
            1 + np.exp((outlier_dist - normal_dist) / (outlier_dist + normal_dist) / _SOFTNESS)
        )
        return violated.sum(axis=(1, 2))
