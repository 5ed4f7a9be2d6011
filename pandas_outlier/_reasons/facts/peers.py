"""Find the reference rows that a row is best compared with."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pandas_outlier._reasons.facts.comparison import Comparison, Likeness
from pandas_outlier._reasons.facts.sorted_column import POOL, SortedColumn
from pandas_outlier._reasons.facts.standing import Peers, Standing
from pandas_outlier._table.column import Column

# Windows that take in a few, some and many rows.
_WINDOW_ROWS = (10, 25, 60, 200)
_REMEMBERED_VALUES = 5_000_000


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
                standing = self.standing(row, target, conditions)
                is_level = ordered.cell(row).is_level
                found = (
                    standing.as_level() if is_level else standing.as_number(ordered.spread, True)
                )
                # A wide window holds more rows, but they are less comparable.
                tries.append((round(found.clarity / (1 + width / 2), 6), -len(tries), found))
        return max(tries)[2]

    def same_as(self, row: int, columns: Sequence[int]) -> tuple[Likeness, ...]:
        return tuple(Likeness(self.columns[j].cell(row)) for j in columns)

    def windows(
        self, row: int, given: Sequence[int], context: Sequence[int], sizes: Sequence[int]
    ) -> Iterator[tuple[float, tuple[Likeness, ...]]]:
        """Conditions that about so many rows meet, each after its half-width in spreads."""
        cells = {j: self.columns[j].cell(row) for j in (*given, *context)}
        near = [j for j in given if not (cells[j].is_level or self.columns[j].is_flag)]
        if not near:
            yield 0.0, self.same_as(row, list(cells))
            return
        pools = [self.columns[j].rows(Likeness(cell)) for j, cell in cells.items() if j not in near]
        pool = min([self.columns[near[0]].nearest(cells[near[0]].value), *pools], key=len)
        pool = pool[self._reference[pool]][:: 1 + len(pool) // (4 * POOL)]
        apart = [self.columns[j].distance(pool, cell, j in near) for j, cell in cells.items()]
        distances = np.sort(np.max(apart, axis=0))
        finite = distances[np.isfinite(distances)] if np.isfinite(distances[:1]).any() else [0.25]
        for width in dict.fromkeys(float(finite[min(size, len(finite)) - 1]) for size in sizes):
            conditions = [
                self.columns[j].window(pool, cell, width) if j in near else Likeness(cell)
                for j, cell in cells.items()
            ]
            if len(conditions) > 2:  # In a long list, a condition that all rows meet is clutter.
                conditions = [c for c in conditions if not self._by_field[c.cell.field].is_idle(c)]
            yield width, tuple(conditions)

    def standing(self, row: int, target: int, conditions: tuple[Likeness, ...]) -> Standing:
        ordered = self.columns[target]
        key = (target, *((c.cell.field, *self._by_field[c.cell.field].ends(c)) for c in conditions))
        if key not in self._peers:
            if self._remembered > _REMEMBERED_VALUES:
                self._peers, self._remembered = {}, 0
            rows = self.meeting(conditions)
            values, is_reference = ordered.values[rows] * 1.0, self._reference[rows]
            is_trusted = is_reference & self._trust(target)[rows]
            self._peers[key] = Peers(
                values[is_reference], values[~is_reference], values[is_trusted]
            )
            self._remembered += len(rows) + 200
        is_peer = bool(self._reference[row])
        is_flagged = bool(self._counted[row]) and not is_peer
        return Standing(ordered.cell(row), conditions, self._peers[key], is_peer, is_flagged)

    def _trust(self, j: int) -> np.ndarray:
        if j not in self._trusted:
            self._trusted[j] = np.ones(len(self._reference), dtype=bool)
            self._trusted[j][self._suspects.get(j, [])] = False
        return self._trusted[j]

    def meeting(self, conditions: Sequence[Likeness]) -> np.ndarray:
        """The counted rows that meet all the conditions."""
        if not conditions:
            return np.flatnonzero(self._counted)
        rows = min((self._by_field[c.cell.field].rows(c) for c in conditions), key=len)
        for condition in conditions[: None if len(conditions) > 1 else 0]:
            rows = rows[self._by_field[condition.cell.field].meets(rows, condition)]
        return rows
