"""Refute most subspaces of a family from a few rows, before any tree is built.

Any `budget + 1` normal rows give a lower bound on the radius, since one of them is not contested
and must have k_normal neighbors. So does every smaller subspace. An outlier that already has
k_outlier neighbors within that bound cannot be explained, and a subspace with too many such
outliers is refuted. Skipping rows or cutting a scan short only weakens these bounds, so screening
never refutes a subspace that would pass. The same holds where the compiled loops count repeated
readings as neighbors, since that only shortens the normal rows' distances.
"""

import importlib
import math
import os
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._geometry.sorted_columns import SortedColumns
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.pruning import Requirements
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# The scans of one subspace may visit each row this often. A tree would cost about as much.
_STEPS_PER_ROW = 25
# A scan may always visit this many rows, since a shorter one would seldom decide anything.
_LEAST_STEPS = 1_000
# Compiled code cannot check the deadline, so one call may take this many steps. Most go unused.
_STEPS_AT_ONCE = 30_000_000
# A subspace that may take this many steps runs on a thread, so that it can be stopped.
_STEPS_IN_A_THREAD = 3_000_000
# One subspace is not cut into pieces, so past this many k-distances it is left to a tree.
_MOST_DISTANCES = 1_200_000
# If the first likely sparse rows do not refute a subspace, this many times more are tried.
_MORE_SUSPECTS = 5
# Trying the likeliest sparse rows first saves little once they are this share of the normal rows.
MOST_SUSPECTED = 0.25
# Without the compiled loops, a subspace costs about as much as this many more rows would.
_OVERHEAD_ROWS = 2_000
# Up to this many rows, summed over the subspaces, KD-trees take less time than importing numba.
_QUICKER_THAN_LOADING = 1_500_000
# Up to this many, they take less time than compiling the loops.
_QUICKER_THAN_COMPILING = 8_000_000
# The trees that are kept between two rounds of screening may hold this many rows in all.
_ROWS_IN_TREES = 2_000_000


def is_small(rows: int, columns: int, max_features: int) -> bool:
    """Return whether to screen without numba, because that beats the wait or numba is off.

    Both ways give the same answers. The compiled loops are about three times as fast, so they serve
    a table of notebook size too, once a larger table has had them compiled.
    """
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return True
    subspaces = sum(math.comb(columns, size) for size in range(1, min(columns, max_features) + 1))
    work = subspaces * (rows + _OVERHEAD_ROWS)
    if load_kernels.cache_info().currsize or work > _QUICKER_THAN_COMPILING:
        return False
    return work <= _QUICKER_THAN_LOADING or not _are_kernels_cached()


@cache
def _are_kernels_cached() -> bool:
    from pandas_outlier._subspace.search import compiling, kernels

    return compiling.is_cached(kernels.sparse_distances)  # This loop is compiled last.


@cache
def load_kernels() -> ModuleType:
    """Return the module of compiled loops, after running each of them once.

    This takes a moment, or a few seconds if numba's cache on disk is empty.
    """
    module = importlib.import_module("pandas_outlier._subspace.search.kernels")
    # numba compiles a function when it is first called.
    column = Column(Field("x", "number"), np.zeros(2))
    space = Space(Geometry((Scaling(),), "l1"), [column], slice(None), Run())
    arrays = SortedColumns(space, 2).of([0], Run())
    rows, ones = np.zeros(1, np.int64), np.ones(1, np.int64)
    standing, stop = np.ones((1, 1), bool), np.zeros(1, bool)
    module.refute(arrays, rows[None], rows, ones, np.zeros((1, 1)), rows, standing, 1, stop)
    module.sparse_distances(arrays, rows[None], 2, 1, ones, 1, stop)
    return module


def screen(
    problem: ScaledProblem,
    family: Family,
    min_radii: np.ndarray,
    outliers: np.ndarray,
    requirements: Requirements,
    run: Run,
) -> Family:
    """Return the members of the family that could still meet one of the requirements.

    It alternates between testing outliers and raising the bounds with more normal rows.
    `min_radii`, of shape (n_members, k), is raised in place. `outliers` may be reordered in place,
    so that those that refute most come first next time.
    """
    if not len(requirements.k_normal) or not len(family.extensions):
        return family.only(slice(0))
    by_trees = is_small(
        problem.space.values.shape[1], problem.catalog.width, problem.catalog.sizes[-1]
    )
    kind = _TreeScreening if by_trees else _Screening
    screening = kind(problem, family, min_radii, requirements, run)
    needed, spare = problem.budget + 1, len(outliers) - int(requirements.explained.min())
    most = _MOST_DISTANCES // problem.k
    if spare >= most:
        return family
    # Subspaces whose bounds larger ones inherit skip this shortcut, so that theirs are raised.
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


class _Screening:
    """Track which requirements each member of a family may still meet, using the kernels.

    `_standing` has shape (n_members, n_requirements). `alive` lists the members that have any left.
    """

    def __init__(
        self,
        problem: ScaledProblem,
        family: Family,
        min_radii: np.ndarray,
        requirements: Requirements,
        run: Run,
    ) -> None:
        """Start with every requirement standing for every member."""
        self._problem, self._min_radii = problem, min_radii
        self._requirements, self._run = requirements, run
        self._members = np.empty((len(family.extensions), len(family.prefix) + 1), dtype=np.int64)
        self._members[:, :-1], self._members[:, -1] = family.prefix, family.extensions
        self._arrays = problem.sorted_columns.of([*family.prefix, *family.extensions.tolist()], run)
        self._standing = np.ones((len(family.extensions), len(requirements.k_normal)), dtype=bool)
        self.alive = np.arange(len(family.extensions))

    def refute(self, outliers: np.ndarray) -> None:
        """Strike out each requirement for which too many of these outliers cannot be explained."""
        problem, requirements = self._problem, self._requirements
        counts = requirements.k_outlier - (problem.reference == problem.normal_count)
        spare = len(problem.outliers) - requirements.explained
        for piece, steps in self._pieces(len(outliers)):
            standing, radii = self._standing[piece], self._radii(piece)
            self._refute(self._members[piece], outliers, counts, radii, spare, standing, steps)
            self._standing[piece] = standing
        self.alive = np.flatnonzero(self._standing.any(axis=1))

    def raise_min_radii(self, count: int) -> None:
        """Raise each member's bounds with the k-distances of its `count` likeliest sparse rows.

        The (budget + 1)-th largest among some rows is at most that among all rows. Scans go only to
        the largest k that still matters, and a bound for one k holds for every larger k.
        """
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
        """Return the distance within which an outlier must lack neighbors, raised to the power.

        The shape is (len(piece), n_requirements).
        """
        space = self._problem.space
        min_radii = self._min_radii[piece][:, self._requirements.k_normal - 1].clip(max=1e140)
        radii = min_radii * self._requirements.radius_ratio
        # An outlier's k-distance must exceed the radius by the tolerance.
        if self._problem.grid is None:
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
        """Return a kernel's result, using a thread if one subspace may take many `steps`."""
        stop = np.zeros(1, dtype=bool)
        call = partial(loop, self._arrays, *arguments, stop)
        if steps < _STEPS_IN_A_THREAD:
            return call()
        return self._run.wait_for(call, partial(stop.fill, True))

    def _pieces(self, rows: int) -> Iterator[tuple[np.ndarray, int]]:
        """Yield the members to take in one call, and the steps allowed for each of `rows` scans."""
        reference = self._problem.reference
        steps = min(reference, max(_LEAST_STEPS, _STEPS_PER_ROW * reference // rows)) + 64
        size = max(1, _STEPS_AT_ONCE // (rows * steps))
        for start in range(0, len(self.alive), size):
            self._run.check()
            yield self.alive[start : start + size], steps


class _TreeScreening(_Screening):
    """Screen without numba, by the exact neighbor queries that `verify` uses too."""

    def __init__(self, problem: ScaledProblem, *others: Any) -> None:
        super().__init__(problem, *others)
        remember = lru_cache(1 + _ROWS_IN_TREES // problem.reference)
        self._neighbors = remember(partial(problem.neighbors, run=self._run))
        self._outlier_distances: dict[tuple[Columns, int], np.ndarray] = {}

    def _refute(self, members: np.ndarray, outliers: np.ndarray, *rest: Any) -> None:
        counts, radii, spare, standing, _ = rest
        keys = [(tuple(columns), len(outliers)) for columns in members.tolist()]
        for key in set(keys).difference(self._outlier_distances):
            self._outlier_distances[key] = self._nearest(key[0], outliers)[:, counts - 1]
        nearest = np.array([self._outlier_distances[key] for key in keys])
        standing &= (nearest <= radii[:, None]).sum(axis=1) <= spare

    def _suspect_distances(
        self, members: np.ndarray, count: int, k: np.ndarray, steps: int
    ) -> np.ndarray:
        found = [
            self._nearest(columns, self._problem.suspects(columns, count, self._run))
            for columns in map(tuple, members.tolist())
        ]
        return np.array(found).swapaxes(1, 2)[:, : k.max()]

    def _nearest(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        """Return the rows' k-distances raised to the power, with shape (len(rows), k)."""
        return self._neighbors(columns).distances(rows) ** self._problem.space.power
