"""The facts behind a sentence: a row's value, and what comparable normal rows have.

Bounds are rounded first and rows are counted afterwards, so the printed numbers are the true ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pandas_outlier._statistics import LARGEST, difference, equal_to, median_and_mad, present
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import recorded_decimals, round_down, round_up, rounded

_ENOUGH_PEERS = 8
_MOST_COMPARED = 20_000

Pattern = Literal["outside", "gap", "tail", "share", "no peers"]


@dataclass(frozen=True)
class Cell:
    column: Column
    value: float
    decimals: int


@dataclass(frozen=True)
class Condition:
    """Peers lie from `low` to `high`, both included. Without them, they share the row's value."""

    cell: Cell
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    """What `pattern` says of the peers' values in the target column:

    - outside: all are from `low` to `high`.
    - gap: only `count` are strictly between `low` and `high`.
    - tail: `count` are as far out as the row, and at least 90% are from `low` to `high`.
    - share: `count` have the row's category, or are missing as it is; `usual` have level `low`.
    """

    target: Cell
    conditions: tuple[Condition, ...]
    peers: int
    pattern: Pattern
    low: float = math.nan
    high: float = math.nan
    count: int = 0
    usual: int = 0
    clarity: float = 0.0


class Comparer:
    def __init__(self, columns: Sequence[Column], normal: np.ndarray) -> None:
        self._columns, self._normal = columns, normal
        self._profiles: dict[int, _NormalValues] = {}

    def compare(self, row: int, features: Sequence[int], context: Sequence[int] = ()) -> Comparison:
        """Tries each feature as the one that is off, given the others, and keeps the clearest."""
        for j in (*features, *context):
            if j not in self._profiles:
                self._profiles[j] = _NormalValues(self._columns[j], self._normal)
        profiles = {j: self._profiles[j] for j in (*features, *context)}
        cells = {j: profile.cell(row) for j, profile in profiles.items()}
        step = max(1, int(self._normal.sum()) // _MOST_COMPARED)
        apart = {j: profiles[j].distance(cells[j].value, step, j in context) for j in profiles}

        def attempt(target: int, width: float, step: int) -> Comparison:
            given = [j for j in profiles if j != target]
            conditions = [
                Condition(cells[j]) if j in context else profiles[j].window(cells[j], width)
                for j in given
            ]
            peers = profiles[target].values[::step]
            if given:
                masks = [profiles[j].meets(c, step) for j, c in zip(given, conditions, strict=True)]
                peers = peers[np.logical_and.reduce(masks)]
                if len(given) > 2:  # In a long list, a condition that all rows meet is clutter.
                    conditions = [
                        c for c, mask in zip(conditions, masks, strict=True) if not mask.all()
                    ]
            return profiles[target].contrast(cells[target], tuple(conditions), peers)

        tries: list[tuple[float, int, int, float, Comparison]] = []
        for target in sorted(features):
            others = [apart[j] for j in profiles if j != target]
            for width in _widths(np.max(others, axis=0)) if others else [0.0]:
                found = attempt(target, width, step)
                # A wide window holds more rows, but they are less comparable.
                tries.append(
                    (round(found.clarity / (1 + width / 2), 6), -len(tries), target, width, found)
                )
        _, _, target, width, found = max(tries)
        return found if step == 1 else attempt(target, width, 1)


def _widths(distances: np.ndarray) -> list[float]:
    """Half-widths, in standard deviations, that take in a few, some and many normal rows."""
    finite = np.sort(distances[np.isfinite(distances)])
    if not len(finite):
        return [0.25]
    return sorted({float(finite[min(count, len(finite)) - 1]) for count in (10, 25, 60, 200)})


class _NormalValues:
    def __init__(self, column: Column, normal: np.ndarray) -> None:
        self._column, self.values = column, column.values[normal]
        self._spread, self._decimals = 1.0, 0
        if not column.is_category:
            everyone = present(column.values)
            self._spread = median_and_mad(present(self.values))[1]
            if not self._spread > 0:
                self._spread = median_and_mad(everyone)[1] or abs(everyone[0]) or 1.0
            self._decimals = recorded_decimals(column.field, everyone, self._spread)

    def cell(self, row: int) -> Cell:
        return Cell(self._column, float(self._column.values[row]), self._decimals)

    def distance(self, value: float, step: int, must_equal: bool) -> np.ndarray:
        values = self.values[::step]
        if self._column.is_category or math.isnan(value) or must_equal:
            return np.where(equal_to(values, value), 0, np.inf)
        with np.errstate(over="ignore"):
            return np.nan_to_num(np.abs(values - value) / self._spread, nan=np.inf)

    def window(self, cell: Cell, width: float) -> Condition:
        if self._column.is_category or math.isnan(cell.value):
            return Condition(cell)
        half = width * self._spread
        inside = self.values[np.abs(difference(self.values, cell.value)) <= half * (1 + 1e-9)]
        low, high = inside.min(initial=cell.value), inside.max(initial=cell.value)
        if low == high == self._column.field.stored(rounded(cell.value, self._decimals)):
            return Condition(cell)
        return Condition(cell, *self._outward(low, high, cell.decimals))

    def meets(self, condition: Condition, step: int) -> np.ndarray:
        values = self.values[::step]
        if condition.low is None or condition.high is None:
            return equal_to(values, condition.cell.value)
        stored = self._column.field.stored
        return (values >= stored(condition.low)) & (values <= stored(condition.high))

    def contrast(
        self, cell: Cell, conditions: tuple[Condition, ...], peers: np.ndarray
    ) -> Comparison:
        is_level = self._column.is_category or math.isnan(cell.value)
        if not is_level:
            peers = present(peers)
        count, value = len(peers), cell.value
        if not count:
            return Comparison(cell, conditions, 0, "no peers", clarity=-1)
        trust = min(1, count / _ENOUGH_PEERS) ** 2 * math.log1p(count)
        if is_level:
            alike = int(equal_to(peers, value).sum())
            sizes = np.bincount(peers) if self._column.is_category else np.zeros(1)
            clarity = trust * 0.5 * (1 - alike / count) ** 8 / (1 + alike / 5)
            usual = float(sizes.argmax()), math.nan, alike, int(sizes.max())
            return Comparison(cell, conditions, count, "share", *usual, clarity=clarity)
        least, most = float(peers.min()), float(peers.max())
        if not least <= value <= most:
            beyond = min(max(least - value, value - most), LARGEST / 4)
            clarity = trust * (0.3 + beyond / (beyond + 0.5 * (most - least) + 0.05 * self._spread))
            # Enough decimals to show that the value is beyond the range.
            cell = replace(cell, decimals=max(cell.decimals, self._to_tell_apart(beyond)))
            low, high = self._outward(least, most, cell.decimals)
            return Comparison(cell, conditions, count, "outside", low, high, clarity=clarity)
        below, above = np.sort(peers[peers < value]), np.sort(peers[peers > value])
        further = count - max(len(below), len(above))
        if further <= 0.05 * count:
            ordered, rank = np.sort(peers), count // 20
            low, high = self._outward(ordered[rank], ordered[-1 - rank], cell.decimals)
            clarity = trust * 0.3 * (1 - 20 * further / (count + 1))
            return Comparison(cell, conditions, count, "tail", low, high, further, clarity=clarity)
        # A stray normal row or two should not hide a hole.
        strays = min(count // 200, 2)
        low = below[max(0, len(below) - 1 - strays)] if len(below) else value
        high = above[min(strays, len(above) - 1)] if len(above) else value
        clarity = trust * 0.6 * min(value - low, high - value) / (most - least or 1)
        high, low = self._outward(high, low, cell.decimals)
        stored = self._column.field.stored
        inside = int(((peers > stored(low)) & (peers < stored(high))).sum())
        if not low < value < high:
            alike = int((peers == value).sum())
            return Comparison(cell, conditions, count, "share", count=alike)
        return Comparison(cell, conditions, count, "gap", low, high, inside, clarity=clarity)

    def _to_tell_apart(self, distance: float) -> int:
        return min(-math.floor(math.log10(distance * 1.001)), self._decimals + 3)

    def _outward(self, low: float, high: float, decimals: int) -> tuple[float, float]:
        field = self._column.field
        return round_down(field, low, decimals), round_up(field, high, decimals)
