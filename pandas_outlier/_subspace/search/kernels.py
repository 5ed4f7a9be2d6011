"""Run the inner loops of screening, compiled by numba.

Neighbors are found by the projection method of Friedman, Baskett and Shustek (1975). A *scan* moves
outward from a row along one sorted column. No row further along can be nearer than its difference
in that column, so most scans end after a few hundred rows.

A scan that is cut short still gives bounds: the rows it has seen are a lower bound on a count, and
the difference it has reached is one on every unseen distance. Another thread can end a loop by
setting `stop[0]`, which only leaves its bounds weaker. All distances and radii here are raised to
the metric's power.
"""

from typing import Any

import numpy as np
from numba import njit

from pandas_outlier._geometry.sorted_columns import SpaceArrays
from pandas_outlier._subspace.search.compiling import compiled

# A scan takes this many rows at a time, between two checks of its direction and of whether to stop.
_STRIDE = 32
# numba turns an unsigned integer less a signed one into a float, so this 1 is unsigned.
_ONE = np.uint64(1)

# A scan's state is its column, its next positions upward and downward in that column's order, and
# the differences in that column at those positions.
_Scan = tuple[int, int, int, float, float]

# These helpers are inlined, because counting references to arrays would dominate a real call.
_inlined = njit(inline="always")


@_inlined
def _start_scan(space: SpaceArrays, columns: np.ndarray, row: int) -> _Scan:
    """Return a new scan along the column in which the row is sparsest.

    A binary search finds the row's place in that column's order.
    """
    values, order, sparseness, along = space.values, space.order, space.sparseness, columns[0]
    for j in columns:
        if sparseness[j, row] > sparseness[along, row]:
            along = j
    low, size, own = 0, order.shape[1], values[along, row]
    while size > 1:
        half = size // 2
        low += half * (values[along, order[along, low + half - 1]] < own)
        size -= half
    return along, low, low, 0.0, 0.0


@_inlined
def _advance(
    space: SpaceArrays, columns: np.ndarray, row: int, scan: _Scan, totals: np.ndarray
) -> tuple[_Scan, Any]:
    """Measure the next rows on the nearer side, and return the new state and their number.

    Their distances are written to the start of `totals`. This repeats the arithmetic of
    `Space.summed`, and must agree with it.
    """
    values, is_category, missing_slot, missing, groups, order, _, mismatch, power = space
    along, up, down, gap_up, gap_down = scan
    rows, squares, goes_up = order.shape[1], power == 2, gap_up <= gap_down
    squared = mismatch * mismatch if squares else mismatch
    start = up if goes_up else max(down - _STRIDE, 0)
    size = min(_STRIDE, rows - up) if goes_up else down - start
    # Slices would count references, and signed positions would each be checked for their sign.
    first, count, at = np.uint64(start), np.uint64(size), np.uint64(along)
    for i in range(count):
        totals[i] = 0.0
    for signed in columns:
        j, missing_at = np.uint64(signed), missing_slot[signed]
        value = values[j, row]
        if is_category[j]:
            for i in range(count):
                totals[i] += squared * (values[j, order[at, first + i]] != value)
        elif missing_at < 0 and not squares:
            for i in range(count):
                totals[i] += abs(values[j, order[at, first + i]] - value)
        else:
            for i in range(count):
                other = order[at, first + i]
                term = abs(values[j, other] - value)
                if missing_at >= 0:
                    term += mismatch * (missing[missing_at, other] != missing[missing_at, row])
                totals[i] += term * term if squares else term
    if len(groups):
        for i in range(count):
            if groups[order[at, first + i]] != groups[row]:
                totals[i] = np.inf
    following, gap = start + size if goes_up else start - 1, np.inf
    if following >= 0 and following < rows:
        gap = abs(values[along, order[along, following]] - values[along, row])
        gap = mismatch * (gap > 0) if is_category[along] else gap
        gap = gap * gap if squares else gap
    if goes_up:
        up, gap_up = start + size, gap
    else:
        down, gap_down = start, gap
    return (along, up, down, gap_up, gap_down), count


@_inlined
def _nearest(
    space: SpaceArrays,
    columns: np.ndarray,
    row: int,
    k: int,
    steps: int,
    nearest: np.ndarray,
    totals: np.ndarray,
) -> float:
    """Fill `nearest` with the k smallest distances seen, and return a lower bound on unseen ones.

    The scan ends when that bound reaches the k-th distance, or after about `steps` rows.
    """
    for slot in range(k):
        nearest[slot] = np.inf
    scan, unseen, last = _start_scan(space, columns, row), 0.0, np.uint64(k - 1)
    while steps > 0 and unseen < nearest[last]:
        scan, count = _advance(space, columns, row, scan, totals)
        for i in range(count):
            if totals[i] < nearest[last]:
                place: Any = last
                while place > 0 and nearest[place - _ONE] > totals[i]:
                    nearest[place] = nearest[place - _ONE]
                    place -= _ONE
                nearest[place] = totals[i]
        unseen, steps = min(scan[3], scan[4]), steps - _STRIDE
    return unseen


@_inlined
def _mark_dense(
    space: SpaceArrays,
    columns: np.ndarray,
    row: int,
    counts: np.ndarray,
    radii: np.ndarray,
    requirements: int,
    steps: int,
    is_met: np.ndarray,
    totals: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Set `is_met[d]` to whether `counts[d]` rows are seen within `radii[d]` of the row.

    This is done for each d below `requirements`, in one scan. True is certain, whereas False may
    only mean that the steps ran out. Counting is several times as fast as keeping the nearest rows
    in order. `seen` is scratch space, and needs room for `steps + _STRIDE` distances.
    """
    scan, unseen, widest = _start_scan(space, columns, row), 0.0, 0.0
    for d in range(requirements):
        widest = max(widest, radii[d])
    held: Any = np.uint64(0)
    within, radius = 0, 0.0
    for d in range(requirements):
        # What one radius holds, any wider one does.
        if within < counts[d] or radii[d] < radius:
            within, radius = 0, radii[d]
            for i in range(held):
                within += seen[i] <= radius
            while within < counts[d] and unseen <= radius and steps > 0:
                scan, count = _advance(space, columns, row, scan, totals)
                for i in range(count):
                    within += totals[i] <= radius
                    seen[held] = totals[i]
                    held += np.uint64(totals[i] <= widest)
                unseen, steps = min(scan[3], scan[4]), steps - _STRIDE
        is_met[d] = within >= counts[d]


@compiled
def refute(
    space: SpaceArrays,
    members: np.ndarray,
    outliers: np.ndarray,
    counts: np.ndarray,
    radii: np.ndarray,
    spare: np.ndarray,
    standing: np.ndarray,
    steps: int,
    stop: np.ndarray,
) -> None:
    """Clear `standing[member, d]` for each requirement d that a member is shown to fail.

    It fails if more than `spare[d]` outliers have `counts[d]` reference rows within `radii[member,
    d]`. An outlier that counts against all open requirements moves toward the front of `outliers`,
    as in a self-organizing list, so that later members are refuted sooner.
    """
    is_met, totals = np.empty(len(counts), np.bool_), np.empty(_STRIDE)
    tried, left, own_counts, own_radii = counts.copy(), spare.copy(), counts.copy(), radii[0].copy()
    seen = np.empty(steps + _STRIDE)
    for member in range(len(members)):
        size, columns = 0, members[member]
        for d in range(len(counts)):
            if standing[member, d]:
                tried[size], left[d] = d, spare[d]
                size += 1
        for slot in range(len(outliers)):
            if size == 0 or stop[0]:
                break
            for i in range(size):
                own_counts[i], own_radii[i] = counts[tried[i]], radii[member, tried[i]]
            row, kept, dense = outliers[slot], 0, 0
            _mark_dense(
                space, columns, row, own_counts, own_radii, size, steps, is_met, totals, seen
            )
            for i in range(size):
                d = tried[i]
                dense += is_met[i]
                left[d] -= is_met[i]
                if left[d] < 0:
                    standing[member, d] = False
                elif left[d] < len(outliers) - slot - 1:  # Enough outliers remain to refute it.
                    tried[kept] = d
                    kept += 1
            if dense == size:
                outliers[slot], outliers[slot * 3 // 4] = outliers[slot * 3 // 4], row
            size = kept


@compiled
def sparse_distances(
    space: SpaceArrays,
    members: np.ndarray,
    normal: int,
    count: int,
    k: np.ndarray,
    steps: int,
    stop: np.ndarray,
) -> np.ndarray:
    """Return lower bounds on the k-distances of each member's `count` likeliest sparse rows.

    The shape is (n_members, k.max(), count), and the bounds past a member's own `k` are 0. The rows
    are those with the highest summed sparseness, whose cutoff is read from a histogram.
    """
    found, nearest = np.zeros((len(members), k.max(), count)), np.empty(k.max())
    totals, room = np.empty(normal, np.int32), np.empty(_STRIDE)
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
                unseen = _nearest(space, columns, row, k[member], steps, nearest, room)
                for rank in range(k[member]):
                    found[member, rank, slot] = min(nearest[rank], unseen)
                slot += 1
    return found
