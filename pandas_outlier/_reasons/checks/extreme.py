"""A number that is far from those of the whole table, or of its context."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.groups import GroupCheck
from pandas_outlier._reasons.protocol import Check, Misfit, Training

# It rests on nothing, so it counts as this much wider, and a vague check may overrule it.
_VAGUE = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtremeCheck(GroupCheck):
    rarity: float = 0.0  # The surprise of holding an amount at all, where most rows hold the mode.

    def judge(self, cells: Cells) -> Misfit:
        (surprise, width, _), coding = super().judge(cells), cells.codings[self.target]
        if not math.isnan(coding.mode):
            # An amount that lies toward the mode is near to one usual value, if not the other.
            values, usual = cells.values(self.target), coding.scale.back(np.zeros(1))[0]
            is_inward = (values > min(coding.mode, usual)) & (values < max(coding.mode, usual))
            surprise = np.where(
                is_inward, surprise / 2, np.where(width >= 0, surprise + self.rarity, surprise)
            )
        return Misfit(surprise, _VAGUE * np.maximum(width, self.width(cells)))


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[ExtremeCheck]:
    cells = training.trusted
    for j in training.numbers(targets):
        coding = cells.codings[j]
        if cells.codebook.is_within:
            check = ExtremeCheck.fit_on_best_scale(cells, j, ())
        else:
            check = ExtremeCheck.fit(cells, j, (), coding.scale)
            # Where most amounts are one value, as a toll is, the others show the spread.
            check = replace(check, spreads=np.maximum(check.spreads, 1.0))

        yield replace(
            check.with_tails(training), rarity=math.log(len(cells) / max(1, check.sizes.sum()))
        )
