"""Refute most of a family of subspaces from a few rows, before any tree is built.

The outliers bound the radius from above. Normal rows that are sparse (witnesses) bound it from
below, and so does every smaller subspace, since adding a column never shortens a distance.
"""

from collections.abc import Iterable

import numpy as np

from pandas_outlier._geometry.space import Columns, smallest
from pandas_outlier._run import Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.profile import Evidence
from pandas_outlier._subspace.search.bars import Bar

# A sample this small already shows when an outlier has many neighbors.
_SAMPLED_ROWS = 400
# Subspaces that follow each other are mostly refuted by the same few rows.
_RECENT_WITNESSES = 3
# Following a row through a family costs about this much less than building one tree.
_ROWS_PER_TREE = 40
_DISTANCES_AT_ONCE = 500_000


class Clues:
    """What earlier subspaces showed: the least radius that each k needs, and who needed it."""

    def __init__(self, attempt: Attempt) -> None:
        width = attempt.catalog.width
        self._singles = np.zeros((width, attempt.k))
        self._pairs = np.zeros((width, width, attempt.k)) if width**2 * attempt.k < 5e6 else None
        self.witnesses: list[int] = []

    def floors(self, family: Family) -> np.ndarray:
        stem = list(family.stem)
        floors = np.maximum(self._singles[family.endings], self._singles[stem].max(0, initial=0))
        if self._pairs is not None and stem:
            pairs = self._pairs[stem]
            floors = np.maximum(floors, pairs[:, family.endings].max(axis=0))
            floors = np.maximum(floors, pairs[:, stem].max(axis=(0, 1)))
        return floors

    def learn(self, columns: Columns, floor: np.ndarray) -> None:
        if len(columns) == 1:
            self._singles[columns] = np.maximum(self._singles[columns], floor)
        elif len(columns) == 2 and self._pairs is not None:
            floor = np.maximum(self._pairs[columns], floor)
            self._pairs[columns] = self._pairs[columns[::-1]] = floor


def recent(witnesses: Iterable[int]) -> list[int]:
    newest_first = [row for row in dict.fromkeys(reversed(list(witnesses))) if row >= 0]
    return newest_first[:_RECENT_WITNESSES][::-1]


def screen(
    attempt: Attempt, family: Family, floors: np.ndarray, witnesses: list[int], bar: Bar, run: Run
) -> Family:
    """The members that could still pass. Raises `floors` in place as it learns."""
    space, outliers = attempt.space, attempt.outliers
    tolerance = space.tolerance(family.stem) + space.tolerances[family.endings]
    alive = np.arange(len(family.endings))
    reach = np.empty((len(alive), 0, attempt.k))

    def keep_passing() -> None:
        nonlocal alive, reach
        evidence = Evidence(len(family.stem) + 1, tolerance[alive], floors[alive, None], reach)
        passes = bar.passes(attempt, evidence)
        alive, reach = alive[passes], reach[passes]

    def worthwhile(rows: int) -> bool:
        return len(alive) > 0 and rows <= _ROWS_PER_TREE * len(alive)

    if attempt.reference > 10 * _SAMPLED_ROWS:
        # Among fewer rows an outlier's neighbors can only be farther away.
        sample = np.arange(0, attempt.reference, attempt.reference // _SAMPLED_ROWS)
        found = distances_among(attempt, family, outliers[:16], sample[None], attempt.k, run)
        reach = attempt.counting_itself(found)
        keep_passing()
        reach = reach[:, :0]
    if not family.stem and attempt.reference > 10 * _SAMPLED_ROWS:
        return family.only(alive)

    seen, needed = 0, attempt.budget + 1
    # Nothing is refuted until more outliers are seen than may stay unexplained.
    spare = len(outliers) - bar.least_explained(attempt)
    while seen < len(outliers) and worthwhile(max(spare, 4 * seen)):
        batch = outliers[seen : min(max(8, 4 * seen), seen + 256)]
        _, upper = _bounds(attempt, family.only(alive), batch, run)
        reach = np.concatenate([reach, attempt.counting_itself(upper)], axis=1)
        if seen + len(batch) > spare:
            keep_passing()
        if not seen and worthwhile(4 * needed):
            rows = np.union1d(attempt.suspects(family.stem, needed + needed // 2 + 1), witnesses)
            lower, _ = _bounds(attempt, family.only(alive), rows.astype(int), run)
            floors[alive] = np.maximum(floors[alive], np.sort(lower, axis=1)[:, -needed])
            keep_passing()
        seen += len(batch)
    return family.only(alive)


def distances_among(
    attempt: Attempt, family: Family, rows: np.ndarray, among: np.ndarray, k: int, run: Run
) -> np.ndarray:
    """(subspaces, rows, k): each row's nearest among its own line of `among`, or the only one."""
    space = attempt.space
    stem = space.summed(family.stem, rows[:, None], among)
    step, parts = max(1, _DISTANCES_AT_ONCE // stem.size), []
    for start in range(0, len(family.endings), step):
        run.check()
        summed = space.terms(family.endings[start : start + step], rows[:, None], among)
        summed += stem
        parts.append(smallest(summed, k))
    return space.root(np.concatenate(parts))


def _bounds(
    attempt: Attempt, family: Family, rows: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper bounds on the rows' neighbor distances. They usually coincide.

    Only the rows nearest in the stem are compared. Any other is no nearer than the last of those.
    """
    run.check()
    space, reference, size = attempt.space, attempt.reference, len(family.stem) + 1
    near = int(2.5 * attempt.k * (reference / attempt.k) ** (1 / size))
    if 3 * near > reference:
        found = distances_among(attempt, family, rows, np.arange(reference)[None], attempt.k, run)
        return found, found
    among, edge = np.empty((len(rows), near), dtype=np.intp), np.empty(len(rows))
    stride = max(1, near // 40)
    for slot in range(len(rows)):
        run.check()
        stem = space.summed(family.stem, rows[slot : slot + 1], slice(reference))
        rank = 3 * near // (2 * stride)
        close = np.flatnonzero(stem <= np.partition(stem[::stride], rank)[rank])
        if len(close) < near:
            close = np.arange(reference)
        among[slot] = close[np.argpartition(stem[close], near - 1)[:near]]
        edge[slot] = stem[among[slot]].max()
    found = distances_among(attempt, family, rows, among, attempt.k, run)
    return np.minimum(found, space.root(edge)[:, None]), found
