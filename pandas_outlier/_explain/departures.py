"""Score how far each cell departs from the reference rows, looking at its own column alone.

A number's score is `-log p + 2 * log(1 + 10 * excess)`. Here p is the geometric mean of two tail
probabilities: the empirical one, as in ECOD (Li et al. 2022), and that of the value's z-score under
Student's t. Ranks suit any shape of column, and the z-score tells the end of a long tail from the
end of a short one. Neither goes below `2 / (n + 1)` for n reference values. From there the `excess`
takes over: the distance beyond the reference range, in units of that range. No term depends on a
column's units, so scores are comparable across columns.
"""

from typing import NamedTuple

import numpy as np

from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS
from pandas_outlier._table.column import Column, combined_codes

# A number is far beyond the reference rows from this excess on: half of their range.
FAR = 0.5
# An excess counts from about this size, the gap between the largest values of a normal sample.
_SMALL_EXCESS = 0.1
# Past that, p is taken to fall with this power of the excess, as in a heavy tail.
_TAIL_INDEX = 2
# Student's t has so many degrees of freedom, since few real columns have tails as light as normal.
_DEGREES_OF_FREEDOM = 10
# An excess stops here, long before it could overflow.
_LARGEST_EXCESS = 1e100


class Departures(NamedTuple):
    """The departures of some cells. Both arrays have the same shape."""

    score: np.ndarray  # About 3 where one reference row in twenty is as unusual.
    excess: np.ndarray  # 0 within the reference range, and for a category or a missing value.


def departures(
    column: Column,
    reference: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Departures:
    """Return the departures of the column's cells at the positions `rows`.

    `reference` is a mask of the rows to compare with. A row that is among them is left out of its
    own comparison. `groups` has a code from 0 for every row, and restricts each comparison to the
    row's own group. Where the compared values are constant and so have no range, any other value
    is far, and the range of the `known` rows (by default the reference rows) says how much more.

    A category is scored by the rarity of its level, and so is whether a number is missing. An
    infinite value means that the cell is unknown, and scores 0.
    """
    groups = np.zeros(len(reference), dtype=int) if groups is None else groups
    if column.is_category:
        return Departures(_rarity(column.values, reference, rows, groups), np.zeros(len(rows)))
    values = column.values / 4  # So that no difference overflows.
    is_finite, is_missing = np.isfinite(values), column.missing
    size, below, above, low, high = _ranks(values, reference & is_finite, rows, groups)
    own = np.where(is_finite[rows] & (size > 0), values[rows], np.nan)
    beyond = np.fmax(np.maximum(low - own, own - high), 0)
    rounding = 4 * column.field.epsilon * np.maximum(np.abs(low), np.abs(high))
    spread = values[(reference if known is None else known) & is_finite]
    whole = np.ptp(spread) if len(spread) else 0
    with np.errstate(all="ignore"):
        if_constant = FAR + beyond / (whole or beyond)
        excess = np.where(high - low > rounding, beyond / (high - low), if_constant)
    # The range of a handful of values says little about the next one.
    excess = excess.clip(max=_LARGEST_EXCESS) * np.minimum(size / LEAST_CONTEXT_ROWS, 1) ** 2
    excess[beyond <= rounding] = 0
    as_far = size - np.maximum(below, above)
    by_rank = np.minimum(2 * (as_far + 1) / (size + 1), 1)
    by_z_score = _t_test(values, reference & is_finite, rows, groups).clip(2 / (size + 1), 1)
    p_squared = by_rank * np.where(np.isnan(by_z_score), by_rank, by_z_score)
    score = _growth(excess) - np.log(p_squared) / 2
    score[np.isnan(own) | ((high - low <= rounding) & (excess == 0))] = 0
    if is_missing.any():
        score = np.maximum(score, _rarity(is_missing, reference, rows, groups))
    return Departures(score, excess)


@np.errstate(all="ignore")
def _t_test(
    values: np.ndarray, reference: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return the two-sided p of each row's z-score among the other reference values of its group.

    A reference row is taken out of its group's mean and sum of squares by the usual downdate. The
    result is NaN where the others have no spread.
    """
    from scipy.special import stdtr

    codes, n_groups = groups[reference], groups.max() + 1
    values = values / np.abs(values[reference]).max(initial=0)  # So that no square overflows.
    sizes = np.bincount(codes, minlength=n_groups)
    deviations = values - (np.bincount(codes, values[reference], n_groups) / sizes)[groups]
    squares = np.bincount(codes, deviations[reference] ** 2, n_groups)[groups[rows]]
    size, is_own = sizes[groups[rows]], reference[rows]
    from_others = deviations[rows] * size / (size - is_own)
    squares = np.where(is_own, squares - deviations[rows] * from_others, squares)
    z_scores = np.abs(from_others) / np.sqrt(squares / (size - is_own - 1))
    return np.where(squares > 0, 2 * stdtr(_DEGREES_OF_FREEDOM, -z_scores), np.nan)


def _growth(excess: np.ndarray | float) -> np.ndarray:
    return _TAIL_INDEX * np.log1p(excess / _SMALL_EXCESS)


def _rarity(
    levels: np.ndarray, reference: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return `-log` of the share of the group's reference rows whose level is as rare.

    So a new level is no surprise where one-off levels are common, as in the Good-Turing estimate.
    Where none is as rare, a new level scores like a number that is far beyond the range.
    """
    codes = combined_codes([groups, levels])
    # Each row counts itself, so that reference rows and other rows are treated alike.
    counts = np.bincount(codes, reference)[codes] + ~reference
    size, _, commoner, _, _ = _ranks(counts, reference, rows, groups)
    is_new = (counts[rows] == 1) & (commoner == size) & (size >= LEAST_CONTEXT_ROWS)
    return np.log((size + 1) / (size - commoner + 1)) + is_new * _growth(FAR)


def _ranks(
    values: np.ndarray, reference: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return `(size, below, above, low, high)` of the other reference values in each row's group.

    Those are their number, how many lie below and above the row's value, and their range. Complex
    numbers sort by their real part first, so one sort orders all groups and the values in each.
    """
    keys = groups + 1j * np.nan_to_num(values)
    ordered, own, is_own = np.sort(keys[reference]), keys[rows], reference[rows]
    start, end = (ordered.real.searchsorted(own.real, side) for side in ("left", "right"))
    below, above = ordered.searchsorted(own) - start, end - ordered.searchsorted(own, "right")
    padded = np.append(ordered.imag, 0)
    low = padded.take(start + (is_own & (below == 0)), mode="clip")
    high = padded.take(end - 1 - (is_own & (above == 0)), mode="clip")
    return end - start - is_own, below, above, low, high
