"""What a search for rules is given, and what it aims at."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pandas_outlier._options.rules import RuleOptions
from pandas_outlier._table.conditions import ByLabel, Term

# A condition must raise the aim by this much, and by this share of what one outlier is worth.
_LEAST_PRICE = 0.004
_PRICE_IN_OUTLIERS = 0.6
# Between rules that catch as many outliers at the given precision, the cleaner one wins.
_TIE_BREAK = 0.001


@dataclass(frozen=True, eq=False)
class RuleProblem:
    columns: ByLabel
    # Positions in the columns, in a random order that follows from the rows' content.
    outliers: np.ndarray
    normal: np.ndarray
    require: frozenset[Hashable]
    never_together: tuple[frozenset[Hashable], ...]
    options: RuleOptions
    uses_information_gain: bool = False  # In place of F1, where that would mislead.
    # If set, rules only outline the rows at hand: luck is no concern, and a condition costs this.
    summary_price: float | None = None

    def on(self, outliers: np.ndarray, normal: np.ndarray) -> "RuleProblem":
        return replace(self, outliers=outliers, normal=normal)

    @property
    def size(self) -> int:
        """Of the columns, which may hold rows that are in neither list."""
        return len(next(iter(self.columns.values())).values)

    @cached_property
    def objective(self) -> "Objective":
        outliers, least = len(self.outliers), self.options.min_precision
        # Information may be a tiny share of the whole, and still be all that there is to find.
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
        """Whether a rule of these terms holds the required columns."""
        return self.require <= {label for term in terms for label in term.labels}

    def allows(self, terms: Iterable[Term]) -> bool:
        labels = {label for term in terms for label in term.labels}
        return not any(pair <= labels for pair in self.never_together)


@dataclass(frozen=True)
class Objective:
    """F1, information, or the recall at a given precision.

    `hits` are matched outliers, and `false` matched normal rows.
    """

    outliers: int
    normal: int
    min_precision: float | None
    is_information: bool
    price: float  # Of a condition.

    def value(self, tp: np.ndarray | float, fp: np.ndarray | float) -> np.ndarray:
        """0 without rules. Short of the precision it is below 0, the less so the nearer it is."""
        if self.is_information:
            return self._information(tp, fp)
        if self.min_precision is None:
            return np.asarray(2 * tp / (self.outliers + tp + fp))
        precision = np.where(tp + fp > 0, tp / np.maximum(tp + fp, 1), 1.0)
        recall = tp / self.outliers * (1 - _TIE_BREAK * (1 - precision))
        return np.where(precision >= self.min_precision, recall, precision - 2)

    def _information(self, tp: np.ndarray | float, fp: np.ndarray | float) -> np.ndarray:
        """The share of the labels' entropy that is gone once it is known which rows match."""
        left = _entropy(tp, fp) + _entropy(self.outliers - tp, self.normal - fp)
        # The rows that do not match tell just as much, so it must be said which side is wanted.
        is_wanted = (tp * self.normal > fp * self.outliers) & (fp <= self.normal / 2)
        return np.where(is_wanted, 1 - left / _entropy(self.outliers, self.normal), 0.0)


def _entropy(outliers: np.ndarray | float, normal: np.ndarray | float) -> np.ndarray:
    """Of the labels of so many rows, in all. Counts from a sample may fall a little below 0."""
    from scipy.special import entr

    counts = np.array([outliers, normal], dtype=float).clip(0)
    return entr(counts).sum(axis=0) - entr(counts.sum(axis=0))
