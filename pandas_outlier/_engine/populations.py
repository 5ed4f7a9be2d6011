"""Find subgroups that a check is wrong about, so that their rows are not reported as errors.

Errors fall on rows of every sort. If most lorries seem too heavy, the check is wrong about lorries.
This is subgroup discovery with one condition, in which the target is "scored far out by the check".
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

# A row is far out from this `-log p`, which one ordinary cell in 400 reaches.
_FAR_SCORE = 6.0
# A subgroup by a number needs this many far rows. Fewer may well be wrong in both columns.
_LEAST_ROWS = 10
# A subgroup by a level needs only this many.
_SEVERAL = 3
# A number rises with time, as a meter does, if it does so in this share of the steps.
_RISING = 0.9
# The steps are taken between about this many rows, so that noise does not hide the trend.
_TREND_ROWS = 200
# A check that has this share of a level's rows far out is wrong about that level.
_SOME = 1 / 6
# One that names an error type has better grounds, so it takes this share to overrule it.
_MOST = 1 / 2
# An exact error type, such as a filler, is overruled only by this share.
_NEARLY_ALL = 0.95
# A factor above this is a wrong unit, which often affects several numbers of a row at once.
_GROSS = 50
# A subgroup's usual score starts from this quantile of its far rows, since a few may be errors.
_BULK = 0.9
# It is multiplied by this, to leave room for the rest of the subgroup's own tail.
_MARGIN = 1.2
# Chance may produce a subgroup for one check in this many.
_ONE_FALSE_IN = 10
# The multiple-testing correction assumes this many levels in each column.
_ASSUMED_LEVELS = 100


class Population(NamedTuple):
    """Select the rows with one of these values in a column, or else with one between two ends."""

    column: int
    values: np.ndarray | None = None
    ends: tuple[float, float] = (math.nan, math.nan)
    neg_log_p: float = 0.0  # The score that is usual for them.

    def holds(self, cells: Cells, rows: np.ndarray) -> np.ndarray:
        """Return a mask of the `rows` that belong to it. A missing value is coded as `-inf`."""
        own = np.nan_to_num(cells.values(self.column)[rows], nan=-math.inf, posinf=math.inf)
        if self.values is not None:
            return np.isin(own, self.values)
        return (own > self.ends[0]) & (own < self.ends[1])


def _columns_free_of_time(cells: Cells) -> list[int]:
    """Return the features that are neither dates nor numbers that rise steadily with the date."""
    columns = dict(enumerate(cells.columns))
    dates = [j for j, column in columns.items() if column.kind == "date" or column.field.is_year]
    clock = cells.rows.clock
    if clock is None:
        return list(columns)
    in_order = np.argsort(clock.values, kind="stable")[:: 1 + len(cells) // _TREND_ROWS]

    def rises_with_time(column: Column) -> bool:
        steps = np.diff(present(column.values[in_order] * 1.0))
        rises = int(np.sum(steps > 0))
        return not column.is_category and rises > _RISING * max(_LEAST_ROWS, len(steps))

    return [j for j, column in columns.items() if j not in dates and not rises_with_time(column)]


def _requirements(check: Check) -> tuple[float, bool]:
    """Return the share of a level's rows that must be far out, and whether numbers are barred.

    The more a check knows of the cause, the more it takes to overrule it. If numbers are barred,
    only a category or a special value can define a subgroup.
    """
    if (error_type := check.error_type) is None:
        return (_MOST, True) if check.knows_the_fault else (_SOME, False)
    if error_type.is_approximate:
        return _MOST, not 1 / _GROSS < error_type.stretch < _GROSS
    return _NEARLY_ALL if check.is_exact else _MOST, True


class PopulationFinder:
    """Search some reference rows for the subgroups of each check.

    Neither a date nor a number that rises with it defines a subgroup, since real faults often last
    for a period.
    """

    def __init__(self, cells: Cells) -> None:
        self._cells, self._usable = (
            cells,
            cells.once("timeless", lambda: _columns_free_of_time(cells)),
        )

    def populations(self, check: Check, neg_log_p: np.ndarray) -> Iterator[Population]:
        """Yield the subgroups in which too many rows are far out, given the check's scores."""
        cells = self._cells
        far = np.flatnonzero(neg_log_p > _FAR_SCORE)
        if len(far) < _SEVERAL or not self._usable:
            return
        share, needs_a_level = _requirements(check)
        found = list(self._by_value(check, far, share, not needs_a_level))
        if len(far) >= _LEAST_ROWS and not needs_a_level:
            found += self._by_amount(check, far)
        for population in found:
            own = neg_log_p[far[population.holds(cells, far)]]
            yield population._replace(neg_log_p=_MARGIN * np.quantile(own, _BULK, method="lower"))

    @cached_property
    def _value_table(self) -> tuple[np.ndarray, ...]:
        """Return a code for every cell, and five arrays that describe the codes.

        The cell codes have shape `(n_rows, n_columns)`. They number the sorted distinct values of
        one column after another. For each code follow its column, its value, its number of rows,
        whether it is an ordinary amount, and whether it may be an error itself.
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
        """Yield a subgroup for each column with values of which over `share` of the rows are far.

        The values of continuous numbers count only with `by_amounts`.
        """
        codes, columns, values, sizes, is_amount, is_error = self._value_table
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
            is_large
            & ~is_error[found]
            & self._is_beyond_chance(counts, sizes[found], far, _ASSUMED_LEVELS)
        ]
        for j in np.unique(columns[found]).tolist():
            yield Population(j, values[found[columns[found] == j]])

    def _by_amount(self, check: Check, far: np.ndarray) -> Iterator[Population]:
        """Yield, for each number, the interval in which far rows most outnumber the others.

        This is the maximum subarray of the sorted column, with +1 for a far row and -1 for any
        other.
        """
        codes, columns, values, sizes, is_amount, is_error = self._value_table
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
        self, counts: np.ndarray | int, sizes: np.ndarray | int, far: np.ndarray, n_tests: int
    ) -> np.ndarray:
        """Return whether groups of these `sizes` hold significantly many of the far rows.

        The count must be over twice the expected one. Its p-value is the Chernoff bound for a
        Poisson tail, with a Bonferroni correction for `n_tests` groups in every column.
        """
        expected = sizes * len(far) / len(self._cells)
        neg_log_p = counts * np.log(counts / expected) - counts + expected
        return np.asarray(
            (counts > 2 * expected)
            & (neg_log_p > math.log(_ONE_FALSE_IN * n_tests * len(self._usable)))
        )
