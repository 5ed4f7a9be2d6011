"""Suggest subspaces by simulated annealing, for tables that are too wide to enumerate."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.scaled_problem import Pair, ScaledProblem
from pandas_outlier._subspace.search.pool import Pool

# A step compares all pairs of this many normal rows for each move, in about a millisecond.
_ROWS = 100
# This many outliers join the sample, since the loss has a term for each with each normal row.
_OUTLIERS = 24
# A step tries this many random columns, so that its time does not grow with the table's width.
_COLUMNS_PER_STEP = 48
# A descent takes this many steps for each column. Many short ones find more than a few long ones.
_STEPS_PER_FEATURE = 25
# The cached distance terms, of four bytes each, may take 120 MB.
_MOST_CACHED = 30_000_000
# At this first temperature, a move with 8% more loss is about a third as likely.
_HOT = 0.075
# At this last temperature, the choice is nearly greedy.
_COLD = 0.006
# This is the width of the logistic loss, so that near misses guide the search too.
_SOFTNESS = 0.08


class Goal(NamedTuple):
    """Say where one descent starts, and what it looks for."""

    start: Columns
    size: int  # The subspace may have at most this many columns.
    pair: Pair
    wanted: np.ndarray  # A mask of the outliers to explain.


def choose_goal(pool: Pool, restart: int, size: int, rng: np.random.Generator) -> Goal:
    """Return the goal of this restart, varying it from one restart to the next.

    Odd restarts begin at one of the incumbent's subspaces, and even ones at none. Where the gap is
    maximized, every third restart seeks the largest gap, and the others one more than the
    incumbent's.
    """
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
    """Minimize a smooth surrogate loss on a sample of rows, by heat-bath (Gibbs) annealing."""

    def __init__(self, problem: ScaledProblem, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        self._normal = rng.choice(problem.normal_count, min(problem.normal_count, _ROWS), False)
        self._outliers = rng.permutation(problem.outliers)[:_OUTLIERS]
        self._rows = np.append(self._normal, self._outliers)
        self._among = self._rows if problem.reference > problem.normal_count else self._normal
        # A tolerance is about 1e-13 of its column's spread; this keeps terms in float32's range.
        self._unit = float(np.median(problem.space.tolerances)) * 1e13
        self._apart = problem.space.summed((), self._rows[:, None], self._among).astype(np.float32)
        self._term = lru_cache(_MOST_CACHED // self._apart.size)(self._scaled_term)

    def descend(self, goal: Goal, run: Run) -> Iterator[Columns]:
        """Yield the best subspace of one cooling run.

        Each step frees one position of the subspace, and draws what fills it with probability
        proportional to `loss ** (-1 / temperature)`, by the Gumbel-max trick. The temperature falls
        geometrically. If the sample holds all normal rows, the loss is reliable, so each new low
        that is small enough is yielded on the way.
        """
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
            # The moves are a few random columns, the one just removed, and no column.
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

    def _scaled_term(self, j: int) -> np.ndarray:
        """Return column j's distance terms within the sample, in single precision."""
        space = self._problem.space
        term = space.term(j, self._rows[:, None], self._among) / self._unit**space.power
        return term.clip(max=1e30).astype(np.float32)

    def _loss(
        self, prefix: Columns, moves: list[Columns], pair: Pair, targets: np.ndarray
    ) -> np.ndarray:
        """Return, for each move, a smoothed count of the misordered (normal row, outlier) pairs.

        A pair is misordered if the normal row's k_normal-distance a is not below the outlier's
        k_outlier-distance b, since no radius then suits both. It counts `sigmoid((a - b) / (a + b)
        / _SOFTNESS)`, as in a smoothed AUC. The sparsest normal rows are excused, up to the
        sample's share of the budget.
        """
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
