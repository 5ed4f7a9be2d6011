"""Define the input of a search for rules, and the objective that it maximizes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pandas_outlier._rules.conditions import ByLabel, Term
from pandas_outlier._rules.options import RuleOptions

# A condition must raise F1 or the recall by at least this much, to be worth reading.
_LEAST_PRICE = 0.004
# Its price is also at least this share of 1 / n_outliers, which is about what one outlier adds.
_PRICE_IN_OUTLIERS = 0.6
# Of rules that match as many outliers at the given precision, this favors the more precise.
_TIE_BREAK = 0.001


@dataclass(frozen=True, eq=False)
class RuleProblem:
    """Hold the columns, the labelled rows and the constraints of one search."""

    columns: ByLabel
    # These are positions in the columns. Their order is random, so a prefix is a random sample.
    outliers: np.ndarray
    normal: np.ndarray
    require: frozenset[Hashable]
    never_together: tuple[frozenset[Hashable], ...]
    options: RuleOptions
    uses_information_gain: bool = False  # It replaces F1 where that would mislead.
    # If set, the rules only summarize the rows at hand. No significance is tested, and this is the
    # price of a condition.
    summary_price: float | None = None

    def on(self, outliers: np.ndarray, normal: np.ndarray) -> "RuleProblem":
        return replace(self, outliers=outliers, normal=normal)

    @property
    def size(self) -> int:
        """Return the length of the columns, which may hold rows that are in neither list."""
        return len(next(iter(self.columns.values())).values)

    @cached_property
    def objective(self) -> "Objective":
        """Return the objective, with a price per condition that is higher for fewer outliers."""
        outliers, least = len(self.outliers), self.options.min_precision
        # Information gain has no least price, since a real pattern may remove little entropy.
        price = max(
            0 if self.uses_information_gain else _LEAST_PRICE, _PRICE_IN_OUTLIERS / outliers
        )
        return Objective(
            outliers,
            len(self.normal),
            least,
            self.uses_information_gain,
            self.summary_price or price,
        )

    def is_complete(self, terms: Iterable[Term]) -> bool:
        """Return whether a rule of these terms holds all the required columns."""
        return self.require <= {label for term in terms for label in term.labels}

    def allows(self, terms: Iterable[Term]) -> bool:
        """Return whether a rule of these terms keeps the `never_together` pairs apart."""
        labels = {label for term in terms for label in term.labels}
        return not any(pair <= labels for pair in self.never_together)


@dataclass(frozen=True)
class Objective:
    """Score a rule set by F1, by information gain, or by its recall at a given precision.

    `outliers` and `normal` are the sizes of the two classes. Callers subtract `price` times the
    cost of the conditions, as a penalty on complexity.
    """

    outliers: int
    normal: int
    min_precision: float | None
    is_information: bool
    price: float  # The penalty for one plain condition.

    def value(self, tp: np.ndarray | float, fp: np.ndarray | float) -> np.ndarray:
        """Return the score of these counts, which is 0 if no row matches and larger if better.

        F1 is `2 * tp / (outliers + tp + fp)`. With `min_precision` the score is the recall, or
        `precision - 2` where the precision falls short. That is negative, and still leads a search
        toward the constraint.
        """
        if self.is_information:
            return self._information(tp, fp)
        if self.min_precision is None:
            return np.asarray(2 * tp / (self.outliers + tp + fp))
        precision = np.where(tp + fp > 0, tp / np.maximum(tp + fp, 1), 1.0)
        recall = tp / self.outliers * (1 - _TIE_BREAK * (1 - precision))
        return np.where(precision >= self.min_precision, recall, precision - 2)

    def _information(self, tp: np.ndarray | float, fp: np.ndarray | float) -> np.ndarray:
        """Return the share of the labels' entropy that is removed by knowing which rows match.

        This is Theil's uncertainty coefficient. It is set to 0 unless the matches are richer in
        outliers than the rest, and hold at most half of the normal rows.
        """
        left = _entropy(tp, fp) + _entropy(self.outliers - tp, self.normal - fp)
        # The rows that do not match tell just as much, so it must be said which side is wanted.
        is_wanted = (tp * self.normal > fp * self.outliers) & (fp <= self.normal / 2)
        return np.where(is_wanted, 1 - left / _entropy(self.outliers, self.normal), 0.0)


def _entropy(outliers: np.ndarray | float, normal: np.ndarray | float) -> np.ndarray:
    """Return the entropy of labels with these counts, in nats, times the number of rows.

    Counts that are estimated from a sample may fall a little below 0, and are clipped.
    """
    from scipy.special import entr

    counts = np.array([outliers, normal], dtype=float).clip(0)
    return entr(counts).sum(axis=0) - entr(counts.sum(axis=0))
