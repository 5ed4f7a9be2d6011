"""Find exact nearest neighbors in one subspace, without a matrix of all pairs."""

import math
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Columns, Space, smallest, with_tolerance
from pandas_outlier._table.column import combined_codes

# A chunk of this many distances fits the processor's cache.
_PAIRS_AT_ONCE = 400_000
# The deadline is checked after at most this many queries of a tree.
_QUERIES_AT_ONCE = 20_000
# Counting keeps at most about this many distances in memory.
_DISTANCES_AT_ONCE = 2_000_000
# In more numeric columns than this, a KD-tree visits nearly every row anyway.
_MOST_TREE_COLUMNS = 16
# Each subset of the keys takes a tree of its own, so brute force takes over beyond this many keys.
_MOST_MISMATCH_TREES = 4
# Copies of a point slow a tree down once there are more than this.
_FEW_COPIES = 120
# A tree of this many rows is built in about a fifth of a second, which Ctrl-C can wait for.
_ROWS_WITHOUT_A_THREAD = 500_000
# Up to this many reference rows, comparing all pairs is quicker than a tree.
_FEW_ROWS = 150
# Up to this many queries, comparing all pairs is quicker than building a tree.
_FEW_QUERIES = 30


class Neighbors:
    """Answer neighbor queries for any row of a space, among its first `reference` rows.

    A KD-tree cannot measure a mismatch, so the columns are split into numeric ones and *keys*: the
    categories, and an indicator for each column with missing values. The main tree finds the
    neighbors that agree in every key and in context. That is the whole answer for a row that has k
    of them within the distance of one mismatch. For the other rows, further trees leave some keys
    *free* to differ. Small inputs, and those that trees cannot handle, are compared by brute force.
    """

    def __init__(self, space: Space, columns: Columns, reference: int, k: int, run: Run) -> None:
        self._space, self._columns, self._reference = space, columns, reference
        self._k, self._run = k, run
        self._numeric = [j for j in columns if not space.is_category[j]]
        self._has_missing = any(j in space.missing for j in columns)
        self._keys = [space.values[j] for j in columns if space.is_category[j]]
        self._keys += [space.missing[j] for j in columns if j in space.missing]
        self._trees: dict[tuple[Columns, int], _Tree] = {}

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """Return the distances to the k nearest reference rows, with shape (len(rows), k).

        They ascend, and are infinite where there are too few. A reference row is its own first
        neighbor.
        """
        if not self._is_tree_faster(len(rows)):
            return self._compare_all(rows)
        step = min(
            _QUERIES_AT_ONCE // max(1, len(self._numeric) - 2) ** 2, 1 + _PAIRS_AT_ONCE // self._k
        )
        return np.concatenate([self._search(chunk) for chunk in _chunks(rows, step)])

    def tree_order(self, rows: np.ndarray) -> np.ndarray:
        """Return these reference rows in the order of the tree's leaves.

        Successive queries then touch the same memory, which makes them about twice as fast.
        """
        if not self._is_tree_faster(len(rows)):
            return rows
        tree, wanted = self._tree((), self._k), np.zeros(self._reference, dtype=bool)
        wanted[rows] = True
        order = tree.rows[tree.index.indices]
        held = order[wanted[order]]
        wanted[held] = False
        return np.concatenate([held, np.flatnonzero(wanted)])

    def has_k_copies(self) -> np.ndarray:
        """Return a mask of reference rows with k neighbors at distance 0. It may miss some."""
        if self._space.has_repeats(self._columns) or not self._is_tree_faster(self._reference):
            return np.zeros(self._reference, dtype=bool)
        return self._tree((), self._k).has_k_copies

    def capped_counts(self, rows: np.ndarray, radius: float) -> np.ndarray:
        """Return how many reference rows are within the radius of each row, counting up to k."""
        chunks = np.array_split(rows, 1 + len(rows) * self._k // _DISTANCES_AT_ONCE)
        within = self._within(radius)
        return np.concatenate([(self.distances(chunk) <= within).sum(axis=1) for chunk in chunks])

    def counting_work(self, rows: np.ndarray, radius: float) -> float:
        """Return an estimate of how many pairs of rows `counts` would visit."""
        if not self._trees_can_count(radius):
            return float(len(rows) * self._reference)
        if len(self._numeric) < 2:
            return len(rows) * math.log2(self._reference + 1)
        return float(self.counts(rows[:: max(1, len(rows) // 100)], radius).mean() * len(rows))

    def counts(self, rows: np.ndarray, radius: float) -> np.ndarray:
        """Return how many reference rows are within the radius of each row, boundary included."""
        within, step = self._within(radius), 1 + _PAIRS_AT_ONCE // self._reference
        if not self._trees_can_count(radius):
            sums = map(self._to_all, _chunks(rows, step))
            return np.concatenate([(self._space.root(s) <= within).sum(axis=1) for s in sums])
        chunks = _chunks(rows, _PAIRS_AT_ONCE if len(self._numeric) < 2 else 100 * step)
        return np.concatenate([self._count_by_trees(chunk, within) for chunk in chunks])

    def _count_by_trees(self, rows: np.ndarray, within: float) -> np.ndarray:
        """Return the counts within a distance, by inclusion-exclusion over the keys.

        A row that differs in exactly m keys has `within ** p - m * mismatch ** p` left for its
        numeric columns. A tree counts the rows that differ *at most* in its free keys. Adding those
        counts over all sets of s <= m free keys, with the weight `(-1) ** (m - s) * comb(n_keys -
        s, m - s)`, leaves the rows that differ in exactly m.
        """
        self._run.check()
        space, keys = self._space, len(self._keys)
        total = np.zeros(len(rows), dtype=np.int64)
        for differing in range(keys + 1):
            room = min(within, 1e150) ** space.power - differing * space.mismatch**space.power
            if room < 0:
                break
            for size in range(differing + 1):
                weight = (-1) ** (differing - size) * math.comb(keys - size, differing - size)
                for free in combinations(range(keys), size):
                    tree = self._tree(free, self._reference)
                    total += weight * tree.count(rows, room ** (1 / space.power))
        return total

    def _within(self, radius: float) -> float:
        return float(with_tolerance(radius, self._space.tolerance(self._columns)))

    def _trees_can_count(self, radius: float) -> bool:
        if self._space.has_repeats(self._columns):
            return False
        return self._trees_are_exact or self._within(radius) < self._space.mismatch

    @property
    def _trees_are_exact(self) -> bool:
        """Return whether trees can handle rows that differ in a key.

        The keys must be few, and each must add a term of its own to the distance. Under L2, a
        missing value's mismatch is squared together with the numeric difference, so it does not.
        """
        is_separate = not (self._has_missing and self._space.power == 2)
        return is_separate and len(self._keys) <= _MOST_MISMATCH_TREES

    def _is_tree_faster(self, queries: int) -> bool:
        """Return whether a tree beats brute force, counting the time to build it."""
        if self._reference <= _FEW_ROWS or len(self._numeric) > _MOST_TREE_COLUMNS or not queries:
            return False
        return queries > _FEW_QUERIES or bool(self._trees)

    def _tree(self, free: Columns, copies: int) -> "_Tree":
        """Return a tree in which the `free` keys may differ, with up to `copies` of each point.

        A large tree is built on a thread, so that Ctrl-C and the deadline are still noticed.
        """
        if (free, copies) not in self._trees:
            keys = [key for slot, key in enumerate(self._keys) if slot not in free]
            keys += [] if self._space.groups is None else [self._space.groups]
            build = partial(_Tree, self._space, self._numeric, keys, self._reference, copies)
            is_large = self._reference > _ROWS_WITHOUT_A_THREAD
            self._trees[free, copies] = self._run.wait_for(build) if is_large else build()
        return self._trees[free, copies]

    def _compare_all(self, rows: np.ndarray) -> np.ndarray:
        """Return `distances` by brute force."""
        step, found = 1 + _PAIRS_AT_ONCE // self._reference, np.empty((len(rows), self._k))
        for i in range(0, len(rows), step):
            found[i : i + step] = smallest(self._to_all(rows[i : i + step]), self._k)
        return self._space.root(found)

    def _to_all(self, rows: np.ndarray) -> np.ndarray:
        """Return the distances to every reference row, raised to the metric's power."""
        self._run.check()
        return self._space.summed(self._columns, rows[:, None], slice(self._reference))

    def _search(self, rows: np.ndarray) -> np.ndarray:
        """Return `distances` by querying trees that allow 0, 1, 2... mismatches in turn.

        A row that differs in m keys is at least `mismatch * m ** (1 / p)` away. So a query is
        finished once its k-th distance is no larger than that for the next m. For the others, the
        candidates of all trees so far are merged and measured exactly.
        """
        self._run.check()
        space, keys = self._space, range(len(self._keys))
        found, candidates = self._query((), rows)
        pending = np.arange(len(rows))
        for mismatches in range(1, len(keys) + 1):
            still = found[pending, -1] > space.mismatch * mismatches ** (1 / space.power)
            pending, candidates = pending[still], candidates[still]
            if len(pending) <= _FEW_QUERIES or not self._trees_are_exact:
                found[pending] = self._compare_all(rows[pending])
                break
            more = [self._query(free, rows[pending])[1] for free in combinations(keys, mismatches)]
            candidates = np.sort(np.hstack([candidates, *more]), axis=1)
            summed = space.summed(self._columns, rows[pending, None], candidates)
            summed[(candidates < 0) | (np.diff(candidates, axis=1, prepend=-1) == 0)] = np.inf
            found[pending] = space.root(smallest(summed, self._k))
        return found

    def _query(self, free: Columns, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the k nearest rows in one tree, as `_Tree.query` does, but skip repeats."""
        if not self._space.has_repeats(self._columns):
            return self._tree(free, self._k).query(rows, self._k, self._run)
        return self._query_past_repeats(self._tree(free, self._k), rows, 2 * self._k)

    def _query_past_repeats(
        self, tree: "_Tree", rows: np.ndarray, depth: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Look up `depth` neighbors, and keep the first k that share no reading with the row.

        A row that is left with too few is looked up again, four times as deep.
        """
        self._run.check()
        distances, found = tree.query(rows, depth, self._run)
        has_more, own = found[:, -1] >= 0, rows[:, None]
        distances[self._space.share_a_reading(self._columns, own, found) | (found == own)] = np.inf
        # A reference row is its own first neighbor, even if the tree holds only copies of it.
        distances = np.hstack([np.where(own < self._reference, 0, np.inf), distances])
        order = np.argsort(distances, axis=1, kind="stable")[:, : self._k]
        distances = np.take_along_axis(distances, order, axis=1)
        found = np.take_along_axis(np.hstack([own, found]), order, axis=1)
        found[np.isinf(distances)] = -1
        short = np.flatnonzero(has_more & (found[:, -1] < 0))
        for part in _chunks(short, 1 + _PAIRS_AT_ONCE // depth):
            distances[part], found[part] = self._query_past_repeats(tree, rows[part], 4 * depth)
        return distances, found


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class _Tree:
    """Wrap a KD-tree on the numeric columns, in which only rows with equal keys are neighbors.

    The combined code of the keys is one more axis. Its values are spaced further apart than the
    diameter of the numeric data, and no query looks beyond that diameter.
    """

    def __init__(
        self, space: Space, numeric: list[int], keys: list[np.ndarray], reference: int, copies: int
    ) -> None:
        """Build the tree on the first `reference` rows, with up to `copies` of each point."""
        from scipy.spatial import cKDTree

        self._power = space.power
        axes = [space.values[j] for j in numeric]
        self._diameter, self._numeric_axes = np.inf, len(numeric)
        if keys:
            self._diameter = 2 * sum(float(np.ptp(axis)) for axis in axes) + 1
            axes.append(combined_codes(keys) * (2 * self._diameter))
        self._points = np.column_stack(axes or [np.zeros(space.values.shape[1])])
        # A tree scans identical points one by one, and no query needs more than k of them.
        # Points are not interchangeable if only some of them repeat a reading.
        codes = [space.repeats[j] for j in numeric if j in space.repeats]
        told_apart = np.column_stack([self._points, *codes]) if codes else self._points
        self.rows, self.has_k_copies = _limit_copies(told_apart[:reference], copies)
        held = self._points[:reference] if len(self.rows) == reference else self._points[self.rows]
        self.index: Any = cKDTree(held, leafsize=24, balanced_tree=False, compact_nodes=False)

    def query(self, rows: np.ndarray, k: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances to the k nearest rows, and those rows' positions in the space.

        Both have shape (len(rows), k), and are padded with infinity and -1 where there are too few.
        """
        distances, slots = self.index.query(
            self._points[rows],
            k=np.arange(1, k + 1),
            p=self._power,
            distance_upper_bound=self._diameter,
            workers=run.workers if len(rows) > 2_000 else 1,
        )
        found = slots < len(self.rows)
        return distances, np.where(found, self.rows.take(slots, mode="clip"), -1)

    def count(self, rows: np.ndarray, radius: float) -> np.ndarray:
        """Return how many points with the same keys are within the radius of each row.

        With at most one numeric column, two binary searches replace the tree.
        """
        radius = min(radius, self._diameter)
        if self._numeric_axes < 2:
            own = self._on_one_line(self._points[rows])
            reach = 1j * radius * self._numeric_axes
            ends = np.searchsorted(self._line, own + reach, side="right")
            return ends - np.searchsorted(self._line, own - reach)
        return self.index.query_ball_point(
            self._points[rows], radius, self._power, return_length=True
        )

    @cached_property
    def _line(self) -> np.ndarray:
        return np.sort(self._on_one_line(self._points[self.rows]))

    def _on_one_line(self, points: np.ndarray) -> np.ndarray:
        """Return each point as `key + 1j * value`, which NumPy sorts by key and then by value."""
        key = points[:, self._numeric_axes :].sum(axis=1)
        return key + 1j * points[:, : self._numeric_axes].sum(axis=1)


def _limit_copies(points: np.ndarray, copies: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows to keep, and a mask of the rows whose point occurs `copies` times or more.

    At most `copies` of each point are kept. Finding duplicates is slow, so a sample is hashed
    first. If no point looks frequent enough to slow a tree down, or none exceeds the limit, all
    rows are kept and the mask is all False.
    """
    everything = np.arange(len(points)), np.zeros(len(points), dtype=bool)
    sample = points[:: max(1, len(points) // 500)]
    mixed = np.sort(sample @ np.sqrt(np.arange(2.0, 2 + sample.shape[1])))
    few = max(1, _FEW_COPIES * len(sample) // len(points))
    if copies >= len(points) or not (mixed[few:] == mixed[:-few]).any():
        return everything
    codes = combined_codes(list(points.T))
    counts = np.bincount(codes)
    if counts.max() <= copies:
        return everything
    order = np.argsort(codes.astype(np.uint16) if len(counts) < 2**16 else codes, kind="stable")
    rank = np.arange(len(points)) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[rank < copies], counts[codes] >= copies
