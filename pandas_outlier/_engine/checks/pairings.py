"""Find levels that are common in their column, but rare beside another cell of the row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pandas_outlier._engine.checks.levels import UNSEEN, ContingencyTable, LevelCheck, count_levels
from pandas_outlier._engine.protocol import DECIMALS, Check, Training

# A column is useful if it cuts the wrong guesses of the target's level to this share.
_FEWER_WRONG = 0.7
# It is useful too if a group lacks a level that independence would give it this many times.
_LEAST_EXPECTED_ROWS = 12
# A rule may have this share of exceptions, be it that a group has one level or that it lacks one.
_EXCEPTIONS = 0.03
# A group shows which level it should have from this many rows on.
_LEAST_GROUP_ROWS = 3
# The screen takes time quadratic in the columns, so wider tables are skipped.
_MOST_COLUMNS = 300
# A score is at most this many times the log lift, so a level that is rare everywhere gets little.
_PER_LIFT = 3
# Levels are merged into this many buckets for the screen, which bounds its memory.
_BUCKETS = 32


@dataclass(frozen=True, eq=False, kw_only=True)
class PairingCheck(LevelCheck):
    """Score a level by its rarity among the rows that share a level or bin of one other column."""

    name = "rare pair"
    description = "Is the category or missing value rare beside another cell of its row?"
    is_initial = False

    pooled_rate: float  # The share of exceptions, if nearly every group has one level. Else 1.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield up to two checks for each feature whose level varies."""
        cells, sample = training.raw, training.sample.raw
        columns = training.groupings
        varying = [j for j in training.features(targets) if np.ptp(cells.state(j))]
        if not varying or len(columns) > _MOST_COLUMNS:
            return
        for j in columns:
            cells.groups((j,), in_bins=True)  # So that the groups are those of all the rows.
        codes = np.array(
            [np.unique(sample.groups((j,), True)[0], return_inverse=True)[1] for j in columns]
        )
        starts = np.append(0, np.cumsum(codes.max(axis=1) + 1))
        codes += starts[:-1, None]
        for target in varying:
            training.run.check()
            yield from _fit_level(training, target, codes, starts)

    def _neg_log_p(
        self, groups: np.ndarray, levels: np.ndarray, is_counted: np.ndarray
    ) -> np.ndarray:
        """Return the `-log p` of each level in its group, capped by a multiple of its log lift.

        The lift is the level's share of the whole table, divided by that p. A small group cannot
        give a small p by itself. So where the other column nearly fixes the level, as a city does
        its country, a level that is new to its group gets the pooled rate of exceptions.
        """
        chance = self.counts.p_values(groups, levels, is_counted)
        others = self.counts.sizes[groups] - is_counted
        # `chance * others` is about the number of other rows in the group that are as rare.
        is_new = (chance * others < 1) & (others >= _LEAST_GROUP_ROWS)
        chance = np.where(is_new, np.minimum(chance, self.pooled_rate), chance)
        lift = np.log(self.counts.shares[levels].clip(chance) / chance)
        return np.minimum(-np.log(chance), _PER_LIFT * lift)


def _fit_level(
    training: Training, target: int, codes: np.ndarray, starts: np.ndarray
) -> Iterator[PairingCheck]:
    """Yield checks of the target beside up to two other columns.

    The candidates are the two columns that predict it with the fewest errors, as in Goodman and
    Kruskal's lambda, and then the two with a group that most clearly lacks some level.
    """
    cells, columns = training.raw, training.groupings
    if (wrong_alone := _wrong_guesses(count_levels(cells, target, ()))) < _LEAST_EXPECTED_ROWS:
        return
    wrong, lacking = _screen(training.sample.raw.state(target), codes, starts)
    wrong[target], lacking[target] = np.inf, 0
    slots = np.argsort(wrong, kind="stable")[:2].tolist()
    slots += np.argsort(-lacking, kind="stable")[:2].tolist()
    tried = (
        (slot, count_levels(cells, target, (columns[slot],)))
        for slot in dict.fromkeys(slots)
        if slot != target
    )
    useful = (
        (columns[slot], counts)
        for slot, counts in tried
        if lacking[slot] > _LEAST_EXPECTED_ROWS
        or _wrong_guesses(counts) < _FEWER_WRONG * wrong_alone
    )
    for j, counts in islice(useful, 2):
        n_exceptions = (counts.sizes - counts.most).sum()
        is_rule = n_exceptions < _EXCEPTIONS * wrong_alone
        rate = (n_exceptions + UNSEEN) / len(cells) if is_rule else 1
        yield PairingCheck(target=target, given=(j,), counts=counts, pooled_rate=rate)


def _screen(levels: np.ndarray, codes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return, for each column, its wrong guesses and the most rows that one of its groups lacks.

    A group lacks the rows that independence would put into its nearly empty cells of the
    contingency table. `codes` has each column's group of each row, numbered from `starts`. Levels
    are merged into buckets, since whatever fixes a level also fixes its bucket.
    """
    buckets = np.argsort(np.argsort(-np.bincount(levels), kind="stable")) % _BUCKETS
    levels, width = buckets[levels], int(buckets[levels].max()) + 1
    table = np.bincount((codes * width + levels).ravel(), minlength=starts[-1] * width)
    table = table.reshape(-1, width)
    sizes = table.sum(axis=1)
    shares = np.bincount(levels) / len(levels)
    expected = sizes[:, None] * shares
    lacking = (
        expected * ((table <= 1 + _EXCEPTIONS * expected) & (expected > _LEAST_EXPECTED_ROWS))
    ).sum(axis=1)
    wrong = np.add.reduceat(sizes - table.max(axis=1) + 1.0, starts[:-1])
    return wrong, np.maximum.reduceat(lacking, starts[:-1]).round(DECIMALS)


def _wrong_guesses(counts: ContingencyTable) -> float:
    """Return the errors in guessing each group's commonest level, plus one per further group."""
    return float((counts.sizes - counts.most).sum() + np.count_nonzero(counts.sizes) - 1)
