"""Choose the cells that make a flagged row stand out, each judged by its own column alone.

A row is summarized by three statistics of its cell scores: the highest, the sum of the five highest
and the sum of all. Each is ranked among the same statistics of the reference rows, which are left
out of their own comparison in turn. This allows for the number of columns and their dependence.
The smallest of the three p-values is corrected for multiple testing, so that about 5% of ordinary
rows stand out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS, Case
from pandas_outlier._engine.tail_model import neg_log_p_by_rank
from pandas_outlier._explain.departures import FAR, Departures, departures
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._table.column import combined_codes, context_codes

# A row gets a reason if at most this share of the reference rows score as high.
_ALPHA = 0.05
CLEAR = -math.log(_ALPHA)
# The three statistics are strongly correlated, so Bonferroni's correction counts fewer tests.
_EFFECTIVE_TESTS = 1.5
# One row in 1,000 has this evidence. It is asked for where a mistake would crowd out a true reason.
_BEYOND_DOUBT = math.log(1_000)
# A row that stands out as a whole is described by its cells that one value in ten matches.
_NOTABLE = math.log(10)
# The second statistic sums this many cells, as a fault that spreads to a few columns would move.
_SEVERAL = 5
# This many reference rows put the 95th percentile within about half a percentage point.
_CALIBRATION_ROWS = 2_000
# Scores are rounded to this many decimals, so that ties are settled alike in any units.
_DECIMALS = 6


class NamedCell(NamedTuple):
    """A cell to name in a row's reason."""

    column: int
    evidence: float  # -log of the probability that a reference row scores as high.
    is_one_of_many: bool  # The evidence is that of the row's cells together.
    is_extreme: bool  # Its row has a far cell, or stands out beyond doubt. No subtler reason leads.


class UnusualCells:
    """The scores of the asked rows' cells in the columns `targets`, and the cells to name.

    `scores` and `excess` have shape `(n_asked, n_targets)`. A row is compared with its own context
    where `is_within` is true. If that has too few reference rows, it is compared with all of them.
    """

    def __init__(
        self, case: Case, asked: np.ndarray, targets: Sequence[int], seed: int, run: Run
    ) -> None:
        """Score the cells of the asked rows, and those of a sample of the reference rows."""
        self._case, self._asked, self.targets = case, asked, targets
        contexts = context_codes(case.rows.context)
        self._contexts = np.zeros(len(case.rows), dtype=int) if contexts is None else contexts
        self._sizes = np.bincount(self._contexts, case.reference)[self._contexts]
        self.is_within = self._sizes[asked] >= LEAST_CONTEXT_ROWS
        sizes = np.where(self.is_within, self._sizes[asked], case.reference.sum())
        self.edge = np.log((sizes + 1) / 2)  # The score of a value at the end of the range.
        sample = np.flatnonzero(case.reference)
        if len(sample) > _CALIBRATION_ROWS:
            ordered = in_content_order(case.rows.features, case.reference, run)
            sample = spaced_sample(ordered, _CALIBRATION_ROWS, seed)
        scores, excess = self._departures(np.append(asked, sample), run)
        self.scores, self.excess = scores[: len(asked)], excess[: len(asked)]
        self._ordinary = _statistics(scores[len(asked) :])

    def _departures(self, rows: np.ndarray, run: Run) -> Departures:
        """Return the departures of these rows' cells, with shape `(n_rows, n_targets)`."""
        case, found = self._case, np.empty((2, len(rows), len(self.targets)))
        is_within = self._sizes[rows] >= LEAST_CONTEXT_ROWS
        run.stage("Scoring cells", len(self.targets))
        for slot, j in enumerate(self.targets):
            run.check()
            for among, groups in ((is_within, self._contexts), (~is_within, None)):
                if among.any():
                    found[:, among, slot] = departures(
                        case.judged.features[j], case.reference, rows[among], groups, case.counted
                    )
            run.advance()
        return Departures(found[0].round(_DECIMALS), found[1])

    def _row_evidence(self, scores: np.ndarray) -> np.ndarray:
        return np.max(list(map(_evidence, _statistics(scores), self._ordinary)), axis=0)

    def _are_shared(self) -> np.ndarray:
        """Return a mask of the rare values that the asked rows share far more often than by chance.

        This is a binomial test, with a Bonferroni correction for the number of columns. Its rate is
        the share of the reference rows that are as unusual, which is never below the value's own.
        A baseline's new rows are not counted, since each must get the answer that it would alone.
        """
        from scipy.special import bdtrc

        counts, is_counted = np.empty(self.scores.shape, dtype=int), ~self._case.is_new[self._asked]
        for slot, j in enumerate(self.targets):
            codes = combined_codes([self._case.rows.features[j].values[self._asked]])
            counts[:, slot] = np.bincount(codes, is_counted)[codes]
        p_values = bdtrc(counts - 1, len(counts), np.exp(-self.scores)) * len(self.targets)
        return (counts > 1) & (self.scores > CLEAR) & (p_values < math.exp(-_BEYOND_DOUBT))

    def named(self, max_features: int) -> list[list[NamedCell]]:
        """Return up to `max_features` cells for each asked row, the most unusual first.

        A cell is named if it would make the row stand out alone, as a far cell always does. A row
        that stands out also gets its cells that are outside the reference range. If it would stand
        out without the first kind, it gets all its notable cells. A rare value that many asked
        rows share is no accident of trying many columns, so its own p-value counts uncorrected. A
        row that does not stand out gets its highest cell, with evidence below `CLEAR`.
        """
        scores, is_far = self.scores, self.excess.round(_DECIMALS) >= FAR
        alone = _evidence(scores, self._ordinary[0])
        alone = np.where(is_far, np.maximum(alone, CLEAR + np.log1p(self.excess)), alone)
        is_clear = alone > CLEAR
        whole, rest = map(self._row_evidence, (scores, np.where(is_clear, 0, scores)))
        is_many = (whole > CLEAR)[:, None] & ~is_clear
        needs_more = rest > np.where(is_clear.any(axis=1), _BEYOND_DOUBT, CLEAR)
        is_many &= (self.excess > 0) | (needs_more[:, None] & (scores > _NOTABLE))
        evidence = np.where(is_many, whole[:, None], alone)
        if_shared = np.where(self._are_shared(), scores.clip(max=_BEYOND_DOUBT), 0)
        evidence, is_many = np.maximum(evidence, if_shared), is_many & (if_shared == 0)
        is_extreme = is_far.any(axis=1) | (whole > _BEYOND_DOUBT)
        order = np.lexsort((-scores, ~is_far))[:, :max_features]
        return [
            [
                NamedCell(self.targets[k], float(evidence[i, k]), is_many[i, k], is_extreme[i])
                for k in [k for k in slots if evidence[i, k] > CLEAR] or slots[:1]
            ]
            for i, slots in enumerate(order.tolist())
        ]


def _evidence(values: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """Return the corrected `-log p` of some values of one statistic, among its ordinary values."""
    return (neg_log_p_by_rank(values, ordinary, 1.0) - math.log(_EFFECTIVE_TESTS)).clip(0)


def _statistics(scores: np.ndarray) -> np.ndarray:
    """Return each row's highest score, the sum of its five highest, and the sum of all."""
    ordered = np.sort(scores, axis=1)
    sums = [ordered[:, start:].sum(axis=1) for start in (-1, -_SEVERAL, 0)]
    return np.round(sums, _DECIMALS)
