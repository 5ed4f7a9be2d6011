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

from pandas_outlier._geometry.neighbors import brute_force_nearest
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._geometry.space import RELATIVE_TOLERANCE, Columns, Geometry, Space
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.pruning import Requirements
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# All the walks in one subspace may pass each row so often. A tree would cost about as much.
_STEPS_PER_ROW = 25
_LEAST_STEPS = 1_000
# Compiled code cannot look at the clock, so a call is kept to so many steps, most of which are
# never taken. A subspace that may take a good share of them runs in a thread, to be stopped.
_STEPS_AT_ONCE = 30_000_000
_STEPS_IN_A_THREAD = 3_000_000
# One subspace is not cut in pieces, so past so many neighbors of its rows it is left to a tree.
_MOST_DISTANCES = 1_200_000
# Within the floor of the sparsest rows, most rows have all their neighbors after so many steps.
_SHORT_SCAN = 640
# If the first suspects leave a subspace standing, so many times more are tried.
_MORE_SUSPECTS = 5
# Past this share of the normal rows, checking suspects saves little over checking all the rows.
MOST_SUSPECTED = 0.25
# Pairs of rows in all the subspaces. Screening compares about a tenth of them, in a second.
_SMALL_WORK = 500_000_000


def is_small(rows: int, columns: int, max_features: int) -> bool:
    """Whether comparing rows outright is quicker than waiting for the compiler."""
    subspaces = sum(math.comb(columns, size) for size in range(1, min(columns, max_features) + 1))
    return subspaces * rows**2 <= _SMALL_WORK or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"


def _is_small(problem: ScaledProblem) -> bool:
    return is_small(problem.space.values.shape[1], problem.catalog.width, problem.catalog.sizes[-1])


@cache
def load_kernels() -> ModuleType:
    """The compiled loops. Loading them takes a moment, and the first time ever, a few seconds."""
    module = importlib.import_module("pandas_outlier._subspace.search.kernels")
    # numba compiles a function when it is first called.
    column = Column(Field("x", "number"), np.zeros(2))
    space = Space(Geometry((Scaling(),), "l1"), [column], slice(None), Run())
    arrays = SortedColumns(space, 2).of([0], Run())
    rows = np.zeros(1, np.int64)
    ones = np.ones(1, np.int64)
    standing, stop = np.ones((1, 1), bool), np.zeros(1, bool)
    module.refute(arrays, rows[None], rows, ones, np.zeros((1, 1)), rows, standing, 1, stop)
    module.sparse_distances(arrays, rows[None], 2, 1, ones, 1, stop)
    module.are_dense(arrays, rows, rows, np.zeros(1), 1)
    return module


def screen(
    problem: ScaledProblem,
    family: Family,
    min_radii: np.ndarray,
    outliers: np.ndarray,
    requirements: Requirements,
    run: Run,
) -> Family:
    """The members that could still pass. It raises `floors` and reorders `outliers` in place."""
    if not len(requirements.k_normal) or not len(family.extensions):
        return family.only(slice(0))
    screening = (_BruteForceScreening if _is_small(problem) else _Screening)(
        problem, family, min_radii, requirements, run
    )
    needed, spare = problem.budget + 1, len(outliers) - int(requirements.explained.min())
    most = _MOST_DISTANCES // problem.k
    if spare >= most:
        return family
    # The floors of small subspaces are worth having for the sake of the larger ones.
    if len(family.prefix) >= min(2, problem.catalog.sizes[-1] - 1):
        screening.refute(outliers[: min(3 * spare + 8, most)])
    rounds = [needed + needed // 4 + 4]
    if _MORE_SUSPECTS * problem.budget < MOST_SUSPECTED * problem.normal_count:
        rounds.append(_MORE_SUSPECTS * (needed + 4))
    for count in rounds:
        if not len(screening.alive) or count * problem.k > _MOST_DISTANCES:
            break
        screening.raise_min_radii(min(count, problem.normal_count))
        screening.refute(outliers[:most])
    return family.only(screening.alive)


def maybe_sparse(
    problem: ScaledProblem, columns: Columns, rows: np.ndarray, min_radius: np.ndarray, run: Run
) -> np.ndarray:
    """Those of these normal rows that a short walk does not show to be within the floor."""
    if _is_small(problem):
        return rows
    arrays = problem.sorted_columns.of(columns, run)
    radii = (min_radius * (1 - RELATIVE_TOLERANCE)).clip(max=1e140)
    members, left, start = np.array(columns, dtype=np.int64), [], 0
    while start < len(rows):
        run.check()
        piece = rows[start : start + min(500 + start, _STEPS_AT_ONCE // _SHORT_SCAN)]
        dense = load_kernels().are_dense(
            arrays, members, piece, radii**problem.space.power, _SHORT_SCAN
        )
        left.append(piece[~dense])
        start += len(piece)
        if dense.mean() < 0.5:  # Then a tree is the quicker way.
            break
    return np.concatenate([*left, rows[start:]])


class _Screening:
    def __init__(
        self,
        problem: ScaledProblem,
        family: Family,
        min_radii: np.ndarray,
        requirements: Requirements,
        run: Run,
    ) -> None:
        self._problem = problem
        self._min_radii = min_radii
        self._requirements = requirements
        self._run = run
        self._members = np.empty((len(family.extensions), len(family.prefix) + 1), dtype=np.int64)
        self._members[:, :-1], self._members[:, -1] = family.prefix, family.extensions
        self._arrays = problem.sorted_columns.of([*family.prefix, *family.extensions.tolist()], run)
        self._standing = np.ones((len(family.extensions), len(requirements.k_normal)), dtype=bool)
        self.alive = np.arange(len(family.extensions))

    def refute(self, outliers: np.ndarray) -> None:
        problem, requirements = self._problem, self._requirements
        counts = requirements.k_outlier - (problem.reference == problem.normal_count)
        spare = len(problem.outliers) - requirements.explained
        for piece, steps in self._pieces(len(outliers)):
            members, standing = self._members[piece], self._standing[piece]
            arguments = members, outliers, counts, self._radii(piece), spare, standing, steps
            self._refute(*arguments)
            self._standing[piece] = standing
        self.alive = np.flatnonzero(self._standing.any(axis=1))

    def raise_min_radii(self, count: int) -> None:
        """Only up to the largest k that still matters, since a walk for a small k is short."""
        problem, needed = self._problem, self._problem.budget + 1
        for piece, steps in self._pieces(count):
            k = (self._standing[piece] * self._requirements.k_normal).max(axis=1)
            found = np.partition(
                self._suspect_distances(self._members[piece], count, k, steps), -needed
            )
            min_radii = self._min_radii[piece]
            min_radii[:, : k.max()] = np.maximum(
                min_radii[:, : k.max()], problem.space.root(found[..., -needed])
            )
            self._min_radii[piece] = np.maximum.accumulate(min_radii, axis=1)

    def _radii(self, piece: np.ndarray) -> np.ndarray:
        space = self._problem.space
        min_radii = self._min_radii[piece][:, self._requirements.k_normal - 1].clip(max=1e140)
        radii = min_radii * self._requirements.radius_ratio
        if self._problem.grid is None:  # A radius must stay two tolerances below a reach.
            radii = np.maximum(
                radii, min_radii + space.tolerances[self._members[piece]].sum(axis=1)[:, None]
            )
        return np.ascontiguousarray(radii**space.power)

    def _refute(self, members: np.ndarray, outliers: np.ndarray, *rest: Any) -> None:
        self._call_kernel(
            load_kernels().refute, (members, outliers, *rest), len(outliers) * rest[-1]
        )

    def _suspect_distances(
        self, members: np.ndarray, count: int, k: np.ndarray, steps: int
    ) -> np.ndarray:
        arguments = members, self._problem.normal_count, count, k, steps
        return self._call_kernel(load_kernels().sparse_distances, arguments, count * steps)

    def _call_kernel(self, loop: Callable[..., Any], arguments: tuple[Any, ...], steps: int) -> Any:
        """`steps` are those of one subspace."""
        stop = np.zeros(1, dtype=bool)
        call = partial(loop, self._arrays, *arguments, stop)
        if steps < _STEPS_IN_A_THREAD:
            return call()
        return self._run.wait_for(call, partial(stop.fill, True))

    def _pieces(self, rows: int) -> Iterator[tuple[np.ndarray, int]]:
        """Members to take at once, and the steps for each of so many rows."""
        reference = self._problem.reference
        steps = min(reference, max(_LEAST_STEPS, _STEPS_PER_ROW * reference // rows)) + 64
        size = max(1, _STEPS_AT_ONCE // (rows * steps))
        for start in range(0, len(self.alive), size):
            self._run.check()
            yield self.alive[start : start + size], steps


class _BruteForceScreening(_Screening):
    """The same without a compiler: the rows in question are compared with all the others."""

    def _refute(self, members: np.ndarray, outliers: np.ndarray, *rest: Any) -> None:
        counts, radii, spare, standing, _ = rest
        nearest = self._nearest(members, outliers[None], int(counts.max()))
        standing &= (nearest[:, :, counts - 1] <= radii[:, None]).sum(axis=1) <= spare

    def _suspect_distances(
        self, members: np.ndarray, count: int, k: np.ndarray, steps: int
    ) -> np.ndarray:
        normal = self._arrays.sparseness[members, : self._problem.normal_count]
        suspects = np.argpartition(normal.sum(axis=1, dtype=np.int32), -count)[:, -count:]
        return self._nearest(members, suspects, int(k.max())).swapaxes(1, 2)

    def _nearest(self, members: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
        """(members, rows, k), raised to the power. `rows` has a line for each, or one for all."""
        space, reference = self._problem.space, self._problem.reference
        rows = np.broadcast_to(rows, (len(members), rows.shape[1]))
        return np.array(
            [
                brute_force_nearest(space, columns, own, reference, k, self._run)
                for columns, own in zip(map(tuple, members.tolist()), rows, strict=True)
            ]
        )
