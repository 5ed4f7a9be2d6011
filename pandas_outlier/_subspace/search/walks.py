"""The inner loops of screening, compiled by numba.

A row's neighbors are sought by walking away from it along one column. No row further along can be
nearer than its difference in that column, so most walks end after a few hundred rows. A walk that
is cut short still gives bounds. Distances here are raised to the metric's power.
Another thread ends a loop by setting `stop[0]`, which only leaves its bounds weaker.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from pandas_outlier._geometry.lines import Arrays

_STRIDE = 32  # Rows between two looks at which side is nearer, and at whether to stop.


_ONE = np.uint64(1)


def _compiled(function: Callable[..., Any]) -> Any:
    """It is kept on disk for the next process, and worker threads can run it side by side."""
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # No folder can be written to.
        return njit(function, nogil=True)


# As a call of its own, counting the references to its arrays would take most of its time.
@njit(inline="always")
def _walk(
    space: Arrays,
    columns: np.ndarray,
    row: int,
    nearest: np.ndarray,
    most: int,
    counts: np.ndarray,
    radii: np.ndarray,
    demands: int,
    steps: int,
    totals: np.ndarray,
) -> float:
    """Fill `nearest` with the `most` least distances seen. Returns the least of any unseen row.

    It stops once each of the first `demands` radii holds its count of rows, or can take no more.
    `totals` is room to work in.
    """
    values, is_category, missing_slot, missing, groups, order, sparseness, mismatch, power = space
    rows, last, squares, along = order.shape[1], most - 1, power == 2, columns[0]
    squared = mismatch * mismatch if squares else mismatch
    for j in columns:
        if sparseness[j, row] > sparseness[along, row]:
            along = j
    up, high, own = 0, rows, values[along, row]
    while up < high:
        middle = (up + high) // 2
        if values[along, order[along, middle]] < own:
            up = middle + 1
        else:
            high = middle
    useful = -1.0 if demands else np.inf
    for d in range(demands):
        useful = max(useful, radii[d])
    for slot in range(last + 1):
        nearest[slot] = np.inf
    down, gap_up, gap_down, unseen, settled = up, 0.0, 0.0, 0.0, 0
    while steps > 0 and unseen <= useful and unseen < nearest[last]:
        goes_up = gap_up <= gap_down
        start = up if goes_up else max(down - _STRIDE, 0)
        size = min(_STRIDE, rows - up) if goes_up else down - start
        # Slices would count references, and signed positions would each be checked for their sign.
        first, count, at = np.uint64(start), np.uint64(size), np.uint64(along)
        for i in range(count):
            totals[i] = 0.0
        for signed in columns:
            j, gappy = np.uint64(signed), missing_slot[signed]
            value = values[j, row]
            if is_category[j]:
                for i in range(count):
                    totals[i] += squared * (values[j, order[at, first + i]] != value)
            elif gappy < 0 and not squares:
                for i in range(count):
                    totals[i] += abs(values[j, order[at, first + i]] - value)
            else:
                for i in range(count):
                    other = order[at, first + i]
                    term = abs(values[j, other] - value)
                    if gappy >= 0:
                        term += mismatch * (missing[gappy, other] != missing[gappy, row])
                    totals[i] += term * term if squares else term
        for i in range(count):
            total = totals[i]
            if total > useful or total >= nearest[last]:
                continue
            if len(groups) and groups[order[at, first + i]] != groups[row]:
                continue
            place: Any = np.uint64(last)
            while place > 0 and nearest[place - _ONE] > total:
                nearest[place] = nearest[place - _ONE]
                place -= _ONE
            nearest[place] = total
        following, gap = start + size if goes_up else start - 1, np.inf
        if following >= 0 and following < rows:
            gap = abs(values[along, order[along, following]] - own)
            gap = mismatch * (gap > 0) if is_category[along] else gap
            gap = gap * gap if squares else gap
        if goes_up:
            up, gap_up = start + size, gap
        else:
            down, gap_down = start, gap
        unseen, steps = min(gap_up, gap_down), steps - _STRIDE
        while settled < demands:
            if nearest[counts[settled] - 1] > radii[settled] and unseen <= radii[settled]:
                break
            settled += 1
        if settled and settled == demands:
            break
    return unseen


@_compiled
def refute(
    space: Arrays,
    members: np.ndarray,
    outliers: np.ndarray,
    counts: np.ndarray,
    radii: np.ndarray,
    spare: np.ndarray,
    standing: np.ndarray,
    steps: int,
    stop: np.ndarray,
) -> None:
    """Clear `standing[member, d]` for each demand that a member is shown to fail.

    It fails demand d if more than `spare[d]` outliers have `counts[d]` reference rows within
    `radii[member, d]`. Outliers that help to refute move toward the front.
    """
    nearest, totals = np.empty(counts.max()), np.empty(_STRIDE)
    tried, left, own_counts, own_radii = counts.copy(), spare.copy(), counts.copy(), radii[0].copy()
    for member in range(len(members)):
        size, columns = 0, members[member]
        for d in range(len(counts)):
            if standing[member, d]:
                tried[size], left[d] = d, spare[d]
                size += 1
        for slot in range(len(outliers)):
            if size == 0 or stop[0]:
                break
            most = 0
            for i in range(size):
                own_counts[i], own_radii[i] = counts[tried[i]], radii[member, tried[i]]
                most = max(most, own_counts[i])
            row, kept, crowded = outliers[slot], 0, 0
            _walk(space, columns, row, nearest, most, own_counts, own_radii, size, steps, totals)
            for i in range(size):
                d = tried[i]
                if nearest[own_counts[i] - 1] <= own_radii[i]:
                    crowded += 1
                    left[d] -= 1
                if left[d] < 0:
                    standing[member, d] = False
                elif left[d] < len(outliers) - slot - 1:  # Enough outliers remain to refute it.
                    tried[kept] = d
                    kept += 1
            if crowded == size:
                outliers[slot], outliers[slot * 3 // 4] = outliers[slot * 3 // 4], row
            size = kept


@_compiled
def sparse_distances(
    space: Arrays,
    members: np.ndarray,
    normal: int,
    count: int,
    k: np.ndarray,
    steps: int,
    stop: np.ndarray,
) -> np.ndarray:
    """(members, k, count): lower bounds for the normal rows that look sparsest column by column.

    Each member has its own `k`, past which its bounds are 0.
    """
    found, nearest = np.zeros((len(members), k.max(), count)), np.empty(k.max())
    totals, no_counts, no_radii = np.empty(normal, np.int32), np.empty(0, np.int64), np.empty(0)
    room = np.empty(_STRIDE)
    for member in range(len(members)):
        columns = members[member]
        tally = np.zeros(256 * len(columns), np.int64)
        for row in range(normal):
            totals[row] = 0
        for j in columns:
            sparseness = space.sparseness[j]
            for row in range(normal):
                totals[row] += sparseness[row]
        for row in range(normal):
            tally[totals[row]] += 1
        cutoff, at_cutoff = len(tally) - 1, count
        while cutoff > 0 and tally[cutoff] < at_cutoff:
            at_cutoff -= tally[cutoff]
            cutoff -= 1
        slot = 0
        for row in range(normal):
            if stop[0]:
                break
            if totals[row] > cutoff or (totals[row] == cutoff and at_cutoff > 0):
                at_cutoff -= totals[row] == cutoff
                unseen = _walk(
                    space, columns, row, nearest, k[member], no_counts, no_radii, 0, steps, room
                )
                for rank in range(k[member]):
                    found[member, rank, slot] = min(nearest[rank], unseen)
                slot += 1
    return found


@_compiled
def are_crowded(
    space: Arrays, columns: np.ndarray, rows: np.ndarray, radii: np.ndarray, steps: int
) -> np.ndarray:
    """Which rows are seen to have k reference rows within the k-th radius, for every k."""
    counts, nearest, totals = np.empty(len(radii), np.int64), radii.copy(), np.empty(_STRIDE)
    for rank in range(len(radii)):
        counts[rank] = rank + 1
    crowded = np.empty(len(rows), np.bool_)
    for slot in range(len(rows)):
        _walk(
            space,
            columns,
            rows[slot],
            nearest,
            len(radii),
            counts,
            radii,
            len(radii),
            steps,
            totals,
        )
        crowded[slot] = True
        for rank in range(len(radii)):
            crowded[slot] &= nearest[rank] <= radii[rank]
    return crowded
