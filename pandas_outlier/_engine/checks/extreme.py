"""A number that is far from those of the whole table, or of its context."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.groups import GroupCheck
from pandas_outlier._engine.coding import AMOUNT, COMMON, MAX_CONTAMINATION
from pandas_outlier._engine.protocol import CellScores, Check, Training

# It rests on nothing, so it counts as this much wider, and a vague check may overrule it.
_VAGUE = 4
# Numbers are remote beyond an empty stretch that is so many times as wide as all the values before
# it, of which so many differ. A tail that is fitted with them would stretch to hold them.
_TIMES_AS_WIDE, _LEAST_VALUES = 3, 4
# Even Cauchy's tail must have such a stretch only once in e to the first power. The cells then
# have the second as their surprise, which is clear in a table of any width.
_SELDOM, _REMOTE = 9.0, 14.0


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtremeCheck(GroupCheck):
    name = "extreme"
    description = "Is the number far from the rest of its column, or of its context?"
    is_initial = True
    rarity: float = 0.0  # The surprise of holding an amount at all, where most rows hold the mode.
    remote: tuple[float, float] = -math.inf, math.inf  # Where remote numbers start on each side.

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        cells = training.trusted
        for j in training.numbers(targets):
            coding = cells.codings[j]
            if cells.codebook.is_within:
                check = cls.on_best_scale(cells, j, ())
            else:
                check = cls.on_scale(cells, j, (), coding.scale)
                # Where most amounts are one value, as a toll is, the others show the spread.
                check = replace(check, spreads=np.maximum(check.spreads, 1.0))
                amounts = np.sort(training.raw.values(j)[training.raw.state(j) == AMOUNT])
                check = replace(check, remote=(-_stretch(-amounts[::-1]), _stretch(amounts)))
            yield replace(
                check.with_tails(training), rarity=math.log(len(cells) / max(1, check.sizes.sum()))
            )

    def judge(self, cells: Cells) -> CellScores:
        (neg_log_p, width, _), coding = super().judge(cells), cells.codings[self.target]
        values = cells.values(self.target)
        is_remote = ((values < self.remote[0]) | (values > self.remote[1])) & (width >= 0)
        neg_log_p = np.where(is_remote, np.maximum(neg_log_p, _REMOTE), neg_log_p)
        if not math.isnan(coding.mode):
            # An amount that lies toward the mode is near to one usual value, if not the other.
            usual = coding.scale.back(np.zeros(1))[0]
            is_inward = (values > min(coding.mode, usual)) & (values < max(coding.mode, usual))
            neg_log_p = np.where(
                is_inward, neg_log_p / 2, np.where(width >= 0, neg_log_p + self.rarity, neg_log_p)
            )
        return CellScores(neg_log_p, _VAGUE * np.maximum(width, self.width(cells)))


def _stretch(ordered: np.ndarray) -> float:
    """The middle of the first empty stretch on the way up, or infinity."""
    if not (most := int(MAX_CONTAMINATION * len(ordered))):
        return math.inf
    distinct, top = np.unique(ordered), ordered[-most - 1 :]
    times = np.diff(top) / (top[:-1] - distinct[int(COMMON * len(distinct))])
    is_empty = (times > _TIMES_AS_WIDE) & (np.arange(most, 0, -1) * np.log1p(times) > _SELDOM)
    is_empty &= distinct.searchsorted(top[:-1], "right") >= _LEAST_VALUES
    middles = (top[:-1] / 2 + top[1:] / 2)[is_empty]
    return float(middles.min(initial=math.inf))
