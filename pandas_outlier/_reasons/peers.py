"""Find the reference rows that a row is best compared with."""

from collections.abc import Iterator, Sequence

import numpy as np

from pandas_outlier._reasons.comparison import Comparison, Condition
from pandas_outlier._reasons.contrast import Contrast, Peers
from pandas_outlier._reasons.profile import POOL, Profile
from pandas_outlier._table.column import Column

# Windows that take in a few, some and many rows.
_WINDOW_ROWS = (10, 25, 60, 200)
_REMEMBERED_VALUES = 5_000_000


class Comparer:
    """`counted` masks the rows that may share an oddity: the reference rows, and flagged ones."""

    def __init__(
        self, columns: Sequence[Column], reference: np.ndarray, counted: np.ndarray | None = None
    ) -> None:
        self._reference, self._counted = reference, reference if counted is None else counted
        self.profiles = [Profile(column, reference, self._counted) for column in columns]
        self._by_field = {profile.field: profile for profile in self.profiles}
        self._peers: dict[tuple[object, ...], Peers] = {}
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
            given, profile = [j for j in features if j != target], self.profiles[target]
            for width, conditions in self.windows(row, given, context, _WINDOW_ROWS):
                contrast = self.contrast(row, target, conditions)
                is_level = profile.cell(row).is_level
                found = (
                    contrast.as_level() if is_level else contrast.as_number(profile.spread, True)
                )
                # A wide window holds more rows, but they are less comparable.
                tries.append((round(found.clarity / (1 + width / 2), 6), -len(tries), found))
        return max(tries)[2]

    def same_as(self, row: int, columns: Sequence[int]) -> tuple[Condition, ...]:
        return tuple(Condition(self.profiles[j].cell(row)) for j in columns)

    def windows(
        self, row: int, given: Sequence[int], context: Sequence[int], sizes: Sequence[int]
    ) -> Iterator[tuple[float, tuple[Condition, ...]]]:
        """Conditions that about so many rows meet, each after its half-width in spreads."""
        cells = {j: self.profiles[j].cell(row) for j in (*given, *context)}
        near = [j for j in given if not (cells[j].is_level or self.profiles[j].is_flag)]
        if not near:
            yield 0.0, self.same_as(row, list(cells))
            return
        pools = [
            self.profiles[j].rows(Condition(cell)) for j, cell in cells.items() if j not in near
        ]
        pool = min([self.profiles[near[0]].nearest(cells[near[0]].value), *pools], key=len)
        pool = pool[self._reference[pool]][:: 1 + len(pool) // (4 * POOL)]
        apart = [self.profiles[j].distance(pool, cell, j in near) for j, cell in cells.items()]
        distances = np.sort(np.max(apart, axis=0))
        finite = distances[np.isfinite(distances)] if np.isfinite(distances[:1]).any() else [0.25]
        for width in dict.fromkeys(float(finite[min(size, len(finite)) - 1]) for size in sizes):
            conditions = [
                self.profiles[j].window(pool, cell, width) if j in near else Condition(cell)
                for j, cell in cells.items()
            ]
            if len(conditions) > 2:  # In a long list, a condition that all rows meet is clutter.
                conditions = [c for c in conditions if not self._by_field[c.cell.field].is_idle(c)]
            yield width, tuple(conditions)

    def contrast(self, row: int, target: int, conditions: tuple[Condition, ...]) -> Contrast:
        profile = self.profiles[target]
        key = (target, *((c.cell.field, *self._by_field[c.cell.field].ends(c)) for c in conditions))
        if key not in self._peers:
            if self._remembered > _REMEMBERED_VALUES:
                self._peers, self._remembered = {}, 0
            rows = self.meeting(conditions)
            values, is_reference = profile.values[rows] * 1.0, self._reference[rows]
            self._peers[key] = Peers(values[is_reference], values[~is_reference])
            self._remembered += len(rows) + 200
        is_peer = bool(self._reference[row])
        is_flagged = bool(self._counted[row]) and not is_peer
        return Contrast(profile.cell(row), conditions, self._peers[key], is_peer, is_flagged)

    def meeting(self, conditions: Sequence[Condition]) -> np.ndarray:
        """The counted rows that meet all the conditions."""
        if not conditions:
            return np.flatnonzero(self._counted)
        rows = min((self._by_field[c.cell.field].rows(c) for c in conditions), key=len)
        for condition in conditions[: None if len(conditions) > 1 else 0]:
            rows = rows[self._by_field[condition.cell.field].meets(rows, condition)]
        return rows
