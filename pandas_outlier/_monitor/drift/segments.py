"""Find the segment in which a change lies: the rows with one level, or with a pair of levels."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._monitor.drift.batch import MIN_ROWS, Batch, Measure, arcsine
from pandas_outlier._table.column import combined_codes

# To bound the work, only this many categorical columns define segments, and half as many define
# pairs. Those with the fewest levels are chosen.
_MOST_COLUMNS = 12
# A segment must hold this share of the history's rows, which limits the number of tests.
_LEAST_SHARE = 0.02
# A segment must explain this many times as much as a wider one, so that simple ones are preferred.
_PENALTY_PER_COLUMN = 1.15
# For each measure, this many of the most promising segments are backtested.
_BACKTESTED = 3
# A segment accounts for a loss of rows if this share of the lost rows were its own.
_LEAST_OF_THE_LOSS = 0.8
# A segment accounts for a shift if the other rows show less than this share of it.
_MOST_ELSEWHERE = 0.5


class Segment(NamedTuple):
    """A subset of the rows, defined by the levels of up to two columns."""

    levels: dict[int, int]  # A level code for each of those columns. The whole table has none.
    among: np.ndarray  # A mask of its rows.
    gain: float  # How much its change explains: a squared z-score over a penalty.


class Segments:
    """The candidate segments of a batch and its recent history. The first is the whole table."""

    def __init__(self, batch: Batch, columns: list[int]) -> None:
        """List the segments that these columns define, and store their rows as a sparse matrix.

        One matrix product then gives a measure's mean in every segment. A segment is large enough
        to test if the batch has several independent groups of rows in it.
        """
        from scipy.sparse import csr_array

        sizes = {j: len(batch.columns[j].field.levels) for j in columns}
        categories = sorted(filter(sizes.get, columns), key=sizes.__getitem__)[:_MOST_COLUMNS]
        pairs = combinations(categories[: _MOST_COLUMNS // 2], 2)
        self.columns = columns
        self._batch, self._rows = batch, np.flatnonzero(batch.is_recent | batch.is_new)
        rows, is_new = self._rows, batch.is_new[self._rows]
        self.levels, members = [dict[int, int]()], [np.arange(len(rows))]
        for group in [*zip(categories), *pairs]:
            codes = combined_codes([batch.columns[j].values[rows] for j in group])
            for code in np.flatnonzero(
                np.bincount(codes, ~is_new) > _LEAST_SHARE * np.sum(~is_new)
            ):
                members.append(segment := np.flatnonzero(codes == code))
                self.levels.append({j: batch.columns[j].values[rows[segment[0]]] for j in group})
        indices, row_ends = np.concatenate(members), np.cumsum([0, *map(len, members)])
        self._members = csr_array((np.ones(len(indices)), indices, row_ends))
        # Its two columns mark the rows of the history and those of the batch.
        self._sides = np.column_stack([~is_new, is_new])
        groups = [
            len(np.unique(batch.groups[rows[segment[is_new[segment]]]])) for segment in members
        ]
        self._is_large = np.array(groups) >= MIN_ROWS
        self._penalties = _PENALTY_PER_COLUMN ** np.array(list(map(len, self.levels)))

    def screen(self, measure: Measure) -> list[Segment]:
        """Return the few segments whose change in this measure would explain most, best first.

        Only segments with a large enough change are returned. The whole table is included whenever
        its own change is large. This is a cheap screening step, and the caller tests significance.
        """
        changes, _, gains = self._changes(measure)
        is_tried = self._is_large & [measure.column not in levels for levels in self.levels]
        is_tried &= measure.is_share or measure.is_center  # Spreads are too noisy in segments.
        is_tried[0] = True
        # The mix of rows moves a segment's center more than the table's, so it must move further.
        min_effects = measure.min_effect * self._penalties ** (2 if measure.is_center else 0)
        ranked = np.argsort(-gains, kind="stable")
        ranked = ranked[(is_tried & (np.abs(changes) > min_effects))[ranked]]
        return [
            Segment(self.levels[k], self._among(self.levels[k]), gains[k])
            for place, k in enumerate(ranked)
            if place < _BACKTESTED or not k
        ]

    def responsible(self, center: Measure) -> tuple[Segment, float] | None:
        """Return the segment that accounts for a shift in the whole batch, and its own shift.

        The segment may have any size, but little of the shift must be left without it. Return None
        if no segment qualifies.
        """
        changes, elsewhere, gains = self._changes(center)
        accounts = (changes / changes[0] > 1) & (np.abs(elsewhere / changes[0]) < _MOST_ELSEWHERE)
        k = np.where(accounts, gains, 0).argmax()
        found = Segment(self.levels[k], self._among(self.levels[k]), max(gains[0], gains[k]))
        return (found, changes[k]) if accounts[k] else None

    def _changes(self, measure: Measure) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return three arrays: each segment's change, the change outside it, and its gain.

        A change is the batch's weighted mean minus that of the recent history, after the arcsine
        transform for a share. The gain is a rough squared z-score, which takes the history's mean
        as exact and the rows as independent. It is divided by a penalty for each column that
        defines the segment.
        """
        scores = measure.scores[self._rows, None]
        weights = self._sides * self._batch.weights[self._rows, None] * ~np.isnan(scores)
        rows, sums = self._members @ weights, self._members @ (weights * np.nan_to_num(scores))
        inside, elsewhere = (
            np.diff(arcsine(means) if measure.is_share else means)[:, 0]
            for means in (sums / rows, (sums[0] - sums) / (rows[0] - rows))
        )
        unit = 1 if measure.is_share else max(measure.min_effect, pd.Series(scores[:, 0]).std())
        return inside, elsewhere, np.square(inside / unit) * rows[:, 1] / self._penalties

    def lost(self, kept: float) -> tuple[dict[int, int], float, float] | None:
        """Return the narrowest segment that accounts for a loss of rows, or None.

        `kept` is the share of the usual rows that arrived. The result holds the segment's levels,
        its share of the history's rows, and its share of the batch's.

        A segment accounts for the loss if 80% of the lost rows were its own, and its share has more
        than halved.
        """
        before, now = (self._members @ (self._sides / self._sides.sum(axis=0))).T
        is_lost = (before - kept * now > _LEAST_OF_THE_LOSS * (1 - kept)) & (2 * now < before)
        k = np.where(is_lost, before * self._penalties, np.inf).argmin()
        return (self.levels[k], float(before[k]), float(now[k])) if is_lost[k] else None

    def _among(self, levels: dict[int, int]) -> np.ndarray:
        """Return a mask of all the rows, old and new, that have these levels."""
        among = np.ones_like(self._batch.is_new)
        for j, code in levels.items():
            among &= self._batch.columns[j].values == code
        return among
