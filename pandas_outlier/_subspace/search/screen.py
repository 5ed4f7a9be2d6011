"""Refute most of a family of subspaces from a few rows, before any tree is built.

Sparse normal rows put a floor under the radius, and so does every smaller subspace. A subspace
fails if too many outliers have too many neighbors within that floor.
"""

import importlib
import math
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._geometry.sorted_columns import Lines
from pandas_outlier._geometry.space import RELATIVE_TOLERANCE, Columns, Geometry, Space, smallest
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.pruning import Demands
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# All the walks in one subspace may pass each row so often. A tree would cost about as much.
_STEPS_PER_ROW, _LEAST_STEPS = 25, 1_000
# Compiled code cannot look at the clock, so a call is kept to so many steps, most of which are
# never taken. A subspace that may take a good share of them runs in a thread, to be stopped.
_STEPS_AT_ONCE, _STEPS_IN_A_THREAD = 30_000_000, 3_000_000
# One subspace is not cut in pieces, so past so many neighbors of its rows it is left to a tree.
_MOST_DISTANCES = 1_200_000
# Within the floor of the sparsest rows, most rows have all their neighbors after so many steps.
_SHORT_WALK = 640
# If the first suspects leave a subspace standing, so many times more are tried.
_MORE_SUSPECTS = 5
# Past this share of the normal rows, checking suspects saves little over checking all the rows.
MOST_SUSPECTED = 0.25
# Pairs of rows in all the subspaces. Screening compares about a tenth of them, in a second.
_SMALL_WORK, _PAIRS_AT_ONCE = 500_000_000, 2_000_000


def is_small(rows: int, columns: int, max_features: int) -> bool:
    """Whether comparing rows outright is quicker than waiting for the compiler."""
    subspaces = sum(math.comb(columns, size) for size in range(1, min(columns, max_features) + 1))
    return subspaces * rows**2 <= _SMALL_WORK or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"


def _is_small(attempt: Attempt) -> bool:
    return is_small(attempt.space.values.shape[1], attempt.catalog.width, attempt.catalog.sizes[-1])


@cache
def walks() -> ModuleType:
    """The compiled loops. Loading them takes a moment, and the first time ever, a few seconds."""
    module = importlib.import_module("pandas_outlier._subspace.search.kernels")
    # numba compiles a function when it is first called.
    column = Column(Field("x", "number"), np.zeros(2))
    space = Space(Geometry((Scaling(),), "l1"), [column], slice(None), Run())
    arrays, rows, ones = Lines(space, 2).of([0], Run()), np.zeros(1, np.int64), np.ones(1, np.int64)
    standing, stop = np.ones((1, 1), bool), np.zeros(1, bool)
    module.refute(arrays, rows[None], rows, ones, np.zeros((1, 1)), rows, standing, 1, stop)
    module.sparse_distances(arrays, rows[None], 2, 1, ones, 1, stop)
    module.are_crowded(arrays, rows, rows, np.zeros(1), 1)
    return module


def screen(
    attempt: Attempt,
    family: Family,
    floors: np.ndarray,
    outliers: np.ndarray,
    demands: Demands,
    run: Run,
) -> Family:
    """The members that could still pass. It raises `floors` and reorders `outliers` in place."""
    if not len(demands.k_normal) or not len(family.endings):
        return family.only(slice(0))
    trial = (_Comparison if _is_small(attempt) else _Trial)(attempt, family, floors, demands, run)
    needed, spare = attempt.budget + 1, len(outliers) - int(demands.explained.min())
    most = _MOST_DISTANCES // attempt.k
    if spare >= most:
        return family
    # The floors of small subspaces are worth having for the sake of the larger ones.
    if len(family.stem) >= min(2, attempt.catalog.sizes[-1] - 1):
        trial.refute(outliers[: min(3 * spare + 8, most)])
    rounds = [needed + needed // 4 + 4]
    if _MORE_SUSPECTS * attempt.budget < MOST_SUSPECTED * attempt.normal_count:
        rounds.append(_MORE_SUSPECTS * (needed + 4))
    for count in rounds:
        if not len(trial.alive) or count * attempt.k > _MOST_DISTANCES:
            break
        trial.raise_floors(min(count, attempt.normal_count))
        trial.refute(outliers[:most])
    return family.only(trial.alive)


def maybe_sparse(
    attempt: Attempt, columns: Columns, rows: np.ndarray, floor: np.ndarray, run: Run
) -> np.ndarray:
    """Those of these normal rows that a short walk does not show to be within the floor."""
    if _is_small(attempt):
        return rows
    arrays, radii = (
        attempt.lines.of(columns, run),
        (floor * (1 - RELATIVE_TOLERANCE)).clip(max=1e140),
    )
    members, left, start = np.array(columns, dtype=np.int64), [], 0
    while start < len(rows):
        run.check()
        piece = rows[start : start + min(500 + start, _STEPS_AT_ONCE // _SHORT_WALK)]
        crowded = walks().are_crowded(
            arrays, members, piece, radii**attempt.space.power, _SHORT_WALK
        )
        left.append(piece[~crowded])
        start += len(piece)
        if crowded.mean() < 0.5:  # Then a tree is the quicker way.
            break
    return np.concatenate([*left, rows[start:]])


class _Trial:
    def __init__(
        self, attempt: Attempt, family: Family, floors: np.ndarray, demands: Demands, run: Run
    ) -> None:
        self._attempt, self._floors, self._demands, self._run = attempt, floors, demands, run
        self._members = np.empty((len(family.endings), len(family.stem) + 1), dtype=np.int64)
        self._members[:, :-1], self._members[:, -1] = family.stem, family.endings
        self._arrays = attempt.lines.of([*family.stem, *family.endings.tolist()], run)
        self._standing = np.ones((len(family.endings), len(demands.k_normal)), dtype=bool)
        self.alive = np.arange(len(family.endings))

    def refute(self, outliers: np.ndarray) -> None:
        attempt, demands = self._attempt, self._demands
        counts = demands.k_outlier - (attempt.reference == attempt.normal_count)
        spare = len(attempt.outliers) - demands.explained
        for piece, steps in self._pieces(len(outliers)):
            members, standing = self._members[piece], self._standing[piece]
            arguments = members, outliers, counts, self._radii(piece), spare, standing, steps
            self._refute(*arguments)
            self._standing[piece] = standing
        self.alive = np.flatnonzero(self._standing.any(axis=1))

    def raise_floors(self, count: int) -> None:
        """Only up to the largest k that still matters, since a walk for a small k is short."""
        attempt, needed = self._attempt, self._attempt.budget + 1
        for piece, steps in self._pieces(count):
            k = (self._standing[piece] * self._demands.k_normal).max(axis=1)
            found = np.partition(self._sparse(self._members[piece], count, k, steps), -needed)
            floors = self._floors[piece]
            floors[:, : k.max()] = np.maximum(
                floors[:, : k.max()], attempt.space.root(found[..., -needed])
            )
            self._floors[piece] = np.maximum.accumulate(floors, axis=1)

    def _radii(self, piece: np.ndarray) -> np.ndarray:
        space, floors = (
            self._attempt.space,
            self._floors[piece][:, self._demands.k_normal - 1].clip(max=1e140),
        )
        radii = floors * self._demands.stretch
        if self._attempt.grid is None:  # A radius must stay two tolerances below a reach.
            radii = np.maximum(
                radii, floors + space.tolerances[self._members[piece]].sum(axis=1)[:, None]
            )
        return np.ascontiguousarray(radii**space.power)

    def _refute(self, members: np.ndarray, outliers: np.ndarray, *rest: Any) -> None:
        self._walk(walks().refute, (members, outliers, *rest), len(outliers) * rest[-1])

    def _sparse(self, members: np.ndarray, count: int, k: np.ndarray, steps: int) -> np.ndarray:
        arguments = members, self._attempt.normal_count, count, k, steps
        return self._walk(walks().sparse_distances, arguments, count * steps)

    def _walk(self, loop: Callable[..., Any], arguments: tuple[Any, ...], steps: int) -> Any:
        """`steps` are those of one subspace."""
        stop = np.zeros(1, dtype=bool)
        call = partial(loop, self._arrays, *arguments, stop)
        if steps < _STEPS_IN_A_THREAD:
            return call()
        return self._run.wait_for(call, partial(stop.fill, True))

    def _pieces(self, rows: int) -> Iterator[tuple[np.ndarray, int]]:
        """Members to take at once, and the steps for each of so many rows."""
        reference = self._attempt.reference
        steps = min(reference, max(_LEAST_STEPS, _STEPS_PER_ROW * reference // rows)) + 64
        size = max(1, _STEPS_AT_ONCE // (rows * steps))
        for start in range(0, len(self.alive), size):
            self._run.check()
            yield self.alive[start : start + size], steps


class _Comparison(_Trial):
    """The same without a compiler: the rows in question are compared with all the others."""

    def _refute(self, members: np.ndarray, outliers: np.ndarray, *rest: Any) -> None:
        counts, radii, spare, standing, _ = rest
        nearest = self._nearest(members, outliers[None], int(counts.max()))
        standing &= (nearest[:, :, counts - 1] <= radii[:, None]).sum(axis=1) <= spare

    def _sparse(self, members: np.ndarray, count: int, k: np.ndarray, steps: int) -> np.ndarray:
        normal = self._arrays.sparseness[members, : self._attempt.normal_count]
        suspects = np.argpartition(normal.sum(axis=1, dtype=np.int32), -count)[:, -count:]
        return self._nearest(members, suspects, int(k.max())).swapaxes(1, 2)

    def _nearest(self, members: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
        """(members, rows, k), raised to the power. `rows` has a line for each, or one for all."""
        space, reference = self._attempt.space, self._attempt.reference
        rows, step = (
            np.broadcast_to(rows, (len(members), rows.shape[1])),
            1 + _PAIRS_AT_ONCE // reference,
        )
        found = np.empty((*rows.shape, k))
        for columns, own, nearest in zip(map(tuple, members.tolist()), rows, found, strict=True):
            for start in range(0, len(own), step):
                self._run.check()
                summed = space.summed(columns, own[start : start + step, None], slice(reference))
                nearest[start : start + step] = smallest(summed, k)
        return found
