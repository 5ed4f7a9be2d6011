"""Choose the rows that a baseline keeps, whose number is bounded however long the history is."""

import bisect
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS, Case, Rows
from pandas_outlier._engine.checks.keys import is_a_key
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.model import Scope
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._monitor.date_dependent import hide_incomplete_cycles, incomplete_cycles
from pandas_outlier._monitor.later_dates import shift_into_history
from pandas_outlier._table.column import Column, combined_codes, context_codes, group_rows
from pandas_outlier._table.digests import as_digests

# This many cells make a file of about 13 MB.
_MOST_CELLS = 1_200_000
# More rows make a baseline slower to load, and hardly better.
_MOST_ROWS = 100_000
# Even the widest table needs a few hundred rows to fit its checks on.
_LEAST_ROWS = 500
# A level with this many rows is kept even if the sample missed it, or it would later look new.
_KNOWN_LEVEL_ROWS = 3
# This many folds are enough to estimate how much they vary, and each still has some rows.
N_FOLDS = 40
# A sample may grow by this share, to hold one row of each level that it missed.
_ROOM_FOR_LEVELS = 0.1


@dataclass(frozen=True, eq=False)
class History:
    """The rows that a baseline keeps, and all else that it takes to fit its checks again."""

    rows: Rows
    targets: tuple[int, ...]  # The features and identifiers that may be blamed.
    positions: tuple[int, ...]  # Where each feature and identifier was in the frame.
    max_features: int
    seed: int
    seen: int  # How many rows these were chosen from.
    folds: np.ndarray  # Each row's fold, or -1 if the drift tests must leave the row out.
    labels: tuple[str, ...] = ()  # The labels of all the frame's columns. Old files lack them.
    saved_flags: np.ndarray | None = None  # The result of `held_out_flags`, if a file had it.

    @property
    def is_sample(self) -> bool:
        """Whether only some of the history's rows were kept."""
        return self.seen > len(self.rows)

    @cached_property
    def engine(self) -> Engine:
        """The engine that has the kept rows as its reference. It is fitted when first asked."""
        return Engine(
            self._case(self.rows, self.rows), Scope(self.targets, self.max_features, self.seed)
        )

    def without(self, labels: Collection[Hashable]) -> "History":
        """Return the history as if it had never had these columns."""
        rows = self.rows
        kept = [j for j in range(rows.width) if rows.columns[j].label not in labels]
        features, context, time, identifiers = (
            tuple(column for column in role if column and column.label not in labels)
            for role in (rows.features, rows.context, [rows.time], rows.identifiers)
        )
        return self.rearranged(Rows(features, context, next(iter(time), None), identifiers), kept)

    def rearranged(self, rows: Rows, sources: Sequence[int]) -> "History":
        """Return the history with its columns dropped or reordered as in `rows`.

        `sources[k]` is the old position of feature or identifier k.
        """
        return replace(
            self,
            rows=rows,
            targets=tuple(slot for slot, j in enumerate(sources) if j in self.targets),
            positions=tuple(self.positions[j] for j in sources),
        )

    def case(self, new: Rows) -> Case:
        """Return the kept rows followed by the new ones, as the engine takes them.

        The checks see the new rows with their dates moved back into the history's range. New rows
        are never reference rows, and serve each other only as neighbors in time.
        """
        rows, moved = self.rows.followed_by(new), shift_into_history(self.rows, new)
        return self._case(rows, rows if moved is new else self.rows.followed_by(moved))

    def _case(self, rows: Rows, moved: Rows) -> Case:
        """Return a case of these `rows`, in which the checks see the values of `moved`.

        The kept rows come first, and are the reference. Any further rows are new.
        """
        is_kept = np.arange(len(rows)) < len(self.rows)
        judged = hide_incomplete_cycles(moved, self._incomplete_cycles, is_kept)
        return Case.of(rows, is_kept, is_new=~is_kept, adjusted=judged)

    @cached_property
    def _incomplete_cycles(self) -> list[int]:
        """The positions of the calendar features whose cycle the history has not completed."""
        return incomplete_cycles(self.rows)


def keep_rows(rows: Rows, among: np.ndarray, seed: int, run: Run) -> tuple[Rows, np.ndarray]:
    """Return the rows to keep, and the fold of each.

    All the rows in the mask `among` are kept if they fit the budget. Otherwise a systematic sample
    is kept, or the latest rows if there is a time column. Rows are sorted by their content first,
    so that the sample does not depend on their order. Identifiers are kept only as their formats
    and digests.

    A sample also gets a row for each recurring level that it missed. Those rows get the fold -1, so
    that the drift tests see the true mix. So does a random part of the rows of small contexts,
    which the sample favors.
    """
    kept = ordered = in_content_order(rows.features + rows.keys, among, run)
    budget = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // len(rows.features + rows.keys)))
    missed = ordered[:0]
    if is_sample := len(ordered) > budget:
        if rows.time is not None:
            ordered = ordered[np.argsort(-rows.time.values[ordered], kind="stable")]
        kept = _sample(rows, ordered, budget, seed)
        missed = _rows_for_missed_levels(rows, ordered, kept, int(_ROOM_FOR_LEVELS * budget))
        kept = np.append(kept, missed)
    kept_rows = rows.holding([_without_unused_levels(column.take(kept)) for column in rows.columns])
    folds = assign_folds(kept_rows, kept, is_sample)
    folds[np.isin(kept, missed)] = -1
    if is_sample and rows.time is None and (contexts := context_codes(rows.context)) is not None:
        # Small contexts were oversampled, so they are thinned again for the drift tests.
        shares = (
            np.bincount(contexts[kept])[contexts[kept]]
            / np.bincount(contexts, among)[contexts[kept]]
        )
        folds[np.random.default_rng(seed).random(len(kept)) * shares > shares.min()] = -1
    return replace(kept_rows, identifiers=digested(kept_rows.identifiers)), folds


def digested(identifiers: Iterable[Column]) -> tuple[Column, ...]:
    """Return the columns with each identifier replaced by its format and a digest."""
    return tuple(as_digests(column, is_a_key(column)) for column in identifiers)


def _sample(rows: Rows, ordered: np.ndarray, budget: int, seed: int) -> np.ndarray:
    """Return the positions of up to `budget` of the `ordered` rows, stratified by context.

    Small contexts are kept whole, and the others get equal quotas. If that would leave a context
    too few rows to fit on, contexts are ignored. With a time column the first rows of `ordered` are
    taken, which are the latest, and otherwise evenly spaced ones.
    """
    contexts = context_codes([column.take(ordered) for column in rows.context])
    quota = 0 if contexts is None else _quota(np.bincount(contexts), budget)
    if contexts is None or quota < LEAST_CONTEXT_ROWS:
        groups, quota = [ordered], budget
    else:
        groups = [ordered[members] for members in group_rows(contexts, int(contexts.max()) + 1)]
    if rows.time is None:
        return np.concatenate([spaced_sample(group, quota, seed) for group in groups])
    return np.concatenate([group[:quota] for group in groups])


def _quota(sizes: np.ndarray, budget: int) -> int:
    """Return the largest cap on the size of a group under which all groups fit the budget."""
    return bisect.bisect(
        range(1, budget + 1), budget, key=lambda most: np.minimum(sizes, most).sum()
    )


def _rows_for_missed_levels(
    rows: Rows, ordered: np.ndarray, kept: np.ndarray, most: int
) -> np.ndarray:
    """Return a row for each recurring level that the sample missed, the most common first.

    Such a level would otherwise look new in every batch. `ordered` has the positions of all the
    history's rows, and `kept` those of the sample. At most `most` positions are returned.
    """
    found, sizes = [np.empty(0, dtype=int)], [np.empty(0, dtype=int)]
    for column in rows.features + rows.context:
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
    """Return a column without the levels that none of its rows has, which must not be saved."""
    if not column.is_category:
        return column
    used, codes = np.unique(column.values, return_inverse=True)
    levels = tuple(column.field.levels[code] for code in used.tolist())
    return Column(replace(column.field, levels=levels), codes.astype(np.int32))


def assign_folds(rows: Rows, order: np.ndarray, is_sample: bool) -> np.ndarray:
    """Return each row's fold number, by its time or else by its position in `order`.

    A sampled history keeps only the latest rows of its large contexts. Rows from before that point
    get -1, because their periods are incomplete and would distort the history's statistics.

    Folds are forty consecutive parts of equal size. `order` has each row's position in the user's
    frame, and `is_sample` says whether the rows are only a part of the history.
    """
    times = order if rows.time is None else rows.time.values
    folds = np.lexsort((order, times)).argsort() * N_FOLDS // len(rows)
    if is_sample and rows.time is not None:
        contexts = combined_codes(
            [np.zeros(len(rows)), *(column.values for column in rows.context)]
        )
        # Only the largest contexts were cut. Their very oldest rows were kept for rare levels.
        groups = pd.Series(times).groupby(contexts)
        is_cut = groups.size() >= (1 - _ROOM_FOR_LEVELS) * groups.size().max()
        folds[times < groups.quantile(_ROOM_FOR_LEVELS)[is_cut].max()] = -1
    return folds
