"""Find the reference rows that a row is best compared with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._engine.findings.peer_statistics import AmongPeers, Peers
from pandas_outlier._engine.findings.sorted_column import POOL, SortedColumn
from pandas_outlier._table.column import Column

# Windows of these many rows are tried, from closely comparable to well supported.
_WINDOW_ROWS = (10, 25, 60, 200)
# The cache of peers is emptied at this many values, to bound its memory.
_REMEMBERED_VALUES = 5_000_000
# Each entry of the cache takes as much memory as this many values, beside its own.
_OVERHEAD = 200
# Clarity is rounded to this many decimals, so that ties do not depend on the units.
_DECIMALS = 6


class PeerFinder:
    """Select a row's peers by conditions on other columns, and cache their values.

    `counted` masks the reference rows and the flagged ones, which may be unusual in the same way as
    the row. `suspects` gives, by column, the rows whose cells are masked or blamed. The other
    reference rows are called trusted.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        reference: np.ndarray,
        counted: np.ndarray | None = None,
        suspects: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        """Prepare an index of each column, which is sorted when it is first used."""
        self._suspects = suspects or {}
        self._reference = reference
        self._counted = reference if counted is None else counted
        self.columns = [SortedColumn(column, reference, self._counted) for column in columns]
        self._by_field = {ordered.field: ordered for ordered in self.columns}
        self._peers: dict[tuple[object, ...], Peers] = {}

        self._remembered = 0

    def compare(
        self,
        row: int,
        features: Sequence[int],
        context: Sequence[int] = (),
        targets: Sequence[int] | None = None,
    ) -> Comparison:
        """Return the comparison that shows most clearly how a row is unusual in some features.

        Each of `targets`, or else of `features`, is compared among the rows that are near this one
        in the other features and share its `context`, for several sizes of window.
        """
        candidates: list[tuple[float, int, Comparison]] = []
        for target in sorted(features if targets is None else targets):
            given = [j for j in features if j != target]
            ordered = self.columns[target]
            for width, conditions in self.windows(row, given, context, _WINDOW_ROWS):
                among = self.among(row, target, conditions)
                is_level = ordered.cell(row).is_level
                found = (
                    among.as_level()
                    if is_level
                    else among.as_number(ordered.spread, may_be_gap=True)
                )
                # A wide window holds more rows, but they are less comparable.
                candidates.append(
                    (round(found.clarity / (1 + width / 2), _DECIMALS), -len(candidates), found)
                )
        return max(candidates)[2]

    def same_as(self, row: int, columns: Sequence[int]) -> tuple[Condition, ...]:
        """Return the conditions that select rows equal to this one in the columns."""
        return tuple(Condition(self.columns[j].cell(row)) for j in columns)

    def windows(
        self, row: int, given: Sequence[int], context: Sequence[int], sizes: Sequence[int]
    ) -> Iterator[tuple[float, tuple[Condition, ...]]]:
        """Yield `(half-width, conditions)` for boxes around the row that hold about `sizes` rows.

        A box has the same half-width in each numeric column of `given`, in units of that column's
        robust spread. Categories, two-valued numbers and the context must match exactly. Sizes that
        lead to the same width give one box. Without a numeric column there is one box, of width 0.
        """
        cells = {j: self.columns[j].cell(row) for j in (*given, *context)}
        near = [j for j in given if not (cells[j].is_level or self.columns[j].is_flag)]
        if not near:
            yield 0.0, self.same_as(row, list(cells))
            return
        pool, widths = self._widths(cells, near, sizes)
        for width in widths:
            conditions = [
                self.columns[j].window(pool, cell, width) if j in near else Condition(cell)
                for j, cell in cells.items()
            ]
            if len(conditions) > 2:  # In a long list, a condition that all rows meet is clutter.
                conditions = [
                    c for c in conditions if not self._by_field[c.cell.field].holds_for_all(c)
                ]
            yield width, tuple(conditions)

    def _widths(
        self, cells: Mapping[int, Cell], near: Sequence[int], sizes: Sequence[int]
    ) -> tuple[np.ndarray, Iterable[float]]:
        """Return a pool of candidate rows, and the distance to its k-th nearest for each size k.

        The distance is the Chebyshev distance over the columns `near`, and infinite if another cell
        differs. Large pools are thinned, so a window may hold more rows than was asked.
        """
        pools = [
            self.columns[j].rows(Condition(cell)) for j, cell in cells.items() if j not in near
        ]
        pool = min([self.columns[near[0]].nearest(cells[near[0]].value), *pools], key=len)
        pool = pool[self._reference[pool]][:: 1 + len(pool) // (2 * POOL)]
        apart = [self.columns[j].distance(pool, cell, j in near) for j, cell in cells.items()]
        distances = np.sort(np.max(apart, axis=0))
        finite = distances[np.isfinite(distances)].tolist() or [0.0]
        return pool, dict.fromkeys(finite[min(size, len(finite)) - 1] for size in sizes)

    def among(self, row: int, target: int, conditions: tuple[Condition, ...]) -> AmongPeers:
        """Return the row's cell in `target`, paired with the peers that meet the conditions."""
        is_peer = self._reference.item(row)
        peers = self.peers(target, conditions)
        is_flagged = not is_peer and self._counted.item(row)
        return AmongPeers(self.columns[target].cell(row), conditions, peers, is_peer, is_flagged)

    def peers(self, target: int, conditions: tuple[Condition, ...]) -> Peers:
        """Return the target's values in the counted rows that meet the conditions."""
        key = (target, *((c.cell.field, *self._by_field[c.cell.field].ends(c)) for c in conditions))
        if key not in self._peers:
            if self._remembered > _REMEMBERED_VALUES:
                self._peers, self._remembered = {}, 0
            rows = self.meeting(conditions)
            values = self.columns[target].values[rows] * 1.0
            is_reference = self._reference[rows]
            is_trusted = is_reference & ~np.isin(rows, self._suspects.get(target, ()))
            self._peers[key] = Peers(
                values[is_reference], values[~is_reference], values[is_trusted]
            )
            self._remembered += len(rows) + _OVERHEAD
        return self._peers[key]

    def meeting(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Return the positions of the counted rows that meet all the conditions."""
        if not conditions:
            return np.flatnonzero(self._counted)
        rows = min((self._by_field[c.cell.field].rows(c) for c in conditions), key=len)
        for condition in conditions if len(conditions) > 1 else ():
            rows = rows[self._by_field[condition.cell.field].meets(rows, condition)]
        return rows
