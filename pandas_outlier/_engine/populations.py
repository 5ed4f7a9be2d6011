"""A second population: rows that surprise a check together, and that another column accounts for.

Errors fall on rows of every sort. If most lorries are too heavy, the check is wrong about lorries.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import AMOUNT, COMMON, UNKNOWN
from pandas_outlier._engine.protocol import Check
from pandas_outlier._table.column import Column

# A cell surprises a check from here on: one ordinary cell in 400 does.
_SURPRISING = 6.0
# Fewer rows that are far out in two numbers at once may well be wrong in both.
_LEAST_ROWS = 10
# A number runs with time, as a meter does, if it rises so often between so many sampled rows.
_RISING, _CLOCKED_ROWS = 0.9, 200
# So many far rows with one level show a population. For a slip it is the first share of the level's
# rows at least, and for a filler the second. A check that fails the third is wrong about them.
_SEVERAL, _MOST, _NEARLY_ALL, _SOME = 3, 1 / 2, 0.95, 1 / 6
# Units slip in several columns at once, and no population is so many times another.
_GROSS = 50
# A population may be this much more surprising than this share of its far rows are.
_MARGIN, _BULK = 1.2, 0.9
# Chance may show a population once in so many tries, of about so many levels in each column.
_SELDOM, _LEVELS = 10, 100


class Population(NamedTuple):
    """The rows with one of these values in a column, or else with an amount between two ends."""

    column: int
    values: np.ndarray | None = None
    ends: tuple[float, float] = (math.nan, math.nan)
    neg_log_p: float = 0.0  # How much they surprise the check without being odd.

    def holds(self, cells: Cells, rows: np.ndarray) -> np.ndarray:
        own = np.nan_to_num(cells.values(self.column)[rows], nan=-math.inf, posinf=math.inf)
        if self.values is not None:
            return np.isin(own, self.values)
        return (own > self.ends[0]) & (own < self.ends[1])


def _timeless(cells: Cells) -> list[int]:
    columns = dict(enumerate(cells.columns))
    dates = [j for j, column in columns.items() if column.kind == "date" or column.field.is_year]
    clock = cells.rows.clock
    if clock is None:
        return list(columns)
    in_order = np.argsort(clock.values, kind="stable")[:: 1 + len(cells) // _CLOCKED_ROWS]

    def runs_on(column: Column) -> bool:
        steps = np.diff(present(column.values[in_order] * 1.0))
        rises = int(np.sum(steps > 0))
        return not column.is_category and rises > _RISING * max(_LEAST_ROWS, len(steps))

    return [j for j, column in columns.items() if j not in dates and not runs_on(column)]


def _what_it_takes(check: Check) -> tuple[float, bool]:
    """The share of a level's rows that must be far, and whether only a level can excuse them."""
    if (error_type := check.error_type) is None:
        return (_MOST, True) if check.knows_the_fault else (_SOME, False)
    if error_type.is_approximate:
        return _MOST, not 1 / _GROSS < error_type.stretch < _GROSS
    return _NEARLY_ALL if check.is_exact else _MOST, True


class Census:
    """Finds the reference rows' populations.

    Dates account for none, since faults have spells. Nor does a number that runs with them.
    """

    def __init__(self, cells: Cells) -> None:
        self._cells, self._usable = cells, cells.once("timeless", lambda: _timeless(cells))

    def populations(self, check: Check, neg_log_p: np.ndarray) -> Iterator[Population]:
        cells = self._cells
        far = np.flatnonzero(neg_log_p > _SURPRISING)
        if len(far) < _SEVERAL or not self._usable:
            return
        share, is_gross = _what_it_takes(check)
        found = list(self._by_value(check, far, share, not is_gross))
        if len(far) >= _LEAST_ROWS and not is_gross:
            found += self._by_amount(check, far)
        for population in found:
            own = neg_log_p[far[population.holds(cells, far)]]
            yield population._replace(neg_log_p=_MARGIN * np.quantile(own, _BULK, method="lower"))

    @cached_property
    def _table(self) -> tuple[np.ndarray, ...]:
        """(rows, columns) of codes for the values, which run on from column to column.

        And for each code its column, its value, its rows, and whether it is an amount.
        """
        cells, codes, parts, start = self._cells, [], [], 0
        for j in self._usable:
            own = np.nan_to_num(cells.values(j) * 1.0, nan=-math.inf)
            values, first, inverse, sizes = np.unique(own, True, True, True)
            is_level = cells.columns[j].is_category or cells.codings[j].few_values is not None
            states = np.zeros(len(first)) if cells.columns[j].is_category else cells.state(j)[first]
            is_amount = (states == AMOUNT) & (not is_level)
            # One error does not excuse another.
            is_error = (states == UNKNOWN) | (is_amount & (values == 0))
            codes.append(start + inverse)
            parts.append(np.broadcast_arrays(j, values, sizes, is_amount, is_error))
            start += len(values)
        return np.column_stack(codes), *(np.concatenate(each) for each in zip(*parts, strict=True))

    def _by_value(
        self, check: Check, far: np.ndarray, share: float, by_amounts: bool
    ) -> Iterator[Population]:
        codes, columns, values, sizes, is_amount, is_error = self._table
        found, counts = np.unique(codes[far], return_counts=True)
        is_own = np.isin(
            columns[found], check.error_type.columns if check.error_type else [check.target]
        )
        least = np.where(is_amount[found], _LEAST_ROWS if by_amounts else math.inf, float(_SEVERAL))
        # A common value that is mostly far, as a flat fare is, accounts for itself.
        least[is_own] = (
            math.inf
            if check.knows_the_fault or check.is_exact
            else max(_LEAST_ROWS, COMMON * len(self._cells))
        )
        is_large = (counts >= least) & (counts > np.where(is_own, _MOST, share) * sizes[found])
        found = found[
            is_large & ~is_error[found] & self._is_beyond_chance(counts, sizes[found], far, _LEVELS)
        ]
        for j in np.unique(columns[found]).tolist():
            yield Population(j, values[found[columns[found] == j]])

    def _by_amount(self, check: Check, far: np.ndarray) -> Iterator[Population]:
        """In each column, the stretch in which the far rows most outnumber the others."""
        codes, columns, values, sizes, is_amount, is_error = self._table
        own, ranks = np.sort(codes[far], axis=0), np.arange(len(far))[:, None]
        past = self._cells.once("census", lambda: np.cumsum(sizes))[own]
        first, is_usable = past - sizes[own], is_amount[own] & ~is_error[own]
        before = np.where(is_usable, 2 * ranks - first, math.inf)
        gains = np.where(is_usable, 2 * ranks + 2 - past - np.minimum.accumulate(before), -math.inf)
        for slot in np.flatnonzero(gains.max(axis=0) > _LEAST_ROWS / 2 - 1).tolist():
            b = int(gains[:, slot].argmax())
            a, j = int(before[: b + 1, slot].argmin()), self._usable[slot]
            count, size = b - a + 1, past[b, slot] - first[a, slot]
            if (
                j != check.target
                and count >= _LEAST_ROWS
                and self._is_beyond_chance(count, size, far, len(far) ** 2)
            ):
                below, above = own[a, slot] - 1, min(own[b, slot] + 1, len(values) - 1)
                low = values[below] if columns[below] == j and below >= 0 else -math.inf
                high = values[above] if columns[above] == j and above > own[b, slot] else math.inf
                yield Population(j, ends=(low, high))

    def _is_beyond_chance(
        self, counts: np.ndarray | int, sizes: np.ndarray | int, far: np.ndarray, tries: int
    ) -> np.ndarray:
        """By Chernoff's bound, that so many of the far rows fall into one of so many groups."""
        expected = sizes * len(far) / len(self._cells)
        neg_log_p = counts * np.log(counts / expected) - counts + expected
        return np.asarray(
            (counts > 2 * expected) & (neg_log_p > math.log(_SELDOM * tries * len(self._usable)))
        )
