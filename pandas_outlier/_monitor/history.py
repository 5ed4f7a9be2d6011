"""The rows that a baseline keeps, bounded however long the history is."""

import bisect
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS, Case, Rows
from pandas_outlier._engine.checks.keys import is_a_key
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.midnight import past_midnight
from pandas_outlier._engine.model import Scope
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._monitor.date_dependent import hide_incomplete_cycles, incomplete_cycles
from pandas_outlier._monitor.later_dates import shift_into_history
from pandas_outlier._table.column import Column, combined_codes, context_codes, group_rows
from pandas_outlier._table.sealed import sealed

# This many cells make a file of about 13 MB.
_MOST_CELLS = 1_200_000
# More rows make a baseline slower to load, and hardly better.
_MOST_ROWS = 100_000
# Even the widest table needs some hundred rows to be judged by.
_LEAST_ROWS = 500
# A level that the sample missed gets a row all the same, if it is no one-off.
_KNOWN_LEVEL_ROWS = 3
# This many folds are enough to estimate how much they vary, and each still has some rows.
N_FOLDS = 40
# A sample may grow by this share, to hold one row of each level that it missed.
_ROOM_FOR_LEVELS = 0.1


@dataclass(frozen=True, eq=False)
class History:
    """The rows that a baseline keeps, and all else that it takes to fit its checks again."""

    rows: Rows
    targets: tuple[int, ...]  # The features and codes that may be blamed.
    positions: tuple[int, ...]  # Where each feature and code was in the frame.
    max_features: int
    seed: int
    seen: int  # How many rows these were chosen from.
    folds: np.ndarray  # Each row's, or -1 if it would distort the history's figures.
    labels: tuple[str, ...] = ()  # Of all the frame's columns. An old file has none.
    odd: np.ndarray | None = None  # From `replay`, once that has run.

    @property
    def is_sample(self) -> bool:
        return self.seen > len(self.rows)

    def engine(self) -> Engine:
        return Engine(
            self._case(self.rows, self.rows), Scope(self.targets, self.max_features, self.seed)
        )

    def without(self, labels: Collection[Hashable]) -> "History":
        """Return the history as if it had never had these columns."""
        rows = self.rows
        kept = [j for j in range(rows.width) if rows.columns[j].label not in labels]
        features, context, time, codes = (
            tuple(column for column in own if column and column.label not in labels)
            for own in (rows.features, rows.context, [rows.time], rows.identifiers)
        )
        return replace(
            self,
            rows=Rows(features, context, next(iter(time), None), codes),
            targets=tuple(slot for slot, j in enumerate(kept) if j in self.targets),
            positions=tuple(self.positions[j] for j in kept),
        )

    def case(self, new: Rows) -> Case:
        """The new rows follow the kept ones. They serve each other only as neighbors in time."""
        rows, moved = self.rows.followed_by(new), shift_into_history(self.rows, new)
        return self._case(rows, rows if moved is new else self.rows.followed_by(moved))

    def _case(self, rows: Rows, moved: Rows) -> Case:
        is_kept = np.arange(len(rows)) < len(self.rows)
        judged = hide_incomplete_cycles(moved, self._seen_once, is_kept)
        judged = past_midnight(judged, is_kept) or judged
        return Case(rows, is_kept, is_kept, ~is_kept, None if judged is rows else judged)

    @cached_property
    def _seen_once(self) -> list[int]:
        return incomplete_cycles(self.rows)


def keep_rows(rows: Rows, among: np.ndarray, seed: int, run: Run) -> tuple[Rows, np.ndarray]:
    """Return the rows to keep, and the stretch of the history that each one is in.

    All the rows in the mask `among` are kept if they fit. Otherwise a systematic sample is, or
    with a time, the latest rows. Identifiers are kept only as their formats and digests.
    """
    kept = ordered = in_content_order(rows.features + rows.keys, among, run)
    room = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // len(rows.features + rows.keys)))
    if is_sample := len(ordered) > room:
        if rows.time is not None:
            ordered = ordered[np.argsort(-rows.time.values[ordered], kind="stable")]
        kept = _sample(rows, ordered, room, seed)
        kept = np.append(kept, _of_missed_levels(rows, ordered, kept, int(_ROOM_FOR_LEVELS * room)))
    own = rows.holding([_without_unused_levels(column.take(kept)) for column in rows.columns])
    folds = assign_folds(own, kept, is_sample)
    if is_sample and rows.time is None and (contexts := context_codes(rows.context)) is not None:
        # Small contexts have more than their share of the sample. The surplus is not counted.
        shares = (
            np.bincount(contexts[kept])[contexts[kept]]
            / np.bincount(contexts, among)[contexts[kept]]
        )
        folds[np.random.default_rng(seed).random(len(kept)) * shares > shares.min()] = -1
    return with_sealed_codes(own), folds


def with_sealed_codes(rows: Rows) -> Rows:
    return replace(rows, identifiers=tuple(sealed(own, is_a_key(own)) for own in rows.identifiers))


def _sample(rows: Rows, ordered: np.ndarray, room: int, seed: int) -> np.ndarray:
    """Return a sample stratified by context. Small contexts are whole; the others share alike."""
    contexts = context_codes([column.take(ordered) for column in rows.context])
    quota = 0 if contexts is None else _quota(np.bincount(contexts), room)
    if contexts is None or quota < LEAST_CONTEXT_ROWS:
        groups, quota = [ordered], room
    else:
        groups = [ordered[own] for own in group_rows(contexts, int(contexts.max()) + 1)]
    if rows.time is None:
        return np.concatenate([spaced_sample(group, quota, seed) for group in groups])
    return np.concatenate([group[:quota] for group in groups])


def _quota(sizes: np.ndarray, room: int) -> int:
    """The most rows that each group may keep."""
    return bisect.bisect(range(1, room + 1), room, key=lambda most: np.minimum(sizes, most).sum())


def _of_missed_levels(rows: Rows, ordered: np.ndarray, kept: np.ndarray, most: int) -> np.ndarray:
    """Return one row for each recurring level that the sample missed, the commonest first."""
    found, sizes = [np.empty(0, dtype=int)], [np.empty(0, dtype=int)]
    for column in rows.features:
        if column.is_category:
            levels, first, counts = np.unique(
                column.values[ordered], return_index=True, return_counts=True
            )
            is_missed = (counts >= _KNOWN_LEVEL_ROWS) & ~np.isin(levels, column.values[kept])
            found.append(ordered[first[is_missed]])
            sizes.append(counts[is_missed])
    by_size = np.concatenate(found)[np.argsort(-np.concatenate(sizes), kind="stable")]
    return pd.unique(by_size)[:most]


def _without_unused_levels(column: Column) -> Column:
    if not column.is_category:
        return column
    used, codes = np.unique(column.values, return_inverse=True)
    levels = tuple(column.field.levels[code] for code in used.tolist())
    return Column(replace(column.field, levels=levels), codes.astype(np.int32))


def assign_folds(rows: Rows, order: np.ndarray, is_sample: bool) -> np.ndarray:
    """Return each row's fold number, by its time or else by its position in `order`.

    A sampled history keeps only the latest rows of its large contexts. Rows from before that point
    get -1, because their periods are incomplete and would distort the history's statistics.
    """
    times = order if rows.time is None else rows.time.values
    folds = np.lexsort((order, times)).argsort() * N_FOLDS // len(rows)
    if is_sample and rows.time is not None:
        contexts = combined_codes([np.zeros(len(rows)), *(own.values for own in rows.context)])
        # The largest contexts were cut, and the oldest rows are there only for their levels.
        groups = pd.Series(times).groupby(contexts)
        is_cut = groups.size() >= (1 - _ROOM_FOR_LEVELS) * groups.size().max()
        folds[times < groups.quantile(_ROOM_FOR_LEVELS)[is_cut].max()] = -1
    return folds
