"""Local search for tables too wide to enumerate. It suggests subspaces and proves nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.pool import Pool

# A step compares all pairs of these rows for each column that it tries, in about a millisecond.
_ROWS, _OUTLIERS = 100, 24
_COLUMNS_PER_STEP = 48
# Many short descents find more than a few long ones.
_STEPS_PER_FEATURE = 25
_MOST_CACHED = 30_000_000  # Terms, of four bytes each.
_HOT, _COLD = 0.075, 0.006  # In units of the loss's logarithm.
_SOFTNESS = 0.08  # Distances within this share of each other count as partly violated.


class Aim(NamedTuple):
    start: Columns
    size: int  # At most.
    pair: tuple[int, int]  # k_normal and k_outlier.
    wanted: np.ndarray  # A mask of the outliers to explain.


def choose_aim(pool: Pool, restart: int, size: int, rng: np.random.Generator) -> Aim:
    """Restarts take turns: afresh or from the best so far, and for the largest gap or the next."""
    attempt, best = pool.attempt, pool.best
    start: Columns = ()
    if best is not None:
        if restart % 2:
            start = best.columns[rng.integers(len(best.columns))]
        if size == best.quality.features and not pool.could_use(size + 1):
            size -= 1  # Only fewer features can still win.
    gap = attempt.largest_gap if attempt.objective.goal is Criterion.GAP else 0
    if restart % 3:
        gap = min(gap, best.quality.gap + 1 if best else 0)
    pairs = attempt.pairs(gap)
    pair = pairs[rng.integers(len(pairs))]
    # With several subspaces, look for one that makes up for what some known ones miss.
    partners = list(pool.profiles) if attempt.n_subspaces > 1 else []
    picks = rng.permutation(len(partners))[: rng.integers(attempt.n_subspaces)]
    return Aim(start, size, pair, pool.unexplained_by((partners[i] for i in picks), pair))


class Annealer:
    """Heat-bath annealing on a smoothed count of violated rows, in a sample of the table."""

    def __init__(self, attempt: Attempt, rng: np.random.Generator) -> None:
        self._attempt, self._rng = attempt, rng
        self._normal = rng.choice(attempt.normal_count, min(attempt.normal_count, _ROWS), False)
        self._outliers = rng.permutation(attempt.outliers)[:_OUTLIERS]
        self._rows = np.append(self._normal, self._outliers)
        self._among = self._rows if attempt.reference > attempt.normal_count else self._normal
        self._terms: dict[int, np.ndarray] = {}
        # A tolerance is about 1e-13 of its column's spread; this keeps terms in float32's range.
        self._unit = float(np.median(attempt.space.tolerances)) * 1e13
        self._apart = attempt.space.summed((), self._rows[:, None], self._among).astype(np.float32)

    def descend(self, aim: Aim, run: Run) -> Iterator[Columns]:
        """Subspaces that come ever closer to the aim."""
        start, size, pair, wanted = aim
        rng, catalog = self._rng, self._attempt.catalog
        targets = np.flatnonzero(wanted[self._outliers - self._attempt.normal_count])
        free = [j for j in start if j not in catalog.require]
        slots = size - len(catalog.require)
        if not len(targets) or slots < 1:
            return
        lowest, best = np.inf, None
        for heat in np.geomspace(_HOT, _COLD, _STEPS_PER_FEATURE * slots):
            run.check()
            rng.shuffle(free)
            # Open a slot, and refill it from a handful of columns, its last holder, or nothing.
            free, removed = free[: slots - 1], free[slots - 1 : slots]
            stem = (*catalog.require, *free)
            endings = {
                *rng.permutation(catalog.additions(stem))[:_COLUMNS_PER_STEP].tolist(),
                *removed,
            }
            moves: list[Columns] = [(j,) for j in sorted(endings)] + ([()] if stem else [])
            loss = self._loss(stem, moves, pair, targets)
            pick = int(np.argmin(np.log(loss + 1e-3) - heat * rng.gumbel(size=len(loss))))
            free += moves[pick]
            if loss.min() < lowest:
                lowest, best = loss.min(), tuple(sorted(stem + moves[loss.argmin()]))
                if (
                    lowest < len(self._normal) / 4
                    and len(self._normal) == self._attempt.normal_count
                ):
                    yield best
        if best is not None:
            yield best

    def _term(self, j: int) -> np.ndarray:
        if j not in self._terms:
            if len(self._terms) * self._apart.size > _MOST_CACHED:
                self._terms.clear()
            term = self._attempt.space.term(j, self._rows[:, None], self._among)
            self._terms[j] = (
                (term / self._unit**self._attempt.space.power).clip(max=1e30).astype(np.float32)
            )
        return self._terms[j]

    def _loss(
        self, stem: Columns, moves: list[Columns], pair: tuple[int, int], targets: np.ndarray
    ) -> np.ndarray:
        attempt, normal = self._attempt, len(self._normal)
        nothing = np.zeros_like(self._apart)
        summed = np.array([self._term(move[0]) if move else nothing for move in moves])
        summed += sum(map(self._term, stem), self._apart)
        summed.sort(axis=2)
        # In a sample, a proportionally nearer neighbor stands in for the k-th.
        share = normal / attempt.normal_count
        k_normal, k_outlier = (min(max(2, round(k * share)), len(self._among)) for k in pair)
        own = len(self._among) > normal
        sparse = attempt.space.root(summed[:, :normal, k_normal - 1].clip(max=1e30))
        reach = attempt.space.root(summed[:, normal + targets, k_outlier - 2 + own].clip(max=1e31))
        excused = int(attempt.budget * share)
        if excused:
            sparse = np.sort(sparse, axis=1)[:, :-excused]
        sparse, reach = sparse[:, :, None] + 1e-20, reach[:, None, :]
        violated = 1 / (1 + np.exp((reach - sparse) / (reach + sparse) / _SOFTNESS))
        return violated.sum(axis=(1, 2))
