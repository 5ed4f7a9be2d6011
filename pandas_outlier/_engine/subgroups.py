"""Find subgroups that a check is wrong about, so that their rows are not reported as errors.

Errors fall on rows of every sort. If most lorries seem too heavy, the check is wrong about lorries.
This is subgroup discovery with one condition, in which the target is "scored far out by the check".
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import AMOUNT, COMMON, UNKNOWN
from pandas_outlier._engine.protocol import Check

# A row is far out from this `-log p`, which one ordinary cell in 400 reaches.
_FAR_SCORE = 6.0
# One value of a continuous number needs this many far rows. Fewer may be wrong in both columns.
_LEAST_ROWS = 10
# A subgroup by a level needs only this many.
_LEAST_LEVEL_ROWS = 3
# A check that has this share of a level's rows far out is wrong about that level.
_FAR_SHARE = 1 / 6
# One that names an error type has better grounds, so it takes this share to overrule it.
_FAR_SHARE_IF_NAMED = 1 / 2
# An exact error type, such as a filler, is overruled only by this share.
_FAR_SHARE_IF_EXACT = 0.95
# A factor above this is a wrong unit, which often affects several numbers of a row at once.
_UNIT_FACTOR = 50
# A subgroup's usual score starts from this quantile of its far rows, since a few may be errors.
_USUAL_QUANTILE = 0.9
# It is multiplied by this, to leave room for the rest of the subgroup's own tail.
_MARGIN = 1.2
# Chance may produce a subgroup for one check in this many.
_ONE_FALSE_IN = 10
# The multiple-testing correction assumes this many levels in each column.
_ASSUMED_LEVELS = 100


class Subgroup(NamedTuple):
    """Select the rows that have one of these values in a column."""

    column: int
    values: np.ndarray  # NaN stands for a missing value.
    neg_log_p: float = 0.0  # The score that is usual for them.

    def holds(self, cells: Cells) -> np.ndarray:
        """Return a mask of the rows that belong to the subgroup."""
        return pd.Index(cells.values(self.column)).isin(self.values)


def _requirements(check: Check) -> tuple[float, bool]:
    """Return how hard it is for a subgroup to overrule this check, as `(share, needs_a_level)`.

    More than `share` of the subgroup's rows must be far out. The more a check knows of the cause,
    the higher that is. With `needs_a_level`, only a category or a special value can define the
    subgroup, and no single value of a continuous number.
    """
    if (error_type := check.error_type) is None:
        return (_FAR_SHARE_IF_NAMED, True) if check.names_cause else (_FAR_SHARE, False)
    if error_type.is_approximate:
        return _FAR_SHARE_IF_NAMED, not 1 / _UNIT_FACTOR < error_type.jacobian < _UNIT_FACTOR
    return _FAR_SHARE_IF_EXACT if check.is_exact else _FAR_SHARE_IF_NAMED, True


class SubgroupFinder:
    """Search some reference rows for the subgroups of each check.

    A date defines no subgroup, since real faults often last for a period.
    """

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._usable = [
            j
            for j, each in enumerate(cells.columns)
            if not (each.kind == "date" or each.field.is_year)
        ]

    def subgroups(self, check: Check) -> Iterator[Subgroup]:
        """Yield the subgroups in which the check scores too many rows as far out."""
        if not (check.has_exceptions and self._usable):
            return
        neg_log_p = check.neg_log_p(self._cells)
        is_far = neg_log_p > _FAR_SCORE
        if is_far.sum() >= _LEAST_LEVEL_ROWS:
            for subgroup in self._by_value(check, is_far):
                usual = np.quantile(
                    neg_log_p[is_far & subgroup.holds(self._cells)], _USUAL_QUANTILE, method="lower"
                )
                yield subgroup._replace(neg_log_p=_MARGIN * usual)

    @cached_property
    def _value_table(self) -> tuple[np.ndarray, ...]:
        """Return a code for every cell, and five arrays that describe the codes.

        The cell codes have shape `(n_rows, n_columns)`. They number the sorted distinct values of
        one column after another. For each code follow its column, its value, its number of rows,
        whether it is an ordinary amount, and whether it may be an error itself.
        """
        cells, codes, parts, start = self._cells, [], [], 0
        for j in self._usable:
            values, first, inverse, sizes = np.unique(cells.values(j), True, True, True)
            is_level = cells.columns[j].is_category or cells.codings[j].few_values is not None
            states = np.zeros(len(first)) if cells.columns[j].is_category else cells.state(j)[first]
            is_amount = (states == AMOUNT) & (not is_level)
            # One error does not excuse another.
            is_error = (states == UNKNOWN) | (is_amount & (values == 0))
            codes.append(start + inverse)
            parts.append(np.broadcast_arrays(j, values, sizes, is_amount, is_error))
            start += len(values)
        return np.column_stack(codes), *(np.concatenate(each) for each in zip(*parts, strict=True))

    def _by_value(self, check: Check, is_far: np.ndarray) -> Iterator[Subgroup]:
        """Yield a subgroup for each column that has values with a large share of far rows.

        The count of those rows must also be significant: over twice the expected one, and unlikely
        by the Chernoff bound for a Poisson tail, with a Bonferroni correction for all levels. A
        value of the check's own target counts only if it is common, and never against a law or a
        named cause. A value that may be an error itself, such as a filler, never does.
        """
        codes, columns, values, sizes, is_amount, is_error = self._value_table
        share, needs_a_level = _requirements(check)
        found, counts = np.unique(codes[is_far], return_counts=True)
        is_target = np.isin(columns[found], check.columns_at_fault)
        least = np.where(
            is_amount[found], math.inf if needs_a_level else _LEAST_ROWS, float(_LEAST_LEVEL_ROWS)
        )
        # A common value that is mostly far, as a flat fare is, accounts for itself.
        least[is_target] = (
            math.inf
            if check.names_cause or check.is_exact
            else max(_LEAST_ROWS, COMMON * len(self._cells))
        )
        is_large = (counts >= least) & (
            counts > np.where(is_target, _FAR_SHARE_IF_NAMED, share) * sizes[found]
        )
        expected = sizes[found] * is_far.mean()
        neg_log_p = counts * np.log(counts / expected) - counts + expected
        critical = math.log(_ONE_FALSE_IN * _ASSUMED_LEVELS * len(self._usable))
        found = found[
            is_large & ~is_error[found] & (counts > 2 * expected) & (neg_log_p > critical)
        ]
        for j in np.unique(columns[found]).tolist():
            yield Subgroup(j, values[found[columns[found] == j]])
