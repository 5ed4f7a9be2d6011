"""A level that is common enough, but not beside the row's other cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import CONTEXT
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.levels import UNSEEN, Counts, LevelCheck, count_levels
from pandas_outlier._reasons.fitting.drift import drifts
from pandas_outlier._reasons.protocol import Check, Training

# A column is worth asking if it leaves this share of the wrong guesses at most, or if some group
# lacks a level that it should hold so many times.
_FEWER_WRONG, _CONSPICUOUS = 0.7, 12
# Groups that hold at most this share of exceptions follow one rule, and can pool their rows.
_NEARLY_ALL = 0.03
# Looking for partners compares every column with every other.
_MOST_COLUMNS = 300


@dataclass(frozen=True, eq=False, kw_only=True)
class PairingCheck(LevelCheck):
    exceptions: float  # Where groups follow one rule, the share of rows that break it. Else 1.

    def _surprise(self, groups: np.ndarray, levels: np.ndarray, own: np.ndarray) -> np.ndarray:
        counts = self.counts
        others, chance = counts.rarity(groups, levels, own)
        has_rule = counts.most[groups] >= np.maximum(3, 0.75 * (counts.sizes[groups] - own))
        chance = np.where(has_rule & (others == 0), np.minimum(chance, self.exceptions), chance)
        # A level that is as rare everywhere has nothing to do with the given columns.
        lift = np.log(counts.shares[levels].clip(chance) / chance)
        return np.minimum(-np.log(chance), 3 * lift)


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[PairingCheck]:
    cells, sample = training.raw, training.sample.raw
    columns = list(range(len(cells.columns)))
    columns += [CONTEXT] * bool(cells.rows.context and not cells.codebook.is_within)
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
        wrong_alone = _wrong_guesses(count_levels(cells, target, ()))
        if wrong_alone < _CONSPICUOUS:
            continue
        wrong, lacking = _screen(sample.state(target), codes, starts)
        wrong[target], lacking[target] = np.inf, 0
        by_guesses = [
            columns[slot] for slot in np.argsort(wrong, kind="stable")[:4] if slot != target
        ]
        chosen = _best_guessers(cells, target, by_guesses, wrong_alone)
        for slot in np.argsort(-lacking, kind="stable")[: 4 - len(chosen)].tolist():
            if lacking[slot] > _CONSPICUOUS and (columns[slot],) not in chosen:
                chosen[columns[slot],] = count_levels(cells, target, (columns[slot],))
        for given, counts in chosen.items():
            if drifts(training, target, given) or drifts(training, given[0], (target,)):
                continue
            judged = counts.sizes >= 4
            rows, broken = counts.sizes[judged].sum(), (counts.sizes - counts.most)[judged].sum()
            follows_rule = broken < _NEARLY_ALL * min(rows, wrong_alone)
            exceptions = (broken + UNSEEN) / rows if follows_rule else 1.0
            yield PairingCheck(target=target, given=given, counts=counts, exceptions=exceptions)


def _screen(levels: np.ndarray, codes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each column, its wrong guesses, and the most rows that one of its groups lacks.

    Levels are folded into fewer. What fixes a level also fixes the fold that it is in.
    """
    folds = np.argsort(np.argsort(-np.bincount(levels), kind="stable")) % 32
    levels, width = folds[levels], int(folds[levels].max()) + 1
    table = np.bincount((codes * width + levels).ravel(), minlength=starts[-1] * width)
    table = table.reshape(-1, width)
    sizes, shares = table.sum(axis=1), np.bincount(levels) / len(levels)
    expected = sizes[:, None] * shares
    lacking = (expected * ((table <= 1 + 0.02 * expected) & (expected > _CONSPICUOUS))).sum(axis=1)
    wrong = np.add.reduceat(sizes - table.max(axis=1) + 1.0, starts[:-1])
    return wrong, np.maximum.reduceat(lacking, starts[:-1]).round(6)


def _best_guessers(
    cells: Cells, target: int, columns: list[int], wrong_alone: float
) -> dict[Columns, Counts]:
    """Up to two single columns, and a pair if that does better still."""
    chosen: dict[Columns, Counts] = {}
    for j in columns[:2]:
        if _wrong_guesses(counts := count_levels(cells, target, (j,))) < _FEWER_WRONG * wrong_alone:
            chosen[j,] = counts
    if chosen and (wrong := _wrong_guesses(next(iter(chosen.values())))) > _NEARLY_ALL * len(cells):
        for j in columns[1:]:
            counts = count_levels(cells, target, (columns[0], j))
            if _wrong_guesses(counts) < _FEWER_WRONG * wrong:
                return chosen | {(columns[0], j): counts}
    return chosen


def _wrong_guesses(counts: Counts) -> float:
    """Of each row's level from its group. A group's first row cannot be guessed."""
    return float((counts.sizes - counts.most).sum() + np.count_nonzero(counts.sizes) - 1)
