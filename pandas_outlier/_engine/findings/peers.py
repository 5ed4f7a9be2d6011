"""Find the reference rows that a row is best compared with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from pandas_outlier._engine.findings.among_peers import AmongPeers, Peers
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._engine.findings.sorted_column import POOL, SortedColumn
from pandas_outlier._table.column import Column

# Windows that take in a few, some and many rows.
_WINDOW_ROWS = (10, 25, 60, 200)
# Peers are remembered up to so many values. Each set of them costs as much as the second figure.
_REMEMBERED_VALUES, _OVERHEAD = 5_000_000, 200
_DECIMALS = 6  # Ties in clarity must not depend on the units.


class PeerFinder:
    """`counted` masks the rows that may share an oddity: the reference rows, and flagged ones.

    `suspects` gives, for some columns, the rows whose cells are distrusted.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        reference: np.ndarray,
        counted: np.ndarray | None = None,
        suspects: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        self._suspects = suspects or {}
        self._reference, self._counted = reference, reference if counted is None else counted
        self.columns = [SortedColumn(column, reference, self._counted) for column in columns]
        self._by_field = {ordered.field: ordered for ordered in self.columns}
        self._peers: dict[tuple[object, ...], Peers] = {}
        self._trusted: dict[int, np.ndarray] = {}
        self._remembered = 0

    def compare(
        self,
        row: int,
        features: Sequence[int],
        context: Sequence[int] = (),
        targets: Sequence[int] | None = None,
    ) -> Comparison:
        """Tries each feature as the one that is off, given the others, and keeps the clearest."""
        tries: list[tuple[float, int, Comparison]] = []
        for target in sorted(features if targets is None else targets):
            given, ordered = [j for j in features if j != target], self.columns[target]
            for width, conditions in self.windows(row, given, context, _WINDOW_ROWS):
                among = self.among(row, target, conditions)
                is_level = ordered.cell(row).is_level
                found = among.as_level() if is_level else among.as_number(ordered.spread, True)
                # A wide window holds more rows, but they are less comparable.
                tries.append(
                    (round(found.clarity / (1 + width / 2), _DECIMALS), -len(tries), found)
                )
        return max(tries)[2]

    def same_as(self, row: int, columns: Sequence[int]) -> tuple[Condition, ...]:
        return tuple(Condition(self.columns[j].cell(row)) for j in columns)

    def windows(
        self, row: int, given: Sequence[int], context: Sequence[int], sizes: Sequence[int]
    ) -> Iterator[tuple[float, tuple[Condition, ...]]]:
        """Conditions that about so many rows meet, each after its half-width in spreads."""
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
                conditions = [c for c in conditions if not self._by_field[c.cell.field].is_idle(c)]
            yield width, tuple(conditions)

    def _widths(
        self, cells: Mapping[int, Cell], near: Sequence[int], sizes: Sequence[int]
    ) -> tuple[np.ndarray, Iterable[float]]:
        """Some rows around these cells, and how far off the nearest so many of them lie."""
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
        is_peer, peers = self._reference.item(row), self.peers(target, conditions)
        is_flagged = not is_peer and self._counted.item(row)
        return AmongPeers(self.columns[target].cell(row), conditions, peers, is_peer, is_flagged)

    def peers(self, target: int, conditions: tuple[Condition, ...]) -> Peers:
        key = (target, *((c.cell.field, *self._by_field[c.cell.field].ends(c)) for c in conditions))
        if key not in self._peers:
            if self._remembered > _REMEMBERED_VALUES:
                self._peers, self._remembered = {}, 0
            rows = self.meeting(conditions)
            values, is_reference = self.columns[target].values[rows] * 1.0, self._reference[rows]
            is_trusted = is_reference & self._trust(target)[rows]
            self._peers[key] = Peers(
                values[is_reference], values[~is_reference], values[is_trusted]
            )
            self._remembered += len(rows) + _OVERHEAD
        return self._peers[key]

    def _trust(self, j: int) -> np.ndarray:
        if j not in self._trusted:
            self._trusted[j] = np.ones(len(self._reference), dtype=bool)
            self._trusted[j][self._suspects.get(j, [])] = False
        return self._trusted[j]

    def meeting(self, conditions: Sequence[Condition]) -> np.ndarray:
        """The counted rows that meet all the conditions."""
        if not conditions:
            return np.flatnonzero(self._counted)
        rows = min((self._by_field[c.cell.field].rows(c) for c in conditions), key=len)
        for condition in conditions if len(conditions) > 1 else ():
            rows = rows[self._by_field[condition.cell.field].meets(rows, condition)]
        return rows
