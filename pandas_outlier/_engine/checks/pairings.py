"""A level that is common enough, but not beside the row's other cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pandas_outlier._engine.checks.levels import UNSEEN, Counts, LevelCheck, count_levels
from pandas_outlier._engine.fitting.drift import drifts
from pandas_outlier._engine.protocol import DECIMALS, Check, Training

# A column is worth asking if it leaves this share of the wrong guesses at most, or if some group
# lacks a level that it should hold so many times.
_FEWER_WRONG, _CONSPICUOUS = 0.7, 12
# Groups that hold at most this share of exceptions follow one rule, and can pool their rows.
_NEARLY_ALL = 0.03
# Looking for partners compares every column with every other.
_MOST_COLUMNS = 300
# A group follows a rule if so many of its rows, and this share of them, have one level.
_SEVERAL, _MOSTLY = 3, 0.75
_FOLDS = 32  # Levels are screened in so many classes.


@dataclass(frozen=True, eq=False, kw_only=True)
class PairingCheck(LevelCheck):
    name = "rare pair"
    description = "Is the category or missing value rare beside another cell of its row?"
    is_initial = False
    exceptions: float  # Where groups follow one rule, the share of rows that break it. Else 1.

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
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

    def _surprise(self, groups: np.ndarray, levels: np.ndarray, own: np.ndarray) -> np.ndarray:
        counts = self.counts
        others, chance = counts.rarity(groups, levels, own)
        has_rule = counts.most[groups] >= np.maximum(
            _SEVERAL, _MOSTLY * (counts.sizes[groups] - own)
        )
        chance = np.where(has_rule & (others == 0), np.minimum(chance, self.exceptions), chance)
        # A level that is as rare everywhere has nothing to do with the given columns.
        lift = np.log(counts.shares[levels].clip(chance) / chance)
        return np.minimum(-np.log(chance), _SEVERAL * lift)


def _fit_level(
    training: Training, target: int, codes: np.ndarray, starts: np.ndarray
) -> Iterator[PairingCheck]:
    """Beside the two columns that guess it best, or else whose groups most clearly lack a level."""
    cells, columns = training.raw, training.groupings
    if (wrong_alone := _wrong_guesses(count_levels(cells, target, ()))) < _CONSPICUOUS:
        return
    wrong, lacking = _screen(training.sample.raw.state(target), codes, starts)
    wrong[target], lacking[target] = np.inf, 0
    slots = np.argsort(wrong, kind="stable")[: min(2, len(columns) - 1)].tolist()
    slots += np.argsort(-lacking, kind="stable")[:2].tolist()
    tried = ((slot, count_levels(cells, target, (columns[slot],))) for slot in dict.fromkeys(slots))
    useful = (
        (columns[slot], counts)
        for slot, counts in tried
        if lacking[slot] > _CONSPICUOUS or _wrong_guesses(counts) < _FEWER_WRONG * wrong_alone
    )
    for j, counts in islice(useful, 2):
        if not (drifts(training, target, (j,)) or drifts(training, j, (target,))):
            yield PairingCheck(
                target=target,
                given=(j,),
                counts=counts,
                exceptions=_exceptions(counts, wrong_alone),
            )


def _exceptions(counts: Counts, wrong_alone: float) -> float:
    judged = counts.sizes > _SEVERAL
    rows, broken = counts.sizes[judged].sum(), (counts.sizes - counts.most)[judged].sum()
    return (broken + UNSEEN) / rows if broken < _NEARLY_ALL * min(rows, wrong_alone) else 1.0


def _screen(levels: np.ndarray, codes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each column, its wrong guesses, and the most rows that one of its groups lacks.

    Levels are folded into fewer. What fixes a level also fixes the fold that it is in.
    """
    folds = np.argsort(np.argsort(-np.bincount(levels), kind="stable")) % _FOLDS
    levels, width = folds[levels], int(folds[levels].max()) + 1
    table = np.bincount((codes * width + levels).ravel(), minlength=starts[-1] * width)
    table = table.reshape(-1, width)
    sizes, shares = table.sum(axis=1), np.bincount(levels) / len(levels)
    expected = sizes[:, None] * shares
    lacking = (expected * ((table <= 1 + _NEARLY_ALL * expected) & (expected > _CONSPICUOUS))).sum(
        axis=1
    )
    wrong = np.add.reduceat(sizes - table.max(axis=1) + 1.0, starts[:-1])
    return wrong, np.maximum.reduceat(lacking, starts[:-1]).round(DECIMALS)


def _wrong_guesses(counts: Counts) -> float:
    """Of each row's level from its group. A group's first row cannot be guessed."""
    return float((counts.sizes - counts.most).sum() + np.count_nonzero(counts.sizes) - 1)
